"""The checks of findings and of the answer, and what they come to."""

from collections.abc import Sequence
from functools import partial

from ponder.agents.checks.check import Answer, try_check
from ponder.agents.checks.computed import COMPUTED, computed
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.quotes import QUOTES, find_sources, quotes_result
from ponder.agents.checks.support import SOURCES, support, support_by_probability
from ponder.agents.citations.lines import without_citations
from ponder.agents.models.calls import Source
from ponder.agents.patterns.research.parts import Part
from ponder.agents.runtime.check_result import CheckResult, CheckVerdict
from ponder.agents.runtime.tool_loop import has_spent
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.format import plural

_CHECKS_UNTIL = 0.7
"""The share of the budget. The rest is the writer's."""


async def checked(
    step: Turn, answer: Answer, judge: str
) -> tuple[CheckResult | None, list[Source]]:
    """The result is None for a text that rests on no source and no program."""
    sources, profiles = await find_sources(step, answer), step.team.profiles
    if (quotes := quotes_result(sources)) and quotes.verdict == "failed":
        return shown(open_node(step, QUOTES), quotes), sources
    if await has_spent(step, _CHECKS_UNTIL):
        unpaid = CheckResult("unknown", "The budget left no room for a check.", SOURCES)
        return unpaid if sources else None, sources
    result = await try_check(COMPUTED, partial(computed, True), step, answer)
    if result is None and sources:
        is_small = profiles[answer.model].terse or profiles[judge].terse
        if is_small:
            answer = Answer(text=without_citations(answer.text), model=judge)
        check = support_by_probability if is_small else partial(support, sources, judge)
        result = await try_check(SOURCES, check, step, answer)
    return result, sources


def results_of(parts: Sequence[Part], of_the_answer: CheckResult | None) -> list[CheckResult]:
    """Nothing passes unless all does, since one pass would make the whole answer checked."""
    results = []
    if parts := [each for each in parts if each.state != "pruned"]:
        count = sum(each.state == "supported" for each in parts)
        evidence = (
            f"- {'✓' if each.state == 'supported' else '?'} {each.summary}" for each in parts
        )
        detail = f"The sources support {count} of {plural(len(parts), 'part')}."
        verdict: CheckVerdict = "passed" if count == len(parts) else "unknown"
        results.append(CheckResult(verdict, detail, SOURCES, "\n".join(evidence)))
    results += filter(None, [of_the_answer])
    return [each for each in results if each.verdict != "passed"] or results
