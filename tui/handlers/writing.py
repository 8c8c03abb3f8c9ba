"""All around the prompt: the draft, earlier messages, the editor, attachments and the queue."""

import asyncio
import os
import shlex
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from textual.timer import Timer

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.folders import read_text, write_whole
from ponder.agents.runtime.attachments import read_attachment
from ponder.agents.runtime.context import SYSTEM_MESSAGE, Edit, as_text
from ponder.agents.store.rows import Draft
from ponder.agents.text import one_line, well_formed
from ponder.tui.actions import ACTIONS
from ponder.tui.completion import Suggestion, suggestions
from ponder.tui.handlers.base import Handlers, typed_path
from ponder.tui.rendering.look import plain
from ponder.tui.screens.entry import Entry
from ponder.tui.screens.picker import Picker

if TYPE_CHECKING:
    from ponder.tui.screens.chat import ChatScreen

_RECALLED = 500
_DRAFT_DELAY = 0.5
_USUAL_EDITOR = "notepad" if os.name == "nt" else "vi"


@dataclass(frozen=True)
class Typed:
    text: str
    files: tuple[Path, ...] = ()


class WritingHandlers(Handlers):
    def __init__(self, chat: "ChatScreen") -> None:
        super().__init__(chat)
        self.prompt = self.desk.prompt
        self.prompt.suggest = self._suggest
        self.queue: list[Typed] = []
        self._files: list[Path] = []
        self._typed: list[str] = []
        self._recallable: list[str] = []
        self._recalled = 0
        self._saved = ("", Draft())
        self._draft_timer: Timer | None = None

    def tab(self) -> None:
        if not (self.prompt.has_focus and self.prompt.complete()):
            self.chat.focus_next()

    def history(self) -> None:
        if not (messages := self._earlier_messages()):
            raise BadInput("You have sent no messages yet.")
        picker = Picker("Your messages", dict.fromkeys(messages, ""), typing="filters")
        self.ask(picker, self.prompt.give_back)

    def editor(self) -> None:
        self.chat.run_worker(self._edit_outside(), group="editor")

    def attach(self, name: str = "") -> None:
        def attach(name: str) -> None:
            read_attachment(path := typed_path(name))
            self._files = list(dict.fromkeys([*self._files, path]))
            self.show_state()

        self.ask_for_path("attach", attach, name)

    def detach(self) -> None:
        self._files = []
        self.show_state()

    def system(self, text: str = "") -> None:
        def use(text: str | None) -> None:
            if text is not None:
                edit = Edit(target="variables", key=SYSTEM_MESSAGE, value=text, delete=not text)
                with self.chat.guarded():
                    self.session.edit(edit)
                self.desk.paint()

        now = as_text(self.session.context.variables.get(SYSTEM_MESSAGE, ""))
        intro = "Every agent is told this, from the next turn on. Leave it empty for none."
        use(text) if text else self.chat.app.push_screen(Entry("System message", intro, now), use)

    # What the screen and the other handlers call on

    def ask_for_path(self, command: str, use: Callable[[str], None], given: str) -> None:
        """With none given, the command goes into the prompt, where paths complete."""
        if given:
            use(given)
        elif self.prompt.text:
            self.ask(Entry(command.capitalize(), "The file's path:"), use)
        else:
            self.desk.zoom(False)
            self.prompt.put(f"/{command} ")

    def remember(self, text: str) -> None:
        self._typed.insert(0, text)

    def take(self, text: str) -> Typed:
        """The message, with the files that were waiting for one."""
        typed, self._files = Typed(text, tuple(self._files)), []
        self.show_state()
        return typed

    def give_back(self, *unsent: Typed) -> None:
        self.prompt.give_back("\n\n".join(each.text for each in unsent))
        self._files = list(
            dict.fromkeys([*(f for each in unsent for f in each.files), *self._files])
        )
        self.show_state()

    def arrow(self, step: int) -> None:
        """Up takes back a queued message, marks a choice or recalls, whichever comes first."""
        recalling = self.prompt.shows_a_recalled_message
        if not recalling:
            self._recallable, self._recalled = ["", *self._earlier_messages()], 0
        if step < 0 and self.queue and not recalling:
            self.give_back(self.queue.pop())
        elif recalling or (step < 0 and self._recallable[1:] and not self.desk.is_choosing):
            self._recalled = max(0, min(self._recalled - step, len(self._recallable) - 1))
            self.prompt.recall(self._recallable[self._recalled])
        elif self.desk.has_choices:
            self.desk.mark_choice(step)

    def show_state(self) -> None:
        """What waits with the prompt is written on its border."""
        notes = [f"editing turn {self.desk.editing.number}"] if self.desk.editing else []
        notes += [f"+ {one_line(path.name, 30)}" for path in self._files]
        self.prompt.border_title = plain(" · ".join(notes)) if notes else None
        queued = ""
        if self.queue:
            last = one_line(self.queue[-1].text, 20)
            queued = f"{len(self.queue)} queued: {last} · {ACTIONS['older'].key} edits"
        self.prompt.border_subtitle = plain(queued) if queued else None
        self.save_draft_soon()

    def save_draft_soon(self) -> None:
        if self._draft_timer is None:
            self._draft_timer = self.chat.set_timer(_DRAFT_DELAY, self.save_draft)

    def save_draft(self) -> None:
        self._draft_timer, store = None, self.workspace.store
        unsent = [*self.queue, Typed(self.prompt.text, tuple(self._files))]
        draft = Draft(
            text="\n\n".join(each.text for each in unsent if each.text),
            files=[well_formed(str(path)) for each in unsent for path in each.files],
        )
        (old_key, old), key = self._saved, self._draft_key
        with self.chat.guarded():
            if old_key != key and old != Draft():  # The session has had its first turn since.
                store.set_draft(old_key, Draft())
            if draft != (old if old_key == key else Draft()):
                store.set_draft(key, draft)
        self._saved = (key, draft)

    def restore_draft(self) -> None:
        draft = self.workspace.store.draft(self._draft_key)
        self._saved, self._files = (self._draft_key, draft), list(map(Path, draft.files))
        self.prompt.put(draft.text)
        self.show_state()

    @property
    def _draft_key(self) -> str:
        return self.session.id if self.session.turns else ""

    def _earlier_messages(self) -> list[str]:
        return list(dict.fromkeys([*self._typed, *self.workspace.store.recent_prompts(_RECALLED)]))

    def _suggest(self, text: str) -> list[Suggestion]:
        agents = {name: agent.description for name, agent in self.session.team.agents.items()}
        return suggestions(text, agents, lambda: self.chat.ponder.themes.names)

    async def _edit_outside(self) -> None:
        command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or _USUAL_EDITOR
        with self.chat.guarded(), tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "message.md")
            write_whole(path, self.prompt.text.encode())
            if await self._run_outside(command, path) != 0:
                raise BadInput(f"{command} gave up, so the message is as it was.")
            limits.check_length(text := read_text(path))
            self.prompt.put(text.removesuffix("\n"))

    async def _run_outside(self, command: str, path: Path) -> int:
        """A turn goes on meanwhile, unpainted."""
        app = self.chat.app
        with app.batch_update(), nullcontext() if app.is_headless else app.suspend():
            try:  # Within the suspension, which an exception would not undo.
                editor = await asyncio.create_subprocess_exec(*shlex.split(command), path)
                return await editor.wait()
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
        raise BadInput(f"{command} cannot be run ({cause}). Set EDITOR to your editor.")
