"""The chat screen: turns what the user does into calls on the session."""

import asyncio
import itertools
import re
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from ponder.agents.errors import BadInput, StoreError
from ponder.agents.runtime import events
from ponder.agents.session import Session
from ponder.agents.store import export
from ponder.agents.text import printable
from ponder.agents.workspace import Workspace
from ponder.tui import typed
from ponder.tui.actions import ACTIONS, Action, bindings
from ponder.tui.rendering.look import Look
from ponder.tui.screens.help import help_page
from ponder.tui.screens.models import LADDERS, built_in_picker, models_page
from ponder.tui.screens.picker import Picker
from ponder.tui.widgets.desk import Desk
from ponder.tui.widgets.prompt import Prompt

# While something is typed, these keys edit it, as they do in a shell.
_EDITING_KEYS = ("keep", "hand", "correct")


class ChatScreen(Screen[None]):
    BINDINGS = [*bindings(), Binding("ctrl+c", "interrupt", priority=True)]
    HORIZONTAL_BREAKPOINTS = [(0, "tiny"), (72, "narrow"), (100, "usual"), (150, "wide")]

    def __init__(self, workspace: Workspace, session: Session, look: Look) -> None:
        super().__init__()
        self._workspace = workspace
        self._turn_task: asyncio.Task[None] | None = None
        self.desk = Desk(workspace, session, look)

    @property
    def session(self) -> Session:
        return self.desk.session

    def compose(self) -> ComposeResult:
        yield self.desk

    def on_mount(self) -> None:
        self._open(self.session)
        if self._workspace.needs_model_choice:
            self.action_models()
        self._fetch_accepted_models()

    async def on_unmount(self) -> None:
        self.session.listener = lambda event: None
        if self._turn_task is not None:
            self._turn_task.cancel()
            await asyncio.wait([self._turn_task])

    def tell(self, text: str, *, wrong: bool = False) -> None:
        self.notify(printable(text), severity="warning" if wrong else "information", markup=False)

    # What the user typed

    async def on_prompt_submitted(self, submitted: Prompt.Submitted) -> None:
        text = submitted.text
        if text.strip():
            with self._guarded(text):
                await self._take(typed.read(text, self.session.team.agents), text)
        elif (choice := self.desk.marked_choice) is not None:
            with self._guarded():
                action = ACTIONS.get(choice.action or "")
                await self._take(
                    typed.Command(action, "") if action else typed.Said(choice.label), ""
                )

    async def _take(self, what: typed.Command | typed.Said, as_typed: str) -> None:
        last = self.session.last
        if isinstance(what, typed.Command):
            self.perform(what.action, what.argument)
        elif self._is_busy:
            raise BadInput(f"Still answering. Wait, or press {ACTIONS['stop'].key} to stop it.")
        elif self.desk.correcting:
            self.action_correct(what.text)
        elif last is not None and last.question is not None and what.agent is None:
            self._start(self.session.answer(what.text), as_typed)
        else:
            self._start(self.session.send(what.text, what.agent), as_typed)

    def perform(self, action: Action, argument: str = "") -> None:
        """Run an action that was asked for by name, or say why it cannot run."""
        if reason := self._why_not(action.id):
            raise BadInput(reason)
        getattr(self, f"action_{action.id}")(*filter(None, [argument]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self._why_not(action) or (action in _EDITING_KEYS and self.desk.prompt.text))

    def _why_not(self, action: str) -> str | None:
        last = self.session.last
        if self._is_busy and action in ("escalate", "retry", "new", "version", *_EDITING_KEYS):
            return "A turn is still running."
        if last is None:
            needs_a_turn = ("escalate", "retry", "version", "save", "unfold", "earlier", "later")
            return (
                "Nothing has been said yet." if action in (*needs_a_turn, *_EDITING_KEYS) else None
            )
        if action == "retry" and not (last.problems or last.status == "stopped"):
            return "Nothing has failed or been stopped."
        if action == "keep" and not last.is_unsure:
            return "There is no unsure answer to keep."
        if action == "correct" and last.reply is None:
            return "There is no answer to correct."
        return None

    @contextmanager
    def _guarded(self, as_typed: str = "") -> Iterator[None]:
        """Report a refusal, and put what was typed back into the prompt."""
        try:
            yield
        except (BadInput, StoreError) as error:
            self.tell(str(error), wrong=True)
            self.desk.prompt.give_back(as_typed)

    # Running turns

    @property
    def _is_busy(self) -> bool:
        return self._turn_task is not None and not self._turn_task.done()

    def _start(self, work: Coroutine[Any, Any, object], as_typed: str = "") -> None:
        async def run() -> None:
            with self._guarded(as_typed):
                await work

        self.desk.correcting = False
        self._turn_task = asyncio.create_task(run())
        self._turn_task.add_done_callback(self._raise_bug)

    def _raise_bug(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception() is not None:
            self.call_next(task.result)

    def _on_event(self, event: events.Event) -> None:
        if isinstance(event, events.TurnStarted):
            self.desk.selected = None
            self.call_next(self._show_end)
        elif isinstance(event, events.TurnEnded | events.Settled):
            self.call_next(self.desk.paint)

    def _open(self, session: Session) -> None:
        session.listener = self._on_event
        self.desk.session, self.desk.correcting, self.desk.selected = session, False, None
        self.call_next(self._show_end)

    def _show_end(self) -> None:
        last = self.session.last
        versions = self.session.versions(last) if last else []
        self.desk.version = ""
        if last is not None and len(versions) > 1:
            place = f"version {versions.index(last.id) + 1} of {len(versions)}"
            self.desk.version = f"{place} · {ACTIONS['version'].key} for the next"
        self.desk.select(None)

    # Actions on the turn

    def action_stop(self) -> None:
        last, desk = self.session.last, self.desk
        if self._is_busy and self._turn_task is not None:
            self._turn_task.cancel()
        elif desk.correcting or not desk.prompt.has_focus or desk.transcript.is_scrolled_back:
            desk.correcting = False
            desk.prompt.focus()
        elif last is not None and last.question is not None and desk.selected is None:
            self.session.dismiss_question()
        desk.select(None)

    def action_interrupt(self) -> None:
        prompt = self.desk.prompt
        if prompt.selected_text:
            prompt.action_copy()
        elif self._is_busy:
            self.action_stop()
        elif prompt.text:
            prompt.clear()  # Undo brings it back.
        else:
            self.action_leave()

    def action_escalate(self) -> None:
        self._start(self.session.escalate())

    def action_retry(self) -> None:
        self._start(self.session.resume())

    def action_keep(self) -> None:
        self.session.settle()

    def action_correct(self, text: str = "") -> None:
        self.desk.correcting = not text
        if text:
            self.session.settle(text)
        self.desk.prompt.focus()
        self.desk.paint()

    def action_hand(self, name: str = "") -> None:
        assert self.session.last is not None
        others = [each for each in self.session.team.agents if each != self.session.last.agent]

        def hand(name: str) -> None:
            self.session.team.agent(name)
            self._start(self.session.hand_to(name))

        self._with_agent(name, "Hand the question to", others, hand)

    def action_version(self) -> None:
        turn = self.desk.shown_turn
        assert turn is not None
        versions = self.session.versions(turn)
        if len(versions) == 1:
            self.tell("This turn has only one version.")
            return
        self.session.switch_branch(versions[(versions.index(turn.id) + 1) % len(versions)])
        self._open(self.session)

    # Actions on the session

    def action_agent(self, name: str = "") -> None:
        self._with_agent(name, "Agent", list(self.session.team.agents), self._switch_agent)

    def action_next_agent(self) -> None:
        names, current = self.session.team.agent_names, self.session.agent
        self._switch_agent(
            names[(names.index(current) + 1) % len(names) if current in names else 0]
        )

    def _switch_agent(self, name: str) -> None:
        self.session.switch_agent(name)
        self.desk.paint()

    def _with_agent(
        self, name: str, title: str, names: list[str], use: Callable[[str], None]
    ) -> None:
        """Use the named agent, or else the one that the user picks."""
        if name:
            use(name)
            return
        choices = {each: self.session.team.agents[each].description for each in names}
        picker = Picker(title, choices, self.session.agent)
        self.app.push_screen(picker, lambda picked: use(picked) if picked else None)

    def action_new(self) -> None:
        session = self._workspace.session()
        session.switch_agent(self.session.agent)
        self._open(session)

    def action_save(self, name: str = "") -> None:
        store, session = self._workspace.store, self.session
        stem = "-".join(["ponder", *re.findall(r"\w+", session.title.lower())[:6]])
        names = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.md") for n in itertools.count(1))
        path = (
            Path(name).expanduser() if name else next(each for each in names if not each.exists())
        )
        with self._guarded():
            if path.exists():
                raise BadInput(f"{path} exists. Choose another name.")
            export.save(path, export.Export("md").of(store, store.session(session.id)))
            self.tell(f"Saved to {path.absolute()}")

    def action_models(self) -> None:
        config = self._workspace.config
        if config.lineup.origin == "built-in":
            self.app.push_screen(built_in_picker(config), self._accept_models)
        else:
            self.app.push_screen(models_page(config, self.desk.look))

    def _accept_models(self, ladder: str | None) -> None:
        if ladder is not None:
            self._workspace.accept_built_in_models(LADDERS[ladder])
            self.session.team = self._workspace.config.team
            self._fetch_accepted_models()

    def _fetch_accepted_models(self) -> None:
        def report(download: asyncio.Task[None]) -> None:
            if not download.cancelled() and (failure := download.exception()):
                self.tell(str(failure), wrong=True)

        for download in self._workspace.fetch_accepted_models():
            download.add_done_callback(report)
        self.call_next(self.desk.paint)

    # Actions on the view

    def action_unfold(self) -> None:
        selected = self.desk.selected
        self.desk.transcript.toggle_fold(-1 if selected is None else selected)

    def action_earlier(self) -> None:
        assert self.desk.shown_turn is not None
        self.desk.select(max(self.desk.shown_turn.number - 2, 0))

    def action_later(self) -> None:
        assert self.desk.shown_turn is not None
        following = self.desk.shown_turn.number
        self.desk.select(following if following < len(self.session.turns) else None)

    def action_scroll_back(self) -> None:
        self.desk.transcript.action_scroll(2 - self.desk.transcript.size.height)

    def action_scroll_on(self) -> None:
        self.desk.transcript.action_scroll(self.desk.transcript.size.height - 2)

    def action_panels(self) -> None:
        self.desk.side.display = not self.desk.side.display

    def action_theme(self, name: str = "") -> None:
        self.app.choose_theme(name)  # type: ignore[attr-defined]

    def action_help(self) -> None:
        self.app.push_screen(help_page(self.desk.look))

    def action_leave(self) -> None:
        self.app.exit()
