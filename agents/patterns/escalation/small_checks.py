"""A small model cannot judge itself, so a check stands in for its confidence where one can."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ponder.agents.checks import probability
from ponder.agents.checks.check import Answer, Check, Signal, try_check
from ponder.agents.checks.computed import COMPUTED, computed
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.program import (
    PROGRAM,
    Program,
    ProgramResult,
    compare_with_program,
    program,
)
from ponder.agents.checks.same_answer import is_same_answer
from ponder.agents.checks.support import SOURCES, support_by_probability
from ponder.agents.checks.worked_again import worked_again
from ponder.agents.errors import Failure
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn

_CONFIDENCE = {"passed": 9, "unknown": 5, "failed": 3}


async def checks_of_a_small_model(
    step: Turn, attempt: Attempt, earlier: Sequence[Attempt], wants: Callable[[str], bool]
) -> list[CheckResult]:
    answer, result = attempt.answer, None
    if wants(PROGRAM) and (of_a_table := await _computed(step, attempt)):
        return [of_a_table]
    if step.services.material.is_at_hand and answer.kind != "calculation":
        if wants(SOURCES):
            result = await try_check(SOURCES, support_by_probability, step, answer)
        result = result or CheckResult("unknown", "Compare it with the closest passage.")
        return [_as_signal(result, "quote")]
    if wants(PROGRAM) and not answer.cut_off and (check := _of_a_calculation(attempt, earlier)):
        result = await try_check(PROGRAM, check, step, answer)
    if isinstance(result, Signal):
        return [result]
    if result and answer.is_by_a_program:  # Its check did not run, and it has no tokens to rate.
        return [_as_signal(result, "agreement")]
    has_code = "```" in answer.text  # Its least likely token is some name, which could be any.
    own = None if has_code else probability.of_the_answer(step, answer)
    own = own or probability.of_prose(answer)
    return [each for each in (result, own) if each]


def _as_signal(result: CheckResult, name: str) -> Signal:
    return Signal(**vars(result), name=name, confidence=_CONFIDENCE[result.verdict])


async def _computed(step: Turn, attempt: Attempt) -> Signal | None:
    check = partial(computed, not attempt.failure)
    if not (result := await try_check(COMPUTED, check, step, attempt.answer)):
        return None
    signal = _as_signal(result, "agreement")
    if result.verdict == "passed" and not step.services.material.has_large_tables:
        # It often copies the same wrong cell into both programs.
        detail = "It was computed twice, but from numbers that a small model copied."
        return replace(signal, verdict="unknown", detail=detail)
    return signal


def _of_a_calculation(attempt: Attempt, earlier: Sequence[Attempt]) -> Check | None:
    if earlier and any(isinstance(each, ProgramResult) for each in earlier[-1].results):
        return partial(_against_the_tier_below, earlier[-1])
    if attempt.answer.kind != "calculation":
        return None
    if (ran := attempt.answer.program) is None:
        return program
    return partial(worked_again if ran.result else _without_a_result, ran)


async def _without_a_result(ran: Program, step: Turn, answer: Answer) -> Signal:
    return await compare_with_program(open_node(step, PROGRAM), ran, answer)


async def _against_the_tier_below(below: Attempt, step: Turn, answer: Answer) -> Signal:
    """Its two workings differed, so this answer settles which was right."""
    check = next(each for each in below.results if isinstance(each, ProgramResult))
    node = open_node(step, PROGRAM)
    for ran in dict.fromkeys([check.program, below.answer.program or check.program]):
        result = await compare_with_program(node, ran, answer)
        if result.verdict == "passed":
            return result
    in_words = check.steps if below.answer.is_by_a_program else below.answer.text
    with node, suppress(Failure):
        if in_words and await is_same_answer(node, answer.text, in_words, answer.model):
            detail = f"It was worked out twice, with one result. {result.detail}"
            values = {"seconded": 1.0}
            seconded = replace(result, verdict="unknown", detail=detail, values=values)
            return shown(node, replace(seconded, confidence=9))
    return result
