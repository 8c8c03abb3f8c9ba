"""The ledger: every charge and tally, kept apart from the sessions that they came from."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.tallies import Tally
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.reader import Reader
from ponder.agents.text.statistics import wilson

_GROUPS = {"day": "date(at, 'localtime')", "model": "model", "agent": "agent", "all": "''"}


class Spending(Record):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    """Of the calls that have a price."""
    unpriced_calls: int = 0


class Audit(Record):
    agreed: int
    of: int
    interval: tuple[float, float]


class LadderReceipt(Record):
    settled: dict[str, int]
    """By tier, the questions that it answered."""
    compared: int
    """The questions for which the two costs below are known."""
    cost_usd: float
    top_tier_usd: float
    saving_usd: float
    """Below zero for a loss."""
    audit: Audit | None


class Receipt(Spending):
    since: datetime | None
    days: dict[str, Spending]
    models: dict[str, Spending]
    agents: dict[str, Spending]
    ladders: dict[str, LadderReceipt]


def write_charges(db: sqlite3.Connection, agent: str, charges: Iterable[Charge]) -> None:
    at = _stamp(datetime.now(UTC))
    rows = [
        (id, at, agent, model, usage.input_tokens, usage.output_tokens, usage.cost_usd)
        for id, model, usage in ((each.id, each.model, each.usage) for each in charges)
    ]
    db.executemany("INSERT OR IGNORE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def write_tallies(
    db: sqlite3.Connection, turn: TurnRecord, tallies: Mapping[str, tuple[str, Tally]]
) -> None:
    """A turn that goes on, as when its answer is doubted, replaces those that it had."""
    for step, (agent, tally) in tallies.items():
        costs = (turn.usage.cost_usd, turn.top_tier_usd) if step == ROOT else (None, None)
        row = (turn.id, step, _stamp(tally.at), agent, tally.settled_by, tally.audit_agreed)
        db.execute(
            "INSERT OR REPLACE INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, *costs, json.dumps(tally.data)),
        )


def recent_tallies(store: Reader, agent: str, limit: int) -> list[Tally]:
    query = """SELECT settled_by, audit_agreed, data, at FROM tallies WHERE agent = ?
        ORDER BY at DESC LIMIT ?"""
    return [
        Tally(settled_by=by, audit_agreed=agreed, data=json.loads(data), at=at)
        for by, agreed, data, at in store.read(query, agent, limit)
    ]


def spent_since(store: Reader, since: datetime) -> float:
    return float(
        store.read("SELECT total(cost_usd) FROM spending WHERE at >= ?", _stamp(since))[0][0]
    )


def read_receipt(store: Reader, since: datetime | None) -> Receipt:
    start = _stamp(since) if since else ""
    agents = store.read("SELECT DISTINCT agent FROM tallies WHERE at >= ? ORDER BY agent", start)
    return Receipt(
        **dict(_spending(store, "all", start).get("", Spending())),
        since=since,
        days=dict(sorted(_spending(store, "day", start).items())),
        models=_spending(store, "model", start),
        agents=_spending(store, "agent", start),
        ladders={agent: _ladder(store, agent, start) for (agent,) in agents},
    )


def _spending(
    store: Reader, by: Literal["day", "model", "agent", "all"], start: str
) -> dict[str, Spending]:
    """The costliest first."""
    query = f"""SELECT {_GROUPS[by]}, count(*), sum(input_tokens), sum(output_tokens),
        round(total(cost_usd), 10), count(*) - count(cost_usd)
        FROM spending WHERE at >= ? GROUP BY 1 ORDER BY 5 DESC, 2 DESC"""
    return {
        name: Spending(**dict(zip(Spending.model_fields, figures, strict=True)))
        for name, *figures in store.read(query, start)
    }


def _ladder(store: Reader, agent: str, start: str) -> LadderReceipt:
    def select(columns: str, rest: str = "") -> list[Any]:
        query = f"SELECT {columns} FROM tallies WHERE agent = ? AND at >= ? {rest}"
        return store.read(query, agent, start)

    [(compared, paid, alone)] = select(
        "count(*), total(paid_usd), total(top_tier_usd)",
        "AND paid_usd IS NOT NULL AND top_tier_usd IS NOT NULL",
    )
    [(audited, agreed)] = select("count(audit_agreed), sum(audit_agreed)")
    return LadderReceipt(
        settled=dict(select("settled_by, count(*)", "GROUP BY 1 ORDER BY 2 DESC")),
        compared=compared,
        cost_usd=round(paid, 10),
        top_tier_usd=round(alone, 10),
        saving_usd=round(alone - paid, 10),
        audit=Audit(agreed=agreed, of=audited, interval=wilson(agreed, audited))
        if audited
        else None,
    )


def _stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
