"""Makes a ladder's calibration from its results, and cross-validates it."""

import random
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ponder.agents.errors import BadInput
from ponder.agents.evaluation.ladder.fitting import fit_tier
from ponder.agents.evaluation.ladder.results import (
    LadderResult,
    TierResult,
    evidence_of,
    unit_of,
)
from ponder.agents.evaluation.ladder.thresholds import (
    Answers,
    Array,
    Stops,
    pick_stops,
    stop_for,
)
from ponder.agents.patterns.escalation.calibration import (
    NEVER,
    Calibration,
    Evidence,
    TierFit,
    question_hash,
)
from ponder.agents.runtime.step_paths import is_within
from ponder.agents.runtime.turn_record import TurnRecord

FOLDS = 5

Target = float | Literal["top", "off"]
"""The value of `--target`: an accuracy, nearly that of the best model alone, or no target."""

MarkedAnswer = tuple[Evidence, bool]
"""The signals of an answer that the user has marked, and whether they marked it right."""


@dataclass(frozen=True)
class HeldOut:
    """One question under a calibration that was fitted without it."""

    chances: list[float]
    """For each tier, the chance that its answer is right."""
    stops: Stops


@dataclass(frozen=True)
class _Fitted:
    fits: list[TierFit]
    answers: Answers
    stops: Stops
    target_met: bool


@dataclass(frozen=True)
class Calibrator:
    results: Sequence[LadderResult]
    marks: Sequence[MarkedAnswer]
    thresholds: Sequence[int]
    target: Target

    def calibration(self) -> tuple[Calibration, bool]:
        """Return the calibration fitted on all the questions, and whether it meets the target."""
        fitted = self._on_all
        if self.target != "off":
            for fit, stop in zip(fitted.fits[:-1], fitted.stops[:-1], strict=True):
                fit.stop = stop
        fitted_on = " ".join(question_hash(result.question) for result in self.results)
        return Calibration(tiers=fitted.fits, fitted_on=fitted_on), fitted.target_met

    def held_out(self) -> dict[str, HeldOut]:
        """Rate each question by weights and stops that were both made from the other folds."""
        questions = [result.question for result in self.results]
        random.Random(0).shuffle(questions)
        held_out = {}
        for number in range(FOLDS):
            fold = set(questions[number::FOLDS])
            fitted = self._fit([result for result in self.results if result.question not in fold])
            for result in self.results:
                if result.question in fold:
                    held_out[result.question] = HeldOut(_chances(result, fitted.fits), fitted.stops)
        return held_out

    def idle_tiers(self) -> list[str]:
        """Return the tiers that cost more than they save."""
        tiers = self.results[0].tiers
        if len(tiers) == 1:
            return []
        return [tier.name for index, tier in enumerate(tiers) if self._is_better_without(index)]

    def _is_better_without(self, tier: int) -> bool:
        """Whether the other tiers are cheaper and good enough.

        If the whole ladder meets a target, they must meet it too. Otherwise they must get as
        many answers right as the whole ladder does.
        """
        fitted = self._on_all
        if fitted.stops[tier] == NEVER:
            return True
        others = [other for other in range(len(self.thresholds)) if other != tier]
        answers = fitted.answers.of_tiers(others)
        thresholds = [self.thresholds[other] for other in others]
        stops, still_met = self._stops(answers, self.results, thresholds)
        whole, without = fitted.answers.climb(fitted.stops), answers.climb(stops)
        if fitted.target_met and self.target != "off":
            is_good_enough = still_met
        else:
            is_good_enough = without.right.sum() >= whole.right.sum()
        return bool(is_good_enough and without.cost.sum() < whole.cost.sum())

    @cached_property
    def _on_all(self) -> _Fitted:
        return self._fit(self.results)

    def _fit(self, results: Sequence[LadderResult], unused: Container[str] = ()) -> _Fitted:
        by_tier = zip(*(result.tiers for result in results), strict=True)
        fits = [self._fit_tier(answers, unused) for answers in by_tier]
        answers = answers_of(results, np.array([_chances(result, fits) for result in results]))
        stops, target_met = self._stops(answers, results, self.thresholds)
        if NEVER in stops and not unused:  # A tier that is not called cannot be echoed.
            return self._fit(results, unused=["echoed"])
        return _Fitted(fits, answers, stops, target_met)

    def _fit_tier(self, answers: Sequence[TierResult], unused: Container[str]) -> TierFit:
        """A fit holds for one source, so the tier's most common source is taken."""
        seen = [(answer.evidence, answer.right) for answer in answers if answer.evidence]
        if not seen:
            raise BadInput(f"{answers[0].name} gave too few answers to be calibrated.")
        [(source, _)] = Counter(evidence.source for evidence, _ in seen).most_common(1)
        examples = [
            ({name: value for name, value in evidence.values.items() if name not in unused}, right)
            for evidence, right in [*seen, *self.marks]
            if evidence.source == source and "passed" not in evidence.values
        ]
        if not examples:
            return TierFit(source=source, intercept=0, weights={})
        return fit_tier(source, examples)

    def _stops(
        self, answers: Answers, results: Sequence[LadderResult], thresholds: Sequence[int]
    ) -> tuple[Stops, bool]:
        configured = [stop_for(threshold) for threshold in thresholds]
        if self.target == "off":
            return configured, True
        accuracy = None if self.target == "top" else self.target
        top_alone = np.array([result.alone[-1].right for result in results])
        return pick_stops(answers, configured[-1], accuracy, top_alone)


def answers_of(results: Sequence[LadderResult], chances: Array) -> Answers:
    right = np.array([[tier.right for tier in result.tiers] for result in results])
    unit = unit_of(results)
    costs = [[tier.cost.in_unit(unit) for tier in result.tiers] for result in results]
    # When no tier is sure, the ladder shows the highest tier's whole answer.
    is_whole = np.array([[not tier.is_cut_off for tier in result.tiers] for result in results])
    return Answers(right, chances, np.array(costs), (chances > 0) * (1 + is_whole))


def marks_in(turns: Iterable[TurnRecord], except_on: Container[str]) -> Iterator[MarkedAnswer]:
    """Yield the user's marks, except on the given questions. A correction counts as "wrong"."""
    for turn in turns:
        if turn.prompt in except_on:
            continue
        marks = dict(turn.marks)
        if turn.correction is not None and turn.reply and turn.reply.step:
            marks.setdefault(turn.reply.step, False)
        for path, right in marks.items():
            for step in turn.steps.values():
                if is_within(path, step.path) and (evidence := evidence_of(step)):
                    yield evidence, right


def _chances(result: LadderResult, fits: Sequence[TierFit]) -> list[float]:
    return [_chance(answer, fit) for answer, fit in zip(result.tiers, fits, strict=True)]


def _chance(answer: TierResult, fit: TierFit) -> float:
    evidence = answer.evidence
    if answer.has_passed:
        return 0
    if evidence is None or evidence.source != fit.source or answer.is_cut_off:
        return answer.confidence / 10
    return fit.chance(evidence.values)
