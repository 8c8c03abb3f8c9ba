"""The figures of a ladder. Their fields are keys of `ponder eval --json`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ponder.agents.evaluation import statistics
from ponder.agents.evaluation.ladder.calibrator import HeldOut, Target, answers_of
from ponder.agents.evaluation.ladder.results import (
    Cost,
    LadderResult,
    Unit,
    tier_steps,
    unit_of,
)
from ponder.agents.evaluation.ladder.thresholds import (
    Answers,
    Array,
    Climb,
    stop_for,
)
from ponder.agents.evaluation.report import ConfidenceFigures, ShownAnswer, confidence_figures
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.statistics import Estimate, Share
from ponder.agents.patterns.escalation.calibration import out_of_ten
from ponder.agents.runtime.replies import Record

_ABOVE_ANY_CHANCE = 1.1
_FEWEST_FOR_AUROC = 5
"""A tier's AUROC is shown only if it has this many right answers and this many wrong ones."""


class Point(Record):
    name: str
    accuracy: float
    cost: float
    """The mean cost of one question."""
    interval: tuple[float, float] | None = None
    difference: Estimate | None = None
    """Its accuracy less that of the top tier alone, on the same questions."""
    cost_share: float | None = None
    """Its cost as a share of that of the top tier alone."""


class TierFigures(Point):
    """Its accuracy and cost are those of the tier alone."""

    auroc: Estimate | None
    calibration_error: float | None
    failed: int
    undecided: int
    problem: str | None
    answered: float
    """The share of the ladder's answers that came from this tier."""


class LadderFigures(Record):
    unit: Unit
    tiers: list[TierFigures]
    ladder: Point
    perfect: Point
    random: Point
    escalated: float
    confidence: ConfidenceFigures | None
    curve: list[Point]
    """The ladder at each threshold from 1 to 10."""


class CalibrationFigures(Record):
    file: str
    questions: int
    marks: int
    target: Target
    target_met: bool
    stops: dict[str, float | None]
    idle_tiers: list[str]


def as_it_ran(
    tried: Sequence[LadderResult], results: Sequence[Result], confidence: ConfidenceFigures | None
) -> LadderFigures:
    """Describe the climbs that the ladder made. `results` has the same questions as `tried`."""
    chances = np.array(
        [
            [0 if tier.has_no_answer else tier.confidence / 10 for tier in each.tiers]
            for each in tried
        ]
    )
    is_best = np.array([[tier.is_best for tier in each.tiers] for each in tried])
    names = [tier.name for tier in tried[0].tiers]
    replies = [result.turn.reply for result in results]
    answered_by = [reply.by if reply else None for reply in replies]
    unit = unit_of(tried)
    bills = [Cost.of(result.turn.charges.values()).in_unit(unit) for result in results]
    climb = Climb(
        reached=np.array([_highest_tier(result, names) for result in results]),
        answerer=np.array([names.index(name) if name in names else -1 for name in answered_by]),
        right=np.array([result.has_the_answer for result in results]),
        chance=np.array([((reply and reply.confidence) or 0) / 10 for reply in replies]),
        cost=np.array(bills),
    )
    return _figures(tried, replace(answers_of(tried, chances), rank=is_best), climb, confidence)


def as_calibrated(
    tried: Sequence[LadderResult], held_out: Sequence[HeldOut], thresholds: Sequence[int]
) -> LadderFigures:
    """Describe the climbs that the ladder would make under the new calibration."""
    answers = answers_of(tried, np.array([each.chances for each in held_out]))
    climb = answers.climb(np.array([each.stops for each in held_out]))
    shown = []
    for chance, tier, right in zip(climb.chance, climb.answerer, climb.right, strict=True):
        rating = out_of_ten(chance) if chance else 0
        shown.append(ShownAnswer(rating, rating >= thresholds[tier], bool(right)))
    confidence = confidence_figures(shown)
    return _figures(tried, answers, climb, confidence)


def _highest_tier(result: Result, names: Sequence[str]) -> int:
    return max((names.index(step.label) for step in tier_steps(result.turn)), default=0)


@dataclass(frozen=True)
class _TopTier:
    """How the top tier did alone, which every point is compared with."""

    right: Array
    mean_cost: float

    def share_of_cost(self, cost: float) -> float | None:
        return cost / self.mean_cost if self.mean_cost else None

    def point(self, name: str, right: Array, cost: Array) -> Point:
        share = Share.among(right)
        won, lost = int((right & ~self.right).sum()), int((~right & self.right).sum())
        return Point(
            name=name,
            accuracy=share.share,
            interval=share.interval,
            cost=cost.mean(),
            difference=statistics.paired_difference(won, lost, len(right)),
            cost_share=self.share_of_cost(cost.mean()),
        )


def _figures(
    tried: Sequence[LadderResult],
    answers: Answers,
    climb: Climb,
    confidence: ConfidenceFigures | None,
) -> LadderFigures:
    questions, tier_count = answers.right.shape
    unit = unit_of(tried)
    right_alone = np.array([[tier.right for tier in each.alone] for each in tried])
    cost_alone = np.array([[tier.cost.in_unit(unit) for tier in each.alone] for each in tried])
    top = _TopTier(right_alone[:, -1], cost_alone[:, -1].mean())
    tiers = []
    for index, tier in enumerate(tried[0].tiers):
        alone = top.point(tier.name, right_alone[:, index], cost_alone[:, index])
        tiers.append(_tier_figures(alone, tried, answers, index, climb.answerer))

    curve = []
    for threshold in range(1, 11):
        forecast = answers.climb([stop_for(threshold)] * tier_count)
        curve.append(top.point(str(threshold), forecast.right, forecast.cost))
    perfect = answers.climb(np.where(answers.right, 0, _ABOVE_ANY_CHANCE))

    share_ending_at = np.bincount(climb.reached, minlength=tier_count) / questions
    cost_up_to = answers.cost.cumsum(axis=1)
    beyond_the_tiers = (climb.cost - cost_up_to[np.arange(questions), climb.reached]).mean()
    random_cost = share_ending_at @ cost_up_to.mean(axis=0) + beyond_the_tiers
    return LadderFigures(
        unit=unit,
        tiers=tiers,
        ladder=top.point("ladder", climb.right, climb.cost),
        perfect=top.point("perfect ladder", perfect.right, perfect.cost),
        random=Point(
            name="random escalation",
            accuracy=share_ending_at @ answers.right.mean(axis=0),
            cost=random_cost,
            cost_share=top.share_of_cost(random_cost),
        ),
        escalated=1 - share_ending_at[0],
        confidence=confidence,
        curve=curve,
    )


def _tier_figures(
    alone: Point, tried: Sequence[LadderResult], answers: Answers, tier: int, answerer: Array
) -> TierFigures:
    pairs = zip(answers.chance[:, tier], answers.right[:, tier], strict=True)
    unrounded = [(float(chance), bool(right)) for chance, right in pairs if chance]
    rated = [(out_of_ten(chance), right) for chance, right in unrounded]
    right_count = sum(right for _, right in rated)
    has_enough = min(right_count, len(rated) - right_count) >= _FEWEST_FOR_AUROC
    problems = [
        problem
        for each in tried
        if (problem := each.alone[tier].problem or each.tiers[tier].problem)
    ]
    return TierFigures(
        **dict(alone),
        auroc=statistics.auroc(unrounded) if has_enough else None,
        calibration_error=statistics.calibration_error(rated),
        failed=len(problems),
        undecided=sum(
            each.alone[tier].is_undecided or each.tiers[tier].is_undecided for each in tried
        ),
        problem=str(problems[0]) if problems else None,
        answered=(answerer == tier).mean(),
    )
