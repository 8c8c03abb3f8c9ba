"""A result that a small model's program gave, against a second working that has not seen it."""

import ast
import re
from dataclasses import replace

from ponder.agents.checks.check import Answer
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.program import (
    Program,
    ProgramResult,
    evidence_of,
    program_result,
    write_program,
)
from ponder.agents.checks.same_answer import is_same_answer, this_and_not
from ponder.agents.checks.shape import nodes_in
from ponder.agents.checks.small_briefing import SMALL_BRIEFING, call_without_thinking
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import user
from ponder.agents.runtime.turn import Turn

_GIVE_STEPS, _STEP_TOKENS = "Give short steps.", 320
_SMALL_NUMBER = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:,?\d{3})?)(?:\.0+)?(?![\d.,]*\d)\D*\Z")
_BEYOND_STEPS = (ast.Import, ast.ImportFrom, ast.Pow, ast.comprehension, ast.Attribute)


def can_be_done_by_hand(ran: Program) -> bool:
    """Several steps of plain arithmetic, with a whole result.

    On anything else, such as a date or interest, a small model's steps are mostly wrong.
    """
    nodes = nodes_in(ran.code)
    operations = sum(isinstance(node, ast.BinOp | ast.AugAssign) for node in nodes)
    is_plain = not any(isinstance(node, _BEYOND_STEPS) for node in nodes)
    return is_plain and operations > 1 and bool(_SMALL_NUMBER.search(ran.result))


async def worked_again(ran: Program, step: Turn, answer: Answer) -> ProgramResult:
    if can_be_done_by_hand(ran):
        with open_node(step, "worked steps") as node:
            messages = [*node.conversation(), user(_GIVE_STEPS)]
            request = Request(messages=messages, briefing=SMALL_BRIEFING, max_tokens=_STEP_TOKENS)
            said = await call_without_thinking(node, answer.model, request)
            steps = "" if said.cut_off else said.text
            result = await _compared(node, "worked steps", steps, ran, answer.model)
            return shown(node, replace(result, evidence=said.text, steps=steps))
    # A sampled program has slips of its own, and a third costs a tenth of what thinking does.
    for sample, which in enumerate(("second", "third"), 1):
        node = open_node(step, f"{which} program")
        other = await write_program(node, answer.model, sample=sample)
        with node:
            result = await _compared(node, f"a {which} program", other.result, ran, answer.model)
            evidence = evidence_of(other.code, other.output)
            result = shown(node, replace(result, evidence=evidence, program=other))
        if result.verdict == "passed":
            break
    return result


async def _compared(node: Turn, name: str, other: str, ran: Program, judge: str) -> ProgramResult:
    is_same = await is_same_answer(node, other, ran.result, judge) if other else None
    if is_same is None:
        return program_result(is_same, ran, f"{name.capitalize()} gave nothing to compare it with.")
    if is_same:
        return program_result(is_same, ran, f"It was computed, and {name} gave the same.")
    gave = this_and_not(other, ran.result)
    return program_result(is_same, ran, f"{name.capitalize()} gave {gave}.")
