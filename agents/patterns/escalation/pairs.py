"""Which model checks each tier's answers, and whether such a pair costs less than the top tier."""

from collections.abc import Sequence
from statistics import median

from ponder.agents.models.calls import Usage
from ponder.agents.models.settings import Model
from ponder.agents.models.weights import needs_swap, same_weights
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.patterns.escalation.spend import PastClimb
from ponder.agents.runtime.turn import Turn

Past = Sequence[PastClimb]
"""The newest first."""

_USUAL_CALL = Usage(input_tokens=500, output_tokens=200)
_FEWEST_TIMES = 5
_FEWEST_PAIRS, _PAIRS_JUDGED = 25, 100
_MOST_OF_THE_TOP_TIER = 1.2
_TRIED_AGAIN_EVERY = 10


async def partners_of(
    turn: Turn, rungs: Sequence[Rung], checker: Rung | None, holder: Rung | None, past: Past
) -> dict[str, str]:
    """By each tier's label, that of the checker or the next rung, if one of them will do.

    The `holder` of the thread has no lower answer to go by, so it may turn to the rung below.
    """
    partners, top = {}, rungs[-1].model
    for at, rung in enumerate(rungs):
        below = rungs[at - 1] if rung is holder else None
        for other in filter(None, [checker, *rungs[at + 1 : -1][:1], below]):
            model = other.model
            if model and _can_check(other, rung) and await _is_cheaper(turn, model, top, past):
                partners[rung.label] = other.label
                break
    return partners


def judge_for(rung: Rung, rungs: Sequence[Rung]) -> str | None:
    """The cheapest model that can judge this tier's answers, and may be asked freely."""
    for each in rungs[: rungs.index(rung) + 1]:
        is_free = each is rung or not (each.tier.ask_first or _needs_swap(rung, each))
        if each.way == "first line" and is_free:
            return each.tier.name
    return None


def costs_too_much(past: Past, top: str) -> bool:
    """Whether to start at the top this time, as the pair's recent bills were well above it."""
    paired = [climb for climb in past if climb.is_paired][:_PAIRS_JUDGED]
    is_due = not any(climb.is_paired for climb in past[: _TRIED_AGAIN_EVERY - 1])
    if len(paired) < _FEWEST_PAIRS or is_due:
        return False
    bills = [bill for climb in paired for bill in climb.rungs.values()]
    if all(climb.alone_usd for climb in paired) and None not in (bill.usd for bill in bills):
        # How long it would have thought is known only where it was asked.
        usual = median([c.thinking_usd for c in past if c.thinking_usd is not None] or [0])
        thinking = (usual if c.thinking_usd is None else c.thinking_usd for c in paired)
        alone = sum(climb.alone_usd or 0 for climb in paired) + sum(thinking)
        return sum(bill.usd or 0 for bill in bills) > _MOST_OF_THE_TOP_TIER * alone
    by_the_top = [climb for climb in past if top in climb.rungs]
    if len(by_the_top) < _FEWEST_TIMES:
        return False
    alone = len(paired) * median(each.rungs[top].seconds for each in by_the_top)
    return sum(bill.seconds for bill in bills) > _MOST_OF_THE_TOP_TIER * alone


def _can_check(other: Rung, rung: Rung) -> bool:
    if not (other.model and rung.model) or other.tier.ask_first or other.way != "first line":
        return False
    return not (same_weights(other.model, rung.model) or _needs_swap(rung, other))


def _needs_swap(before: Rung, after: Rung) -> bool:
    return bool(before.model and after.model and needs_swap(before.model, after.model))


async def _is_cheaper(turn: Turn, model: Model, top: Model | None, past: Past) -> bool:
    """By price, or else by seconds. Until those are known, a lower rung is taken to be."""
    if top is None:
        return True
    own, tops = [await turn.services.gateway.estimate(each, _USUAL_CALL) for each in (model, top)]
    if own is not None and tops is not None and (own or tops):
        return own < tops
    times = [
        [climb.seconds_by_model[label] for climb in past if label in climb.seconds_by_model]
        for label in (model.label, top.label)
    ]
    return min(map(len, times)) < _FEWEST_TIMES or median(times[0]) < median(times[1])
