"""`spend`: passing on the least sure answers, as many as a share of the top tier's cost buys."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from ponder.agents.runtime.replies import Record

CLIMBS_JUDGED = 300
_FEWEST_ANSWERS = 8
"""Until a tier has given this many, its threshold decides."""
_ASSUMED_COST = 0.1
"""Of a lower tier against the top, until both have been called."""
_CLOSE_ENOUGH = 0.03


class TierBill(Record):
    """One tier's part in a climb."""

    sureness: float
    """The `rank` of its attempt."""
    usd: float | None
    seconds: float


class PastClimb(Record):
    ladder: str
    """Changes with the tiers and their calibration, since sureness then means something else."""
    size: int
    """In tokens. A long conversation costs more on every tier."""
    rungs: dict[str, TierBill]
    audit_usd: float = 0
    is_paired: bool = False
    """Whether two lower models answered it, or one read the other's answer."""
    alone_usd: float | None = None
    """What it would have cost to start at the top tier, but for that tier's thinking."""
    thinking_usd: float | None = None
    """What the top tier's thinking cost, if it gave the answer."""
    seconds_by_model: dict[str, float] = {}


class Shares(Record):
    floors: dict[str, float]
    """By tier, the sureness below which an answer is passed on."""
    passed: float
    least_cost: float | None
    """The lowest share that can be had, if that is above the one asked for."""


def shares_for(
    spend: float,
    audit: float,
    tiers: Sequence[str],
    floors: Mapping[str, float],
    climbs: Sequence[PastClimb],
) -> Shares:
    """Every lower tier passes on the same share of its answers, and all below its floor."""
    costs = _costs_against_the_top(tiers, climbs)
    ranked = {tier: _ranked(tier, climbs) for tier in tiers[:-1]}
    forced = {
        tier: max(
            (share for sureness, share in answers if sureness <= floors.get(tier, 0)), default=0
        )
        for tier, answers in ranked.items()
    }

    def cost_at(passed: float) -> float:
        total, reaching = 0.0, 1.0
        for tier in tiers[:-1]:
            total += reaching * costs[tier]
            reaching *= max(passed, forced[tier])
        return total + reaching + audit * (1 - reaching)

    passed = max((n / 200 for n in range(201) if cost_at(n / 200) <= spend), default=0)
    known = {tier: answers for tier, answers in ranked.items() if len(answers) >= _FEWEST_ANSWERS}
    is_measured = bool(known) and any(tiers[-1] in climb.rungs for climb in climbs)
    return Shares(
        floors={tier: _floor(answers, passed) for tier, answers in known.items()},
        passed=passed,
        least_cost=cost_at(0) if is_measured and cost_at(0) > spend + _CLOSE_ENOUGH else None,
    )


def _floor(ranked: Sequence[tuple[float, float]], passed: float) -> float:
    if not passed:
        return 0
    return next((sureness for sureness, share in ranked if share > passed), ranked[-1][0] + 1)


def _ranked(tier: str, climbs: Sequence[PastClimb]) -> list[tuple[float, float]]:
    """Each sureness that the tier has shown, with the share of its work that was no surer."""
    seen = sorted((each.rungs[tier].sureness, each.size) for each in climbs if tier in each.rungs)
    total, sums = sum(size for _, size in seen), accumulate(size for _, size in seen)
    return [(sureness, part / total) for (sureness, _), part in zip(seen, sums, strict=True)]


def _costs_against_the_top(tiers: Sequence[str], climbs: Sequence[PastClimb]) -> dict[str, float]:
    """In dollars, or in seconds if a price is unknown or all are zero."""
    dollars = [rung.usd for climb in climbs for rung in climb.rungs.values()]
    has_prices = None not in dollars and any(dollars)

    def rate(tier: str) -> float | None:
        reached = [(each.rungs[tier], each.size) for each in climbs if tier in each.rungs]
        cost = sum((rung.usd or 0) if has_prices else rung.seconds for rung, _ in reached)
        return cost / sum(size for _, size in reached) if reached else None

    top, rates = rate(tiers[-1]), {tier: rate(tier) for tier in tiers[:-1]}
    return {
        tier: own / top if top and own is not None else _ASSUMED_COST for tier, own in rates.items()
    }
