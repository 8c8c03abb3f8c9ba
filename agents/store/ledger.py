"""The ledger: every call and note, kept apart from the sessions that they came from."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from ponder.agents.errors import StoreError
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.ledger_notes import LedgerNote
from ponder.agents.runtime.reservation import ExtraCost, Reservation, Standing, Tab
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.reader import Reader

if TYPE_CHECKING:
    from ponder.agents.store.database import Store

# In seconds. The reservation of a ponder that was killed or suspended lapses, and its input stays.
_LEASE = 10.0
_PAUSE = 0.02

_NOTES_KEPT = 2000

_STANDING = """SELECT (SELECT total(cost_usd) FROM spending WHERE at >= ?1) - total(cost_usd),
    total(usd) FROM reservations CROSS JOIN spending USING (charge) WHERE until > ?2 AND at >= ?1"""


class Ledger:
    """A call is entered with its input before it is sent, and settled when it ends."""

    def __init__(self, store: "Store", billed_as: str | None = None) -> None:
        """`billed_as` takes the place of each call's agent."""
        self.store = store
        self._billed_as = billed_as
        self.problem: str | None = None
        """Why a write failed, until the user is told. Only a budget stops a call for that."""
        self.named_as_unpriced: set[str] = set()
        self._tabs = WeakValueDictionary[str, Tab]()
        self._unsettled: list[Reservation] = []
        self._pausing = asyncio.Lock()
        self._has_changed = False
        """Whether a call has begun or ended since the last pause, so that another may fit."""

    def tab(self, session: str, calls: int, usd: float) -> Tab:
        """That of a session which has spent so much. Its turns that run at once share it."""
        tab = self._tabs.setdefault(session, Tab())
        tab.calls, tab.usd = max(tab.calls, calls), max(tab.usd, usd)
        return tab

    def standing(self, since: datetime) -> Standing:
        return Standing(*self.store.read(_STANDING, stamp(since), time.time())[0])

    def extra_cost(self, model: str) -> ExtraCost | None:
        query = "SELECT usual_usd, most_usd FROM extra_costs WHERE model = ?"
        return next((ExtraCost(*row) for row in self.store.read(query, model)), None)

    async def reserve(
        self, reservation: Reservation, allowed: Sequence[tuple[datetime, float]]
    ) -> bool:
        """Enter the call if it fits what is allowed since each time, all in one transaction."""

        def work(db: sqlite3.Connection) -> bool:
            for since, usd in allowed:
                standing = Standing(*db.execute(_STANDING, (stamp(since), time.time())).fetchone())
                if not reservation.fits(standing, usd):
                    return False
            self._enter(db, reservation, reservation.quote.usage)
            db.execute("DELETE FROM reservations WHERE until < ?", [time.time()])
            _renew(db, reservation)
            self._has_changed = True
            return True

        if not allowed:  # The call then need not wait for a store that is locked.
            self._write(work)
            return True
        writing = self.store.writer.write(work)
        return writing.result() if writing.done() else await asyncio.wrap_future(writing)

    async def keep(self, reservation: Reservation) -> None:
        """Renew the reservation until this is cancelled."""
        while True:
            await asyncio.sleep(_LEASE / 3)
            self._write(lambda db: _renew(db, reservation))

    def settle(self, reservation: Reservation) -> None:
        """Those that could not be written before, as on a full disk, are tried again with it."""
        batch, self._unsettled = [*self._unsettled, reservation], []
        self._has_changed = True

        def work(db: sqlite3.Connection) -> None:
            for each in batch:
                self._settle(db, each)

        self._write(work, on_error=lambda: self._unsettled.extend(batch))

    async def pause(self) -> None:
        """Before a call tries again. They take turns, so that many cost no more CPU than one."""
        async with self._pausing:
            if not self._has_changed:
                await asyncio.sleep(_PAUSE)
            self._has_changed = False

    def _write(
        self,
        work: Callable[[sqlite3.Connection], object],
        on_error: Callable[[], None] = lambda: None,
    ) -> None:
        def finish(error: BaseException | None) -> None:
            if error:
                self.problem = str(error)
                on_error()

        try:
            self.store.writer.write(work, then=finish)
        except StoreError as error:
            finish(error)

    def _enter(self, db: sqlite3.Connection, reservation: Reservation, usage: Usage) -> None:
        agent = self._billed_as or reservation.agent
        call = (reservation.id, stamp(datetime.now(UTC)), agent, reservation.quote.model)
        row = (*call, usage.input_tokens, usage.output_tokens, usage.cost_usd)
        db.execute("INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _settle(self, db: sqlite3.Connection, reservation: Reservation) -> None:
        db.execute("DELETE FROM reservations WHERE charge = ?", [reservation.id])
        if (usage := reservation.usage) is None:
            db.execute("DELETE FROM spending WHERE charge = ?", [reservation.id])
            return
        self._enter(db, reservation, usage)
        db.execute(
            """INSERT INTO extra_costs VALUES (?1, ?2, ?2) ON CONFLICT DO UPDATE
            SET usual_usd = 0.8 * usual_usd + 0.2 * ?2, most_usd = max(0.9 * most_usd, ?2)""",
            (reservation.quote.model, max((usage.cost_usd or 0) - reservation.quote.input_usd, 0)),
        )


def _renew(db: sqlite3.Connection, reservation: Reservation) -> None:
    row = (reservation.id, reservation.usd, time.time() + _LEASE)
    db.execute("INSERT OR REPLACE INTO reservations VALUES (?, ?, ?)", row)


def write_ledger_notes(
    db: sqlite3.Connection, turn: TurnRecord, notes: Mapping[str, tuple[str, LedgerNote]]
) -> None:
    """A turn that goes on, as when its answer is doubted, replaces those that it had."""
    for step, (agent, note) in notes.items():
        costs = (turn.usage.cost_usd, turn.top_tier_usd) if step == ROOT else (None, None)
        row = (turn.id, step, stamp(note.at), agent, note.settled_by, note.audit_agreed)
        db.execute(
            "INSERT OR REPLACE INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, *costs, json.dumps(note.data)),
        )


def recent_ledger_notes(store: Reader, agent: str, limit: int) -> list[LedgerNote]:
    query = """SELECT settled_by, audit_agreed, data, at FROM tallies WHERE agent = ?
        ORDER BY at DESC LIMIT ?"""
    return [_ledger_note(*row) for row in store.read(query, agent, limit)]


@lru_cache(_NOTES_KEPT)
def _ledger_note(by: str, agreed: bool | None, data: str, at: str) -> LedgerNote:
    """Each question of a batch or a server reads nearly the same ones."""
    return LedgerNote(settled_by=by, audit_agreed=agreed, data=json.loads(data), at=at)


def stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
