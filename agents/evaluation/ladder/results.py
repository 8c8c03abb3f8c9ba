"""What each tier of a ladder makes of a question, whether or not the climb would reach it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from ponder.agents.errors import Problem
from ponder.agents.evaluation.comparison import Cost, CostUnit, unit_for
from ponder.agents.patterns.escalation.calibration import Evidence
from ponder.agents.patterns.escalation.every_tier import every_tier
from ponder.agents.patterns.escalation.ladder import Escalation
from ponder.agents.patterns.escalation.views import TIER
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT, parent_of
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.answers.verdict import Verdict


@dataclass(frozen=True)
class TierResult:
    name: str
    verdict: Verdict
    confidence: int
    """From 1 to 10, or 0 if the tier failed."""
    evidence: Evidence | None
    cost: Cost
    is_best: bool = False
    """Whether its answer is the one shown when no tier is sure."""
    problem: Problem | None = None

    @property
    def right(self) -> bool:
        return self.verdict is Verdict.RIGHT

    @property
    def has_passed(self) -> bool:
        """Whether it left the answer to the next tier."""
        return self._has("passed")

    @property
    def is_cut_off(self) -> bool:
        return self._has("cut_off")

    @property
    def has_no_answer(self) -> bool:
        return self.has_passed or not self.confidence

    def _has(self, signal: str) -> bool:
        return bool(self.evidence and self.evidence.values.get(signal))


@dataclass(frozen=True)
class LadderResult:
    question: str
    tiers: list[TierResult]
    """Each tier's answer in a climb that goes all the way up."""
    alone: list[TierResult]
    """Each tier's answer when it is not shown the attempts of the tiers below."""

    @property
    def has_failures(self) -> bool:
        return any(tier.problem for tier in self.tiers + self.alone)

    @property
    def has_undecided(self) -> bool:
        return any(tier.verdict is Verdict.UNDECIDED for tier in self.tiers + self.alone)


def ladder_named(name: str, team: Team) -> Escalation | None:
    agent = team.agent(name)
    return agent if isinstance(agent, Escalation) else None


async def try_every_tier(
    ladder: Escalation,
    question: str,
    ask: Callable[[Escalation], Awaitable[TurnRecord]],
    score: Callable[[str], Awaitable[Verdict]],
) -> LadderResult | None:
    async def tier_results(agent: Escalation) -> list[TierResult]:
        turn = await ask(agent)
        results = []
        for step in tier_steps(turn):
            has_answer = step.score and step.text
            verdict = await score(step.text) if has_answer else Verdict.WRONG
            results.append(_tier_result(turn, step, verdict))
        return results

    climbing = await tier_results(every_tier(ladder))
    if not climbing:
        return None
    passed = [each.name for each in climbing if each.has_passed]
    alone = every_tier(ladder, must_answer=passed, share_attempts=False)
    return LadderResult(question, climbing, await tier_results(alone))


def tier_steps(turn: TurnRecord) -> list[Step]:
    """Return the tiers that the turn's own ladder tried, without those of a ladder inside it."""
    steps = turn.steps.values()
    return [step for step in steps if step.kind == TIER and parent_of(step.path) == ROOT]


def evidence_of(step: Step) -> Evidence | None:
    evidence = step.data.get("evidence")
    return Evidence.model_validate(evidence) if evidence else None


def unit_of(results: Sequence[LadderResult]) -> CostUnit:
    return unit_for(tier.cost for result in results for tier in result.tiers + result.alone)


def _tier_result(turn: TurnRecord, step: Step, verdict: Verdict) -> TierResult:
    problem = step.problem
    if problem is None and not step.score:  # It answered, but the answer could not be rated.
        problem = Problem(cause=step.note)
    return TierResult(
        name=step.label,
        verdict=verdict,
        confidence=step.score or 0,
        evidence=evidence_of(step),
        cost=Cost.of(turn.charges_within(step.path)),
        is_best=step is turn.writer,
        problem=problem,
    )
