"""What `ponder eval` makes of its results: calibrations, sessions to read, and the output."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ponder.agents.evaluation.comparison import Comparison, Cost, compare_agents
from ponder.agents.evaluation.judge import JudgeFigures
from ponder.agents.evaluation.ladder.calibrating import NewCalibration, calibrate, count_fitted_on
from ponder.agents.evaluation.ladder.calibrator import Target
from ponder.agents.evaluation.ladder.figures import LadderFigures, as_it_ran
from ponder.agents.evaluation.ladder.results import ladder_named
from ponder.agents.evaluation.ladder.tables import calibration_text, ladder_text
from ponder.agents.evaluation.mistakes import save_wrong_answers
from ponder.agents.evaluation.report import report_on
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.tables import comparison_text, report_text
from ponder.agents.formats.byline import usage_text
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.team import Team
from ponder.agents.store.database import Store
from ponder.agents.text.format import plural


class AgentSummary:
    def __init__(
        self, store: Store, team: Team, agent: str, by_file: Mapping[str, Sequence[Result]]
    ) -> None:
        self.agent = agent
        self.results = [result for results in by_file.values() for result in results]
        self._store = store
        self._by_file = by_file
        self._ladder = ladder_named(agent, team)
        self._calibration: NewCalibration | None = None
        self._fitted_on = count_fitted_on(agent, team, self.results) if self._ladder else 0
        files = ", ".join(path.rpartition("/")[2] for path in by_file)
        self._session = save_wrong_answers(store, agent, files, self.results)

    def calibrate(self, target: Target) -> None:
        if self._ladder:
            marked = self._store.marked_turns()
            self._calibration = calibrate(self.agent, self._ladder, self.results, target, marked)

    def data(self) -> dict[str, Any]:
        overall = self._figures(self.agent, self.results)
        return {
            "agent": overall.pop("name"),
            **overall,
            "session": self._session,
            "fitted_on": self._fitted_on,
            "calibration": self._calibration.figures if self._calibration else None,
            "sets": [self._figures(file, results) for file, results in self._by_file.items()],
        }

    def paragraphs(self) -> list[str]:
        parts = []
        for file, results in self._by_file.items():
            if results:
                parts.append(report_text(self.agent, report_on(file, results)))
                parts.append(ladder_text(as_it_ran(results), self._held_out(results)))
        if self._calibration:
            parts.append(calibration_text(self._calibration.figures))
        elif count := self._fitted_on:
            parts.append(f"The calibration was fitted on {count} of these, which flatters it.")
        return parts

    def where_to_read(self) -> str:
        command = f"ponder --session {self._session}"
        return f"To read the wrong answers of {self.agent}: {command}" if self._session else ""

    def _figures(self, name: str, results: Sequence[Result]) -> dict[str, Any]:
        ladder = {"ladder": as_it_ran(results), "held_out": self._held_out(results)}
        return dict(report_on(name, results)) | ladder

    def _held_out(self, results: Sequence[Result]) -> LadderFigures | None:
        return self._calibration.forecast(results) if self._calibration else None


@dataclass(frozen=True)
class Summary:
    agents: Sequence[AgentSummary]
    judge: JudgeFigures | None
    paid: Usage
    unfinished: int
    skipped: int

    def as_json(self) -> str:
        first, *others = (each.data() for each in self.agents)
        output = first | {
            "unfinished": self.unfinished,
            "skipped": self.skipped,
            "paid": self.paid,
            "judge": self.judge,
            "others": others,
            "comparison": self._comparison(),
        }
        return json.dumps(output, default=Record.model_dump) + "\n"

    def as_text(self) -> str:
        parts = [paragraph for each in self.agents for paragraph in each.paragraphs()]
        if comparison := self._comparison():
            parts.append(comparison_text(comparison))
        notes = []
        if self.judge and self.judge.replies:
            read = plural(self.judge.replies, "answer")
            notes.append(f"{self.judge.model} judged {read}: {usage_text(self.judge.usage)}.")
        notes.append(
            f"New in this run: {usage_text(self.paid)}. Replies are recorded, and then free."
        )
        notes += filter(None, (each.where_to_read() for each in self.agents))
        return "\n\n".join(filter(None, [*parts, "\n".join(notes)])) + "\n"

    def _comparison(self) -> Comparison | None:
        if len(self.agents) == 1 or not self.agents[0].results:
            return None
        rows = {
            each.agent: [(it.verdict, Cost.of(it.turn.charges.values())) for it in each.results]
            for each in self.agents
        }
        return compare_agents(rows)
