"""Sums the ledger up: what has been spent, and what the ladders have saved."""

from datetime import datetime
from typing import Any, Literal

from ponder.agents.runtime.replies import Record
from ponder.agents.store.ledger import stamp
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


def spending_since(store: Reader, since: datetime) -> Spending:
    return _spending(store, "all", stamp(since)).get("", Spending())


def read_receipt(store: Reader, since: datetime | None) -> Receipt:
    start = stamp(since) if since else ""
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
