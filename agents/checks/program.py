"""A program that computes the answer, written without sight of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ponder.agents.checks.check import Answer, Signal
from ponder.agents.checks.idle_programs import only_recalls, prints_a_literal
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.same_answer import is_same_answer, this_and_not
from ponder.agents.checks.small_briefing import SMALL_BRIEFING, call_without_thinking
from ponder.agents.material.document import Document
from ponder.agents.material.tables.labelled import labelled, rows_about
from ponder.agents.material.wrapper import wrap_whole
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import Message, Part, Text, Volatile, user
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.check_result import CheckVerdict
from ponder.agents.runtime.tool_calls import call_unasked
from ponder.agents.runtime.turn import Turn
from ponder.agents.tools.sandbox import (
    ABILITIES,
    ABILITIES_WITH_FILES,
    FAILED,
    RUN_PYTHON,
    SandboxLimits,
    code_in,
    printed_and_notes,
    run_code,
    shown_output,
)

PROGRAM = "program"

_PROGRAM = (
    "Answer with a short Python program that computes the answer and prints nothing else, in the "
    "unit that the question asks for."
)
_WRITE_A_PROGRAM = "Write a program."
_COPY_THE_NUMBERS = (
    "Copy the numbers that it needs from the table, and open no file.",
    "# Numbers copied from the table\n",
)
_READ_THE_ROWS = (
    "Loop over the table's rows, without pandas. Turn numbers from text with float().",
    "import csv, json\n",
)
"""Each with the line by which a built-in model's program is started for it."""
_IN_CODE_THIS_TIME = Volatile("Answer my message in Python code.")
"""After earlier answers in prose, a model follows those and not its system message."""
_TOKENS_OF_A_PROGRAM = 320  # For a terse model.
_LONGEST_LABELLED = 2500  # In characters. Labels make a table two or three times as long.
_OUTCOMES: dict[bool | None, tuple[CheckVerdict, int]] = {
    True: ("passed", 9),
    None: ("unknown", 6),
    False: ("failed", 2),
}
"""By whether two results are the same: the verdict, and the confidence."""


class Program(NamedTuple):
    code: str
    output: str
    result: str
    """What it printed. Empty if it did not run, or computes nothing."""


@dataclass(frozen=True, kw_only=True)
class ProgramResult(Signal):
    program: Program
    steps: str = ""
    """If it is these that the program's result was compared with."""


async def program(step: Turn, answer: Answer) -> ProgramResult:
    node = open_node(step, PROGRAM)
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
        return await program_by(node, model, notes, sample, may_think)


async def program_by(
    step: Turn,
    model: str,
    notes: Sequence[str] = (),
    sample: int | None = None,
    may_think: bool = False,
) -> Program:
    material, is_terse = step.services.material, step.team.profiles[model].terse
    if is_terse:
        said = await _by_a_terse_model(step, model, notes, sample, may_think)
    else:
        abilities = ABILITIES_WITH_FILES if material.is_at_hand else ABILITIES
        reminder = _IN_CODE_THIS_TIME if step.scope.history.messages else None
        messages = step.conversation(_PROGRAM, abilities, reminder)
        messages += [user("\n".join(notes))] if notes else []
        said = (await step.call(model, messages, sample=sample, use_tools=False)).text
    code = code_in(said) or code_in(f"{said}\n```") or said
    if material.is_at_hand:
        found = await call_unasked(step, material.sandbox, {"code": code})
        output = FAILED * found.has_failed + found.output.text
    else:
        run = partial(run_code, code, SandboxLimits(timeout=3))
        output = await step.effects.run((PROGRAM, code), run)
    printed = printed_and_notes(output)[0]
    result = printed.rpartition("\n")[2] if is_terse else printed  # A small model prints its steps.
    asked = "\n".join(message.content for message in step.scope.talk if message.role == "user")
    is_idle = prints_a_literal(code) or (not material.is_at_hand and only_recalls(code, asked))
    return Program(code, output, "" if is_idle else result)


async def _by_a_terse_model(
    step: Turn, model: str, notes: Sequence[str], sample: int | None, may_think: bool
) -> str:
    material, order, opening = step.services.material, [*notes, _WRITE_A_PROGRAM], ""
    if material.has_tables:
        how, opening = _READ_THE_ROWS if material.has_large_tables else _COPY_THE_NUMBERS
        order.append(how)
        if sample and not material.has_large_tables:  # Or it names a variable `2019_rent`.
            opening += "value_"
    talk = step.conversation(_PROGRAM if may_think else None)
    short = filter(_is_a_short_table, material.attachments)
    tables = {each.wrapped: Document(each.name, labelled(each.text)) for each in short}
    # From among many rows, it often copies the wrong one.
    if rows := [row for each in tables.values() for row in rows_about(step.prompt, each.text, 3)]:
        order.insert(0, "\n".join(["The closest rows:", *rows, ""]))
    messages = [*_with_tables_as(tables, talk), user("\n".join(order))]
    if may_think:
        return (await step.call(model, messages, sample=sample, use_tools=False)).text
    request = Request(
        messages=messages,
        briefing=SMALL_BRIEFING,
        max_tokens=_TOKENS_OF_A_PROGRAM,
        sample=sample,
        opening=f"```python\n{opening}",  # Without the fence it may write a bare number.
    )
    return (await call_without_thinking(step, model, request)).text


def _is_a_short_table(file: Attachment) -> bool:
    return file.name.lower().endswith((".csv", ".tsv")) and len(file.text) <= _LONGEST_LABELLED


def _with_tables_as(tables: Mapping[str, Document], talk: list[Message]) -> Iterator[Message]:
    def shown(part: Part) -> Part:
        for old, new in tables.items():
            if isinstance(part, Text) and old in part.text:
                part = part.model_copy(update={"text": part.text.replace(old, wrap_whole(new))})
        return part

    return (message.with_parts(*map(shown, message.parts)) for message in talk)


def evidence_of(code: str, output: str) -> str:
    return f"```python\n{code}\n```\n\n{shown_output(output)}"


async def compare_with_program(node: Turn, ran: Program, answer: Answer) -> ProgramResult:
    with node:
        if not ran.result:
            fault = "computed nothing" if printed_and_notes(ran.output)[0] else "did not run"
            return shown(node, program_result(None, ran, f"A program to check it {fault}."))
        is_same = await is_same_answer(node, answer.text, ran.result, answer.model)
        details = {
            True: "A program gave the same.",
            None: "A program's result could not be compared.",
            False: f"A program gave {this_and_not(ran.result, answer.text)}.",
        }
        return shown(node, program_result(is_same, ran, details[is_same]))


def program_result(is_same: bool | None, ran: Program, detail: str) -> ProgramResult:
    verdict, confidence = _OUTCOMES[is_same]
    return ProgramResult(
        verdict,
        detail,
        PROGRAM,
        evidence_of(ran.code, ran.output),
        name="agreement",
        confidence=confidence,
        values={"program": float(bool(is_same)), "program_differs": float(not is_same)},
        program=ran,
    )
