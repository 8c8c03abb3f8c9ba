"""The figures of a ladder. Their fields are keys of `ponder eval --json`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ponder.agents.evaluation import statistics
from ponder.agents.evaluation.comparison import Cost, CostUnit, Point, Scores, point, share_of_cost
from ponder.agents.evaluation.ladder.calibrator import HeldOut, Target, answers_of
from ponder.agents.evaluation.ladder.results import (
    LadderResult,
    tier_steps,
    unit_of,
)
from ponder.agents.evaluation.ladder.thresholds import (
    Answers,
    Array,
    Climbs,
    Stops,
    stop_for,
)
from ponder.agents.evaluation.report import (
    ConfidenceFigures,
    ShownAnswer,
    confidence_figures,
    shown_answers,
)
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.statistics import Estimate
from ponder.agents.patterns.escalation.calibration import out_of_ten
from ponder.agents.runtime.replies import Record
from ponder.agents.text.answers.verdict import Verdict

_ABOVE_ANY_CHANCE = 1.1
_FEWEST_FOR_AUROC = 5
"""A tier's AUROC is shown only if it has this many right answers and this many wrong ones."""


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
    unit: CostUnit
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
    left_out: int
    marks: int
    target: Target
    target_met: bool
    stops: dict[str, float | None]
    idle_tiers: list[str]


def as_it_ran(results: Sequence[Result]) -> LadderFigures | None:
    """Describe the climbs that the ladder made. None if the agent is no ladder."""
    tried = [result.tried for result in results if result.tried]
    if not tried:
        return None
    confidence = confidence_figures(shown_answers(results))
    results = [result for result in results if result.tried]
    chances = np.array(
        [
            [0 if tier.has_no_answer else tier.confidence / 10 for tier in each.tiers]
            for each in tried
        ]
    )
    is_best = np.array([[tier.is_best for tier in each.tiers] for each in tried])
    names = [tier.name for tier in tried[0].tiers]
    answered_by = [result.turn.reply and result.turn.reply.by for result in results]
    unit = unit_of(tried)
    bills = [Cost.of(result.turn.charges.values()).in_unit(unit) for result in results]
    return _figures(
        tried,
        replace(answers_of(tried, chances), rank=is_best),
        Scores([result.answer_verdict for result in results], bills),
        reached=np.array([_highest_tier(result, names) for result in results]),
        answerer=np.array([names.index(name) if name in names else -1 for name in answered_by]),
        confidence=confidence,
    )


def as_calibrated(
    tried: Sequence[LadderResult], held_out: Sequence[HeldOut], thresholds: Sequence[int]
) -> LadderFigures:
    """Describe the climbs that the ladder would make under the new calibration."""
    answers = answers_of(tried, np.array([each.chances for each in held_out]))
    climbs = answers.climb(np.array([each.stops for each in held_out]))
    scores = _scores(tried, climbs)
    shown = []
    for chance, tier, verdict in zip(climbs.chance, climbs.answerer, scores.verdicts, strict=True):
        rating = out_of_ten(chance) if chance else 0
        shown.append(ShownAnswer(rating, rating >= thresholds[tier], verdict))
    confidence = confidence_figures(shown)
    return _figures(tried, answers, scores, climbs.reached, climbs.answerer, confidence)


def _highest_tier(result: Result, names: Sequence[str]) -> int:
    return max((names.index(step.label) for step in tier_steps(result.turn)), default=0)


def _scores(tried: Sequence[LadderResult], climbs: Climbs) -> Scores:
    verdicts = [each.tiers[tier].verdict for each, tier in zip(tried, climbs.answerer, strict=True)]
    return Scores(verdicts, climbs.cost.tolist())


def _figures(
    tried: Sequence[LadderResult],
    answers: Answers,
    ladder: Scores,
    reached: Array,
    answerer: Array,
    confidence: ConfidenceFigures | None,
) -> LadderFigures:
    questions, tier_count = answers.right.shape
    unit = unit_of(tried)
    alone = [
        Scores([each.verdict for each in tier], [each.cost.in_unit(unit) for each in tier])
        for tier in zip(*(each.alone for each in tried), strict=True)
    ]
    top = alone[-1]
    tiers = [
        _tier_figures(point(tier.name, alone[index], top), tried, answers, index, answerer)
        for index, tier in enumerate(tried[0].tiers)
    ]

    def forecast(name: str, stops: Stops | Array) -> Point:
        return point(name, _scores(tried, answers.climb(stops)), top)

    share_ending_at = np.bincount(reached, minlength=tier_count) / questions
    cost_up_to = answers.cost.cumsum(axis=1)
    beyond_the_tiers = (np.array(ladder.costs) - cost_up_to[np.arange(questions), reached]).mean()
    random_cost = share_ending_at @ cost_up_to.mean(axis=0) + beyond_the_tiers
    return LadderFigures(
        unit=unit,
        tiers=tiers,
        ladder=point("ladder", ladder, top),
        perfect=forecast("perfect ladder", np.where(answers.right, 0, _ABOVE_ANY_CHANCE)),
        random=Point(
            name="random escalation",
            accuracy=share_ending_at @ answers.right.mean(axis=0),
            cost=random_cost,
            cost_share=share_of_cost(random_cost, top),
        ),
        escalated=1 - share_ending_at[0],
        confidence=confidence,
        curve=[forecast(str(each), [stop_for(each)] * tier_count) for each in range(1, 11)],
    )


def _tier_figures(
    alone: Point, tried: Sequence[LadderResult], answers: Answers, tier: int, answerer: Array
) -> TierFigures:
    unrounded = [
        (float(chance), each.tiers[tier].right)
        for chance, each in zip(answers.chance[:, tier], tried, strict=True)
        if chance and each.tiers[tier].verdict is not Verdict.UNDECIDED
    ]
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
            Verdict.UNDECIDED in (each.alone[tier].verdict, each.tiers[tier].verdict)
            for each in tried
        ),
        problem=str(problems[0]) if problems else None,
        answered=(answerer == tier).mean(),
    )
