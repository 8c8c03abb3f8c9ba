"""The line that says on what a tier contradicts the one before it."""

from collections.abc import Sequence
from contextlib import suppress

from ponder.agents.checks.same_answer import at_issue, by_rule, contradiction, this_and_not
from ponder.agents.checks.shape import is_short
from ponder.agents.errors import Failure
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.final_answer import gist
from ponder.agents.text.answers.verdict import Verdict
from ponder.agents.text.answers.words import new_words


async def line_on_contradiction(
    step: Turn, earlier: Sequence[Attempt], attempt: Attempt, judge: str | None
) -> str | None:
    written = [each for each in earlier if _says_something(each)]
    if not (written and _says_something(attempt)):
        return None
    before = written[-1]
    first, second = before.answer.text, attempt.answer.text
    if attempt.compared and first in attempt.compared.is_same_as:
        verdict = Verdict.of(attempt.compared.is_same_as[first])
    else:
        verdict = await by_rule(step, first, second)
    first, second = at_issue(step, first, second)
    point = this_and_not(second, first) if verdict is Verdict.WRONG else None
    if verdict is Verdict.UNDECIDED:
        # Two such answers may still mean the same. The user sees that at a glance, for nothing.
        are_apart = not new_words(gist(first), "") & new_words(gist(second), "")
        if are_apart and is_short(before.answer) and is_short(attempt.answer):
            now, then = f"{attempt.label} says “{gist(second)}”", f"said “{gist(first)}”"
            return f"{now}, where {before.label} {then}"
        with suppress(Failure):
            point = judge and await contradiction(step, first, second, judge)
    return point and f"{attempt.label} contradicts {before.label}: {point}"


def _says_something(attempt: Attempt) -> bool:
    return (
        bool(attempt.answer.text.strip())
        and not attempt.answer.lacks
        and attempt.answer.kind != "open"
    )
