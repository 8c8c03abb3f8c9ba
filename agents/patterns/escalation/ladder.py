"""The climb from tier to tier."""

import re
from typing import Annotated, Literal

from pydantic import Field

from ponder.agents.errors import Declined, Failure
from ponder.agents.models.settings import OrName, Settings
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.escalation.attempts import Attempt, by_agent, by_logprobs, by_statement
from ponder.agents.patterns.escalation.open_ended import has_no_right_answer
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.replies import HUMAN, Reply
from ponder.agents.runtime.turn import Turn

Threshold = Annotated[int, Field(ge=1, le=10)]
Signal = Literal["auto", "stated", "logprobs"]

_DOUBTED = "You asked for the next tier."


class Tier(Settings):
    name: str
    system_message: str | None = None
    threshold: Threshold | None = None
    confidence: Signal | None = None
    ask_first: bool = False


class Escalation(Pattern):
    tiers: list[Annotated[Tier, OrName]] = Field(min_length=1)
    threshold: Threshold = 8
    confidence: Signal = "auto"
    share_attempts: bool | None = None
    """Unset, it is on for all tiers but local models, which would copy what they are shown."""

    def slots(self) -> dict[str, str]:
        return {f"tiers[{index}]": tier.name for index, tier in enumerate(self.tiers)}

    def diagram(self, name: str) -> Diagram:
        names = [*(tier.name for tier in self.tiers), HUMAN]
        arrows = [
            Arrow(tier.name, above, f"confidence below {tier.threshold or self.threshold}")
            for tier, above in zip(self.tiers, names[1:], strict=True)
        ]
        return Diagram(
            [Box(each, each, is_start=each == names[0]) for each in dict.fromkeys(names)], arrows
        )

    async def reply(self, turn: Turn) -> Reply:
        reply, top = await self._climb(turn), self.tiers[-1].name
        reply.top_model = top if top in turn.team.models else None
        return reply

    async def _climb(self, turn: Turn) -> Reply:
        turn.reset(
            {f"{tier.name}_agent_confidence": 0 for tier in self.tiers}
            | {"escalation_count": 0, "last_escalation_reason": "", "last_escalating_agent": ""}
            | {"current_question": turn.prompt}
        )
        tiers = self._distinct_tiers(turn)
        attempts: list[Attempt] = []
        failures: list[Failure] = []
        reasons: list[str] = []
        for tier, above in zip(tiers, [*tiers[1:], None], strict=True):
            try:
                with turn.step(tier.name, "tier", speaks=True, aside=True) as step:
                    attempt = await self._attempt(step, tier, attempts)
                    attempts.append(attempt)
                    turn.set(f"{tier.name}_agent_confidence", attempt.confidence)
                    if step.is_doubted:
                        attempt.doubted, attempt.reason = True, _DOUBTED
                    elif attempt.confidence >= (tier.threshold or self.threshold):
                        return attempt.as_reply(next_tier=above.name if above else None)
                    reason = attempt.reason
                    step.report(status="escalated" if above else "unsure", note=reason)
            except Declined as declined:
                # Whoever refuses this tier does not want a costlier one either.
                failures.append(declined)
                reasons.append(declined.problem.cause)
                break
            except Failure as failure:
                failures.append(failure)
                reason = failure.problem.cause
            reasons.append(f"{tier.name}: {reason}")
            turn.set("escalation_count", len(reasons))
            turn.set("last_escalation_reason", reason)
            turn.set("last_escalating_agent", f"{tier.name}_agent")

        if not attempts:
            raise Failure.of(failures)
        if not attempts[-1].doubted and await has_no_right_answer(attempts[-1]):
            return attempts[-1].as_unrated_reply()
        unsure = {"outcome": "unsure", "reasons": reasons}
        return _best(attempts).as_reply().model_copy(update=unsure)

    async def _attempt(self, step: Turn, tier: Tier, earlier: list[Attempt]) -> Attempt:
        model = step.team.models.get(tier.name)
        local = model is not None and model.is_local
        instructions = [step.fill(self.system_message), step.fill(tier.system_message)]
        share = not local if self.share_attempts is None else self.share_attempts
        if share and earlier:
            instructions.append(prompts.earlier_attempts(earlier))

        sent_by_human = bool(earlier) and earlier[-1].doubted
        if tier.ask_first and not sent_by_human:
            who = f"{tier.name} ({model.label})" if model else tier.name
            # A function's address is not the same after a restart.
            settings = re.sub(r" at 0x\w+", "", repr(model or step.team.agent(tier.name)))
            request = (settings, step.conversation(*instructions))
            if not await step.approve("tier", f"Send this question to {who}?", request):
                raise Declined(f"You chose not to ask {tier.name}.", "Retry to be asked again.")

        signal = tier.confidence or self.confidence
        if model is None:
            attempt = await by_agent(step, tier.name, instructions)
        elif signal == "logprobs" or (signal == "auto" and local):
            attempt = await by_logprobs(step, tier.name, instructions)
        else:
            attempt = await by_statement(step, tier.name, instructions)
        step.report(text=attempt.text, score=attempt.confidence, details=attempt.details)
        return attempt

    def _distinct_tiers(self, turn: Turn) -> list[Tier]:
        """Asking one model the same thing twice buys nothing, so such tiers collapse."""
        groups: dict[object, list[Tier]] = {}
        for tier in self.tiers:
            model = turn.team.models.get(tier.name)
            who = (model.model, model.api_base) if model else tier.name
            groups.setdefault((who, tier.system_message), []).append(tier)
        for *others, last in groups.values():
            if others:
                names = f"{', '.join(tier.name for tier in others)} and {last.name}"
                turn.notice(f"{names} are the same model, so they count as one tier.")
        return [group[0] for group in groups.values()]


def _best(attempts: list[Attempt]) -> Attempt:
    """The most confident that the human has not refused, and of equals the highest tier's."""
    standing = [attempt for attempt in attempts if not attempt.doubted] or attempts[-1:]
    if all(attempt.method == "logprobs" for attempt in standing):
        return standing[-1]  # Low probabilities do not compare across models; size does.
    return max(reversed(standing), key=lambda attempt: attempt.confidence)
