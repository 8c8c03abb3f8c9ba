"""The database's format, as named migrations in order. A released one is never edited."""

import sqlite3

from ponder.agents.errors import BadInput

MIGRATIONS = {
    "sessions, turns and the journal": [
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            agent TEXT NOT NULL,
            head INTEGER,  -- the last turn of the active branch
            created TEXT NOT NULL,
            updated TEXT NOT NULL
        )""",
        "CREATE INDEX sessions_by_update ON sessions (updated)",
        """CREATE TABLE turns (
            id INTEGER PRIMARY KEY,
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            parent INTEGER,
            number INTEGER NOT NULL,
            calls INTEGER NOT NULL DEFAULT 0,
            input_tokens INTEGER NOT NULL DEFAULT 0,
            output_tokens INTEGER NOT NULL DEFAULT 0,
            cost_usd REAL DEFAULT 0,
            messages TEXT NOT NULL DEFAULT '[]',  -- JSON: what later turns are told
            state TEXT NOT NULL DEFAULT '{}'  -- JSON: a TurnState
        )""",
        "CREATE INDEX turns_by_parent ON turns (session, parent)",
        """CREATE TABLE journal (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            place TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            entry TEXT NOT NULL,  -- JSON: an Entry
            PRIMARY KEY (turn, place, fingerprint)
        )""",
    ],
}


def migrate(db: sqlite3.Connection, name: str) -> None:
    if _version(db, name) == len(MIGRATIONS):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another ponder may have just done this.
        for statements in list(MIGRATIONS.values())[_version(db, name) :]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(db: sqlite3.Connection, name: str) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise BadInput(f"{name} was written by a newer ponder. Upgrade ponder to open it.")
    return version
