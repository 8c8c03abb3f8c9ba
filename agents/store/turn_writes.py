"""A turn as rows. They are made on the event loop, and can then be written from any thread."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel

from ponder.agents.errors import Overtaken, SessionDeleted
from ponder.agents.runtime.journal import JournalEntry
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_messages import messages_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import Context
from ponder.agents.store.large_variables import SharedValues
from ponder.agents.store.search import folded
from ponder.agents.text.api_keys import take_keys_out, without_keys
from ponder.agents.text.clean import well_formed

HolderT = TypeVar("HolderT", TurnRecord, Step, Context)

_OVERTAKEN = "Another ponder has changed this turn. Open the session again."
_GIVEN = {"prompt", "ground_truth", "initial", "kept_facts", "options", "inherited"}
"""The fields that do not change while a turn runs."""


class TurnWrite:
    """One save of a turn. An ended turn is one row; a running one is in pieces."""

    def __init__(self, turn: TurnRecord) -> None:
        self.id = turn.id
        self._usage = dict(turn.usage)
        self._usage |= {"known_usd": turn.spending[1], "top_tier_usd": turn.top_tier_usd}
        self._shared = SharedValues()
        self._state = "{}"
        self._messages = ""
        self.words: str | None = None
        self._pieces: list[tuple[str, str, str]] = []

    @staticmethod
    def whole(turn: TurnRecord, in_pieces: bool = False) -> "TurnWrite":
        write, messages = TurnWrite(turn), messages_of(turn)
        stored = json.dumps([each.as_stored() for each in messages], ensure_ascii=False)
        said = [*(file.name for file in turn.attachments), *(each.content for each in messages)]
        write._messages, write.words = _kept(stored), folded(_kept(" ".join(said)))
        shared = turn.model_copy(update={"initial": write._sharing(turn.initial)})
        if in_pieces:
            write._pieces.append(("", "given", as_json(shared, include=_GIVEN)))
            write._add_pieces(turn, turn.steps, turn.charges)
        else:
            shared.steps = {path: write._sharing(step) for path, step in turn.steps.items()}
            left_out: dict[str, object] = {"attachments": True}
            if turn.reply and (writer := turn.writer) and writer.text == turn.reply.text:
                left_out["steps"] = {writer.path: {"text"}}  # The reader puts it back.
            write._state = as_json(write._sharing(shared), exclude=left_out)
        return write

    @staticmethod
    def changes(turn: TurnRecord, steps: Iterable[str], charges: Iterable[str]) -> "TurnWrite":
        """For a turn that is stored in pieces: these steps and charges, and its small fields."""
        write = TurnWrite(turn)
        write._add_pieces(turn, steps, charges)
        return write

    def write(self, db: sqlite3.Connection, session: str, revision: int) -> None:
        """`revision` is the one that this replaces. If another is stored, nothing is written."""
        self.write_rows(db, session, revision)
        write_words(db, [self])

    def write_rows(self, db: sqlite3.Connection, session: str, revision: int) -> None:
        id = self.id
        touched = db.execute(
            """UPDATE sessions SET updated = ?, recency = (SELECT max(recency) + 1 FROM sessions)
            WHERE id = ?""",
            (now(), session),
        )
        if not touched.rowcount:
            raise SessionDeleted
        written = db.execute(
            """UPDATE turns SET calls = :calls, input_tokens = :input_tokens, cost_usd = :cost_usd,
            output_tokens = :output_tokens, known_usd = :known_usd, top_tier_usd = :top_tier_usd,
            cached_tokens = :cached_tokens, thinking_tokens = :thinking_tokens,
            messages = iif(:messages = '', messages, :messages), state = :state,
            revision = :revision + 1 WHERE id = :id AND revision = :revision""",
            self._usage
            | {"messages": self._messages, "state": self._state, "id": id, "revision": revision},
        )
        if not written.rowcount:
            raise Overtaken(_OVERTAKEN)
        self._shared.write(db, session)
        if self._messages:
            db.execute("DELETE FROM turn_pieces WHERE turn = ?", [id])
        db.executemany(
            """INSERT INTO turn_pieces VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET value = excluded.value""",
            [(id, *piece) for piece in self._pieces],
        )

    def _add_pieces(self, turn: TurnRecord, steps: Iterable[str], charges: Iterable[str]) -> None:
        others = {"attachments", "steps", "charges", *_GIVEN}
        texts = {("", "rest"): _dumped(self._sharing(turn), exclude=others)}
        texts |= {("steps", path): _dumped(self._sharing(turn.steps[path])) for path in steps}
        texts |= {("charges", id): _dumped(turn.charges[id]) for id in charges}
        # Blanked together, since looking the keys up takes longer than blanking one piece.
        blanked = without_keys("\n".join(texts.values())).split("\n")
        self._pieces += [(*key, text) for key, text in zip(texts, blanked, strict=True)]

    def _sharing(self, holder: HolderT) -> HolderT:
        if not holder.variables:
            return holder
        return holder.model_copy(update={"variables": self._shared.referenced(holder.variables)})


def write_words(db: sqlite3.Connection, writes: Iterable[TurnWrite]) -> None:
    """Best for many at once, as the index writes a segment whenever another table changes."""
    rows = ((each.id, each.words) for each in writes if each.words is not None)
    db.executemany("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", rows)


def insert_session(
    db: sqlite3.Connection, id: str, title: str, agent: str, created: str | None = None
) -> None:
    query = "INSERT INTO sessions (id, title, agent, created, updated) VALUES (?, ?, ?, ?, ?)"
    db.execute(query, (id, without_keys(title), agent, created or now(), now()))


def insert_turn(db: sqlite3.Connection, session: str, turn: TurnRecord) -> TurnWrite:
    """Its words are yet to be written."""
    added = db.execute(
        "INSERT INTO turns (session, parent, number, agent) VALUES (?, ?, ?, ?)",
        (session, turn.parent, turn.number, turn.agent),
    )
    assert added.lastrowid is not None
    turn.id = added.lastrowid
    for number, file in enumerate(turn.attachments):
        size = len(file.image) if file.image else None
        pages = file.pages and file.pages.model_dump_json()
        row = (turn.id, number, _kept(file.name), _kept(file.text), size, file.image, pages)
        db.execute("INSERT INTO attachments VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        for table in file.tables:
            about = json.dumps(vars(table) | {"text": ""}, ensure_ascii=False)
            text = "" if table.text == file.text else table.text
            stored = (turn.id, *map(_kept, (file.name, about, text)))
            db.execute("INSERT INTO attached_tables VALUES (?, ?, ?, ?)", stored)
    (write := TurnWrite.whole(turn)).write_rows(db, session, revision=0)
    turn.revision = 1
    return write


def write_entry(db: sqlite3.Connection, turn: int, entry: JournalEntry) -> None:
    """Its keys are left out, and put back from the environment so that a replay is exact."""
    text, names = take_keys_out(_dumped(entry))
    row = (turn, entry.place, entry.fingerprint, text, json.dumps(names))
    try:
        db.execute("INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?, ?)", row)
    except sqlite3.IntegrityError:
        raise SessionDeleted from None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def as_json(record: BaseModel, **selection: Any) -> str:
    return without_keys(_dumped(record, **selection))


def _dumped(record: BaseModel, **selection: Any) -> str:
    try:
        return record.model_dump_json(**selection)
    except ValueError:  # A lone surrogate, from an agent of the user's own.
        return well_formed(
            json.dumps(record.model_dump(mode="json", **selection), ensure_ascii=False)
        )


def _kept(text: str) -> str:
    return without_keys(well_formed(text))
