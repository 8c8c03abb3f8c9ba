"""`--calibrate`: chooses the results that a fit may rest on, and saves the fit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ponder.agents.errors import BadInput
from ponder.agents.evaluation.ladder import figures
from ponder.agents.evaluation.ladder.calibrator import Calibrator, HeldOut, Target, marks_in
from ponder.agents.evaluation.ladder.figures import CalibrationFigures, LadderFigures
from ponder.agents.evaluation.results import Result
from ponder.agents.patterns.escalation.calibration import question_hash
from ponder.agents.patterns.escalation.calibration_files import save_calibration
from ponder.agents.patterns.escalation.ladder import Escalation
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord

_FEWEST_QUESTIONS = 20


@dataclass(frozen=True)
class NewCalibration:
    figures: CalibrationFigures
    held_out: Mapping[str, HeldOut]
    """By the text of each question that it was fitted on."""
    thresholds: Sequence[int]

    def forecast(self, results: Sequence[Result]) -> LadderFigures | None:
        tried = [
            each.tried for each in results if each.tried and each.tried.question in self.held_out
        ]
        held_out = [self.held_out[each.question] for each in tried]
        return figures.as_calibrated(tried, held_out, self.thresholds) if tried else None


def check_enough(questions: int) -> None:
    if questions < _FEWEST_QUESTIONS:
        raise BadInput(
            f"A calibration needs at least {_FEWEST_QUESTIONS} questions on which every tier's "
            "answer is scored."
        )


def calibrate(
    name: str,
    ladder: Escalation,
    results: Sequence[Result],
    target: Target,
    marked_turns: Iterable[TurnRecord],
) -> NewCalibration:
    """A fit would take a failure or an undecided answer for a wrong one, so those stay out."""
    tried = [result.tried for result in results if result.tried]
    undecided = sum(each.has_undecided for each in tried)
    if undecided * 10 > len(tried):  # Such answers are no random sample, so the rest is skewed.
        raise BadInput(
            f"No calibration was saved for {name}: {undecided} of {len(tried)} questions have an "
            "undecided answer, and a tenth is the most. Name a better judge with --judge MODEL."
        )
    usable = [each for each in tried if not (each.has_failures or each.has_undecided)]
    check_enough(len(usable))
    marks = list(marks_in(marked_turns, except_on={each.question for each in usable}))
    by_name = {tier.label: tier.threshold or ladder.threshold for tier in ladder.tiers}
    thresholds = [by_name[tier.name] for tier in usable[0].tiers]  # Tiers of one model run as one.
    calibrator = Calibrator(usable, marks, thresholds, target)
    held_out = calibrator.held_out()
    calibration, target_met = calibrator.calibration()
    lower_tiers = zip(usable[0].tiers[:-1], calibration.tiers[:-1], strict=True)
    sources = {fit.source for fit in calibration.tiers}
    made = CalibrationFigures(
        file=str(save_calibration(name, calibration)),
        questions=len(usable),
        left_out=len(tried) - len(usable),
        marks=sum(evidence.source in sources for evidence, _ in marks),
        target=target,
        target_met=target_met,
        stops={tier.name: fit.stop for tier, fit in lower_tiers},
        idle_tiers=calibrator.idle_tiers(),
    )
    return NewCalibration(made, held_out, thresholds)


def count_fitted_on(name: str, team: Team, results: Sequence[Result]) -> int:
    """Count the questions that the calibration in use was fitted on."""
    calibration = team.saved.get(name)
    hashes = set(calibration.fitted_on.split() if calibration else ())
    return sum(
        question_hash(result.question.text) in hashes
        for result in results
        if result.turn.reply and result.turn.reply.calibrated
    )
