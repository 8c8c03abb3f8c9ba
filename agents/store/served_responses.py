"""The conversations that a server's clients can go on with by a response's id."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from typing import Any

from ponder.agents.store.database import Store
from ponder.agents.text.api_keys import without_keys

_LONG = 200  # In messages.


def keep_response(store: Store, id: str, session: str, messages: Sequence[dict[str, Any]]) -> None:
    def id_of(db: sqlite3.Connection, message: dict[str, Any]) -> int:
        digest = hashlib.sha256((text := json.dumps(message)).encode()).digest()
        known = db.execute("SELECT id FROM served_messages WHERE digest = ?", [digest]).fetchone()
        add = "INSERT INTO served_messages VALUES (NULL, ?, ?) RETURNING id"
        return int((known or db.execute(add, [digest, without_keys(text)]).fetchone())[0])

    def write(db: sqlite3.Connection) -> None:
        ids = json.dumps([id_of(db, each) for each in messages])
        db.execute("INSERT INTO served_responses VALUES (?, ?, ?)", [id, session, ids])

    store.writer.write(write, is_slow=len(messages) > _LONG)


def messages_of_response(store: Store, id: str) -> list[dict[str, Any]]:
    query = """SELECT message FROM served_responses, json_each(messages) AS held
        JOIN served_messages ON served_messages.id = held.value
        WHERE served_responses.id = ? ORDER BY held.key"""
    return [json.loads(message) for (message,) in store.read(query, id)]
