"""Writes whole sessions, so that importing one again adds only what is new."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from ponder.agents.runtime.kinds import Kinds
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.rows import WholeSession
from ponder.agents.store.turn_writes import (
    TurnWrite,
    insert_session,
    insert_turn,
    now,
    write_entry,
    write_words,
)
from ponder.agents.text.api_keys import without_keys

Outcome = Literal["new", "grown", "known"]


class _StoredTurn(NamedTuple):
    id: int
    parent: int | None
    number: int
    answer: str
    created: str | None


def merge_sessions(
    db: sqlite3.Connection, sessions: Sequence[WholeSession], kinds: Kinds
) -> list[Outcome]:
    writes: list[TurnWrite] = []
    outcomes = [_merge(db, session, kinds, writes) for session in sessions]
    write_words(db, writes)
    return outcomes


def _merge(
    db: sqlite3.Connection, session: WholeSession, kinds: Kinds, writes: list[TurnWrite]
) -> Outcome:
    id = session.id
    before = db.execute("SELECT head, updated FROM sessions WHERE id = ?", [id]).fetchone()
    if before is None:
        insert_session(db, id, session.title, session.agent, session.created)
    elif not session.can_grow:
        return "known"

    unmatched, has_grown = _stored_turns(db, id), False
    ids: dict[int | None, int] = {}
    numbers: dict[int | None, int] = {}
    for turn in session.turns:
        own_id, turn.parent = turn.id, ids.get(turn.parent)
        if unmatched and (stored := _take_match(unmatched, turn)):
            ids[own_id], numbers[stored.id] = stored.id, stored.number
            continue
        turn.number, turn.viewer = numbers.get(turn.parent, 0) + 1, kinds.viewer()
        writes.append(insert_turn(db, id, turn))
        ids[own_id], numbers[turn.id], has_grown = turn.id, turn.number, True
        for entry in session.journals.get(own_id, ()):
            write_entry(db, turn.id, entry)
    if not has_grown:
        return "known"

    head = ids.get(session.head, turn.id)
    updated = session.updated.isoformat(timespec="microseconds") if session.updated else now()
    if before is not None:
        # Someone who has gone on with it in ponder stays on their own branch.
        head, updated = head if before[0] in ids.values() else before[0], max(updated, before[1])
    db.execute("UPDATE sessions SET head = ?, updated = ? WHERE id = ?", (head, updated, id))
    return "new" if before is None else "grown"


def _stored_turns(db: sqlite3.Connection, session: str) -> dict[str, list[_StoredTurn]]:
    """The session's turns, by their prompts."""
    query = """SELECT id, parent, number, json_extract(messages, '$[0]'),
        json_extract(state, '$.reply', '$.created') FROM turns WHERE session = ? ORDER BY id"""
    turns: dict[str, list[_StoredTurn]] = {}
    for id, parent, number, prompt, fields in db.execute(query, [session]):
        reply, created = json.loads(fields)
        stored = _StoredTurn(id, parent, number, reply["text"] if reply else "", created)
        turns.setdefault(json.loads(prompt)["content"], []).append(stored)
    return turns


def _take_match(unmatched: dict[str, list[_StoredTurn]], turn: TurnRecord) -> _StoredTurn | None:
    """Find the turn among the stored ones. One with no answer may have got one in ponder since."""
    alike, answer = unmatched.get(without_keys(turn.prompt), []), without_keys(turn.answer)
    fitting = [each for each in alike if _is_in_place(each, turn)]
    same = [each for each in fitting if each.answer == answer]
    for stored in same or ([] if answer else fitting):
        alike.remove(stored)
        return stored
    return None


def _is_in_place(stored: _StoredTurn, turn: TurnRecord) -> bool:
    """A log may start in the middle of a conversation. Its first turn is then known by its time."""
    if turn.parent is None and stored.parent is not None and stored.created:
        return datetime.fromisoformat(stored.created) == turn.created
    return stored.parent == turn.parent
