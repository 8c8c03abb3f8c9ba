"""The store: opening it, and every change but a running turn's own, which is `TurnSaver`'s."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from ponder.agents.errors import BadInput, SessionDeleted, StoreError
from ponder.agents.files.paths import data_folder
from ponder.agents.runtime.journal import FORMAT
from ponder.agents.runtime.kinds import NO_KINDS, Kinds
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.connection import connect, share, store_errors
from ponder.agents.store.folder_indexes import remove_unused_indexes
from ponder.agents.store.imported import Outcome, merge_sessions
from ponder.agents.store.ledger import Ledger
from ponder.agents.store.locks import Locks
from ponder.agents.store.reader import Reader
from ponder.agents.store.rows import WholeSession
from ponder.agents.store.schema import migrate
from ponder.agents.store.search import folded
from ponder.agents.store.turn_writes import insert_session, insert_turn, write_words
from ponder.agents.store.writer import Writer
from ponder.agents.text.api_keys import without_keys

T = TypeVar("T")

_ELSEWHERE = "That turn is running in another ponder. Wait for it, or stop it there."
_RANK_BY_DATE = """UPDATE sessions SET recency = ranked.place FROM
    (SELECT rowid AS row, row_number() OVER (ORDER BY updated, recency) AS place FROM sessions)
    AS ranked WHERE ranked.row = sessions.rowid AND recency != ranked.place"""


class Store(Reader):
    def __init__(
        self,
        path: Path | None = None,
        kinds: Kinds = NO_KINDS,
        in_memory: bool = False,
        ledger: Ledger | None = None,
    ) -> None:
        """`ledger` is that of another store, and keeps the calls that are made in this one."""
        self.keeps_indexes = path is None and not in_memory
        """Whether its sessions last, so that their folders' search indexes may too."""
        path = path or data_folder() / "sessions.db"
        with store_errors(path):
            db = sqlite3.connect(":memory:") if in_memory else connect(path)
            if in_memory:
                db.deserialize(_empty_store())
            else:
                migrate(db, str(path))
                share(db)
            _set_up(db)
        super().__init__(path, db, kinds)
        self._is_in_memory = in_memory
        self.ledger = ledger or Ledger(self)
        self.on_late_error: Callable[[BaseException], object] = lambda error: None
        """Is told, in the writer's thread, when a small change fails after it had to wait."""
        self.writer = Writer(self.path, self._db, None if in_memory else self._reconnect)
        self.locks = Locks(None if in_memory else self.path.with_name("locks"))

    def close(self) -> None:
        self.writer.close()
        self.remove_unused_indexes()
        self.locks.release_all()
        self._db.close()

    def remove_unused_indexes(self) -> None:
        if self.keeps_indexes:
            remove_unused_indexes(self)

    def is_current(self, turn: TurnRecord) -> bool:
        """False if another ponder has stored it since. One that is running it is an error."""
        is_waiting = not self.writer.is_idle  # Its own save may be halfway, and checks for itself.
        with store_errors(self.path):
            is_held = self.locks.is_held_elsewhere if is_waiting else self.locks.is_held
            if is_held(f"turn-{turn.id}"):
                raise BadInput(_ELSEWHERE)
        if not (rows := self.read("SELECT revision FROM turns WHERE id = ?", turn.id)):
            raise SessionDeleted
        return is_waiting or bool(rows[0][0] == turn.revision)

    @contextmanager
    def claim(self, turn: TurnRecord) -> Iterator[None]:
        """Keep other ponders off a turn while it runs, and until it is stored."""
        name = f"turn-{turn.id}"
        with store_errors(self.path):
            if not self.locks.acquire(name):
                raise BadInput(_ELSEWHERE)
        try:
            yield
        finally:
            if self.writer.is_idle:
                self.locks.release(name)
            else:
                self.writer.after_writes(lambda db: self.locks.release(name))

    async def written(self) -> None:
        """Wait until all writes so far can be read."""
        if not self.writer.is_idle:
            await asyncio.shield(asyncio.wrap_future(self.writer.after_writes(lambda db: None)))

    async def read_in_a_thread(self, read: Callable[[Reader], T]) -> T:
        """With a connection of its own, so that the app can go on using this one."""

        def work() -> T:
            with store_errors(self.path), closing(self._reconnect()) as db:
                return read(Reader(self.path, db, self.kinds))

        return read(self) if self._is_in_memory else await asyncio.to_thread(work)

    def add_turn(
        self, session: str, title: str, agent: str, turn: TurnRecord, is_first: bool
    ) -> Future[None]:
        """Store a new turn as its session's last, and with the first the session too."""

        def work(db: sqlite3.Connection) -> None:
            if is_first:
                insert_session(db, session, title, agent)
            elif not db.execute("SELECT 1 FROM sessions WHERE id = ?", [session]).fetchone():
                raise SessionDeleted
            write_words(db, [insert_turn(db, session, turn)])
            db.execute("UPDATE sessions SET head = ? WHERE id = ?", (turn.id, session))

        return self.writer.write(work, is_slow=bool(turn.attachments))

    def add_sessions(self, sessions: Sequence[WholeSession]) -> list[str]:
        """Store all of them or none, and return their ids. This blocks."""
        self.start_importing(sessions).result()
        return [each.id for each in sessions]

    def start_importing(self, sessions: Sequence[WholeSession]) -> Future[list[Outcome]]:
        """Store all of them or none."""
        return self.writer.write(lambda db: merge_sessions(db, sessions, self.kinds), is_slow=True)

    def rank_by_date(self) -> None:
        """After an import, since every write lists its session first. This blocks."""
        self.writer.write(lambda db: db.execute(_RANK_BY_DATE).rowcount, is_slow=True).result()

    def delete(self, session: str) -> None:
        """Remove the session, and every copy of its text that SQLite's own files would keep.

        This blocks: the app calls it in a thread.
        """

        def work(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM sessions WHERE id = ?", (session,))
            db.execute("DELETE FROM drafts WHERE session = ?", (session,))
            # The index only marks words as deleted, until its segments are merged.
            db.execute("INSERT INTO words (words) VALUES ('optimize')")

        self.writer.write(work, is_slow=True).result()
        self.remove_unused_indexes()
        if cause := self.writer.after_writes(_rewrite_file).result():
            raise StoreError(
                f"The session is deleted, but traces of it may stay in {self.path} until the "
                f"next one is ({cause})."
            )

    def rename(self, session: str, title: str) -> None:
        self.change("UPDATE sessions SET title = ? WHERE id = ?", [(without_keys(title), session)])

    def set_head(self, session: str, head: int) -> None:
        self.change("UPDATE sessions SET head = ? WHERE id = ?", [(head, session)])

    def set_agent(self, session: str, agent: str) -> None:
        self.change("UPDATE sessions SET agent = ? WHERE id = ?", [(agent, session)])

    def forget(self, turn: int, places: Iterable[str]) -> None:
        """What an older ponder got done at these places stays, so that it is not done again."""
        statement = """DELETE FROM journal WHERE turn = ? AND place = ? AND
            (json_extract(entry, '$.format') = ? OR json_extract(entry, '$.problem') IS NOT NULL)"""
        self.change(statement, [(turn, place, FORMAT) for place in places])

    def change(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        self.writer.write(
            lambda db: db.executemany(statement, rows).rowcount,
            then=lambda error: error and self.on_late_error(error),
        )

    def _reconnect(self) -> sqlite3.Connection:
        _set_up(db := connect(self.path))
        return db


@cache
def _empty_store() -> bytes:
    """A copy is far quicker to open than the migrations are to run."""
    with closing(sqlite3.connect(":memory:")) as db:
        migrate(db, "")
        return db.serialize()


def _set_up(db: sqlite3.Connection) -> None:
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
        db.execute(f"PRAGMA {pragma}")
    db.create_function("folded", 1, folded, deterministic=True)


def _rewrite_file(db: sqlite3.Connection) -> str | None:
    """Leave no old row in a page's spare room or in the log. Returns why it could not."""
    try:
        db.execute("PRAGMA busy_timeout = 10000")
        db.execute("VACUUM")
        is_busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return "another program is reading it" if is_busy else None
