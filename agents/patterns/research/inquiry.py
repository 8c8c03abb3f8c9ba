"""Runs the parts at once, and takes the human's steering while they run."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ponder.agents.errors import Failure
from ponder.agents.material.document import Document
from ponder.agents.patterns.research.parts import PART, Part, State
from ponder.agents.patterns.research.worker import look_up
from ponder.agents.runtime import events
from ponder.agents.runtime.parallel import at_once, cancel_all
from ponder.agents.runtime.step import StepStatus
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn import Turn

_POLL_SECONDS = 0.05
_STATUS: dict[str, StepStatus] = {
    "supported": "passed",
    "unchecked": "unsure",
    "open": "objected",
}


class Inquiry:
    def __init__(self, plan: Turn, workers: Sequence[str]) -> None:
        self._plan, self._workers = plan, workers
        self._steps: dict[str, Turn] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._steers_taken = 0
        self.parts: dict[str, Part] = {}
        """By the path of its step, as are the failures."""
        self.failures: dict[str, Failure] = {}

    async def run(self, new: Sequence[Part]) -> None:
        """Wait for all the parts. One that needs the human lets the others end first."""
        try:
            for part in new:
                self._add(part)
            await self.take_steering()
            while running := [task for task in self._tasks.values() if not task.done()]:
                await asyncio.wait(running, timeout=_POLL_SECONDS)
                await self.take_steering()
            await at_once(self._tasks.values())
        finally:
            await cancel_all(self._tasks.values())

    async def take_steering(self) -> bool:
        """True if it changed the parts."""
        before, steers = dict(self.parts), self._plan.services.steers
        while self._steers_taken < len(steers):
            steer = steers[self._steers_taken]
            self._steers_taken += 1
            is_for_the_plan = steer.step in (ROOT, self._plan.path)
            if steer.action == "add" and is_for_the_plan:
                self._add(Part(steer.text))
            elif steer.action == "answer_now" and is_for_the_plan:
                # Journaled, since a replay comes here before any part has ended.
                late = await self._plan.effects.run(steer.action, self._unfinished)
                await self._stop(late, "stopped", "You asked for the answer now.")
            elif steer.action == "prune" and steer.step in self.parts:
                await self._stop([steer.step], "pruned", "")
        return self.parts != before

    def _add(self, part: Part) -> None:
        """One that an earlier version of the turn has settled is not looked up again."""
        step = self._plan.child(self._plan.scope, part.question, PART, self._workers[0], aside=True)
        self._steps[step.path], self.parts[step.path] = step, Part(part.question)
        if part.state in ("in work", "stopped"):
            self._tasks[step.path] = asyncio.create_task(self._work(step, [*self._tasks.values()]))
        else:
            self._settle(step.path, part)
            # A file can be opened again to find a quote, but a page cannot.
            pages = (Document(s.source, s.passage) for s in part.sources if "://" in s.source)
            step.services.material.read += pages

    async def _unfinished(self) -> Any:
        return [path for path, part in self.parts.items() if part.state == "in work"]

    async def _stop(self, paths: Sequence[str], state: State, note: str) -> None:
        await cancel_all([self._tasks.pop(path) for path in paths if path in self._tasks])
        for path in self.parts.keys() & paths:
            self.failures.pop(path, None)
            self._settle(path, Part(self.parts[path].question, state, note))

    async def _work(self, step: Turn, earlier: Sequence[asyncio.Task[None]]) -> None:
        if earlier and step.services.needs_consent(step.team.models[self._workers[0]]):
            await asyncio.wait(earlier)  # So that a download is asked about once.
        try:
            with step:
                part = await look_up(step, self._workers)
        except Failure as failure:
            self.failures[step.path] = failure
            part = Part(step.label, "open", failure.problem.cause)
        self._settle(step.path, part)

    def _settle(self, path: str, part: Part) -> None:
        step, self.parts[path] = self._steps[path], part
        data = {"state": part.state, "findings": part.findings}
        status = _STATUS.get(part.state, "stopped")
        step.report(status=status, note=part.note, text=part.findings or None, data=data)
        step.services.emit(path, events.Cited(sources=list(part.sources)))
