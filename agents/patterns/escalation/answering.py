"""The ways in which a tier writes its answer. None of them judges it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ponder.agents.checks.check import Kind
from ponder.agents.checks.computed import compute_first
from ponder.agents.checks.second_opinion import MARK_THE_ANSWER
from ponder.agents.checks.shape import works_out_a_number
from ponder.agents.checks.stated import stated
from ponder.agents.citations.lines import citations_in
from ponder.agents.errors import Failure
from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.messages import Message, user
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.escalation.first_line import (
    FirstLine,
    WithoutFirstLine,
    with_first_lines,
    with_the_line_first,
)
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.patterns.escalation.small_answers import answer_by_sort
from ponder.agents.patterns.escalation.sorting import sort_of_message
from ponder.agents.patterns.escalation.tier_answer import Instructions, Task, TierAnswer
from ponder.agents.patterns.pattern import model_behind
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.json_fields import json_in
from ponder.agents.runtime.replies import ANSWER_ANYWAY
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line

_MOST_QUESTIONS = 3
_KINDS_BY_FLAG: Sequence[Kind] = ("code", "calculation", "long")


async def write_answer(step: Turn, rung: Rung, task: Task) -> TierAnswer:
    name, sort = rung.tier.name, task.before.sort if task.before else ""
    if rung.way == "small" and not sort:
        sort = await sort_of_message(step, name)
    may_compute = rung.is_auto and sort != "greeting" and not task.afterwards
    if ran := await compute_first(step, name) if may_compute else None:
        task = replace(task, afterwards=[user(prompts.FROM_THE_PROGRAM.format(step.prompt))])
    match rung.way:
        case "first line":
            answer = await _with_a_first_line(step, name, task)
        case "small":
            answer = await answer_by_sort(step, name, task, sort, ran)
            if not answer.text:
                raise _gave_no_answer(step)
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
        said, line = await _call(step, model, task, rules)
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
    return replace(
        TierAnswer.of(said, model, line.written),
        text=text,
        kind=kind,
        statement=stated(line.number, line.note) if line.number else None,
        lacks=lacks,
        is_easy=kind == "open" or "easy" in line.flags,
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
    return TierAnswer.of(said, model)


async def _by_agent(step: Turn, agent: str, told: Instructions) -> TierAnswer:
    reply = await step.delegate(agent, speaks=True, instructions=told)
    doubt, statement = " ".join(reply.reasons[-1:]), None
    if reply.confidence is not None:
        method = reply.confidence_method or "stated"
        statement = stated(reply.confidence, doubt, f"Given by {agent}.", name=method)
    model = model_behind(step.team, agent)
    return TierAnswer(text=reply.text, model=model, label=reply.model, statement=statement)


async def _call(step: Turn, model: str, task: Task, rules: str) -> tuple[Completion, FirstLine]:
    def on_read(line: FirstLine) -> bool:
        task.on_first_line(_kind_of_line(line), line.number)
        return line.word != "ask"

    messages = [*with_first_lines(step.conversation(*task.told, rules)), *task.afterwards]
    show = partial(WithoutFirstLine, on_read)
    said = await generate(step, model, Request(messages=messages, logprobs=True), show=show)
    text = with_the_line_first(said.completion.text)
    return said.completion.model_copy(update={"text": text}), FirstLine.of(text)


def _kind_of_line(line: FirstLine) -> Kind:
    if line.word == "open":
        return "open"
    return next((kind for kind in _KINDS_BY_FLAG if kind in line.flags), "unknown")


def _in_a_few_words(text: str) -> str:
    return one_line(text, 200).rstrip(".")


def _gave_no_answer(step: Turn) -> Failure:
    return step.effects.failure(f"{step.model} gave no answer.", "Retry.")


def _kept_asking(step: Turn) -> Failure:
    cause = f"{step.model} kept asking, and gave no answer."
    return step.effects.failure(cause, "Say more, and ask again.")
