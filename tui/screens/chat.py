"""The chat screen: takes what the user types and presses, and runs the session's turns."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from ponder.agents.errors import BadInput, StoreError
from ponder.agents.runtime import events
from ponder.agents.session import Session
from ponder.agents.text import printable
from ponder.agents.workspace import Workspace
from ponder.tui import typed
from ponder.tui.actions import ACTIONS, bindings
from ponder.tui.handlers.base import Handlers
from ponder.tui.handlers.context import ContextHandlers
from ponder.tui.handlers.search import SearchHandlers
from ponder.tui.handlers.session import SessionHandlers
from ponder.tui.handlers.stopping import StopHandlers
from ponder.tui.handlers.turn import TurnHandlers
from ponder.tui.handlers.view import ViewHandlers
from ponder.tui.rendering.look import Look
from ponder.tui.widgets.desk import Desk
from ponder.tui.widgets.prompt import Prompt


class ChatScreen(Screen[None]):
    BINDINGS = [*bindings(), Binding("ctrl+c", "interrupt", priority=True)]
    HORIZONTAL_BREAKPOINTS = [(0, "tiny"), (72, "narrow"), (100, "usual"), (150, "wide")]

    def __init__(self, workspace: Workspace, session: Session, look: Look) -> None:
        super().__init__()
        self.workspace = workspace
        self.desk = Desk(workspace, session, look)
        self._turn_task: asyncio.Task[None] | None = None
        self._sessions, self._stops = SessionHandlers(self), StopHandlers(self)
        others = (
            TurnHandlers(self),
            SearchHandlers(self),
            ContextHandlers(self),
            ViewHandlers(self),
        )
        self._handlers: dict[str, Handlers] = {
            action: group
            for group in (self._sessions, self._stops, *others)
            for action in ACTIONS.keys() & vars(type(group))
        }

    @property
    def session(self) -> Session:
        return self.desk.session

    def compose(self) -> ComposeResult:
        yield self.desk

    def on_mount(self) -> None:
        self.open(self.session)
        if self.workspace.needs_model_choice:
            self._sessions.models()
        self._sessions.fetch_accepted_models()

    async def on_unmount(self) -> None:
        self.session.listener = lambda event: None
        if self._turn_task is not None:
            self._turn_task.cancel()
            await asyncio.wait([self._turn_task])

    def tell(self, text: str, *, wrong: bool = False) -> None:
        self.app.clear_notifications()
        self.notify(printable(text), severity="warning" if wrong else "information", markup=False)

    @contextmanager
    def guarded(self, as_typed: str = "") -> Iterator[None]:
        """Report a refusal, and put what was typed back into the prompt."""
        try:
            yield
        except (BadInput, StoreError) as error:
            self.tell(str(error), wrong=True)
            self.desk.prompt.give_back(as_typed)

    # Actions

    def why_not(self, action: str) -> str | None:
        return self._handlers[action].why_not(action)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Where an action's key does not work, it is left to the widget that has the focus."""
        if action != "do":
            return True
        entry = ACTIONS[str(parameters[0])]
        if entry.keys_work == "in tree":
            return self.desk.reasoning_panel.steps.has_focus and self.desk.shows_a_search
        if entry.keys_work == "in context":
            return self.desk.context_panel.has_focus
        return entry.keys_work == "anywhere" or not self.desk.prompt.text

    def action_do(self, action: str) -> None:
        with self.guarded():
            self._perform(action)

    def action_interrupt(self) -> None:
        self._stops.interrupt()

    def _perform(self, action: str, argument: str = "") -> None:
        if reason := self.why_not(action):
            raise BadInput(reason)
        getattr(self._handlers[action], action)(*filter(None, [argument]))

    # Messages

    def on_prompt_submitted(self, submitted: Prompt.Submitted) -> None:
        text, choice = submitted.text, self.desk.marked_choice
        if text.strip():
            with self.guarded(text):
                match typed.read(text, self.session.team.agents):
                    case typed.Command(action, argument):
                        self._perform(action.id, argument)
                    case said:
                        self._say(said, text)
        elif choice is not None and choice.action is not None:
            self.action_do(choice.action)
        elif choice is not None:
            with self.guarded():
                self._say(typed.Said(choice.label))

    def _say(self, said: typed.Said, as_typed: str = "") -> None:
        last = self.session.last
        if self.is_busy:
            raise BadInput(f"Still answering. Wait, or press {ACTIONS['stop'].key} to stop it.")
        if self.desk.correcting:
            self._perform("correct", said.text)
        elif last is not None and last.question is not None and said.agent is None:
            self.start(self.session.answer(said.text), as_typed)
        else:
            self.start(self.session.send(said.text, said.agent), as_typed)

    # Turns

    @property
    def is_busy(self) -> bool:
        return self._turn_task is not None and not self._turn_task.done()

    def start(self, work: Coroutine[Any, Any, object], as_typed: str = "") -> None:
        async def run() -> None:
            with self.guarded(as_typed):
                await work

        self.app.clear_notifications()
        self.desk.correcting = False
        self._turn_task = asyncio.create_task(run())
        self._turn_task.add_done_callback(self._raise_bug)

    def stop_turn(self) -> None:
        self.app.clear_notifications()
        if self._turn_task is not None:
            self._turn_task.cancel()

    def open(self, session: Session) -> None:
        session.listener = self._on_event
        self.desk.session, self.desk.correcting, self.desk.selected = session, False, None
        self.call_next(self._show_end)

    def _raise_bug(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception() is not None:
            self.call_next(task.result)

    def _on_event(self, event: events.Event) -> None:
        self.desk.has_news = True
        if isinstance(event, events.TurnStarted):
            self.desk.selected = None
            self.call_next(self._show_end)
        elif isinstance(event, events.TurnEnded | events.Settled):
            self.call_next(self.desk.paint)

    def _show_end(self) -> None:
        last = self.session.last
        versions = self.session.versions(last) if last else []
        self.desk.version = ""
        if last is not None and len(versions) > 1:
            place = f"version {versions.index(last.id) + 1} of {len(versions)}"
            self.desk.version = f"{place} · {ACTIONS['version'].key} for the next"
        self.desk.select(None)
