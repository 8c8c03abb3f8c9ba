"""Reads and writes sessions in SQLite."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ponder.agents.errors import BadInput, StoreError
from ponder.agents.folders import data_folder
from ponder.agents.models.calls import Message, Usage
from ponder.agents.runtime.journal import Entry
from ponder.agents.runtime.state import TurnState
from ponder.agents.store.schema import migrate
from ponder.agents.text import one_line

_BRANCH = """
    WITH RECURSIVE branch (id, parent) AS (
        SELECT id, parent FROM turns WHERE id = ?
        UNION ALL SELECT turns.id, turns.parent FROM turns JOIN branch ON turns.id = branch.parent
    )"""
_SESSIONS = """
    SELECT s.id, title, agent, head, coalesce(number, 0), created, updated
    FROM sessions s LEFT JOIN turns ON turns.id = head"""


@dataclass(frozen=True)
class SessionInfo:
    id: str
    title: str
    agent: str
    head: int | None
    turns: int
    created: str
    updated: str


def new_session_id() -> str:
    return secrets.token_hex(5)


def title_for(prompt: str) -> str:
    return one_line(prompt, 60)


class Store:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_folder() / "sessions.db"
        with self._errors():
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
            self._db = sqlite3.connect(self.path, timeout=10)
            migrate(self._db, str(self.path))
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("PRAGMA foreign_keys = ON")
            self._db.create_function("casefold", 1, str.casefold, deterministic=True)

    def close(self) -> None:
        self._db.close()

    def sessions(self, search: str = "", limit: int = -1) -> list[SessionInfo]:
        """Sessions whose messages hold every word of `search`, newest first."""
        words = search.casefold().split()
        holds_word = """ AND EXISTS (
            SELECT 1 FROM turns t, json_each(t.messages) WHERE t.session = s.id
            AND instr(casefold(json_extract(value, '$.content')), ?))"""
        query = f"{_SESSIONS} WHERE 1 {holds_word * len(words)} ORDER BY updated DESC LIMIT ?"
        return [SessionInfo(*row) for row in self._read(query, *words, limit)]

    def session(self, id_or_start: str) -> SessionInfo:
        rows = self._read(f"{_SESSIONS} WHERE instr(s.id, ?) = 1 LIMIT 2", id_or_start)
        if len(rows) != 1 or not id_or_start:
            count = "More than one session starts with" if len(rows) > 1 else "There is no session"
            raise BadInput(f'{count} "{id_or_start}". `ponder sessions` lists them.')
        return SessionInfo(*rows[0])

    def branch(self, head: int | None) -> list[int]:
        """The turns that lead to `head`, oldest first."""
        return [id for (id,) in self._read(f"{_BRANCH} SELECT id FROM branch ORDER BY id", head)]

    def history(self, head: int | None) -> list[Message]:
        query = f"{_BRANCH} SELECT messages FROM branch JOIN turns USING (id) ORDER BY id"
        return [Message(**item) for (row,) in self._read(query, head) for item in json.loads(row)]

    def turn(self, id: int) -> TurnState:
        [(state,)] = self._read("SELECT state FROM turns WHERE id = ?", id)
        turn = TurnState.model_validate_json(state)
        turn.mark_interrupted()
        return turn

    def turn_ids(self, session: str) -> list[int]:
        query = "SELECT id FROM turns WHERE session = ? ORDER BY id"
        return [id for (id,) in self._read(query, session)]

    def children(self, session: str, parent: int | None) -> list[int]:
        query = "SELECT id FROM turns WHERE session = ? AND parent IS ? ORDER BY id"
        return [id for (id,) in self._read(query, session, parent)]

    def usage(self, session: str, without_turn: int | None = None) -> Usage:
        """What all branches of a session have spent."""
        [(calls, read, written, cost, unpriced)] = self._read(
            """SELECT total(calls), total(input_tokens), total(output_tokens), total(cost_usd),
            count(*) - count(cost_usd) FROM turns WHERE session = ? AND id IS NOT ?""",
            session,
            without_turn,
        )
        cost = None if unpriced else cost
        return Usage(calls=calls, input_tokens=read, output_tokens=written, cost_usd=cost)

    def add_turn(self, session: str, title: str, agent: str, turn: TurnState) -> None:
        """Store a new turn as its session's last, and the session too if it is new."""
        with self._writing() as db:
            db.execute(
                "INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, NULL, ?, ?)",
                (session, title, agent, _now(), _now()),
            )
            added = db.execute(
                "INSERT INTO turns (session, parent, number) VALUES (?, ?, ?)",
                (session, turn.parent, turn.number),
            )
            assert added.lastrowid is not None
            turn.id = added.lastrowid
            db.execute("UPDATE sessions SET head = ? WHERE id = ?", (turn.id, session))
            _write_turn(db, session, turn)

    def save_turn(self, session: str, turn: TurnState) -> None:
        with self._writing() as db:
            _write_turn(db, session, turn)

    def set_head(self, session: str, head: int) -> None:
        with self._writing() as db:
            db.execute("UPDATE sessions SET head = ? WHERE id = ?", (head, session))

    def set_agent(self, session: str, agent: str) -> None:
        with self._writing() as db:
            db.execute("UPDATE sessions SET agent = ? WHERE id = ?", (agent, session))

    def journal(self, turn: int) -> list[Entry]:
        rows = self._read("SELECT entry FROM journal WHERE turn = ? ORDER BY rowid", turn)
        return [Entry.model_validate_json(entry) for (entry,) in rows]

    def record(self, turn: int, entry: Entry) -> None:
        with self._writing() as db:
            db.execute(
                "INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?)",
                (turn, entry.place, entry.fingerprint, entry.model_dump_json()),
            )

    def forget(self, turn: int, places: Iterable[str]) -> None:
        with self._writing() as db:
            query = "DELETE FROM journal WHERE turn = ? AND place = ?"
            db.executemany(query, [(turn, place) for place in places])

    def _read(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._errors():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), self._db:
            yield self._db

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StoreError(
                f"The sessions in {self.path} cannot be used ({cause}). "
                "Check that file and its disk, or set PONDER_HOME to another folder."
            ) from error


def _write_turn(db: sqlite3.Connection, session: str, turn: TurnState) -> None:
    messages = json.dumps(
        [message.model_dump(exclude_defaults=True) for message in turn.messages], ensure_ascii=False
    )
    db.execute(
        """UPDATE turns SET calls = :calls, input_tokens = :input_tokens, cost_usd = :cost_usd,
        output_tokens = :output_tokens, messages = :messages, state = :state WHERE id = :id""",
        turn.usage.model_dump()
        | {"messages": messages, "state": turn.model_dump_json(), "id": turn.id},
    )
    db.execute("UPDATE sessions SET updated = ? WHERE id = ?", (_now(), session))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
