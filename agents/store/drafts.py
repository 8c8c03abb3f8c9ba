"""What has been typed and not yet sent. Each window keeps its own, even on one session."""

import secrets
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from ponder.agents.errors import SessionDeleted
from ponder.agents.material.mentions import Origin
from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.variables import Context
from ponder.agents.store.connection import store_errors
from ponder.agents.store.database import Store
from ponder.agents.store.turn_writes import as_json

NEW_SESSION = ""
"""Stands for the id of a session that has no turn yet."""


class CommandOutput(NamedTuple):
    command: str
    text: str


class Draft(Record):
    text: str = ""
    files: list[str] = []
    """Paths and addresses."""
    unmasked: list[str] = []
    """Those of them that are to be sent with their secrets."""
    origins: dict[str, Origin] = {}
    """The `@names` of the text that were not typed."""
    outputs: list[CommandOutput] = []
    editing: int | None = None
    """The id of the turn whose message the text is to replace."""
    correcting: bool = False
    """Whether the text is the right answer to the last turn."""
    context: Context = Field(default_factory=Context)
    """The variables and beliefs that were set before a session's first turn."""


class DraftSlot:
    """One window's draft. It starts with what closed windows have left for the same session."""

    def __init__(self, store: Store, session: str) -> None:
        self._store = store
        self._id = secrets.token_hex(8)
        rows = store.read("SELECT id, draft FROM drafts WHERE session = ? ORDER BY rowid", session)
        with store_errors(store.path):
            left = {id: text for id, text in rows if not store.locks.is_held(f"draft-{id}")}
            self.found = _merged([Draft.model_validate_json(text) for text in left.values()])
        self._taken_over = list(left)
        self._saved: tuple[str, Draft] | None = None

    def save(self, session: str, draft: Draft, may_wait: bool = False) -> None:
        """Raises `StoreError` if it cannot, or would have to wait. It may then be called again."""
        wanted = None if draft == Draft() else (session, draft)
        if wanted == self._saved and not self._taken_over:
            return
        ids = [[id] for id in (self._id, *self._taken_over)]
        row = (self._id, session, as_json(draft))

        def work(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM drafts WHERE id = ?", ids)
            if wanted:
                is_there = db.execute("SELECT 1 FROM sessions WHERE id = ?", [session]).fetchone()
                if session != NEW_SESSION and not is_there:
                    raise SessionDeleted
                self._store.locks.acquire(f"draft-{self._id}")
                db.execute("INSERT INTO drafts VALUES (?, ?, ?)", row)

        if may_wait:
            self._store.writer.wait_briefly()
            self._store.writer.write(work).result()
        else:
            self._store.writer.write_now(work)
        self._saved, self._taken_over = wanted, []
        if not wanted:
            self.release()

    def release(self) -> None:
        """Leave the draft to the next window that opens its session."""
        self._store.locks.release(f"draft-{self._id}")


def _merged(drafts: Sequence[Draft]) -> Draft:
    if len(drafts) == 1:
        return drafts[0]
    merged = Draft(text="\n\n".join(dict.fromkeys(each.text for each in drafts if each.text)))
    for draft in drafts:
        merged.files += [name for name in draft.files if name not in merged.files]
        merged.unmasked += draft.unmasked
        merged.origins |= draft.origins
        merged.outputs += draft.outputs
        merged.context.variables |= draft.context.variables
        merged.context.beliefs |= draft.context.beliefs
    return merged
