"""Puts questions to the agents, several at once, and notes how each went."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from ponder.agents.errors import Failure
from ponder.agents.evaluation.budget import OverBudget
from ponder.agents.evaluation.judge import Judge
from ponder.agents.evaluation.ladder.results import ladder_named, try_every_tier
from ponder.agents.evaluation.questions import LabelledQuestion
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.unattended import UnattendedTurns
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.parallel import cancel_all
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.answers.verdict import Verdict

_FAILURES_TO_GIVE_UP = 5


@dataclass
class EvalRunner:
    team: Team
    agents: Sequence[str]
    turns: UnattendedTurns
    judge: Judge
    folder: Path | None
    _have_worked: set[str] = field(default_factory=set, init=False)

    async def run(
        self, questions: Sequence[LabelledQuestion], at_once: int, on_result: Callable[[], object]
    ) -> dict[str, dict[str, Result]]:
        """Return each agent's results by question, for the questions that all of them finished."""
        results: dict[str, dict[str, Result]] = {agent: {} for agent in self.agents}
        waiting = iter(questions)

        async def work() -> None:
            with suppress(OverBudget):
                for question in waiting:
                    finished = {name: await self._evaluate(name, question) for name in self.agents}
                    for agent, result in finished.items():
                        results[agent][question.text] = result
                        if agent not in self._have_worked:
                            _give_up_if_hopeless(agent, results[agent], len(questions))
                    on_result()

        workers = [asyncio.create_task(work()) for _ in range(at_once)]
        try:
            await asyncio.gather(*workers)
        finally:
            await cancel_all(workers)
        return results

    async def _evaluate(self, agent: str, question: LabelledQuestion) -> Result:
        # A row with no accepted answer tests only whether the agent asks.
        needs_the_answer = bool(question.accepted)
        team = self.team if needs_the_answer else self._team_without_answering
        turn = await self.turns.run(team, agent, question.text, self.folder, needs_the_answer)
        score = partial(self.judge.score, question=question)
        verdict = Verdict.WRONG
        if turn.problem is None:
            self._have_worked.add(agent)
            verdict = await score(turn.answer) if question.expects_an_answer else Verdict.RIGHT

        async def ask(variant: Pattern) -> TurnRecord:
            changed = replace(team, agents={**team.agents, agent: variant})
            return await self.turns.run(changed, agent, question.text, self.folder)

        ladder = ladder_named(agent, team) if question.expects_an_answer else None
        tried = await try_every_tier(ladder, question.text, ask, score) if ladder else None
        return Result(question, turn, verdict, tried)

    @cached_property
    def _team_without_answering(self) -> Team:
        agents = {
            name: agent.without_answering() if isinstance(agent, Pattern) else agent
            for name, agent in self.team.agents.items()
        }
        return replace(self.team, agents=agents)


def _give_up_if_hopeless(agent: str, results: dict[str, Result], questions: int) -> None:
    """A bad key or a stopped server would fail every question, and slowly."""
    problems = [result.turn.problem for result in results.values() if result.turn.problem]
    if len(problems) >= min(_FAILURES_TO_GIVE_UP, questions):
        cause = f"Every question has failed for {agent}. {problems[-1].cause}"
        raise Failure(cause, problems[-1].cure)
