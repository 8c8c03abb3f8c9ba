"""A program that computes the answer, written without sight of it."""

import re
from dataclasses import dataclass
from functools import partial

from ponder.agents.checks.check import Answer, Signal
from ponder.agents.checks.same_answer import is_same_answer
from ponder.agents.models.messages import Late
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.tools.sandbox import ABILITIES, SandboxLimits, code_in, run_program

_PROGRAM = "Answer with a short Python program that computes the answer and prints it alone."
_SHORT_PROGRAM = """\
Write a short Python program that works out the answer to the user's last question. \
Name each quantity in a variable, and print only the answer. No comments, and no explanation."""
_IN_CODE_THIS_TIME = Late("Answer this in Python code:")
"""After earlier answers in prose, a model follows those and not its system message."""
_TOKENS_OF_A_PROGRAM = 320  # For a terse model.
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, kw_only=True)
class ProgramResult(Signal):
    printed: str
    """Its last line, or nothing if it failed."""


def works_out_a_number(answer: str, question: str) -> bool:
    """Whether it ends on a figure, and makes new ones from the question's or by an equation."""
    asked = _DIGITS.findall(question)
    ends_on_one = _DIGITS.search(answer.strip().rpartition("\n")[2])
    is_new = set(_DIGITS.findall(answer)) - set(asked)
    return bool(ends_on_one and is_new and (len(asked) > 1 or "=" in answer))


async def program(step: Turn, answer: Answer) -> ProgramResult:
    printed = await _program_output(step.step("answer by program", CALL), answer.model)
    is_same = await is_same_answer(step, answer.text, printed, answer.model)
    result = partial(
        ProgramResult,
        check="program",
        name="agreement",
        printed=printed,
        values={"program": float(is_same), "program_differs": float(not is_same)},
    )
    if not printed:  # That says less against the answer than another result would.
        return result("unknown", "The program that it wrote to check did not run.", confidence=6)
    if is_same:
        return result("passed", "A program that it wrote to check agreed.", confidence=9)
    gave = f"A program that it wrote to check gave “{one_line(printed, 60)}”."
    return result("failed", gave, confidence=2)


async def _program_output(step: Turn, model: str) -> str:
    with step:
        is_terse = step.team.profiles[model].terse
        told = [_SHORT_PROGRAM] if is_terse else [_PROGRAM, ABILITIES]
        reminder = _IN_CODE_THIS_TIME if step.scope.history.messages else None
        limit = _TOKENS_OF_A_PROGRAM if is_terse else None
        messages = step.conversation(*told, reminder)
        said = await step.call(model, messages, max_tokens=limit, use_tools=False)
        code = code_in(said.text) or said.text
        run = partial(run_program, code, SandboxLimits(timeout=3))
        ran = await step.effects.run(("program", code), run)
        step.report(details={"Output": str(ran["output"])})
    return str(ran["result"])
