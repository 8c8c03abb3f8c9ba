"""Which checks a draft gets. The critic is its second reader, so none of them buys another."""

from collections.abc import Sequence
from functools import partial

from ponder.agents.checks.check import Answer, chosen, results_of
from ponder.agents.checks.program import program
from ponder.agents.checks.quotes import find_sources, quotes_result
from ponder.agents.checks.shape import is_short, works_out_a_number
from ponder.agents.checks.support import SOURCES, support
from ponder.agents.checks.thorough import FREE_CHECKS
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn


async def results_for(
    step: Turn, draft: Reply, model: str, names: Sequence[str] | None
) -> list[CheckResult]:
    answer = Answer(text=draft.text, model=model)
    checks = {**FREE_CHECKS, **step.team.registry.checks}
    sources = await find_sources(step, answer)
    if quoted := [each for each in sources if each.verified]:
        checks[SOURCES] = partial(support, quoted, model)
    elif is_short(answer) and works_out_a_number(answer.text, step.services.material.prompt):
        checks["program"] = partial(_blind_program, step.services.material.prompt)
    made = {each.check for each in draft.checks}  # A writer that is a ladder brings its own.
    left = {name: check for name, check in chosen(checks, names).items() if name not in made}
    results = [quotes_result(sources), *draft.checks, *await results_of(left, step, answer)]
    return list(dict.fromkeys(each.plain() for each in results if each))


async def _blind_program(question: str, step: Turn, answer: Answer) -> CheckResult:
    """A revision's conversation holds the drafts before it."""
    step.scope = step.scope.asking_only(question) if step.scope.lead else step.scope
    return await program(step, answer)
