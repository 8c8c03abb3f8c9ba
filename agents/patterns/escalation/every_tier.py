"""For an evaluation: a ladder that climbs to the top, however sure a tier is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.climb import Climb
from ponder.agents.patterns.escalation.ladder import Escalation
from ponder.agents.patterns.escalation.past_climbs import Plan
from ponder.agents.patterns.escalation.policy import Decision
from ponder.agents.patterns.escalation.rungs import Rung, rungs_of
from ponder.agents.patterns.escalation.tier_answer import Task
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn


class EveryTier(Escalation):
    must_answer: Sequence[str] = ()
    """The tiers that may not pass."""

    async def reply(self, turn: Turn) -> Reply:
        self.reset_variables(turn)
        rungs = [replace(rung, is_ranked=True) for rung in rungs_of(self, turn)]
        climb = _AllTheWay(self, turn, rungs, Plan())
        climb.must_answer = self.must_answer
        return await climb.reply()


def every_tier(
    ladder: Escalation, must_answer: Sequence[str] = (), share_attempts: bool | None = None
) -> EveryTier:
    shares = ladder.share_attempts if share_attempts is None else share_attempts
    table: dict[str, Any] = dict(ladder) | {"must_answer": must_answer, "share_attempts": shares}
    return EveryTier.model_construct(**table)


class _AllTheWay(Climb):
    must_answer: Sequence[str] = ()

    def _task(self, step: Turn, rung: Rung, above: Sequence[Rung]) -> Task:
        task = super()._task(step, rung, above)
        return replace(task, passes_below=None) if rung.label in self.must_answer else task

    def _decide(
        self, attempt: Attempt, rung: Rung, above: Sequence[Rung], may_mend: bool = False
    ) -> Decision:
        return Decision("climb", attempt.doubt)

    def _stand_in(self) -> Rung | None:
        return None
