"""Intervals, and how well a confidence tells right from wrong."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from ponder.agents.runtime.replies import Record
from ponder.agents.text.answers.verdict import Verdict
from ponder.agents.text.statistics import Z_95, wilson

Rated = list[tuple[int, bool]]
"""Answers, each as its confidence from 1 to 10 and whether it was right."""


class Share(Record):
    count: int
    of: int
    share: float
    interval: tuple[float, float]

    @classmethod
    def among(cls, outcomes: Iterable[object]) -> Self:
        flags = [bool(outcome) for outcome in outcomes]
        return cls.counted(sum(flags), len(flags))

    @classmethod
    def counted(cls, count: int, total: int) -> Self:
        return cls(count=count, of=total, share=count / (total or 1), interval=wilson(count, total))


class Estimate(Record):
    value: float
    interval: tuple[float, float]

    @classmethod
    def around(cls, value: float, variance: float) -> Self:
        margin = Z_95 * math.sqrt(variance)
        return cls(value=value, interval=(max(value - margin, 0), min(value + margin, 1)))


def balanced(one: Share, other: Share) -> Estimate:
    """The mean of two shares. Adding a hit and a miss to each keeps the variance above zero."""
    smoothed = [((each.count + 1) / (each.of + 2), each.of + 2) for each in (one, other)]
    variance = sum(share * (1 - share) / total for share, total in smoothed) / 4
    return Estimate.around((one.share + other.share) / 2, variance)


def paired_difference(won: int, lost: int, total: int, z: float = Z_95) -> Estimate:
    """How much more accurate one agent is than another on the same questions, from -1 to 1.

    Only questions that one of them got right and the other wrong widen the interval. Half a
    question is added to each outcome (Agresti and Min), so that it has a width even with none.
    """
    gained, padded = won - lost, total + 2
    margin = z * math.sqrt(won + lost + 1 - gained**2 / padded) / padded
    low, high = gained / padded - margin, gained / padded + margin
    return Estimate(value=gained / (total or 1), interval=(max(low, -1), min(high, 1)))


def accuracy_of(verdicts: Sequence[Verdict]) -> Estimate:
    """The share that is known to be right. The interval allows that the undecided are right too."""
    total, right = len(verdicts), verdicts.count(Verdict.RIGHT)
    (low, _), (_, high) = wilson(right, total), wilson(total - verdicts.count(Verdict.WRONG), total)
    return Estimate(value=right / (total or 1), interval=(low, high))


def difference_between(ours: Sequence[Verdict], theirs: Sequence[Verdict]) -> Estimate:
    """A paired difference, whose interval allows that any undecided answer goes either way."""
    pairs = Counter(zip(ours, theirs, strict=True))

    def if_undecided(we_are_right: bool, they_are_right: bool) -> Estimate:
        outcomes = Counter[tuple[bool, bool]]()
        for (one, other), count in pairs.items():
            outcomes[_is_right(one, we_are_right), _is_right(other, they_are_right)] += count
        return paired_difference(outcomes[True, False], outcomes[False, True], len(ours))

    interval = if_undecided(False, True).interval[0], if_undecided(True, False).interval[1]
    return Estimate(value=if_undecided(False, False).value, interval=interval)


def _is_right(verdict: Verdict, if_undecided: bool) -> bool:
    return if_undecided if verdict is Verdict.UNDECIDED else verdict is Verdict.RIGHT


def auroc(answers: Sequence[tuple[float, bool]]) -> Estimate | None:
    """The chance that a right answer is rated above a wrong one. None without one of each."""
    right = [confidence for confidence, is_right in answers if is_right]
    wrong = [confidence for confidence, is_right in answers if not is_right]
    if not (right and wrong):
        return None
    wrong_at = Counter(wrong)
    wins = 0.0
    for confidence, count in Counter(right).items():
        rated_lower = sum(number for other, number in wrong_at.items() if other < confidence)
        wins += count * (rated_lower + wrong_at[confidence] / 2)  # A tie is half a win.
    area = wins / len(right) / len(wrong)
    # Hanley and McNeil's variance. The area is first moved towards 0.5, so that it is never zero.
    a = (area * len(answers) + 1) / (len(answers) + 2)
    variance = a * (1 - a) + (len(right) - 1) * (a / (2 - a) - a * a)
    variance += (len(wrong) - 1) * (2 * a * a / (1 + a) - a * a)
    return Estimate.around(area, variance / len(right) / len(wrong))


def calibration_error(answers: Rated) -> float | None:
    """The mean gap between N/10 and how often the answers rated N were right."""
    gaps = defaultdict[int, float](float)
    for confidence, is_right in answers:
        gaps[confidence] += confidence / 10 - is_right
    return sum(map(abs, gaps.values())) / len(answers) if answers else None
