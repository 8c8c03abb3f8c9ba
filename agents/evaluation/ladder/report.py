"""What a ladder adds to the report of an evaluation, and its calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ponder.agents.evaluation.ladder import figures
from ponder.agents.evaluation.ladder.calibrator import (
    Calibrator,
    HeldOut,
    Target,
    check_enough,
    marks_in,
)
from ponder.agents.evaluation.ladder.figures import CalibrationFigures, LadderFigures
from ponder.agents.evaluation.ladder.results import LadderResult
from ponder.agents.evaluation.ladder.tables import calibration_text, ladder_text
from ponder.agents.evaluation.report import confidence_figures, shown_answers
from ponder.agents.evaluation.results import Result
from ponder.agents.patterns.escalation.calibration import question_hash
from ponder.agents.patterns.escalation.calibration_files import save_calibration
from ponder.agents.patterns.escalation.ladder import Escalation
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord


@dataclass(frozen=True)
class Section:
    """A part of the output, in the form for `--json` and in the form for a terminal."""

    data: dict[str, Any]
    text: str


class LadderReport:
    def __init__(self, name: str, ladder: Escalation) -> None:
        self._name = name
        self._ladder = ladder
        self._held_out: dict[str, HeldOut] = {}

    def report(self, results: Sequence[Result]) -> Section:
        ran, held_out = self._as_it_ran(results), self._as_calibrated(results)
        data = {"ladder": ran and ran.model_dump(), "held_out": held_out and held_out.model_dump()}
        return Section(data, ladder_text(ran, held_out))

    def calibrate(
        self, results: Sequence[Result], target: Target, marked_turns: Iterable[TurnRecord]
    ) -> Section:
        # A fit would take a tier's failure for a wrong answer.
        usable = [tried for tried in self._tried_on(results) if not tried.has_failures]
        check_enough(len(usable))
        marks = list(marks_in(marked_turns, except_on={tried.question for tried in usable}))
        calibrator = Calibrator(usable, marks, self._thresholds(usable[0]), target)
        self._held_out = calibrator.held_out()
        calibration, target_met = calibrator.calibration()
        lower_tiers = zip(usable[0].tiers[:-1], calibration.tiers[:-1], strict=True)
        sources = {fit.source for fit in calibration.tiers}
        made = CalibrationFigures(
            file=str(save_calibration(self._name, calibration)),
            questions=len(usable),
            marks=sum(evidence.source in sources for evidence, _ in marks),
            target=target,
            target_met=target_met,
            stops={tier.name: fit.stop for tier, fit in lower_tiers},
            idle_tiers=calibrator.idle_tiers(),
        )
        return Section(made.model_dump(), calibration_text(made))

    def count_fitted_on(self, results: Sequence[Result], team: Team) -> int:
        calibrations = team.saved.get(self._name) or ()
        hashes = {each for calibration in calibrations for each in calibration.fitted_on.split()}
        return sum(
            question_hash(result.question.text) in hashes
            for result in results
            if result.turn.reply and result.turn.reply.calibrated
        )

    def _as_it_ran(self, results: Sequence[Result]) -> LadderFigures | None:
        examined = [result for result in results if result.tried and result.tried.tiers]
        if not examined:
            return None
        confidence = confidence_figures(shown_answers(results))
        return figures.as_it_ran(self._tried_on(examined), examined, confidence)

    def _as_calibrated(self, results: Sequence[Result]) -> LadderFigures | None:
        tried = [each for each in self._tried_on(results) if each.question in self._held_out]
        if not tried:
            return None
        held_out = [self._held_out[each.question] for each in tried]
        return figures.as_calibrated(tried, held_out, self._thresholds(tried[0]))

    def _tried_on(self, results: Sequence[Result]) -> list[LadderResult]:
        return [result.tried for result in results if result.tried and result.tried.tiers]

    def _thresholds(self, tried: LadderResult) -> list[int]:
        """Return one for each tier that ran. Tiers of the same model run as one."""
        ladder = self._ladder
        by_name = {tier.label: tier.threshold or ladder.threshold for tier in ladder.tiers}
        return [by_name[tier.name] for tier in tried.tiers]
