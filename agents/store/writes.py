"""The statements that store a turn and its journal, within a transaction."""

import json
import sqlite3
from datetime import UTC, datetime

from pydantic import BaseModel

from ponder.agents.errors import StoreError
from ponder.agents.runtime.journal import Entry
from ponder.agents.runtime.state import TurnState
from ponder.agents.store.search import folded
from ponder.agents.text import well_formed, without_keys

DELETED = "This session has been deleted. Start a new one."
_OVERTAKEN = "Another ponder has changed or deleted this turn. Open the session again."


def insert_turn(db: sqlite3.Connection, session: str, turn: TurnState) -> None:
    added = db.execute(
        "INSERT INTO turns (session, parent, number, agent) VALUES (?, ?, ?, ?)",
        (session, turn.parent, turn.number, turn.agent),
    )
    assert added.lastrowid is not None
    turn.id, turn.revision = added.lastrowid, 0
    if turn.attachments:
        files = _kept(json.dumps([each.model_dump() for each in turn.attachments]))
        db.execute("INSERT INTO attachments VALUES (?, ?)", (turn.id, files))
    write_turn(db, session, turn, index=True)
    turn.revision = 1


def write_turn(db: sqlite3.Connection, session: str, turn: TurnState, index: bool) -> None:
    messages = [{"role": each.role, "content": _kept(each.content)} for each in turn.messages]
    written = db.execute(
        """UPDATE turns SET calls = :calls, input_tokens = :input_tokens, cost_usd = :cost_usd,
        output_tokens = :output_tokens, known_usd = :known_usd, top_tier_usd = :top_tier_usd,
        messages = :messages, state = :state, revision = :revision + 1
        WHERE id = :id AND revision = :revision""",
        turn.usage.model_dump()
        | {
            "known_usd": turn.spending[1],
            "top_tier_usd": turn.top_tier_usd,
            "messages": json.dumps(messages, ensure_ascii=False),
            "state": as_json(turn, exclude={"attachments"}),
            "id": turn.id,
            "revision": turn.revision,
        },
    )
    if not written.rowcount:
        raise StoreError(_OVERTAKEN)
    if index:
        text = " ".join([*(a.name for a in turn.attachments), *(m["content"] for m in messages)])
        db.execute(
            "INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", (turn.id, folded(text))
        )
    db.execute("UPDATE sessions SET updated = ? WHERE id = ?", (now(), session))


def write_entry(db: sqlite3.Connection, turn: int, entry: Entry) -> None:
    row = (turn, entry.place, entry.fingerprint, as_json(entry))
    db.execute("INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?)", row)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def as_json(record: BaseModel, exclude: set[str] | None = None) -> str:
    try:
        return without_keys(record.model_dump_json(exclude=exclude))
    except ValueError:  # A lone surrogate, from an agent of the user's own.
        fields = record.model_dump(mode="json", exclude=exclude)
        return _kept(json.dumps(fields, ensure_ascii=False))


def _kept(text: str) -> str:
    return without_keys(well_formed(text))
