"""The database's format, as named migrations in order. A released one is never edited."""

import sqlite3

from ponder.agents.errors import BadInput, StoreError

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
            id INTEGER PRIMARY KEY AUTOINCREMENT,  -- a deleted turn may still be open elsewhere
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            parent INTEGER,
            number INTEGER NOT NULL,
            agent TEXT NOT NULL,
            revision INTEGER NOT NULL DEFAULT 0,  -- so that no ponder writes over another's work
            calls INTEGER NOT NULL DEFAULT 0,
            input_tokens INTEGER NOT NULL DEFAULT 0,
            output_tokens INTEGER NOT NULL DEFAULT 0,
            cost_usd REAL DEFAULT 0,  -- null if any call has no price
            known_usd REAL NOT NULL DEFAULT 0,
            top_tier_usd REAL,
            messages TEXT NOT NULL DEFAULT '[]',  -- JSON: what later turns are told
            state TEXT NOT NULL DEFAULT '{}'  -- JSON: a TurnRecord
        )""",
        "CREATE INDEX turns_by_parent ON turns (session, parent)",
        """CREATE TABLE journal (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            place TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            entry TEXT NOT NULL,  -- JSON: an Entry
            PRIMARY KEY (turn, place, fingerprint)
        )""",
        # Apart from the turn, whose row is written again and again while it streams.
        """CREATE TABLE attachments (
            turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
            files TEXT NOT NULL  -- JSON: a list of Attachment
        )""",
        """CREATE TABLE drafts (
            session TEXT PRIMARY KEY,  -- empty for one that has no turn yet
            draft TEXT NOT NULL  -- JSON: a Draft
        )""",
        # Trigrams, since not every script puts spaces between words. A row's id is its turn's.
        "CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'trigram case_sensitive 1')",
        """CREATE TRIGGER forget_words AFTER DELETE ON turns
            BEGIN DELETE FROM words WHERE rowid = old.id; END""",
    ],
    "drafts by window, attachments by file, turns in pieces, shared values, and recency": [
        "ALTER TABLE sessions ADD COLUMN recency INTEGER NOT NULL DEFAULT 0",
        """UPDATE sessions SET recency = ranked.place FROM
            (SELECT id, row_number() OVER (ORDER BY updated) AS place FROM sessions) AS ranked
            WHERE ranked.id = sessions.id""",
        "DROP INDEX sessions_by_update",
        "CREATE INDEX sessions_by_recency ON sessions (recency)",
        # JSON: the variable behind each [key] in the entry.
        "ALTER TABLE journal ADD COLUMN key_variables TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE drafts RENAME TO old_drafts",
        """CREATE TABLE drafts (
            id TEXT PRIMARY KEY,  -- of the window that writes it
            session TEXT NOT NULL,  -- empty for one that has no turn yet
            draft TEXT NOT NULL  -- JSON: a Draft
        )""",
        "INSERT INTO drafts SELECT lower(hex(randomblob(8))), session, draft FROM old_drafts",
        "DROP TABLE old_drafts",
        "ALTER TABLE attachments RENAME TO old_attachments",
        """CREATE TABLE attachments (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            number INTEGER NOT NULL,
            name TEXT NOT NULL,
            text TEXT NOT NULL,
            image_size INTEGER,  -- null for text
            image TEXT,  -- last, so that the other columns are read without it
            PRIMARY KEY (turn, number)
        )""",
        """INSERT INTO attachments SELECT turn, key, json_extract(value, '$.name'),
            json_extract(value, '$.text'), length(json_extract(value, '$.image')),
            json_extract(value, '$.image') FROM old_attachments, json_each(files)""",
        "DROP TABLE old_attachments",
        """CREATE TABLE shared_values (
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            hash TEXT NOT NULL,
            before TEXT,  -- for a list: the hash of the list without its last item, or ''
            value TEXT NOT NULL,  -- JSON: that last item, or all of any other value
            PRIMARY KEY (session, hash)
        )""",
        # A running turn, in pieces that are written only when they change. Its `state` is empty.
        """CREATE TABLE turn_pieces (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            field TEXT NOT NULL,  -- steps or charges; empty for a set of the turn's other fields
            key TEXT NOT NULL,
            value TEXT NOT NULL,  -- JSON
            PRIMARY KEY (turn, field, key)
        )""",
        "INSERT INTO words (words) VALUES ('optimize')",  # Drops the words of deleted sessions.
    ],
    "cached and thinking tokens, the pages of attachments, and the ledger": [
        "ALTER TABLE turns ADD COLUMN cached_tokens INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE turns ADD COLUMN thinking_tokens INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE attachments ADD COLUMN pages TEXT",  # JSON: a Pages; null for plain text
        # The ledger holds no words of a conversation, and outlives its session.
        """CREATE TABLE spending (
            charge TEXT PRIMARY KEY,
            at TEXT NOT NULL,
            agent TEXT NOT NULL,
            model TEXT NOT NULL,
            input_tokens INTEGER NOT NULL,
            output_tokens INTEGER NOT NULL,
            cost_usd REAL  -- null if the model has no price
        ) WITHOUT ROWID""",
        "CREATE INDEX spending_by_time ON spending (at)",
        """INSERT OR IGNORE INTO spending SELECT key, json_extract(state, '$.created'), agent,
            json_extract(value, '$.model'), json_extract(value, '$.usage.input_tokens'),
            json_extract(value, '$.usage.output_tokens'), json_extract(value, '$.usage.cost_usd')
            FROM turns, json_each(state, '$.charges')""",
        """CREATE TABLE tallies (
            turn INTEGER NOT NULL,
            step TEXT NOT NULL,
            at TEXT NOT NULL,
            agent TEXT NOT NULL,
            settled_by TEXT NOT NULL,
            audit_agreed INTEGER,
            paid_usd REAL,  -- of the whole turn, where the next is known too
            top_tier_usd REAL,
            data TEXT NOT NULL DEFAULT 'null',  -- JSON: the agent's own
            PRIMARY KEY (turn, step)
        )""",
        "CREATE INDEX tallies_by_agent ON tallies (agent, at)",
        """INSERT OR IGNORE INTO tallies (turn, step, at, agent, settled_by, paid_usd, top_tier_usd)
            SELECT id, '1', json_extract(state, '$.created'), agent,
            json_extract(state, '$.reply.by'), cost_usd, top_tier_usd FROM turns
            WHERE json_extract(state, '$.reply.top_model') IS NOT NULL
            AND session NOT LIKE 'eval-%'""",
    ],
    # It changes no column, so a window of the format before that is still open goes on saving.
    "reservations, learnt windows, summaries, and the endings that a server gave": [
        "DROP INDEX spending_by_time",
        "CREATE INDEX spending_by_time ON spending (at, cost_usd)",
        # The calls under way. Each is in `spending` too, with the cost of its input.
        """CREATE TABLE reservations (
            charge TEXT PRIMARY KEY,
            usd REAL NOT NULL,
            until REAL NOT NULL  -- Unix time, which its ponder keeps moving on
        ) WITHOUT ROWID""",
        # What a model's recent calls have cost beyond the input that was counted beforehand.
        """CREATE TABLE extra_costs (
            model TEXT PRIMARY KEY,
            usual_usd REAL NOT NULL,
            most_usd REAL NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE overflows (
            model TEXT PRIMARY KEY,  -- a fingerprint, as an address may hold a password
            tokens INTEGER NOT NULL,  -- of the shortest prompt that its server did not take
            until REAL NOT NULL  -- Unix time
        ) WITHOUT ROWID""",
        """CREATE TABLE summaries (
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            source TEXT NOT NULL,  -- a fingerprint of all that the notes were made from
            calls INTEGER NOT NULL,
            notes TEXT NOT NULL
        )""",
        "CREATE INDEX summaries_by_session ON summaries (session)",
        # How often a server gave each ending. It holds no words, and outlives the session.
        """CREATE TABLE served_endings (
            digest BLOB PRIMARY KEY,
            times INTEGER NOT NULL
        ) WITHOUT ROWID""",
        # Each is kept once, however many responses hold it.
        """CREATE TABLE served_messages (
            id INTEGER PRIMARY KEY,
            digest BLOB NOT NULL UNIQUE,
            message TEXT NOT NULL  -- JSON, as in a request for a chat completion
        )""",
        """CREATE TABLE served_responses (
            id TEXT PRIMARY KEY,
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            messages TEXT NOT NULL  -- JSON: the ids of those of its conversation, and of its own
        )""",
        """CREATE TRIGGER forget_served_messages AFTER DELETE ON sessions
            WHEN old.id LIKE 'served-%' BEGIN DELETE FROM served_messages
            WHERE id NOT IN (SELECT value FROM served_responses, json_each(messages)); END""",
        """CREATE TABLE attached_tables (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            name TEXT NOT NULL,  -- of the attachment
            about TEXT NOT NULL,  -- JSON: a Table without its text
            text TEXT NOT NULL  -- empty if it is the attachment's own
        )""",
        "CREATE INDEX attached_tables_by_turn ON attached_tables (turn)",
        # Without the trigrams' positions, the index takes a fifth of the room and the time.
        "CREATE TABLE old_words AS SELECT rowid AS turn, text FROM words",
        "DROP TABLE words",
        """CREATE VIRTUAL TABLE words
            USING fts5(text, tokenize = 'trigram case_sensitive 1', detail = none)""",
        "INSERT INTO words (rowid, text) SELECT turn, text FROM old_words",
        "DROP TABLE old_words",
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


def check_format(db: sqlite3.Connection, path: object) -> None:
    """For a store that is open already."""
    if db.execute("PRAGMA user_version").fetchone()[0] > len(MIGRATIONS):
        raise StoreError(f"A newer ponder has upgraded {path}. Quit this one, and start that.")


def _version(db: sqlite3.Connection, name: str) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise BadInput(f"{name} was written by a newer ponder. Upgrade ponder to open it.")
    return version
