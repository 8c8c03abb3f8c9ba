"""Keeps the store in step with a session's turn, at a cost in line with what has changed."""

import asyncio
import sqlite3
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from ponder.agents.errors import Overtaken, StoreError
from ponder.agents.runtime import events
from ponder.agents.runtime.journal import JournalEntry
from ponder.agents.runtime.ledger_notes import LedgerNote
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.database import Store
from ponder.agents.store.ledger import write_ledger_notes
from ponder.agents.store.turn_writes import TurnWrite, write_entry


class TurnSaver:
    def __init__(self, store: Store, session: str) -> None:
        self._store = store
        self._session = session
        self._steps: dict[str, None] | None = None
        """Those that have changed since the last save, in order. None calls for a whole save."""
        self._charges: list[str] = []
        self._waiting: list[Future[Any]] = []
        self._unsaved: TurnRecord | None = None

    @property
    def is_waiting(self) -> bool:
        return not all(write.done() for write in self._waiting)

    def note(self, event: events.Event) -> None:
        if isinstance(event, events.TurnStarted | events.TurnEnded):
            self._steps = None
        elif self._steps is not None:
            self._steps[event.scope if isinstance(event, events.VariableSet) else event.step] = None
            if isinstance(event, events.Charged):
                self._charges.append(event.charge.id)

    def save(self, turn: TurnRecord) -> None:
        """Raises `StoreError`, unless the write has to wait: then `stored` does."""
        is_running = turn.status == "running"
        if is_running and self._steps is not None and self._unsaved is None:
            steps = (path for path in self._steps if path in turn.steps)
            write = TurnWrite.changes(turn, steps, self._charges)
        else:
            write = TurnWrite.whole(turn, in_pieces=is_running)
        self._steps, self._charges = {} if is_running else None, []

        def work(db: sqlite3.Connection) -> None:
            write.write(db, self._session, turn.revision)

        def finish(error: BaseException | None) -> None:
            if error is None:
                turn.revision += 1  # Only now, as a full disk fails at the commit.
            self._unsaved = None if error is None or isinstance(error, Overtaken) else turn

        try:
            saving = self._store.writer.write(work, then=finish)
        except StoreError as error:
            finish(error)
            raise
        self._keep(saving)

    def record(self, turn: int, entry: JournalEntry) -> None:
        self._keep(self._store.writer.write(lambda db: write_entry(db, turn, entry)))

    def add_to_ledger(self, turn: TurnRecord, notes: Mapping[str, tuple[str, LedgerNote]]) -> None:
        if notes:
            self._keep(self._store.writer.write(lambda db: write_ledger_notes(db, turn, notes)))

    def retry(self) -> None:
        """Save again a turn whose last save failed, as on a full disk."""
        if self._unsaved is not None:
            self.save(self._unsaved)

    async def stored(self) -> None:
        """Wait for the writes that had to wait, and raise the first error among them."""
        while self._waiting:
            write = self._waiting[0]
            await asyncio.wait([waiter := asyncio.wrap_future(write)])
            if write in self._waiting:
                self._waiting.remove(write)
            waiter.result()

    def _keep(self, write: Future[Any]) -> None:
        if not write.done() or write.exception():
            self._waiting.append(write)
