"""A session's notes on each part of a summary or a long text, so that none is paid for twice."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from ponder.agents.models.tokens import estimate_tokens
from ponder.agents.store.connection import store_errors
from ponder.agents.store.database import Store
from ponder.agents.text.api_keys import without_keys

_PAUSE = 0.05  # In seconds.


class Notes(NamedTuple):
    source: str
    """A fingerprint of all that they were made from."""
    calls: int
    text: str


class Summaries:
    def __init__(self, store: Store, session: str) -> None:
        self._store = store
        self._session = session

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """Wait for any other turn that is summarising this session, in any ponder."""
        while not self._acquire():  # noqa: ASYNC110 - its holder may be another process
            await asyncio.sleep(_PAUSE)
        try:
            yield
        finally:
            self._store.locks.release(f"summary-{self._session}")

    def furthest(self, sources: Sequence[str], most_tokens: int) -> Notes | None:
        """The notes of the last source that has any. Of several, always the oldest."""
        query = "SELECT source, calls, notes FROM summaries WHERE session = ? ORDER BY rowid DESC"
        rows = (Notes(*row) for row in self._store.read(query, self._session))
        found = {each.source: each for each in rows if estimate_tokens(each.text) <= most_tokens}
        return next((found[source] for source in reversed(sources) if source in found), None)

    def kept(self, sources: Sequence[str]) -> dict[str, str]:
        rows = self._store.read(
            "SELECT source, notes FROM summaries WHERE session = ?", self._session
        )
        return {source: notes for source, notes in rows if source in sources}

    async def keep(self, source: str, text: str) -> None:
        await self.add(Notes(source, 0, text))

    async def add(self, notes: Notes) -> None:
        row = (notes.source, notes.calls, without_keys(notes.text), self._session)
        statement = "INSERT INTO summaries SELECT id, ?, ?, ? FROM sessions WHERE id = ?"
        self._store.change(statement, [row])
        await self._store.written()

    def _acquire(self) -> bool:
        with store_errors(self._store.path):
            return self._store.locks.acquire(f"summary-{self._session}")
