"""Puts questions to an agent, several at once, and notes how each went."""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from ponder.agents.errors import BadInput, Failure
from ponder.agents.evaluation.budget import OverBudget
from ponder.agents.evaluation.judge import Judge, case_for_judge
from ponder.agents.evaluation.ladder.results import try_every_tier
from ponder.agents.evaluation.questions import LabelledQuestion
from ponder.agents.evaluation.recording import RecordedGateway, Recording
from ponder.agents.evaluation.results import Result
from ponder.agents.patterns.escalation.ladder import Escalation
from ponder.agents.patterns.pattern import AboutToAnswer, Pattern
from ponder.agents.runtime.budget import cause_of
from ponder.agents.runtime.replies import ANSWER_ANYWAY, NO, YES, Question
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.session import Session
from ponder.agents.store.database import Store
from ponder.agents.store.ledger import Ledger
from ponder.agents.text.answers.compare import compare
from ponder.agents.text.answers.verdict import Verdict

_MOST_QUESTIONS_IN_A_TURN = 20
_FAILURES_TO_GIVE_UP = 5


@dataclass
class EvalRunner:
    team: Team
    agent: str
    recording: Recording
    judge: str | None = None
    allow_downloads: bool = False
    approve_tiers: bool = False
    folder: Path | None = None
    ledger: Ledger | None = None
    shortfall: str = field(default="", init=False)
    """Which budget ran out."""
    _has_worked: bool = field(default=False, init=False)
    _store: Store = field(init=False)
    """Holds the turns while `run` runs, so that they stay out of the user's sessions."""

    async def run(
        self, questions: Sequence[LabelledQuestion], at_once: int, on_result: Callable[[], object]
    ) -> list[Result | None]:
        """Return a result for each question in order, or None if the budget did not reach it."""
        results: list[Result | None] = [None] * len(questions)
        waiting = iter(enumerate(questions))

        async def work() -> None:
            with suppress(OverBudget):
                for index, question in waiting:
                    results[index] = await self._evaluate(question)
                    on_result()
                    if not self._has_worked:
                        _give_up_if_hopeless(results)

        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Store(Path(folder, "turns.db"), ledger=self.ledger)) as self._store,
        ):
            workers = [asyncio.create_task(work()) for _ in range(at_once)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)
        return results

    async def ask(self, agent: Pattern, prompt: str) -> TurnRecord:
        team = replace(self.team, agents={**self.team.agents, self.agent: agent})
        return await self._run_turn(team, prompt, needs_the_answer=True)

    async def score(self, reply: str, question: LabelledQuestion) -> Verdict:
        if self.judge is None or not reply:
            return await asyncio.to_thread(compare, reply, question.key)
        case = case_for_judge(reply, question)
        verdict = await self.ask(Judge(model=self.judge), case)
        if verdict.reply is None:
            raise BadInput(f"The judge failed: {verdict.problem}")
        return Verdict.of(bool(verdict.reply.data))

    async def _evaluate(self, question: LabelledQuestion) -> Result:
        # A row with no accepted answer tests only whether the agent asks.
        needs_the_answer = bool(question.accepted)
        team = self.team if needs_the_answer else self._team_without_answering
        turn = await self._run_turn(team, question.text, needs_the_answer)
        asked = any(not each.is_approval for each in _questions_in(turn))
        worked = turn.problem is None
        right = worked and question.needs_clarification in (None, asked)
        has_the_answer = is_undecided = False
        if worked and question.expects_an_answer:
            verdict = await self.score(turn.answer, question)
            has_the_answer, is_undecided = verdict is Verdict.RIGHT, verdict is Verdict.UNDECIDED
            right = right and has_the_answer
        self._has_worked |= worked
        tried, agent = None, self.team.agent(self.agent)
        if isinstance(agent, Escalation) and question.expects_an_answer:
            ask = partial(self.ask, prompt=question.text)
            score = partial(self.score, question=question)
            tried = await try_every_tier(agent, question.text, ask, score)
        return Result(question, turn, asked, right, has_the_answer, is_undecided, tried)

    @cached_property
    def _team_without_answering(self) -> Team:
        agents = {
            name: agent.without_answering() if isinstance(agent, Pattern) else agent
            for name, agent in self.team.agents.items()
        }
        return replace(self.team, agents=agents)

    async def _run_turn(self, team: Team, prompt: str, needs_the_answer: bool) -> TurnRecord:
        """Stand in for the user. If no answer is needed, stop at the first request to clarify."""
        session = Session(self._store, RecordedGateway(self.recording), team)
        session.allow_downloads = self.allow_downloads
        if self.folder is not None and not isinstance(team.agents[self.agent], Judge):
            session.set_folder(self.folder)
        with suppress(AboutToAnswer):
            turn = await session.send(prompt, self.agent)
            for _ in range(_MOST_QUESTIONS_IN_A_TURN):
                if turn.question is None or not (needs_the_answer or turn.question.is_approval):
                    break
                turn = await session.answer(self._answer_to(turn.question))
        return session.turns[-1]

    def _answer_to(self, question: Question) -> str:
        if question.kind == "download":
            raise BadInput(f"{question.text} Add --yes to allow that.")
        if question.kind == "tier" and not self.approve_tiers:
            raise BadInput(
                "A tier is set to ask first, and would get every question. Add --approve-tiers."
            )
        if question.kind == "tool":  # Nobody is there to check what the tool would do.
            return NO
        if question.kind == "budget":
            self.shortfall = cause_of(question)
            raise OverBudget
        return YES if question.is_approval else ANSWER_ANYWAY


def _give_up_if_hopeless(results: Sequence[Result | None]) -> None:
    """A bad key or a stopped server would fail every question, and slowly."""
    problems = [result.turn.problem for result in results if result and result.turn.problem]
    if len(problems) >= min(_FAILURES_TO_GIVE_UP, len(results)):
        raise Failure(f"Every question has failed. {problems[-1].cause}", problems[-1].cure)


def _questions_in(turn: TurnRecord) -> list[Question]:
    answered = [exchange.question for exchange in turn.exchanges]
    return [*answered, turn.question] if turn.question else answered
