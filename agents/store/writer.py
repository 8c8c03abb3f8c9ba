"""Writes to the store without ever making the event loop wait for another process."""

import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from ponder.agents.errors import StoreBusy
from ponder.agents.store.connection import store_errors
from ponder.agents.store.schema import check_format

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

_PATIENCE, _PATIENCE_AT_EXIT = 300.0, 10.0  # In seconds. A large import holds the lock that long.
_USUAL_TIMEOUT_MS, _POLL_MS = 10_000, 50


class Writer:
    """A small write is made at once if the store is free, which takes a fraction of a millisecond.

    Otherwise it waits in a thread with a connection of its own. Writes keep their order.
    """

    def __init__(
        self, path: Path, db: sqlite3.Connection, reconnect: Callable[[], sqlite3.Connection] | None
    ) -> None:
        """Without `reconnect`, as for a store in memory, every write is made at once."""
        self._path = path
        self._db = db
        self._reconnect = reconnect
        self._thread = ThreadPoolExecutor(1, "store writer")
        self._own_db: sqlite3.Connection | None = None
        self._last: Future[Any] | None = None
        self._gives_up_at = float("inf")

    @property
    def is_idle(self) -> bool:
        return self._last is None or self._last.done()

    def write_now(self, work: Work[T]) -> T:
        """Raises `StoreBusy` if it would have to wait."""
        if not self.is_idle:
            raise StoreBusy(self._path)
        with store_errors(self._path):
            self._db.execute("PRAGMA busy_timeout = 0")
            try:
                return _in_transaction(self._db, work, self._path)
            finally:
                self._db.execute(f"PRAGMA busy_timeout = {_USUAL_TIMEOUT_MS}")

    def write(
        self,
        work: Work[T],
        is_slow: bool = False,
        then: Callable[[BaseException | None], object] | None = None,
    ) -> Future[T]:
        """A write that is made at once raises its error here. Cancelling drops one that waits.

        `then` is told how it ended, before the next write begins.
        """
        result: Future[T] = Future()
        if then is not None:
            result.add_done_callback(lambda done: then(done.exception()))
        if not (is_slow and self._reconnect):
            try:
                result.set_result(self.write_now(work))
                return result
            except StoreBusy:
                pass
        self._last = self._thread.submit(self._wait_and_write, work, result)
        return result

    def after_writes(self, work: Work[T]) -> Future[T]:
        """Run something outside any transaction, once all writes so far have been made."""
        if self._reconnect is None:
            result: Future[T] = Future()
            result.set_result(work(self._db))
            return result
        self._last = self._thread.submit(lambda: work(self._connection()))
        return self._last

    def wait_briefly(self) -> None:
        """From now on, give up on a locked store within seconds: ponder is about to end."""
        self._gives_up_at = min(self._gives_up_at, time.monotonic() + _PATIENCE_AT_EXIT)

    def close(self) -> None:
        self.wait_briefly()
        self._thread.shutdown()
        if self._own_db is not None:
            self._own_db.close()

    def _wait_and_write(self, work: Work[T], result: Future[T]) -> None:
        def unless_cancelled(db: sqlite3.Connection) -> T | None:
            return work(db) if result.set_running_or_notify_cancel() else None

        deadline = time.monotonic() + _PATIENCE
        while not result.cancelled():
            try:
                with store_errors(self._path):
                    value: Any = _in_transaction(self._connection(), unless_cancelled, self._path)
                if not result.cancelled():
                    result.set_result(value)
                return
            except Exception as error:
                is_patient = time.monotonic() < min(deadline, self._gives_up_at)
                if not ((isinstance(error, StoreBusy) and is_patient) or result.cancelled()):
                    result.set_exception(error)
                    return

    def _connection(self) -> sqlite3.Connection:
        if self._own_db is None:
            assert self._reconnect is not None
            self._own_db = self._reconnect()
        self._own_db.execute(f"PRAGMA busy_timeout = {_POLL_MS}")
        return self._own_db


def _in_transaction(db: sqlite3.Connection, work: Work[T], path: Path) -> T:
    try:
        db.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise StoreBusy(path) from None
        raise
    with db:
        check_format(db, path)
        return work(db)
