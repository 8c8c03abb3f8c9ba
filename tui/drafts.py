"""Keeps the stored draft in step with the prompt, and puts it back when its session opens."""

from contextlib import suppress
from pathlib import Path

from textual.timer import Timer

from ponder.agents.errors import SessionDeleted, StoreBusy, StoreError
from ponder.agents.material.mentions import mention_names
from ponder.agents.runtime.attachments import Unmasked
from ponder.agents.runtime.variables import Context, as_text
from ponder.agents.store.database import Store
from ponder.agents.store.drafts import NEW_SESSION, CommandOutput, Draft, DraftSlot
from ponder.agents.text.clean import well_formed
from ponder.tui.error_guard import ReportingApp
from ponder.tui.state import ChatState, Correcting, Editing
from ponder.tui.turn_driver import TurnDriver
from ponder.tui.widgets.prompt import Prompt

_DELAY, _RETRY_DELAY = 0.5, 2.0  # In seconds.


class Drafts:
    def __init__(
        self, app: ReportingApp, state: ChatState, prompt: Prompt, turns: TurnDriver, store: Store
    ) -> None:
        self._app = app
        self._state = state
        self._prompt = prompt
        self._turns = turns
        self._store = store
        self._slot: DraftSlot | None = None
        self._timer: Timer | None = None
        self._failure: StoreError | None = None

    @property
    def unsaved(self) -> str | None:
        """All that the draft holds, as text, if the last try to store it failed."""
        if self._failure is None or (draft := self._current()) == Draft():
            return None
        values = draft.context.variables | draft.context.beliefs
        lines = [f"{name} = {as_text(value)}" for name, value in values.items()]
        return "\n".join([*lines, *draft.files, draft.text])

    def save_soon(self, delay: float = _DELAY) -> None:
        if self._timer is None and self._slot is not None:
            self._timer = self._prompt.set_timer(delay, self._save_or_retry)

    def close(self, may_wait: bool = False) -> bool:
        """Store the draft, and leave it for whoever next opens its session. False if that fails."""
        if self._save(may_wait) and self._slot is not None:
            self._slot.release()
            self._slot = None
        return self._failure is None

    def discard(self) -> None:
        """Remove what is stored of the draft, whose text moves on to another session."""
        if self._slot is not None:
            with suppress(StoreError):
                self._slot.save(NEW_SESSION, Draft())

    def open(self) -> None:
        """Put the open session's draft into the prompt, ahead of any text that is there."""
        state, session = self._state, self._state.session
        if self._slot is not None:
            self._slot.release()
        self._slot = DraftSlot(self._store, self._key)
        draft = self._slot.found
        if not session.turns:
            flags = session.opening_context
            session.opening_context = Context(
                variables=draft.context.variables | flags.variables,
                beliefs=draft.context.beliefs,
                settings=flags.settings,
            )
        if edited := session.turns.indexes_of([draft.editing] if draft.editing else []):
            state.mode = Editing(session.turns[edited[0]])
        elif draft.correcting:
            state.mode = Correcting()
        named = [name if "://" in name else Path(name) for name in draft.files]
        files = [Unmasked(each) if str(each) in draft.unmasked else each for each in named]
        state.files = tuple(dict.fromkeys([*files, *draft.outputs, *state.files]))
        self._prompt.origins |= draft.origins
        self._prompt.give_back(draft.text)
        self._prompt.move_cursor(self._prompt.document.end)
        self._prompt.forget_edits()
        if draft != Draft():
            self._save()  # At once, so that no other window takes it too.

    def _save_or_retry(self) -> None:
        self._timer = None
        if self._state.session.is_deleted:
            raise SessionDeleted
        if not self._save():
            self.save_soon(_RETRY_DELAY)

    def _save(self, may_wait: bool = False) -> bool:
        if self._slot is None:
            return True
        draft, was_told = self._current(), not isinstance(self._failure, StoreBusy | None)
        try:
            try:
                self._slot.save(self._key, draft, may_wait)
            except SessionDeleted:  # A new message is no part of it, and waits for a new session.
                self._slot.save(
                    NEW_SESSION,
                    Draft() if draft.editing else Draft(text=draft.text, origins=draft.origins),
                    may_wait,
                )
            self._failure = None
        except StoreError as error:
            self._failure = error
            if not (was_told or isinstance(error, StoreBusy)):
                self._app.tell(f"Your draft is not saved yet. {error}", wrong=True)
        return self._failure is None

    @property
    def _key(self) -> str:
        return self._state.session.id if self._state.session.turns else NEW_SESSION

    def _current(self) -> Draft:
        state, session, unsent = self._state, self._state.session, self._turns.unsent
        text = "\n\n".join(filter(None, [*(each.text for each in unsent), self._prompt.whole_text]))
        files = [*(path for each in unsent for path in each.files), *state.files]
        named = [each.name if isinstance(each, Unmasked) else each for each in files]
        origins = self._prompt.origins
        return Draft(
            text=text,
            origins={name: origins[name] for name in mention_names(text) if name in origins},
            files=[well_formed(str(each)) for each in named if not isinstance(each, CommandOutput)],
            unmasked=[well_formed(str(each.name)) for each in files if isinstance(each, Unmasked)],
            outputs=[each for each in files if isinstance(each, CommandOutput)],
            editing=state.mode.turn.id if isinstance(state.mode, Editing) and text else None,
            correcting=isinstance(state.mode, Correcting) and bool(text),
            context=Context()
            if session.turns
            else session.opening_context.model_copy(update={"settings": {}}),
        )
