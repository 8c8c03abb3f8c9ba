"""Every query of the store. In WAL mode, none waits for a process that is writing."""

import json
import math
import sqlite3
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ponder.agents.errors import BadInput, SessionDeleted
from ponder.agents.material.tables.table import Table
from ponder.agents.models.calls import Usage
from ponder.agents.models.history import History, StoredImage, StoredTurn
from ponder.agents.models.messages import ANY_MODEL, Message, Text
from ponder.agents.runtime.attachments import Attachment, with_attachments
from ponder.agents.runtime.journal import JournalEntry
from ponder.agents.runtime.kinds import Kinds
from ponder.agents.runtime.turn_messages import messages_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import LeftOut
from ponder.agents.store.connection import store_errors
from ponder.agents.store.large_variables import resolve
from ponder.agents.store.rows import BATCH, EVALUATION, SERVED, Account, SessionInfo
from ponder.agents.store.schema import check_format
from ponder.agents.store.search import folded, turns_holding, words_of
from ponder.agents.text.api_keys import put_keys_back
from ponder.agents.text.clean import one_line, well_formed

_BRANCH = """
    WITH RECURSIVE branch (id, parent) AS (
        SELECT id, parent FROM turns WHERE id = ?
        UNION ALL SELECT turns.id, turns.parent FROM turns JOIN branch ON turns.id = branch.parent
    )"""
_SESSIONS = """
    SELECT s.id, title, s.agent, head, coalesce(number, 0), created, updated
    FROM sessions s LEFT JOIN turns ON turns.id = head"""


class Reader:
    def __init__(self, path: Path, db: sqlite3.Connection, kinds: Kinds) -> None:
        """`kinds` are the kinds of agent that say how its turns are shown."""
        self.path = path
        self.kinds = kinds
        self._db = db

    def sessions(self, search: str = "", limit: int = -1) -> list[SessionInfo]:
        """Sessions whose title or messages hold every word of `search`, newest first.

        The word "served" finds every served session too.
        """
        words, values = words_of(well_formed(search)), []
        query = f"{_SESSIONS} WHERE " + ("1" if words else f"s.id NOT LIKE '{SERVED}%'")
        for word in words:
            turns, sought = turns_holding(word)
            query += f""" AND (s.id IN (SELECT session FROM turns WHERE id IN ({turns}))
                OR instr(folded(title), ?) OR instr(s.id, ? || '-') = 1)"""
            values += [*sought, word, word]
        rows = self.read(f"{query} ORDER BY recency DESC LIMIT ?", *values, limit)
        return [SessionInfo(*row) for row in rows]

    def latest_chat(self) -> str | None:
        query = f"SELECT id FROM sessions WHERE {_is_a_chat('id')} ORDER BY recency DESC LIMIT 1"
        return next((id for (id,) in self.read(query)), None)

    def find(self, session: str, phrase: str) -> list[int]:
        """The session's turns, on any branch, whose messages hold the phrase."""
        turns, sought = turns_holding(folded(well_formed(phrase)))
        query = f"SELECT id FROM turns WHERE session = ? AND id IN ({turns}) ORDER BY id"
        return [id for (id,) in self.read(query, session, *sought)]

    def marked_turns(self) -> list[TurnRecord]:
        """Those whose answer the human has marked or corrected, from all sessions."""
        query = """SELECT id FROM turns WHERE json_extract(state, '$.marks') != '{}'
            OR json_extract(state, '$.correction') IS NOT NULL"""
        return [self.turn(id) for (id,) in self.read(query)]

    def recent_prompts(self, limit: int) -> list[str]:
        """From all sessions, newest first."""
        query = f"""SELECT json_extract(messages, '$[0].content') FROM turns
            WHERE {_is_a_chat("session")} ORDER BY id DESC LIMIT ?"""
        return list(dict.fromkeys(prompt for (prompt,) in self.read(query, limit)))

    def session(self, id_or_start: str) -> SessionInfo:
        query = f"{_SESSIONS} WHERE s.id BETWEEN ?1 AND ?1 || char(0x10FFFF) LIMIT 2"
        rows = self.read(query, id_or_start)
        if len(rows) != 1 or not id_or_start:
            count = "More than one session starts with" if len(rows) > 1 else "There is no session"
            raise BadInput(f'{count} "{id_or_start}". `ponder sessions` lists them.')
        return SessionInfo(*rows[0])

    def branch(self, head: int | None) -> list[int]:
        """The turns that lead to `head`, oldest first."""
        return [id for (id,) in self.read(f"{_BRANCH} SELECT id FROM branch ORDER BY id", head)]

    def history(
        self,
        head: int | None,
        tokens: float = math.inf,
        after: int = 0,
        left_out: LeftOut | None = None,
    ) -> History:
        newest_first = self._stored_turns(head, left_out or {})
        with store_errors(self.path), closing(newest_first):
            return History.read(newest_first, tokens, after)

    def _stored_turns(self, head: int | None, left_out: LeftOut) -> Generator[StoredTurn]:
        query = f"""{_BRANCH} SELECT id, number, messages, state = '{{}}'
            FROM branch CROSS JOIN turns USING (id)"""
        files = """SELECT rowid, name, text, image_size, pages FROM attachments
            WHERE turn = ? ORDER BY number"""
        with closing(self._db.execute(query, [head])) as rows:
            for id, number, stored, is_in_pieces in rows:
                if is_in_pieces:
                    prompt, *rest = messages_of(self.turn(id, images=False))
                else:
                    prompt, *rest = map(Message.model_validate, json.loads(stored))
                texts, images, notes = [], [], []
                for row, name, text, size, pages in self.read(files, id):
                    if number <= left_out.get(name, 0):
                        notes.append(Text(text=f"(I attached {one_line(name)}, but took it back.)"))
                    elif size:
                        images.append(StoredImage(name, size, partial(self._image, row)))
                    else:
                        texts.append(self._attachment(id, name, text, None, pages))
                prompt = prompt.with_parts(*notes, *with_attachments(prompt.content, texts).parts)
                yield StoredTurn(number, [prompt, *rest], images)

    def _image(self, row: int) -> str:
        return str(self.read("SELECT image FROM attachments WHERE rowid = ?", row)[0][0])

    def turn(self, id: int, images: bool = True) -> TurnRecord:
        """Without `images`, each attached image has its name and no content."""
        query = """SELECT session, state, revision, field, key, value
            FROM turns LEFT JOIN turn_pieces ON turn = id WHERE id = ? ORDER BY turn_pieces.rowid"""
        if not (rows := self.read(query, id)):
            raise SessionDeleted
        session, state, revision, field, *_ = rows[0]
        with store_errors(self.path):
            if field is None:
                turn = TurnRecord.model_validate_json(state)
            else:
                turn = TurnRecord.model_validate(_assembled(row[3:] for row in rows))
            if turn.reply and (writer := turn.writer) and "text" not in writer.model_fields_set:
                writer.text = turn.reply.text
            for step in turn.steps.values():
                resolve(self._db, session, step.variables)
            resolve(self._db, session, turn.variables)
            resolve(self._db, session, turn.initial.variables)
        turn.attachments, turn.revision = self.attachments(id, images), revision
        turn.viewer = self.kinds.viewer()
        turn.mark_interrupted()
        return turn

    def attachments(self, turn: int, images: bool = True) -> list[Attachment]:
        image = "image" if images else "iif(image_size, '', NULL)"
        query = f"SELECT name, text, {image}, pages FROM attachments WHERE turn = ? ORDER BY number"
        return [self._attachment(turn, *row) for row in self.read(query, turn)]

    def _attachment(
        self, turn: int, name: str, text: str, image: str | None, pages: str | None
    ) -> Attachment:
        query = "SELECT about, text FROM attached_tables WHERE turn = ? AND name = ? ORDER BY rowid"
        rows = self.read(query, turn, name)
        tables = tuple(Table(**json.loads(about) | {"text": csv or text}) for about, csv in rows)
        paging = json.loads(pages or "null")
        return Attachment(name=name, text=text, image=image, pages=paging, tables=tables)

    def attachments_until(self, head: int | None, left_out: LeftOut) -> list[Attachment]:
        """Of a whole branch, oldest first. Images have no content. A refused message has none."""
        query = f"""{_BRANCH} SELECT id, number FROM branch CROSS JOIN turns USING (id)
            WHERE id IN (SELECT turn FROM attachments)
            AND json_extract(messages, '$[0].refused_by[0]') IS NOT ? ORDER BY id"""
        return [
            each
            for id, number in self.read(query, head, ANY_MODEL)
            for each in self.attachments(id, images=False)
            if number > left_out.get(each.name, 0)
        ]

    def attached_names(self) -> list[str]:
        """From all sessions."""
        return [name for (name,) in self.read("SELECT DISTINCT name FROM attachments")]

    def has_session(self, id: str) -> bool:
        return bool(self.read("SELECT 1 FROM sessions WHERE id = ?", id))

    def turn_ids(self, session: str) -> list[int]:
        query = "SELECT id FROM turns WHERE session = ? ORDER BY id"
        return [id for (id,) in self.read(query, session)]

    def children(self, session: str, parent: int | None) -> list[int]:
        query = "SELECT id FROM turns WHERE session = ? AND parent IS ? ORDER BY id"
        return [id for (id,) in self.read(query, session, parent)]

    def accounts(self, session: str, without_turn: int | None = None) -> dict[str, Account]:
        """What each agent has spent, on all branches of a session."""
        rows = self.read(
            """SELECT agent, total(calls), total(input_tokens), total(output_tokens),
            total(cached_tokens), total(thinking_tokens),
            total(known_usd), count(*) - count(cost_usd), sum(top_tier_usd),
            total(known_usd) FILTER (WHERE top_tier_usd IS NOT NULL)
            FROM turns WHERE session = ? AND id IS NOT ? GROUP BY agent ORDER BY min(id)""",
            session,
            without_turn,
        )
        accounts = {}
        for agent, calls, read, written, cached, thinking, usd, unpriced, top_tier, beside in rows:
            cost = None if unpriced else usd
            usage = Usage(
                calls=calls,
                input_tokens=read,
                output_tokens=written,
                cached_tokens=cached,
                thinking_tokens=thinking,
                cost_usd=cost,
            )
            accounts[agent] = Account(usage, usd, top_tier and (beside, top_tier))
        return accounts

    def journal(self, turn: int) -> list[JournalEntry]:
        query = "SELECT entry, key_variables FROM journal WHERE turn = ? ORDER BY rowid"
        with store_errors(self.path):
            return [
                JournalEntry.model_validate_json(put_keys_back(entry, json.loads(names)))
                for entry, names in self.read(query, turn)
            ]

    def read(self, query: str, *values: object) -> list[sqlite3.Row]:
        with store_errors(self.path):
            try:
                return self._db.execute(query, values).fetchall()
            except sqlite3.OperationalError:
                check_format(self._db, self.path)
                raise


def _is_a_chat(column: str) -> str:
    return " AND ".join(f"{column} NOT LIKE '{each}%'" for each in (BATCH, EVALUATION, SERVED))


def _assembled(pieces: Iterable[Sequence[str]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for field, key, value in pieces:
        if field:
            fields.setdefault(field, {})[key] = json.loads(value)
        else:
            fields |= json.loads(value)
    return fields
