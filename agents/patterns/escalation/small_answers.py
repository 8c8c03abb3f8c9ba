"""How a small model answers: by a program where one can, and otherwise briefly, in words."""

import re
from dataclasses import replace

from ponder.agents.checks.check import Kind
from ponder.agents.checks.computed import is_computed
from ponder.agents.checks.program import Program, program_by
from ponder.agents.checks.shape import works_out_a_number
from ponder.agents.checks.small_briefing import BE_BRIEF, SMALL_BRIEFING
from ponder.agents.checks.worked_again import can_be_done_by_hand
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import user
from ponder.agents.patterns.escalation.tier_answer import Task, TierAnswer
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.tools.sandbox import printed_and_notes

_KINDS: dict[str, Kind] = {
    "calculation": "calculation",
    "logic": "reasoning",
    "greeting": "open",
    "writing": "open",
}
"""Anything else it either knows or does not, so that thinking would not help."""
_ORDERS = {
    "command": "Give only the shell command, in a code block.",
    "calculation": "Answer in words, with no code, and end with the result.",
}
_KEEPS_NOTHING = "Noted for this chat. Nothing is kept after it."
_OFFER_TO_KEEP = "Noted for this chat. To keep it for others:\n\n/remember {}"
_IT_FAILED = "A first program failed: {}. Use only math and datetime."
_STRAY_END_TAG = re.compile(r"</(?:file|tool_result)>\s*\Z")
_FLOAT = re.compile(r"(?<![\d.])\d{1,9}\.(?:0|\d{9,})(?![\d.e])")


async def answer_by_sort(
    step: Turn, model: str, task: Task, sort: str, on_tables: Program | None
) -> TierAnswer:
    """`on_tables` is the program that it has already run on the user's tables."""
    if sort == "remember" and "?" not in step.prompt:  # It would say that it will.
        offer = _OFFER_TO_KEEP.format(one_line(step.prompt, 300))
        text = offer if step.team.is_in_the_app else _KEEPS_NOTHING
        return TierAnswer(text=text, model=model, kind="open", sort=sort)
    may_be_a_summary = sort == "writing" and step.services.material.is_at_hand
    kind = "fact" if may_be_a_summary else _KINDS.get(sort, "fact")
    ran = on_tables if kind == "calculation" and not step.scope.response_format else None
    task.on_first_line(kind, None)
    if kind == "calculation" and _starts_with_a_program(step, task):
        ran = await _program(step, model)
    if ran and ran.result:
        text = f"```python\n{ran.code}\n```\n\n{_what_it_printed(ran)}"
        answer = TierAnswer(text=text, model=model, label=step.model, kind=kind)
    else:
        answer = await _in_words(step, model, task, sort)
        answer = replace(answer, kind=_kind_of_words(step, answer.text, kind))
    return replace(answer, sort=sort, program=ran)


def _starts_with_a_program(step: Turn, task: Task) -> bool:
    """A program cannot read a passage, nor keep to a client's format."""
    if step.services.material.is_at_hand or step.scope.response_format or not task.may_compute:
        return False
    if task.before is None:
        return True
    # With time to think, it does better in words, where words will do.
    ran = task.before.program
    return bool(ran and ran.result and not can_be_done_by_hand(ran))


async def _program(step: Turn, model: str) -> Program:
    if step.thinks(model):
        return await program_by(step, model, may_think=True)
    ran = await program_by(step, model)
    if printed_and_notes(ran.output)[0]:
        return ran
    return await program_by(step, model, [_IT_FAILED.format(one_line(ran.output))])


def _kind_of_words(step: Turn, text: str, kind: Kind) -> Kind:
    """An answer may show that the message was a sum after all, or that it was none."""
    has_material = step.services.material.is_at_hand
    if kind == "open":
        return kind
    is_a_sum = "```" not in text and works_out_a_number(text, step.prompt)
    if is_computed(step) or (is_a_sum and ("=" in text or not has_material)):
        return "calculation"
    return "reasoning" if kind == "reasoning" and not has_material else "fact"


async def _in_words(step: Turn, model: str, task: Task, sort: str) -> TierAnswer:
    # A model that thinks shares no start with one that does not, so examples would be read anew.
    briefing = BE_BRIEF if step.thinks(model) else SMALL_BRIEFING
    is_ordered = sort in _ORDERS and not (
        step.services.material.has_any or step.scope.response_format
    )
    order = [user(_ORDERS[sort])] if is_ordered else []
    messages = [*step.conversation(*task.told), *order, *task.afterwards]
    request = Request(messages=messages, briefing=briefing, logprobs=True)
    answer = TierAnswer.of((await generate(step, model, request)).completion, model)
    return replace(answer, text=_STRAY_END_TAG.sub("", answer.text).rstrip())


def _what_it_printed(ran: Program) -> str:
    printed = _FLOAT.sub(
        lambda number: f"{float(number[0]):.10g}", printed_and_notes(ran.output)[0]
    )
    return f"```\n{printed}\n```" if "\n" in printed else f"Answer: {printed}"
