"""Sets agents, or a ladder's tiers, beside a baseline that answered the same questions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from ponder.agents.evaluation.statistics import Estimate, accuracy_of, difference_between
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.replies import Record
from ponder.agents.text.answers.verdict import Verdict

CostUnit = Literal["usd", "seconds"]


@dataclass(frozen=True)
class Cost:
    usd: float | None = 0
    seconds: float = 0

    @staticmethod
    def of(charges: Collection[Charge]) -> "Cost":
        usd = Usage.total(charge.usage for charge in charges).cost_usd
        return Cost(usd, sum(charge.seconds for charge in charges))

    def in_unit(self, unit: CostUnit) -> float:
        return self.seconds if unit == "seconds" else self.usd or 0


def unit_for(costs: Iterable[Cost]) -> CostUnit:
    """Return dollars, or seconds if a price is unknown or all are zero."""
    usd = [cost.usd for cost in costs]
    return "usd" if None not in usd and any(usd) else "seconds"


class Point(Record):
    name: str
    accuracy: float
    cost: float
    """The mean cost of one question."""
    interval: tuple[float, float] | None = None
    difference: Estimate | None = None
    """Its accuracy less the baseline's."""
    cost_share: float | None = None
    """Its cost as a share of the baseline's."""


class Scores(NamedTuple):
    """Both have an entry for each question."""

    verdicts: Sequence[Verdict]
    costs: Sequence[float]


def point(name: str, scores: Scores, baseline: Scores) -> Point:
    accuracy, cost = accuracy_of(scores.verdicts), fmean(scores.costs)
    return Point(
        name=name,
        accuracy=accuracy.value,
        interval=accuracy.interval,
        cost=cost,
        difference=difference_between(scores.verdicts, baseline.verdicts),
        cost_share=share_of_cost(cost, baseline),
    )


def share_of_cost(cost: float, baseline: Scores) -> float | None:
    return cost / fmean(baseline.costs) if any(baseline.costs) else None


class Comparison(Record):
    unit: CostUnit
    agents: list[Point]
    """The first is the baseline."""


def compare_agents(rows: Mapping[str, Sequence[tuple[Verdict, Cost]]]) -> Comparison:
    unit = unit_for(cost for each in rows.values() for _, cost in each)
    scores = {
        agent: Scores([verdict for verdict, _ in each], [cost.in_unit(unit) for _, cost in each])
        for agent, each in rows.items()
    }
    baseline = next(iter(scores.values()))
    return Comparison(unit=unit, agents=[point(*each, baseline) for each in scores.items()])
