"""What has been learnt of models' windows, from the requests that their servers did not take."""

import time
from contextlib import suppress

from ponder.agents.errors import StoreError
from ponder.agents.models.settings import Model
from ponder.agents.runtime.journal import fingerprint
from ponder.agents.store.database import Store

_REMEMBERED = 24 * 3600  # In seconds. A server may be started again with a larger window.
_SMALLEST_WINDOW = 1000  # In tokens. A shorter request was refused for something else.


class Overflows:
    """For one turn, which knows what it has noted even while the store is locked."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[tuple[object, ...], int | None] = {}

    def shortest(self, model: Model) -> int | None:
        """In tokens."""
        if (key := _key(model)) not in self._known:
            query = "SELECT min(tokens) FROM overflows WHERE model = ? AND until > ?"
            [(self._known[key],)] = self._store.read(query, fingerprint(*key), time.time())
        return self._known[key]

    def note(self, model: Model, tokens: int, is_certain: bool) -> bool:
        """Whether it is news. What is not certain holds for this turn alone."""
        if not _SMALLEST_WINDOW <= tokens < (self.shortest(model) or tokens + 1):
            return False
        self._known[key := _key(model)] = tokens
        if is_certain:
            row = (fingerprint(*key), tokens, time.time() + _REMEMBERED)
            with suppress(StoreError):  # It is then learnt again.
                self._store.change("INSERT OR REPLACE INTO overflows VALUES (?, ?, ?)", [row])
        return True


def _key(model: Model) -> tuple[object, ...]:
    """A change to either setting starts afresh."""
    return model.identity.served_as, model.context_window, model.max_tokens
