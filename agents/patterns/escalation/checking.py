"""Which checks a tier's answer gets. Those that must not see it start while it is written."""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ponder.agents.checks import probability
from ponder.agents.checks.check import Answer, Check, Kind, chosen, results_of, try_check
from ponder.agents.checks.computed import COMPUTED, computed
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.program import PROGRAM, ProgramResult, compare_with_program, write_program
from ponder.agents.checks.quotes import find_sources, quotes_result
from ponder.agents.checks.reader import READER, reader
from ponder.agents.checks.second_opinion import (
    SECOND_OPINION,
    Compared,
    Opinion,
    against_lower_tiers,
    compare_with_opinion,
)
from ponder.agents.checks.shape import is_long, is_short, may_be_short
from ponder.agents.checks.stated import stated
from ponder.agents.checks.support import SOURCES, support
from ponder.agents.checks.thorough import FREE_CHECKS
from ponder.agents.models.calls import Source
from ponder.agents.patterns.escalation.answering import write_answer
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.named_signals import named_signals
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.patterns.escalation.small_checks import checks_of_a_small_model
from ponder.agents.patterns.escalation.tier_answer import Task, TierAnswer
from ponder.agents.patterns.escalation.tiers import LadderTable
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.parallel import cancel_all
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.turn import Turn


@dataclass
class Checking:
    step: Turn
    rung: Rung
    table: LadderTable
    outer: Scope
    """The ladder's, without this tier's tools and effort."""
    earlier: Sequence[Attempt]
    judge: str
    partner: Rung | None
    """Who gives it a second opinion, or reads it."""
    is_partner_below: bool
    is_top: bool
    is_second: bool
    """Whether it is the partner of the tier before it, which was in doubt."""
    is_blind: bool
    """Whether it has seen none of the earlier answers."""
    _started: dict[str, tuple[Turn, "asyncio.Task[Any]"]] = field(default_factory=dict)

    async def aclose(self) -> None:
        """End any check that was started and not needed."""
        await cancel_all([task for _, task in self._started.values()])

    def start(self, kind: Kind, confidence: int | None) -> None:
        """At the first line, unless tools or material may yet make it another kind of answer."""
        step, scope = self.step, self.step.scope
        has_tools = scope.tools or scope.tools_for_reading or step.team.web.search
        is_plain = not (has_tools or scope.attachments or step.services.material.has_any)
        if not (is_plain and self.rung.goes_by_checks and (confidence or 0) >= self.rung.threshold):
            return
        if kind == "calculation" and self.table.wants(PROGRAM) and not self._programs:
            self._begun(PROGRAM)
        elif kind == "unknown" and self._buys_an_opinion:
            self._begun(SECOND_OPINION)

    async def results(self, task: Task, attempt: Attempt) -> list[CheckResult]:
        """Unless a rating fails, there is a signal among them."""
        step, rung, answer = self.step, self.rung, attempt.answer
        if answer.lacks or answer.is_passed_on or answer.kind == "open":  # Nothing is worth a call.
            return [answer.statement or stated(10, None, "It gave no answer that could be wrong.")]
        sources = await find_sources(step, answer)
        if (quotes := quotes_result(sources)) and quotes.verdict == "failed":
            shown(open_node(step, "quotes"), quotes)
        results = [each for each in (answer.statement, quotes) if each]
        is_plain = rung.way == "plain"
        if rung.way != "small" and (own := probability.of_the_answer(step, answer, is_plain)):
            results.append(own)
        free = {} if answer.is_by_a_program else FREE_CHECKS
        checks = chosen({**free, **step.team.registry.checks}, self.table.checks)
        results += await results_of(checks, step, answer)

        attempt = replace(attempt, results=tuple(results))
        if rung.way == "small":
            results += await checks_of_a_small_model(step, attempt, self.earlier, self.table.wants)
        elif rung.way != "agent" and (result := await self._computed(attempt)):
            results.append(result)
        elif rung.way == "first line" and not attempt.failure:
            results += await results_of(self._paid(attempt, sources), step, answer)
        return [*results, *await named_signals(step, rung, task, answer, results)]

    async def _computed(self, attempt: Attempt) -> CheckResult | None:
        if not self.table.wants(PROGRAM):
            return None
        is_seconded = self.rung.goes_by_checks and attempt.is_sure_of_itself and not attempt.failure
        return await try_check(COMPUTED, partial(computed, is_seconded), self.step, attempt.answer)

    def _paid(self, attempt: Attempt, sources: Sequence[Source]) -> dict[str, Check]:
        """The checks by a model that suit a capable tier's answer."""
        answer, is_sure, scope = attempt.answer, attempt.is_sure_of_itself, self.step.scope
        is_a_sum, checks = answer.kind == "calculation", dict[str, Check]()
        if is_a_sum and is_sure and (self.rung.goes_by_checks or not self.is_top):
            checks[PROGRAM] = self._program
        if not self.rung.goes_by_checks:
            return chosen(checks, self.table.checks)
        if (quoted := [each for each in sources if each.verified]) and is_sure:
            checks[SOURCES] = partial(support, quoted, self.judge)
        checks = chosen(checks, self.table.checks)
        if checks or quoted or scope.attachments or scope.findings:
            return checks
        return chosen(self._by_another_model(answer, is_sure), self.table.checks)

    def _by_another_model(self, answer: Answer, is_sure: bool) -> dict[str, Check]:
        if may_be_short(answer) and self._lower:
            may_pass = is_sure and self.is_blind
            return {SECOND_OPINION: partial(against_lower_tiers, self._lower, may_pass, self.judge)}
        if is_short(answer) and self.is_second:
            return {SECOND_OPINION: _not_alone}
        if is_short(answer) and self._buys_an_opinion and (is_sure or self._started):
            return {SECOND_OPINION: self._second_opinion}
        if is_long(answer) and is_sure and self.partner and not self.is_partner_below:
            return {READER: partial(reader, self.partner.tier.name)}
        return {}

    @property
    def _lower(self) -> list[Opinion]:
        """The answers of a pair below this tier, which it is to settle."""
        is_paired = any(each.compared for each in self.earlier)
        return [opinion for each in self.earlier for opinion in each.opinions] if is_paired else []

    @property
    def _buys_an_opinion(self) -> bool:
        has_one = self._lower or self.is_second
        return bool(self.partner and self.table.wants(SECOND_OPINION) and not has_one)

    @property
    def _programs(self) -> list[ProgramResult]:
        return [r for each in self.earlier for r in each.results if isinstance(r, ProgramResult)]

    async def _program(self, step: Turn, answer: Answer) -> CheckResult:
        """A lower tier's serves again, but may be what is wrong. Then this tier writes its own."""
        result = None
        if self._programs:
            ran = self._programs[-1].program
            result = await compare_with_program(open_node(step, PROGRAM), ran, answer)
        if result is None or result.verdict != "passed":
            node, writing = self._begun(PROGRAM)
            result = await compare_with_program(node, await writing, answer)
        cannot_tell = result.verdict == "unknown" and self.rung.goes_by_checks
        return result.plain() if cannot_tell else result

    async def _second_opinion(self, step: Turn, answer: Answer) -> CheckResult:
        assert self.partner is not None
        node, answering = self._begun(SECOND_OPINION)
        other: TierAnswer = await answering
        by = other.label or node.label
        confidence = other.statement.confidence if other.statement else None
        if other.lacks or not may_be_short(other):
            return shown(node, CheckResult("unknown", f"{by} has no short answer to compare."))
        step.set(f"{self.partner.label}_agent_confidence", confidence or 0)
        is_sure = confidence is None or confidence >= self.partner.threshold
        opinion = Opinion(by, other.text, is_sure, self.is_partner_below)
        return await compare_with_opinion(node, opinion, answer, self.judge)

    def _begun(self, check: str) -> tuple[Turn, "asyncio.Task[Any]"]:
        if check not in self._started:
            work: Coroutine[Any, Any, object]
            if check == SECOND_OPINION and (partner := self.partner):
                node = open_node(self.step, f"second opinion by {partner.label}")
                scope = partner.scope_in(self.outer, self.table)
                node.scope = scope.only_reading().with_own_findings()
                task = Task(partner.told_in(node.scope, self.table), is_an_opinion=True)
                work = _answer_in(node, partner, task)
            else:
                node = open_node(self.step, PROGRAM)
                # The same model, asked in the same words, would only repeat its program.
                work = write_program(node, self.rung.tier.name, sample=len(self._programs) or None)
            self._started[check] = node, asyncio.create_task(work)
        return self._started[check]


async def _answer_in(node: Turn, rung: Rung, task: Task) -> TierAnswer:
    with node:
        return await write_answer(node, rung, task)


async def _not_alone(step: Turn, answer: Answer) -> Compared:
    return Compared("unknown", "It is not kept alone, as the tier below was in doubt.")
