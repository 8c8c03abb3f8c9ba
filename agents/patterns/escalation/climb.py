"""One question's climb: each tier answers, its answer is checked, and the policy decides."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from ponder.agents.checks.check import Kind
from ponder.agents.checks.program import PROGRAM
from ponder.agents.checks.quotes import find_sources
from ponder.agents.errors import Declined, Failure
from ponder.agents.models.messages import Volatile, assistant, user
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.escalation.answering import write_answer
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.checking import Checking
from ponder.agents.patterns.escalation.contradictions import line_on_contradiction
from ponder.agents.patterns.escalation.endings import ending_with, with_no_sure_tier
from ponder.agents.patterns.escalation.pairs import judge_for
from ponder.agents.patterns.escalation.past_climbs import Plan
from ponder.agents.patterns.escalation.policy import Decision, Terms, decide
from ponder.agents.patterns.escalation.rungs import Rung, checker_of, is_same_model
from ponder.agents.patterns.escalation.tier_answer import Instructions, Task
from ponder.agents.patterns.escalation.tiers import LadderTable
from ponder.agents.patterns.escalation.views import CONTRADICTS, TIER
from ponder.agents.patterns.escalation.weighing import weighed
from ponder.agents.runtime.journal import settings_fingerprint
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import PROVISIONAL
from ponder.agents.runtime.turn import Turn


class Climb:
    def __init__(
        self, table: LadderTable, turn: Turn, rungs: Sequence[Rung], plan: Plan, start: int = 0
    ) -> None:
        """`start` is the index of the rung that holds the thread."""
        self._table, self._turn, self._plan = table, turn, plan
        self._rungs, self._start = list(rungs), start
        self.attempts: list[Attempt] = []
        self.steps: dict[str, Turn] = {}
        """By tier."""
        self._failures: list[Failure] = []
        self._reasons: list[str] = []
        self._failed: set[str] = set()
        """The tiers whose calls have failed."""

    async def reply(self) -> Reply:
        try:
            for at, rung in enumerate(self._rungs):
                if at < self._start or self._has_given_an_opinion(rung):
                    continue
                if reply := await self._try(rung, self._rungs[at + 1 :]):
                    return reply
        except Declined as declined:  # Whoever refuses this tier does not want a costlier one.
            self._failures.append(declined)
            self._reasons.append(declined.problem.cause)
        stand_in = self._stand_in()
        return (stand_in and await self._try(stand_in, [])) or self._without_a_sure_tier()

    async def _try(self, rung: Rung, above: Sequence[Rung]) -> Reply | None:
        """The reply, if the climb ends here."""
        turn = self._turn
        try:
            with self._open_step(rung, above) as step:
                attempt, decision = await self._decided(step, rung, above)
                if decision.action != "climb" or attempt.is_doubted:  # The user gets to see it.
                    await self._note_contradiction(step, rung, attempt)
                self.attempts.append(attempt)
                is_kept = decision.action == "ask" and (above or attempt.answer.lacks)
                if decision.action == "stop" or is_kept:
                    above = [each for each in above if not self._has_given_an_opinion(each)]
                    return ending_with(step, attempt, decision, rung, above)
                step.report(status="escalated" if above else "unsure", note=decision.reason)
                reason = decision.reason
        except Declined:
            raise
        except Failure as failure:
            self._failures.append(failure)
            self._failed.add(rung.label)
            reason = failure.problem.cause
        self._reasons.append(f"{rung.label}: {reason}")
        turn.set("escalation_count", len(self._reasons))
        turn.set("last_escalation_reason", reason)
        turn.set("last_escalating_agent", f"{rung.label}_agent")
        return None

    async def _decided(
        self, step: Turn, rung: Rung, above: Sequence[Rung]
    ) -> tuple[Attempt, Decision]:
        task = self._task(step, rung, above)
        attempt = await self._attempt(step, rung, above, task)
        may_mend = rung.goes_by_checks and self._table.checks is None
        # A doubt is about the answer that the user saw, which was the mended one.
        decision = self._decide(replace(attempt, is_doubted=False), rung, above, may_mend)
        if decision.action == "mend":
            step.step("asked to mend that", "mend").report(status="done")
            said = assistant(attempt.answer.preface + attempt.answer.text)
            order = prompts.MEND_IT if attempt.answer.sort else prompts.MEND_THE_QUOTES
            mend = [said, user(order.format(decision.reason))]
            task = replace(task, afterwards=mend, before=attempt.answer)
            try:
                attempt = await self._attempt(step, rung, above, task)
            except Failure as failure:
                step.notice(f"The answer could not be mended. {failure.problem.cause}")
                step.report(text=attempt.answer.text)
                await find_sources(step, attempt.answer)
        return attempt, self._decide(attempt, rung, above)

    async def _attempt(self, step: Turn, rung: Rung, above: Sequence[Rung], task: Task) -> Attempt:
        checking = Checking(
            step,
            rung,
            self._table,
            self._turn.scope,
            self.attempts,
            self._judge(rung) or rung.tier.name,
            partner := self._partner(rung.label),
            is_partner_below=partner in self._rungs[: self._rungs.index(rung)],
            is_top=not above,
            is_second=bool(above) and self._is_second(rung),
            is_blind=not self._shares_attempts(rung),
        )

        def on_first_line(kind: Kind, confidence: int | None) -> None:
            checking.start(kind, confidence)
            if (is_provisional := self._is_provisional(rung, above, kind, confidence)) is not None:
                step.report(data={PROVISIONAL: is_provisional})

        async with aclosing(checking):
            answer = await write_answer(step, rung, replace(task, on_first_line=on_first_line))
            is_doubted = step.path in step.services.doubted
            attempt = Attempt(rung.label, step.path, step.prompt, answer, rung.threshold)
            results = tuple(await checking.results(task, attempt))
        attempt = replace(attempt, results=results, is_doubted=is_doubted)
        if attempt.signals:
            attempt = weighed(step, rung, attempt, self.attempts)
            if answer.kind != "open":
                self._turn.set(f"{rung.label}_agent_confidence", attempt.confidence)
        return attempt

    def _judge(self, rung: Rung) -> str | None:
        return judge_for(rung, [r for r in self._rungs if r is rung or r.label not in self._failed])

    def _partner(self, tier: str) -> Rung | None:
        label, checker = self._plan.partners.get(tier), checker_of(self._table, self._turn)
        return next(
            (each for each in [*self._rungs, checker] if each and each.label == label), None
        )

    def _is_second(self, rung: Rung) -> bool:
        """Whether it answers for its doubtful partner below, so that the two are a pair."""
        return any(
            self._plan.partners.get(each.label) == rung.label and not each.is_sure_of_itself
            for each in self.attempts[-1:]
        )

    def _has_given_an_opinion(self, rung: Rung) -> bool:
        bought = (each.label for each in self.attempts if each.compared and each.compared.opinion)
        return any(self._plan.partners.get(label) == rung.label for label in bought)

    def _is_provisional(
        self, rung: Rung, above: Sequence[Rung], kind: Kind, confidence: int | None
    ) -> bool | None:
        """True if its text is likely to be replaced, and False if only a fault can do that."""
        if not above:
            is_the_only_text = all(each.answer.is_passed_on for each in self.attempts)
            may_be_mended = self._turn.services.material.has_any
            return False if is_the_only_text and not (rung.signals or may_be_mended) else None
        is_by_threshold = not (rung.is_ranked or rung.fit() or self._plan.audit_floors)
        is_sure = is_by_threshold and (confidence or 0) >= rung.threshold
        waits_for_the_top = kind == "unknown" and self._is_second(rung)
        return True if kind != "open" and (waits_for_the_top or not is_sure) else None

    async def _note_contradiction(self, step: Turn, rung: Rung, attempt: Attempt) -> None:
        # It is only a remark, so no model as costly as the top tier is paid for it.
        judge = self._judge(rung) if rung.goes_by_checks and self._table.checks is None else None
        judge = None if judge == self._rungs[-1].tier.name else judge
        if line := await line_on_contradiction(step, self.attempts, attempt, judge):
            step.report(data={CONTRADICTS: line})

    def _open_step(self, rung: Rung, above: Sequence[Rung]) -> Turn:
        # A lower tier's work may be thrown away, so of the ladder's tools it gets the harmless.
        scope = self._turn.scope.only_reading() if above else self._turn.scope
        step = self._turn.child(
            rung.scope_in(scope, self._table),
            rung.label,
            TIER,
            rung.tier.name,
            speaks=True,
            aside=True,
            data={PROVISIONAL: True} if above and not rung.is_auto else None,
        )
        self.steps[rung.label] = step
        return step

    def _task(self, step: Turn, rung: Rung, above: Sequence[Rung]) -> Task:
        told = rung.told_in(step.scope, self._table)
        if self._shares_attempts(rung):
            told.append(_earlier_attempts(self.attempts))
        is_new = all(each.label != rung.label for each in self.attempts)
        if rung.tier.ask_first and is_new and not self._is_sent_by_human:
            _ask_first(step, rung, told)
        has_the_thread = self._start > 0 and not self._plan.starts_at_the_top
        holds_it = has_the_thread and rung is self._rungs[self._start]
        return Task(
            told,
            rung.threshold if above else None,
            holds_it,
            before=self.attempts[-1].answer if self.attempts else None,
            may_compute=self._table.wants(PROGRAM),
        )

    @property
    def _is_sent_by_human(self) -> bool:
        return bool(self.attempts) and self.attempts[-1].is_doubted

    def _shares_attempts(self, rung: Rung) -> bool:
        if self._table.share_attempts is not None:
            return self._table.share_attempts
        if rung.model and self._turn.team.profiles[rung.tier.name].terse:
            return False
        # They cost more than they help, unless the user has turned one down.
        return self._is_sent_by_human or not (rung.is_auto or self._table.spend)

    def _decide(
        self, attempt: Attempt, rung: Rung, above: Sequence[Rung], may_mend: bool = False
    ) -> Decision:
        shares, has_tools = self._plan.shares, any(each.tier.tools for each in above)
        has_more = has_tools or any(each.model is None for each in above)
        terms = Terms(
            rung.threshold,
            can_climb=bool(above) and not self._is_cut_by_the_client(attempt, rung),
            above_knows_more=has_tools
            or not all(is_same_model(rung.model, a.model) for a in above),
            above_has_access=bool(above) and (has_more or self._turn.services.has_kept_tools_back),
            calibrated_stop=rung.calibrated_stop,
            audit_floor=self._plan.audit_floors.get(rung.label, 0),
            spend_floor=shares.floors.get(rung.label) if shares else None,
            spend=self._table.spend,
            share_passed_on=shares.passed if shares else 0,
            may_mend=may_mend,
        )
        return decide(attempt, terms)

    def _is_cut_by_the_client(self, attempt: Attempt, rung: Rung) -> bool:
        """Whether all that is wrong is a `max_tokens` that would cut a higher tier's answer too."""
        answer, client = attempt.answer, self._turn.team.client
        most = client and client.max_tokens
        if not (answer.cut_off and most and rung.model and most <= (rung.model.max_tokens or most)):
            return False
        is_sure = answer.statement is not None and answer.statement.confidence >= rung.threshold
        return (is_sure or answer.kind == "open") and not (attempt.failure or answer.is_passed_on)

    def _stand_in(self) -> Rung | None:
        """If no tier has written an answer: the highest that passed, or was skipped."""
        if not all(each.answer.is_passed_on for each in self.attempts):
            return None
        passed = [each.label for each in self.attempts]
        left = (r for n, r in enumerate(self._rungs) if n < self._start or r.label in passed)
        return next(reversed(list(left)), None)

    def _without_a_sure_tier(self) -> Reply:
        written = [each for each in self.attempts if not each.answer.is_passed_on]
        if not written:
            raise Failure.of(self._failures)
        by_confidence = not any(rung.is_auto for rung in self._rungs)
        return with_no_sure_tier(
            self.steps[written[-1].label], written, self._reasons, by_confidence
        )


def _earlier_attempts(attempts: Sequence[Attempt]) -> str | None:
    """As their signals read, so that a calibration changes no request."""
    shown = [
        prompts.ATTEMPT.format(
            label=each.label,
            text=each.answer.text,
            confidence=each.weakest.confidence if each.signals else "unrated",
            reason=replace(
                each, chance=None, is_doubted=each.is_doubted and not each.failure
            ).doubt,
        )
        for each in attempts
        if not each.answer.is_passed_on
    ]
    return Volatile("\n\n".join([prompts.EARLIER_ATTEMPTS, *shown])) if shown else None


def _ask_first(step: Turn, rung: Rung, told: Instructions) -> None:
    name = rung.tier.name
    who = f"{rung.label} ({rung.model.label})" if rung.model else rung.label
    settings = settings_fingerprint(step.team.models.get(name) or step.team.agent(name))
    request = (settings, step.conversation(*told))
    if not step.effects.approve("tier", f"Send this question to {who}?", request):
        raise Declined(f"You chose not to ask {name}.", "Retry to be asked again.")
