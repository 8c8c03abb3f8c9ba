"""`check`: an agent reviews an answer in its own words, and then gives its verdict as JSON."""

from typing import Literal, cast

from pydantic import Field, InstanceOf

from ponder.agents.errors import Failure
from ponder.agents.models.messages import assistant, user
from ponder.agents.models.structured import Shape
from ponder.agents.patterns.pattern import Pattern, model_behind, models_of
from ponder.agents.runtime.agent import Agent
from ponder.agents.runtime.replies import NO_RIGHT_ANSWER, Reply
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn import Turn
from ponder.server.sessions import with_stand_in

Verdict = Literal["right", "wrong", "undecided"]

CHECK = """Check an answer that someone has given. First work the question out for yourself, and \
then compare. Say whether their answer is right. If it is wrong, say why, and give the right one.

<question>
{question}
</question>

<their_answer>
{answer}
</their_answer>"""
_WHICH = "What did your reply conclude about their answer? Do not check it again."


class Conclusion(Shape):
    verdict: Verdict = Field(
        description='"right" if your reply found their answer right, "wrong" if it found it wrong, '
        'and "undecided" if it did not settle that'
    )


class WithVerdict(Pattern):
    """Stands in for an agent. Its reply's `data` is the verdict, if one was given."""

    agent: InstanceOf[Agent]
    models: list[str]
    """The agent's own. The verdict comes from the one that wrote the review."""

    def equipped(self, scope: Scope) -> Scope:
        return self.agent.equipped(scope)

    async def reply(self, turn: Turn) -> Reply:
        reply = await self.agent.reply(turn)
        is_a_review = reply.outcome == "done" and NO_RIGHT_ANSWER not in reply.reasons
        verdict = await self._verdict(turn, reply) if is_a_review and not reply.cut_off else None
        return reply.model_copy(update={"data": verdict})

    async def _verdict(self, turn: Turn, review: Reply) -> Verdict | None:
        writers = (name for name in self.models if turn.team.models[name].label == review.model)
        messages = [user(turn.prompt), assistant(review.text), user(_WHICH)]
        try:
            with turn.step("verdict", CALL) as step:
                said = await step.call_for(Conclusion, next(writers, self.models[0]), messages)
                step.report(note=said.verdict)
        except Failure as failure:
            turn.notice(f"There is no verdict. {failure.problem.cause}")
            return None
        return said.verdict


def giving_verdicts(team: Team, name: str) -> Team:
    models = models_of(team, name) or [model_behind(team, name)]
    return with_stand_in(team, name, WithVerdict(agent=team.agent(name), models=models))


def verdict_of(reply: Reply | None) -> Verdict:
    """A reply may be found unsure after its verdict was given, as for a false quote."""
    if reply and reply.data and reply.outcome == "done":
        return cast(Verdict, reply.data)
    return "undecided"
