"""Keeps the preview of the next message in step with the session and the draft."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ponder.agents.errors import BadInput, Failure, StoreError
from ponder.agents.runtime.attachments import Attachment, Unmasked
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.store.drafts import CommandOutput
from ponder.tui.composer import Composer
from ponder.tui.error_guard import ReportingApp
from ponder.tui.state import ChatState, Editing, Waiting
from ponder.tui.turn_driver import as_attachment
from ponder.tui.widgets.main_layout import MainLayout

if TYPE_CHECKING:
    from ponder.agents.sessions.preview import Preview

_PAUSE = 0.2  # In seconds.
_NO_WORDS = "…"
_LONG_MESSAGE = 1000  # In characters.


class _Reading(NamedTuple):
    modified: float
    attachments: list[Attachment]


class Previews:
    def __init__(
        self,
        app: ReportingApp,
        state: ChatState,
        layout: MainLayout,
        composer: Composer,
        workspace: Workspace,
    ) -> None:
        self._app = app
        self._state = state
        self._layout = layout
        self._composer = composer
        self._workspace = workspace
        self._is_on = False
        self._timer: asyncio.TimerHandle | None = None
        self._task: asyncio.Task[None] | None = None
        self._basis: object = None
        self._read: dict[Waiting, _Reading] = {}
        """The draft's files, which may take seconds to convert."""

    @property
    def is_current(self) -> bool:
        return self._timer is None and (self._task is None or self._task.done())

    def start(self) -> None:
        self._is_on = True
        self.update_soon()

    async def close(self) -> None:
        self._is_on = False
        self._cancel()
        if self._task is not None:
            await asyncio.wait([self._task])

    def forget(self) -> None:
        """It was of another session."""
        self._cancel()
        self._state.preview = None

    def update_soon(self) -> None:
        """Once the keys pause. This is all that a key has to pay for."""
        if self._timer is not None:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_PAUSE, self._after_the_pause)

    def source_of(self, name: str) -> Waiting | None:
        """What in the draft gives the attachment of this name."""
        names = ((w, each.name) for w, read in self._read.items() for each in read.attachments)
        return next((waiting for waiting, own in names if own == name), None)

    def _after_the_pause(self) -> None:
        self._timer = None
        if self._state.is_busy:  # The last one stays, as it is what went out.
            self._cancel()
        elif self._is_on and self._layout.side.display:
            with self._app.guarded(), suppress(StoreError):
                self._update()

    def _cancel(self) -> None:
        self._basis = None
        if self._task is not None:
            self._task.cancel()

    def _update(self) -> None:
        state, session = self._state, self._state.session
        agent, text = self._draft()
        named = [each for each in self._composer.mentions_in(text) if isinstance(each, str)]
        files_wait = session.takes_as_answer(agent) and not named  # For a message of their own.
        files = [] if files_wait else [*state.files, *named]
        # A few words more change little, so they count only once the user looks closely.
        looks = self._layout.focus_is_on == "context"
        words = text if looks or len(text) > _LONG_MESSAGE else ""
        last = session.last and (session.last.id, session.last.status, session.last.answer)
        basis = (
            (session, last, session.agent, id(session.team), repr(session.options)),
            (session.context, session.kept, state.mode),
            (agent, files, looks, len(words) // _LONG_MESSAGE),
        )
        if basis != self._basis:
            self._cancel()
            self._basis = basis
            self._task = asyncio.create_task(self._show(words, agent, files))

    def _draft(self) -> tuple[str | None, str]:
        """The agent that it names, and its text. A command has neither."""
        typed = self._layout.prompt.whole_text
        if not typed.startswith(("/", "!")):
            with suppress(BadInput):
                message = self._composer.read(f"{typed} {_NO_WORDS}")  # So a lone @agent counts.
                return message.agent, message.text.removesuffix(_NO_WORDS).rstrip()
        return None, ""

    async def _show(self, words: str, agent: str | None, files: list[Waiting]) -> None:
        preview = None
        # A message that cannot be sent says why when it is.
        with self._app.guarded(), suppress(BadInput, Failure, StoreError):
            preview = await self._preview(words, agent, files)
        if not self._state.is_busy:
            self._state.preview = preview

    async def _preview(self, words: str, agent: str | None, files: list[Waiting]) -> "Preview":
        from ponder.agents.sessions.preview import preview_of  # See `preload`.

        state, store, warnings = self._state, self._workspace.store, list[str]()
        self._read = {each: self._read[each] for each in files if each in self._read}
        for each in files:
            try:
                await self._read_if_new(each)
            except BadInput as error:
                warnings.append(str(error))
        await store.written()
        old = state.mode.turn if isinstance(state.mode, Editing) else None
        turn = state.session.unsent_turn(words or _NO_WORDS, agent, old)
        new = (each for read in self._read.values() for each in read.attachments)
        turn.attachments = list({each.name: each for each in [*turn.attachments, *new]}.values())
        preview = await preview_of(turn, state.session, store, self._workspace.gateway)
        items = [each for each in preview.items if [p.text for p in each.pieces] != [_NO_WORDS]]
        if not words:  # What is left of the message is what the agent adds to it.
            items = [
                i._replace(name="the agent's task") if i.kind == "message" else i for i in items
            ]
        return preview._replace(items=items, warnings=[*warnings, *preview.warnings])

    async def _read_if_new(self, waiting: Waiting) -> None:
        from ponder.agents.sessions.attaching import read_attachments

        named = waiting.name if isinstance(waiting, Unmasked) else waiting
        if isinstance(named, str) and "://" in named:  # It may be half typed.
            raise BadInput(f"{named} is fetched and added when you send.")
        modified = 0 if isinstance(named, CommandOutput) else _modified(Path(named))
        if waiting not in self._read or self._read[waiting].modified != modified:
            source = as_attachment(named) if isinstance(named, CommandOutput) else named
            unmasked = self._state.session.unmasked or isinstance(waiting, Unmasked)
            self._read[waiting] = _Reading(
                modified, (await read_attachments([source], unmasked)).attachments
            )


def _modified(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
