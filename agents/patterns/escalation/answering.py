"""The ways in which a tier writes its answer. None of them judges it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ponder.agents.checks.check import Answer, Kind
from ponder.agents.checks.computed import compute_first
from ponder.agents.checks.probability import tokens_after
from ponder.agents.checks.second_opinion import MARK_THE_ANSWER
from ponder.agents.checks.shape import gist, works_out_a_number
from ponder.agents.checks.stated import Stated, stated
from ponder.agents.citations.lines import citations_in
from ponder.agents.errors import Failure
from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.messages import Message, user
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.escalation.first_line import (
    FirstLine,
    IsKnown,
    WithoutFirstLine,
    with_first_lines,
    without_stray_tags,
)
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.patterns.pattern import model_behind
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.json_fields import json_in
from ponder.agents.runtime.replies import ANSWER_ANYWAY
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.tools.sandbox import RUN_PYTHON

_MOST_QUESTIONS = 3
_DECISIONS = ("sure", "open", "ask", "needs access")
_KINDS_BY_FLAG: Sequence[Kind] = ("code", "calculation", "long")
_KINDS_BY_TAG: dict[str, Kind] = {
    "": "unknown",
    "greeting": "open",
    "creative": "open",
    "math": "calculation",
    "logic": "reasoning",
    "programming": "reasoning",
}
"""Any other tag is taken for a matter of fact."""

Instructions = list[str | None]


@dataclass(frozen=True, kw_only=True)
class TierAnswer(Answer):
    label: str | None = None
    """That of the model which wrote it, which may be a fallback."""
    statement: Stated | None = None
    """How sure its writer said that it was."""
    basis: str = ""
    preface: str = ""
    """Its first line, as it was written."""
    lacks: str = ""
    """The material to which it has no access."""
    is_easy: bool = False
    """Whether its writer thinks that a lower tier would have done."""

    @property
    def is_passed_on(self) -> bool:
        """Whether it left the answer to a higher tier, and wrote none."""
        return bool(self.preface) and not self.text.strip()


@dataclass(frozen=True)
class Task:
    """What a tier is asked to do, beyond answering."""

    told: Instructions
    passes_below: int | None = None
    """The confidence below which it need not write a long answer. None if it must."""
    holds_the_thread: bool = False
    on_first_line: Callable[[Kind, int | None], object] = lambda kind, confidence: None
    """Is told what the tier has decided, before it writes the rest."""
    is_an_opinion: bool = False
    """Whether it answers only to be compared with another tier."""
    afterwards: Sequence[Message] = ()
    """Its own answer and what is wrong with it, if it is to mend that. Or a word on a program."""


async def write_answer(step: Turn, rung: Rung, task: Task) -> TierAnswer:
    name = rung.tier.name
    if (
        rung.way in ("first line", "tag")
        and step.services.material.has_tables
        and not task.afterwards
    ):
        profile = step.team.profiles[name]
        if (profile.terse or not profile.calls_tools) and await compute_first(step, name):
            task = replace(task, afterwards=[user(prompts.FROM_THE_PROGRAM.format(step.prompt))])
    match rung.way:
        case "first line":
            answer = await _with_a_first_line(step, name, task)
        case "tag":
            answer = await _with_a_tag(step, name, task)
        case "json":
            answer = await _in_json(step, name, task.told)
        case "plain":
            answer = await _plainly(step, name, task.told, "logprobs" in rung.signals)
        case "agent":
            answer = await _by_agent(step, name, task.told)
    is_json = step.scope.response_format and json_in(answer.text)
    if is_json and answer.kind in ("unknown", "long", "code"):
        answer = replace(answer, kind="json")
    step.report(text=answer.text)
    return answer


def plain_messages(step: Turn, model: str, told: Instructions) -> list[Message]:
    usual = prompts.TERSE if step.team.profiles[model].terse else MARK_THE_ANSWER
    return step.conversation(*(told if any(told) else [usual]))


async def _with_a_first_line(step: Turn, model: str, task: Task) -> TierAnswer:
    """A capable model says how sure it is before it writes, and may pass or ask instead."""
    is_json = step.scope.response_format is not None
    for asked in range(_MOST_QUESTIONS + 1):
        may_ask = asked < _MOST_QUESTIONS and ANSWER_ANYWAY not in step.scope.answers
        may_ask = may_ask and not task.is_an_opinion
        rules = prompts.first_line_rules(
            task.passes_below, may_ask, task.holds_the_thread, task.is_an_opinion, is_json
        )
        said, line = await _call(step, model, task, rules, _DECISIONS.__contains__, _kind_of_line)
        text = said.text.removeprefix(line.written)
        if line.word != "ask":
            break
        if not (may_ask and (question := (text or line.note).strip())):
            raise _kept_asking(step)
        await step.ask(question, [ANSWER_ANYWAY])

    lacks = _in_a_few_words(line.note or "your material") if line.word == "needs access" else ""
    text = text if text.strip() or not lacks else prompts.NEEDS_TO_SEE.format(lacks)
    may_pass = task.passes_below is not None or task.is_an_opinion
    if not text.strip() and not (may_pass and line.number):
        raise _gave_no_answer(step)
    kind = _kind_of_line(line)
    if kind == "open" and (works_out_a_number(text, step.prompt) or any(citations_in(text))):
        kind = "unknown"  # A sum has a right answer, and so has whatever cites a source.
    return TierAnswer(
        text=text,
        model=model,
        kind=kind,
        tokens=tokens_after(line.written, said.tokens),
        cut_off=said.cut_off,
        label=said.model,
        statement=stated(line.number, line.note) if line.number else None,
        preface=line.written,
        lacks=lacks,
        is_easy=kind == "open" or "easy" in line.flags,
    )


async def _with_a_tag(step: Turn, model: str, task: Task) -> TierAnswer:
    """A small model cannot judge itself, but it can name the kind of question."""
    said, line = await _call(step, model, task, prompts.TAGGED, _is_a_tag, _kind_of_tag)
    if not (text := without_stray_tags(said.text.removeprefix(line.written))).strip():
        raise _gave_no_answer(step)
    # It often tags a word problem as something else.
    kind, has_material = _kind_of_tag(line), step.services.material.is_at_hand
    is_a_sum = works_out_a_number(text, step.prompt) and ("=" in text or not has_material)
    is_computed = any(each.output.call.name == RUN_PYTHON for each in step.scope.findings)
    if (is_a_sum and line.word not in ("programming", "creative")) or (
        is_computed and kind != "open"
    ):
        kind = "calculation"
    elif kind == "open" and "?" in step.prompt and any(map(str.isdigit, gist(text))):
        kind = "unknown"  # It takes some riddles for creative writing.
    elif has_material and kind != "open":
        kind = "fact"
    return TierAnswer(
        text=text,
        model=model,
        kind=kind,
        tokens=tokens_after(line.written, said.tokens),
        cut_off=said.cut_off,
        label=said.model,
        preface=line.written,
    )


async def _in_json(step: Turn, model: str, told: Instructions) -> TierAnswer:
    """The source system's way: one object with the answer, a confidence and a reason."""
    for asked in range(_MOST_QUESTIONS + 1):
        may_ask = asked < _MOST_QUESTIONS and ANSWER_ANYWAY not in step.scope.answers
        rules = [prompts.STATED, None if may_ask else prompts.NO_MORE_QUESTIONS]
        messages = step.conversation(*told, *rules)
        shape = prompts.ConsideredResponse
        said = await step.call_for(shape, model, messages, show="answer", use_tools=True)
        if said.lacks or not (said.question and may_ask):
            break
        step.report(text=said.answer)
        await step.ask(said.question, [ANSWER_ANYWAY])
    lacks = _in_a_few_words(said.lacks)
    if not (said.answer.strip() or lacks):
        raise _kept_asking(step)
    return TierAnswer(
        text=said.answer if said.answer.strip() else prompts.NEEDS_TO_SEE.format(lacks),
        model=model,
        label=step.model,
        statement=stated(
            said.confidence, said.escalation_reason, no_right_answer=said.no_right_answer
        ),
        basis=said.basis or "",
        lacks=lacks,
    )


async def _plainly(step: Turn, model: str, told: Instructions, logprobs: bool) -> TierAnswer:
    said = await step.call(model, plain_messages(step, model, told), logprobs=logprobs)
    return TierAnswer(
        text=said.text,
        model=model,
        tokens=said.tokens or (),
        cut_off=said.cut_off,
        label=said.model,
    )


async def _by_agent(step: Turn, agent: str, told: Instructions) -> TierAnswer:
    reply = await step.delegate(agent, speaks=True, instructions=told)
    doubt, statement = " ".join(reply.reasons[-1:]), None
    if reply.confidence is not None:
        method = reply.confidence_method or "stated"
        statement = stated(reply.confidence, doubt, f"Given by {agent}.", name=method)
    model = model_behind(step.team, agent)
    return TierAnswer(text=reply.text, model=model, label=reply.model, statement=statement)


async def _call(
    step: Turn,
    model: str,
    task: Task,
    rules: str,
    is_known: IsKnown,
    kind_of: Callable[[FirstLine], Kind],
) -> tuple[Completion, FirstLine]:
    def on_read(line: FirstLine) -> bool:
        task.on_first_line(kind_of(line), line.number)
        return line.word != "ask"

    messages = with_first_lines(step.conversation(*task.told, rules), is_known)
    messages += task.afterwards
    show = partial(WithoutFirstLine, is_known, on_read)
    said = await generate(step, model, Request(messages=messages, logprobs=True), show=show)
    return said.completion, FirstLine.of(said.completion.text, is_known)


def _kind_of_line(line: FirstLine) -> Kind:
    if line.word == "open":
        return "open"
    return next((kind for kind in _KINDS_BY_FLAG if kind in line.flags), "unknown")


def _kind_of_tag(line: FirstLine) -> Kind:
    return _KINDS_BY_TAG.get(line.word, "fact")


def _is_a_tag(word: str) -> bool:
    """A small model makes up tags of its own."""
    return len(word) > 2 and word not in _DECISIONS


def _in_a_few_words(text: str) -> str:
    return one_line(text, 200).rstrip(".")


def _gave_no_answer(step: Turn) -> Failure:
    return step.effects.failure(f"{step.model} gave no answer.", "Retry.")


def _kept_asking(step: Turn) -> Failure:
    cause = f"{step.model} kept asking, and gave no answer."
    return step.effects.failure(cause, "Say more, and ask again.")
