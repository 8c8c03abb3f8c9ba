"""What `ponder eval` makes of its results: a calibration, a session to read, and the output."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ponder.agents.evaluation.ladder.calibrator import Target
from ponder.agents.evaluation.ladder.report import LadderReport, Section
from ponder.agents.evaluation.mistakes import save_wrong_answers
from ponder.agents.evaluation.report import report_on
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.tables import report_text
from ponder.agents.formats.byline import usage_text
from ponder.agents.models.calls import Usage
from ponder.agents.sessions.workspace import Workspace

_ALWAYS_PRESENT = {"ladder": None, "held_out": None}
"""Keys that `--json` promises for every agent, even one that is no ladder."""


class Summary:
    def __init__(
        self,
        workspace: Workspace,
        agent: str,
        ladder: LadderReport | None,
        by_file: Mapping[str, Sequence[Result]],
        paid: Usage,
    ) -> None:
        self._store = workspace.store
        self._agent = agent
        self._ladder = ladder
        self._by_file = by_file
        self._paid = paid
        self._all = [result for results in by_file.values() for result in results]
        self._calibration: Section | None = None
        self._fitted_on = ladder.count_fitted_on(self._all, workspace.config.team) if ladder else 0
        files = ", ".join(path.rpartition("/")[2] for path in by_file)
        self._session = save_wrong_answers(self._store, agent, files, self._all)

    def calibrate(self, target: Target) -> None:
        assert self._ladder is not None
        self._calibration = self._ladder.calibrate(self._all, target, self._store.marked_turns())

    def as_json(self, unfinished: int, skipped: int) -> str:
        overall = self._figures(self._agent, self._all)
        del overall["name"]
        output = {
            "agent": self._agent,
            **overall,
            "unfinished": unfinished,
            "skipped": skipped,
            "paid": self._paid.model_dump(),
            "session": self._session,
            "fitted_on": self._fitted_on,
            "calibration": self._calibration.data if self._calibration else None,
            "sets": [self._figures(file, results) for file, results in self._by_file.items()],
        }
        return json.dumps(output) + "\n"

    def as_text(self) -> str:
        parts = []
        for file, results in self._by_file.items():
            if results:
                parts.append(report_text(self._agent, report_on(file, results)))
                parts.append(self._ladder.report(results).text if self._ladder else "")
        if self._calibration:
            parts.append(self._calibration.text)
        parts.append(self._notes())
        return "\n\n".join(part for part in parts if part) + "\n"

    def _figures(self, name: str, results: Sequence[Result]) -> dict[str, Any]:
        from_ladder = self._ladder.report(results).data if self._ladder else {}
        return report_on(name, results).model_dump() | _ALWAYS_PRESENT | from_ladder

    def _notes(self) -> str:
        notes = [f"New in this run: {usage_text(self._paid)}. Replies are recorded, and then free."]
        if self._fitted_on and not self._calibration:
            notes.append(
                f"The calibration was fitted on {self._fitted_on} of these, which flatters it."
            )
        if any(result.is_undecided for result in self._all):
            notes.append("To settle the undecided, add --judge MODEL. Only its calls are new.")
        if self._session:
            notes.append(f"To read the wrong answers: ponder --session {self._session}")
        return "\n".join(notes)
