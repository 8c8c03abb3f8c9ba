"""One question's climb from tier to tier."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ponder.agents.errors import Declined, Failure
from ponder.agents.models.calls import Usage
from ponder.agents.models.tokens import size_of, without_margin
from ponder.agents.patterns.escalation import audit, prompts
from ponder.agents.patterns.escalation.attempts import Attempt, Instructions
from ponder.agents.patterns.escalation.auto import Place
from ponder.agents.patterns.escalation.calibration import NEVER
from ponder.agents.patterns.escalation.lineup import Lineup
from ponder.agents.patterns.escalation.spend import Climb, Rung
from ponder.agents.patterns.escalation.stops import Stops, stops_for
from ponder.agents.patterns.escalation.tiers import Tier, attempt_by
from ponder.agents.patterns.escalation.views import PROVISIONAL, TIER
from ponder.agents.patterns.escalation.weighing import is_variant, model_of, settings_of
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.tallies import Tally
from ponder.agents.runtime.turn import Turn

if TYPE_CHECKING:
    from ponder.agents.patterns.escalation.ladder import Escalation

THREAD_TIER = "thread_tier"
"""The variable that names the tier at which the next message starts."""
_USUAL_REPLY = 100  # In tokens.
_NEVER_PASSED_ON = 100.0
"""The sureness of small talk and the like."""


class Climber:
    def __init__(self, ladder: "Escalation", turn: Turn) -> None:
        self.ladder, self.turn = ladder, turn
        self.lineup = Lineup(ladder, turn)
        self.tiers = self.tiers_to_try()
        self.stops = Stops()
        self.attempts: list[Attempt] = []
        self._steps: dict[str, str] = {}
        """By tier, the path of its step."""
        self._failures: list[Failure] = []
        self._reasons: list[str] = []
        self._held_by = self.lineup.holder_of_the_thread(turn.variables.get(THREAD_TIER))

    def tiers_to_try(self) -> list[Tier]:
        """All but those that, by the calibration, never end a climb."""
        stops = self.lineup.calibrated_stops
        return [tier for tier in self.lineup.tiers if stops.get(tier.label, 0) < NEVER]

    async def reply(self) -> Reply:
        turn, ladder, top = self.turn, self.ladder, self.ladder.tiers[-1]
        turn.reset(
            {f"{tier.label}_agent_confidence": 0 for tier in ladder.tiers}
            | {"escalation_count": 0, "last_escalation_reason": "", "last_escalating_agent": ""}
            | {"current_question": turn.prompt}
        )
        labels, calibrated = [tier.label for tier in self.tiers], self.lineup.calibrated_stops
        self.stops = await stops_for(
            turn, self.lineup.identity, labels, calibrated, ladder.spend, ladder.audit
        )
        reply = await self._climb()
        is_compared = top.name in turn.team.models and not reply.needs_access
        reply.top_model = top.name if is_compared else None
        reply.top_input_tokens = without_margin(size_of(turn.conversation(*self._told(top))))
        await self.settle(reply)
        return reply

    async def _climb(self) -> Reply:
        start = self.tiers.index(self._held_by) if self._held_by in self.tiers else 0
        try:
            for tier in self.tiers[start:]:
                if reply := await self._try(tier, self._above(tier)):
                    return reply
        except Declined as declined:
            # Whoever refuses this tier does not want a costlier one either.
            self._failures.append(declined)
            self._reasons.append(declined.problem.cause)
        stand_in = self.stand_in(self.tiers[:start])
        return (stand_in and await self._try(stand_in, None)) or self._without_a_sure_tier()

    def stand_in(self, skipped: Sequence[Tier]) -> Tier | None:
        """If no tier has written an answer: the highest that passed or was skipped."""
        if not all(each.passed for each in self.attempts):
            return None
        left = [tier for tier in self.tiers if tier in skipped or tier.label in self._tried]
        return left[-1] if left else None

    async def _try(self, tier: Tier, above: Tier | None) -> Reply | None:
        """The reply, if the climb ends here."""
        turn, data = self.turn, {PROVISIONAL: True} if above else None
        # A lower tier's work may be thrown away, so of the ladder's tools it gets the harmless.
        scope = self._scope_of(tier, turn.scope.only_reading() if above else turn.scope)
        try:
            with turn.child(
                scope, tier.label, TIER, tier.name, speaks=True, aside=True, data=data
            ) as step:
                self._steps[tier.label] = step.path
                attempt = await self._attempt(step, tier, above)
                self.attempts.append(attempt)
                if not attempt.unrated:
                    fit = self.lineup.scales.weigh(tier, attempt, self.attempts[:-1])
                    turn.set(f"{tier.label}_agent_confidence", attempt.confidence)
                    if self.ends_at(tier, attempt, fit.stop if fit else None, above):
                        return self._reply_from(tier, attempt, above)
                reason = attempt.reason
                step.report(status="escalated" if above else "unsure", note=reason)
        except Declined:
            raise
        except Failure as failure:
            self._failures.append(failure)
            reason = failure.problem.cause
        self._reasons.append(f"{tier.label}: {reason}")
        turn.set("escalation_count", len(self._reasons))
        turn.set("last_escalation_reason", reason)
        turn.set("last_escalating_agent", f"{tier.label}_agent")
        return None

    async def _attempt(self, step: Turn, tier: Tier, above: Tier | None) -> Attempt:
        signals, instructions = self.lineup.signals_of(tier), self._told(tier)
        sent_by_human = bool(self.attempts) and self.attempts[-1].doubted
        if self.lineup.shares_attempts_with(tier, sent_by_human):
            instructions.append(prompts.earlier_attempts(self.attempts))
        if tier.ask_first and not sent_by_human and tier.label not in self._tried:
            _ask_first(step, tier, instructions)

        verifier, place = self.lineup.verifier_of(tier), self.place_of(tier, above)
        attempt = await attempt_by(step, tier.name, signals, verifier, instructions, place)
        attempt.doubted = step.path in step.services.doubted
        return attempt

    def place_of(self, tier: Tier, above: Tier | None) -> Place:
        bar = self.lineup.threshold_of(tier) if above else None
        is_by_threshold = self.stops == Stops() and not self.lineup.calibrated_stops
        return Place(self.attempts, bar, bar if is_by_threshold else None, tier == self._held_by)

    def ends_at(self, tier: Tier, attempt: Attempt, stop: float | None, above: Tier | None) -> bool:
        threshold = self.lineup.threshold_of(tier)
        if attempt.doubted or attempt.passed:
            return False
        if attempt.lacks:  # A larger model would lack it too.
            return not (above and self._may_have_access(attempt.step, above))
        if attempt.is_small_talk and not attempt.cut_off:
            return True
        if above is None:
            return attempt.confidence >= threshold
        if self._is_no_use(attempt, tier):
            return True
        return self.stops.ends_at(tier.label, attempt, threshold, stop)

    def _is_no_use(self, attempt: Attempt, tier: Tier) -> bool:
        """Whether all that is left is the same model, which knows no more for thinking harder."""
        own, higher = model_of(self.turn, tier), self.tiers[self.tiers.index(tier) + 1 :]
        is_alone = all(
            is_variant(own, model_of(self.turn, each)) and not each.tools for each in higher
        )
        return attempt.needs_knowledge and is_alone

    def _may_have_access(self, step: Turn, above: Tier) -> bool:
        """Whether a higher tier has tools that this one was not given."""
        higher = self.tiers[self.tiers.index(above) :]
        has_own = any(each.tools or each.name not in step.team.models for each in higher)
        return has_own or step.services.has_kept_tools_back

    def _reply_from(self, tier: Tier, attempt: Attempt, above: Tier | None) -> Reply:
        """The climb may end though the answer is unsure."""
        is_sure = attempt.confidence >= self.lineup.threshold_of(tier)
        if attempt.lacks:
            reply = attempt.as_unrated_reply(attempt.reason)
            reply.outcome, reply.needs_access = "unsure", attempt.lacks
        elif attempt.is_small_talk or (attempt.no_right_answer and not is_sure):
            reply = _with_no_right_answer(attempt)
        else:
            reply = attempt.as_reply()
            if not is_sure:
                reply.outcome = "unsure"
                reply.reasons = [f"{tier.label}: {attempt.reason}", self._why_not_on(attempt, tier)]
        if reply.outcome == "unsure":
            attempt.step.report(status="unsure", note=attempt.reason)
        reply.next_tier = above.label if above else None
        return reply

    def _why_not_on(self, attempt: Attempt, tier: Tier) -> str:
        if self._is_no_use(attempt, tier):
            return "Thinking harder would tell this model nothing that it does not know."
        if self.stops.shares and tier.label in self.stops.shares.cut_offs:
            return f"spend = {self.ladder.spend:g} does not reach to passing it on."
        return "By its calibration, going on does not pay."

    def _without_a_sure_tier(self) -> Reply:
        written = [each for each in self.attempts if not each.passed]
        if not written:
            raise Failure.of(self._failures)
        last = written[-1]
        if last.unrated and not last.doubted:
            self.turn.notice(f"This answer is unrated. {last.unrated}")
            last.step.report(status="done")
            return last.as_unrated_reply("unrated")
        if last.no_right_answer and not last.doubted:
            return _with_no_right_answer(last)
        unsure = {"outcome": "unsure", "reasons": self._reasons}
        return _best(written).as_reply().model_copy(update=unsure)

    async def settle(self, reply: Reply) -> None:
        """Audit the answer if its lot is drawn, and note the climb for those to come."""
        turn, by = self.turn, next(each for each in self.tiers if each.label == reply.by)
        kept = next(each for each in self.attempts if each.step.path == reply.step)
        sureness = {each.step.label: each.sureness for each in self.attempts}
        if reply.confidence is None and kept is self.attempts[-1]:
            sureness[by.label] = _NEVER_PASSED_ON
        rungs = {
            label: Rung(sureness=sureness.get(label, 0), **self._cost_of(path))
            for label, path in self._steps.items()
        }
        size = (reply.top_input_tokens or 0) + _USUAL_REPLY
        climb, agreed = Climb(ladder=self.lineup.identity, size=size, rungs=rungs), None
        if self._is_to_be_audited(reply):
            top = self.tiers[-1]
            scope = self._scope_of(top, turn.scope).only_reading()
            step = turn.child(scope, f"audit by {top.label}", audit.AUDIT, top.name, aside=True)
            agreed = await audit.run_audit(step, kept, self._told(top))
            climb.audit_usd = self._cost_of(step.path)["usd"] or 0
        tally = Tally(settled_by=by.label, audit_agreed=agreed, data=climb.model_dump(mode="json"))
        if not reply.needs_access:  # That is no answer, so it settles nothing and saves nothing.
            turn.services.tallies.add(turn.path, turn.author, tally)

        has_earned_it = by != self.tiers[0] and (len(self.attempts) > 1 or by == self._held_by)
        holder = has_earned_it and not kept.is_easy and self.lineup.holder_of_the_thread(by.label)
        if (label := holder.label if holder else "") != turn.variables.get(THREAD_TIER, ""):
            turn.set(THREAD_TIER, label)

    def _is_to_be_audited(self, reply: Reply) -> bool:
        top = self.tiers[-1]
        is_kept = reply.confidence is not None and top.label not in self._steps
        is_allowed = self.stops.audited_usd < self.ladder.audit_usd and not top.ask_first
        return is_kept and is_allowed and audit.is_drawn(self.turn, self.ladder.audit)

    @property
    def _tried(self) -> list[str]:
        return [each.step.label for each in self.attempts]

    def _above(self, tier: Tier) -> Tier | None:
        return next(iter(self.tiers[self.tiers.index(tier) + 1 :]), None)

    def _scope_of(self, tier: Tier, scope: Scope) -> Scope:
        scope = scope.with_tools(tier.tools, self.ladder.max_tool_rounds)
        return scope.with_effort(tier.reasoning_effort, fixed=True)

    def _told(self, tier: Tier) -> Instructions:
        return list(map(self.turn.scope.fill, [self.ladder.system_message, tier.system_message]))

    def _cost_of(self, path: str) -> dict[str, Any]:
        charges = self.turn.services.charges_within(path)
        usd = Usage.total(each.usage for each in charges).cost_usd
        return {"usd": usd, "seconds": sum(each.seconds for each in charges)}


def _ask_first(step: Turn, tier: Tier, instructions: Instructions) -> None:
    model = step.team.models.get(tier.name)
    who = f"{tier.label} ({model.label})" if model else tier.label
    messages = [each.as_flat() for each in step.conversation(*instructions)]
    request = (settings_of(step.team, tier.name), messages)
    if not step.effects.approve("tier", f"Send this question to {who}?", request):
        raise Declined(f"You chose not to ask {tier.name}.", "Retry to be asked again.")


def _with_no_right_answer(attempt: Attempt) -> Reply:
    attempt.step.report(status="done", note="The message has no right answer to be unsure of.")
    return attempt.as_unrated_reply()


def _best(attempts: Sequence[Attempt]) -> Attempt:
    """The highest tier's that the human has not refused, or under `stated` the most confident."""
    standing = [attempt for attempt in attempts if not attempt.doubted] or [attempts[-1]]
    standing = [attempt for attempt in standing if not attempt.unrated] or standing
    if all(
        each.method == "stated" and not each.is_auto and each.chance is None for each in standing
    ):
        return max(reversed(standing), key=lambda attempt: attempt.confidence)
    return max(reversed(standing), key=lambda attempt: not attempt.cut_off)
