"""All around the prompt: files that wait, messages that come back, and recall."""

from ponder.agents.material.mentions import Note
from ponder.agents.sessions.session import Session
from ponder.agents.store.database import Store
from ponder.tui.input_parser import TypedMessage, as_a_message, read_message
from ponder.tui.state import ChatState, Unsent, Waiting
from ponder.tui.widgets.prompt import Prompt

_RECALLED = 500


class Composer:
    def __init__(self, state: ChatState, prompt: Prompt, store: Store) -> None:
        self._state = state
        self._prompt = prompt
        self._store = store
        self._typed: list[tuple[Session, str]] = []
        self._recallable: list[str] = []
        self._recalled = 0

    def remember(self, text: str) -> None:
        self._typed.insert(0, (self._state.session, text))

    def add(self, *files: Waiting) -> None:
        self._state.files = tuple(dict.fromkeys([*self._state.files, *files]))

    def with_files(self, text: str) -> Unsent:
        """The message, with the files that were waiting for one."""
        message, self._state.files = Unsent(text, self._state.files), ()
        return message

    def give_back(self, *unsent: Unsent) -> None:
        self._prompt.give_back("\n\n".join(each.text for each in unsent if each.text))
        files = (file for each in unsent for file in each.files)
        self._state.files = tuple(dict.fromkeys([*files, *self._state.files]))

    def arrow(self, step: int) -> bool:
        """Take back a queued message, or recall one. False if the arrow is left to the card."""
        state, recalling = self._state, self._prompt.shows_a_recalled_message
        if not recalling:
            self._recallable, self._recalled = ["", *self.earlier_messages()], 0
        card = state.card
        # On the empty screen, up recalls a message before it marks an example.
        is_choosing = card and card.choices and (state.marked_choice or state.session.turns)
        if step < 0 and state.queue and not recalling:
            self.give_back(state.queue[-1])
            state.queue = state.queue[:-1]
        elif recalling or (step < 0 and self._recallable[1:] and not is_choosing):
            self._recalled = max(0, min(self._recalled - step, len(self._recallable) - 1))
            self._prompt.recall(self.as_it_was_sent(self._recallable[self._recalled]))
        else:
            return False
        return True

    def as_it_was_sent(self, text: str) -> str:
        """The store does not say which parts of a message were pasted, but what it attached."""
        if "@" in text and all(text != typed for _, typed in self._typed):
            self._prompt.note_earlier_message(text, self._store.attached_names())
        return text

    def mentions_in(self, text: str) -> list[str | Note]:
        return self._state.session.mentions_in(text, self._prompt.origins)

    def read(self, text: str) -> TypedMessage:
        return read_message(text, self._state.session.team.agents, self._prompt.origins)

    def earlier_messages(self) -> list[str]:
        """Commands and answers are in no store, and are recalled until their session is deleted."""
        deleted = {each for each in {session for session, _ in self._typed} if each.is_deleted}
        self._typed = [each for each in self._typed if each[0] not in deleted]
        # A stored message that starts like a command was none, and must not come back as one.
        stored = map(as_a_message, self._store.recent_prompts(_RECALLED))
        return list(dict.fromkeys([*(text for _, text in self._typed), *stored]))
