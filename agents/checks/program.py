"""A program that computes the answer, written without sight of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ponder.agents.checks.check import Answer, Signal
from ponder.agents.checks.idle_programs import only_recalls, prints_a_literal
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.same_answer import is_same_answer, this_and_not
from ponder.agents.models.messages import Volatile, assistant, user
from ponder.agents.runtime.tool_calls import call_unasked
from ponder.agents.runtime.turn import Turn
from ponder.agents.tools.sandbox import (
    ABILITIES,
    ABILITIES_WITH_FILES,
    RUN_PYTHON,
    SandboxLimits,
    code_in,
    printed_and_notes,
    run_program,
)

_PROGRAM = (
    "Answer with a short Python program that computes the answer and prints nothing else, in the "
    "unit that the question asks for."
)
_SHORT_PROGRAM = """\
Write a short Python program that works out the answer to the user's last question. \
Name each quantity in a variable, and print only the answer. No comments, and no explanation."""
_COPY_THE_NUMBERS = (
    "Copy the numbers that it needs from the table, and open no file.",
    "# Numbers copied from the table\n",
)
_READ_THE_ROWS = (
    "Loop over the table's rows, without pandas. Turn numbers from text with float().",
    "import csv, json\n",
)
"""Each with the line by which a built-in model's program is started for it."""
_IN_CODE_THIS_TIME = Volatile("Answer this in Python code:")
"""After earlier answers in prose, a model follows those and not its system message."""
_TOKENS_OF_A_PROGRAM = 320  # For a terse model.


class Program(NamedTuple):
    code: str
    output: str
    result: str
    """What it printed. Empty if it did not run, or computes nothing."""


@dataclass(frozen=True, kw_only=True)
class ProgramResult(Signal):
    program: Program


async def program(step: Turn, answer: Answer) -> ProgramResult:
    node = open_node(step, "program")
    return await compare_with_program(node, await write_program(node, answer.model), answer)


async def write_program(
    node: Turn,
    model: str,
    notes: Sequence[str] = (),
    sample: int | None = None,
    may_think: bool = False,
) -> Program:
    """It sees no other program of this turn, but `notes` may say how the tables are laid out."""
    others = [each for each in node.scope.findings if each.output.call.name != RUN_PYTHON]
    node.scope = replace(node.scope, own_findings=[], outer_findings=[others])
    with node:
        material, is_terse = node.services.material, node.team.profiles[model].terse
        abilities = ABILITIES_WITH_FILES if material.is_at_hand else ABILITIES
        told = [_SHORT_PROGRAM] if is_terse else [_PROGRAM, abilities]
        ending = [user("\n".join(notes))] if notes else []
        opening = "```python\n"
        if is_terse and material.has_tables:
            how, first_line = _READ_THE_ROWS if material.has_large_tables else _COPY_THE_NUMBERS
            told.append(how)
            opening += first_line
        if is_terse and node.team.models[model].is_local and not may_think:
            ending.append(assistant(opening))  # Or it may write a bare number, and no program.
        reminder = _IN_CODE_THIS_TIME if node.scope.history.messages else None
        limit = _TOKENS_OF_A_PROGRAM if is_terse and not may_think else None
        messages = [*node.conversation(*told, reminder), *ending]
        said = await node.call(model, messages, max_tokens=limit, sample=sample, use_tools=False)
        code = code_in(said.text) or code_in(opening + said.text) or said.text
        if material.is_at_hand:
            output = (await call_unasked(node, material.sandbox, {"code": code})).output.text
        else:
            run = partial(run_program, code, SandboxLimits(timeout=3))
            ran = await node.effects.run(("program", code), run)
            output = str(ran["output"])
    printed = printed_and_notes(output)[0]
    result = printed.rpartition("\n")[2] if is_terse else printed  # A small model prints its steps.
    asked = "\n".join(message.content for message in node.scope.talk if message.role == "user")
    is_idle = prints_a_literal(code) or (not material.is_at_hand and only_recalls(code, asked))
    return Program(code, output, "" if is_idle else result)


def evidence_of(code: str, output: str) -> str:
    return f"```python\n{code}\n```\n\nIt printed:\n\n```\n{output}\n```"


async def compare_with_program(node: Turn, ran: Program, answer: Answer) -> ProgramResult:
    with node:
        is_same = bool(ran.result) and await is_same_answer(
            node, answer.text, ran.result, answer.model
        )
        result = partial(
            ProgramResult,
            check="program",
            evidence=evidence_of(ran.code, ran.output),
            name="agreement",
            program=ran,
            values={"program": float(bool(is_same)), "program_differs": float(not is_same)},
        )
        if is_same:
            return shown(node, result("passed", "A program gave the same.", confidence=9))
        if is_same is None:
            return shown(
                node, result("unknown", "A program's result could not be compared.", confidence=6)
            )
        if ran.result:
            gave = f"A program gave {this_and_not(ran.result, answer.text)}."
            return shown(node, result("failed", gave, confidence=2))
        fault = "computed nothing" if printed_and_notes(ran.output)[0] else "did not run"
        return shown(node, result("unknown", f"A program to check it {fault}.", confidence=6))
