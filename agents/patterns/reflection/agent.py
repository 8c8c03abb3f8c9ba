"""Rounds of review and revision, until approval or the limit."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import Field

from ponder.agents.checks.check import CheckNames
from ponder.agents.errors import Failure
from ponder.agents.models.messages import Message, assistant, user
from ponder.agents.models.settings import Names, Positive
from ponder.agents.patterns.pattern import Pattern, model_behind
from ponder.agents.patterns.reflection import prompts
from ponder.agents.patterns.reflection.checking import results_for
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.parallel import side_by_side
from ponder.agents.runtime.replies import HUMAN, NO, YES, Reply
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural


@dataclass(frozen=True)
class WrittenDraft:
    step: Turn
    reply: Reply
    results: Sequence[CheckResult]
    earlier_reviews: Mapping[str, str]
    """By critic, what was said of the draft before."""


@dataclass(frozen=True)
class Review:
    critic: str
    critique: str
    approved: bool


class Reflection(Pattern):
    briefs = True

    writer: str = "intermediate"
    critic: Names = Field(default=["advanced"], min_length=1)
    max_rounds: Positive = 3
    checks: CheckNames | None = None

    def slots(self) -> dict[str, str]:
        critics = {f"critic[{n}]": name for n, name in enumerate(self.critic) if name != HUMAN}
        return {"writer": self.writer} | critics

    async def reply(self, turn: Turn) -> Reply:
        turn.reset({"draft_count": 0, "approved": False, "last_critique": ""})
        draft = await self._write(turn, 1, [])
        for round in itertools.count(1):
            reviews = await self._review(turn, draft) if round <= self.max_rounds else []
            is_doubted = draft.step.path in turn.services.doubted
            if is_doubted:  # The human has joined in, after what was to be the end.
                reviews = [await _by_human(turn, draft)]
            objections = [review.critique for review in reviews if not review.approved]
            if not objections:
                break
            turn.set("last_critique", "\n\n".join(objections))
            task = [assistant(draft.reply.text), user(prompts.revise(objections))]
            earlier, draft = draft, await self._write(turn, round + 1, task)
            draft = replace(draft, earlier_reviews={each.critic: each.critique for each in reviews})
            draft.step.report(revises=earlier.step.path)

        reply = Reply(
            text=draft.reply.text,
            by=draft.reply.by,
            model=draft.reply.model,
            step=draft.step.path,
            checks=[each.plain() for each in draft.results],
        ).with_keys(next_tier=None if is_doubted else HUMAN)
        if reviews:
            turn.set("approved", True)
            reply.reasons = [f"approved by {', '.join(review.critic for review in reviews)}"]
        else:
            limit = plural(self.max_rounds, "round")
            turn.notice(
                f"This text was not approved: it is the revision after the last of {limit}."
            )
            reply.outcome, reply.reasons = "limit", ["not approved"]
        return reply

    async def _write(self, turn: Turn, number: int, task: list[Message]) -> WrittenDraft:
        try:
            return await self._write_as(self.writer, turn, number, task)
        except Failure as failure:
            others = [name for name in self.critic if name not in (HUMAN, self.writer)]
            if failure.problem.kind != "no_quota" or not others:
                raise
            turn.notice(f"{failure.problem.cause} {others[0]} writes in its place.")
            return await self._write_as(others[0], turn, number, task)

    async def _write_as(
        self, writer: str, turn: Turn, number: int, task: list[Message]
    ) -> WrittenDraft:
        with turn.agent_step(
            writer,
            f"draft {number}",
            speaks=True,
            aside=True,
            instructions=[turn.scope.fill(self.system_message)],
            task=task,
        ) as step:
            reply = await turn.team.agent(writer).reply(step)
            step.report(text=reply.text, note=one_line(reply.text))
            results = await results_for(step, reply, model_behind(turn.team, writer), self.checks)
        turn.set("draft_count", number)
        return WrittenDraft(step, reply, results, {})

    async def _review(self, turn: Turn, draft: WrittenDraft) -> list[Review]:
        """The human comes last, and so can read what the others said."""
        # The user's own checks are rules. A built-in one may be wrong, so the critics weigh it.
        rules = (each for each in draft.results if each.check in turn.team.registry.checks)
        failed = [Review(r.check, r.detail, False) for r in rules if r.verdict == "failed"]
        work = [
            (name, partial(self._by_critic, name, draft)) for name in self.critic if name != HUMAN
        ]
        reviews = [*failed, *await side_by_side(turn, "review", work)]
        return [*reviews, await _by_human(turn, draft)] if HUMAN in self.critic else reviews

    async def _by_critic(self, critic: str, draft: WrittenDraft, step: Turn) -> Review:
        try:
            return await _by_agent(critic, draft, step)
        except Failure as failure:
            if failure.problem.kind != "no_quota" or critic == self.writer:
                raise
            step.notice(f"{failure.problem.cause} {self.writer} reviews its own draft instead.")
            return await _by_agent(self.writer, draft, step)


async def _by_agent(critic: str, draft: WrittenDraft, step: Turn) -> Review:
    task = user(prompts.review(draft.reply.text, draft.results, draft.earlier_reviews.get(critic)))
    step.scope = step.scope.only_reading()  # A critic may check a draft, and changes nothing.
    agent = step.team.agent(critic)
    if (model := agent.plain_model()) and not agent.tools:
        shape = prompts.review_shape(step.team.profiles[model].terse)
        messages = [*step.conversation(step.scope.fill(agent.system_message)), task]
        said = await step.call_for(shape, model, messages, show="critique", use_tools=True)
        critique, approved = said.critique, said.approved
    else:
        critique = (await step.delegate(critic, task=[task])).text
        with step.step("read the verdict", "call") as reading:
            asked = [user(prompts.verdict_on(critique))]
            verdict = await reading.call_for(
                prompts.Verdict, model_behind(step.team, critic), asked
            )
        approved = verdict.approved
    step.report(
        status="done" if approved else "objected",
        text=critique,
        note=f"{'approves' if approved else 'objects'}: {one_line(critique)}",
    )
    return Review(critic, critique, approved)


async def _by_human(turn: Turn, draft: WrittenDraft) -> Review:
    """Approval is a choice. Any other words are what should change."""
    name, text = draft.step.label, draft.reply.text
    offer = f"Do you approve {name}? If not, you can type what should change."
    said = await turn.ask(offer, [YES, NO], text)
    if said == NO:
        said = await turn.ask(f"What should change in {name}?", subject=text)
        return Review(HUMAN, said, approved=False)
    return Review(HUMAN, said, approved=said == YES)
