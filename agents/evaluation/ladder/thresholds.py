"""Simulates climbs on recorded answers, to find where each tier should end the climb."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ponder.agents.evaluation.statistics import paired_difference
from ponder.agents.patterns.escalation.calibration import NEVER
from ponder.agents.text.statistics import Z_90_ONE_SIDED, wilson

Array = NDArray[Any]
Stops = Sequence[float]
"""For each tier, the chance of being right at which the climb ends there."""

USUAL_LOSS = 0.03
"""The default target is the top tier's accuracy less this."""
_MOST_TRIED = 1500


@dataclass(frozen=True)
class Climbs:
    """Each array has an entry for each question."""

    answerer: Array
    """The tier whose answer is shown."""
    reached: Array
    """The highest tier that was asked."""
    right: Array
    chance: Array
    cost: Array


@dataclass(frozen=True)
class Answers:
    """Each array has a row for each question and a column for each tier."""

    right: Array
    chance: Array
    """0 where the tier failed or passed."""
    cost: Array
    rank: Array
    """If no tier ends the climb, the highest rank answers, and of equal ranks the highest tier."""

    def of_tiers(self, tiers: Sequence[int]) -> Self:
        arrays = self.right, self.chance, self.cost, self.rank
        return type(self)(*(array[:, tiers] for array in arrays))

    def climb(self, stops: Stops | Array) -> Climbs:
        """`stops` may also have a row for each question."""
        rows, top = np.arange(len(self.right)), self.right.shape[1] - 1
        stops = np.broadcast_to(stops, self.chance.shape)
        is_called = stops < NEVER
        ends = (self.chance >= stops) & (self.chance > 0)
        ended, first = ends.any(axis=1), ends.argmax(axis=1)
        reached = np.where(ended, first, top)
        answerer = np.where(ended, first, top - (self.rank * is_called)[:, ::-1].argmax(axis=1))
        cost = (self.cost * is_called).cumsum(axis=1)[rows, reached]
        return Climbs(
            answerer, reached, self.right[rows, answerer], self.chance[rows, answerer], cost
        )


def stop_for(threshold: int) -> float:
    """Return the lowest chance that rounds to this confidence: 0.75 for 8."""
    return threshold / 10 - 0.05


def frontier(answers: Answers, top_stop: float) -> list[Stops]:
    """Return the stops that no cheaper stops outdo, from the most accurate to the cheapest.

    Accuracy is predicted from the chances here. Which answers were right is kept for the test in
    `pick_stops`.
    """
    lower_tiers = answers.chance[:, :-1].T
    per_tier = min(int(_MOST_TRIED ** (1 / max(len(lower_tiers), 1))), 100)
    candidates = [_candidate_stops(chances, per_tier) for chances in lower_tiers]
    tried = []
    for stops in itertools.product(*candidates, [top_stop]):
        climb = answers.climb(stops)
        tried.append((climb.cost.mean(), climb.chance.mean(), [float(stop) for stop in stops]))
    tried.sort(key=lambda each: (each[0], -each[1]))  # By cost, and then the most accurate first.
    front: list[Stops] = []
    best_accuracy = -math.inf
    for _, accuracy, candidate in tried:
        if accuracy > best_accuracy:
            best_accuracy = accuracy
            front.append(candidate)
    return front[::-1]


def pick_stops(
    answers: Answers, top_stop: float, target: float | None, top_alone: Array
) -> tuple[Stops, bool]:
    """Return the cheapest stops that meet the target with a margin, and whether any do.

    The search starts at the most accurate stops and ends at the first that fail, so that none
    pass by luck just because many are tested. If even the first fail, they are returned.
    Without a `target`, the ladder is compared with `top_alone`: where the top tier was right.
    """
    front = frontier(answers, top_stop)
    chosen, is_met = front[0], False
    for stops in front:
        if not _meets(answers.climb(stops).right, target, top_alone):
            break
        chosen, is_met = stops, True
    return chosen, is_met


def _candidate_stops(chances: Array, count: int) -> list[float]:
    quantiles = np.quantile(chances, np.linspace(0, 1, count))
    rounded_down = np.floor(quantiles * 1e4) / 1e4
    return [*np.unique(rounded_down), NEVER]


def _meets(right: Array, target: float | None, top_alone: Array) -> bool:
    if target is not None:
        lower_bound, _ = wilson(int(right.sum()), len(right), Z_90_ONE_SIDED)
        return lower_bound >= target
    won, lost = int((right & ~top_alone).sum()), int((~right & top_alone).sum())
    lower_bound, _ = paired_difference(won, lost, len(right), Z_90_ONE_SIDED).interval
    return lower_bound >= -USUAL_LOSS
