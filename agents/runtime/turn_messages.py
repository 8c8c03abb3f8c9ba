"""What later turns are told of a turn."""

from collections.abc import Iterator

from ponder.agents.models.messages import (
    ANY_MODEL,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolOutput,
    assistant,
    tool_answer,
    user,
)
from ponder.agents.runtime.step import CHECK, TOOL, Step
from ponder.agents.runtime.step_paths import is_within, order_of
from ponder.agents.runtime.turn_record import TurnRecord


def messages_of(turn: TurnRecord) -> list[Message]:
    """The prompt, the questions and tool calls in their order, and the answer."""
    between = [
        (each.question.step, [assistant(each.question.text), user(each.answer)])
        for each in turn.exchanges
        if not each.question.is_approval
    ]
    if rounds := list(_tool_rounds(turn)):
        between = sorted([*between, *rounds], key=lambda item: order_of(item[0]))
    messages = [_prompt_of(turn), *(message for _, said in between for message in said)]
    if told := turn.view.told_later:
        messages.insert(1, user(told))
    if turn.question is not None and not turn.question.is_approval:
        return [*messages, assistant(turn.question.text)]
    preface = turn.reply.preface if turn.reply and turn.correction is None else ""
    answer = assistant(turn.answer).model_copy(update={"preface": preface})
    return [*messages, answer] if turn.answer else messages


def _prompt_of(turn: TurnRecord) -> Message:
    """It says who refused it, since sending it again with the next message would fail that too."""
    if turn.problem is not None and turn.problem.kind in ("declined", "refused", "too_long"):
        refused_by = [ANY_MODEL]
    else:
        refused_by = [
            step.model
            for step in turn.steps.values()
            if step.model and step.problem and step.problem.kind == "declined"
        ]
    return user(turn.prompt).model_copy(update={"refused_by": tuple(refused_by)})


def _plain_thinking(message: Message) -> list[Thinking]:
    """DeepSeek wants this back in later turns too. Signed thinking is needed only in its own."""
    return [
        part.model_copy(update={"state": part.state.model_copy(update={"fields": {}, "calls": []})})
        for part in message.all(Thinking)
        if part.state and part.state.text_field
    ]


def _tool_rounds(turn: TurnRecord) -> Iterator[tuple[str, list[Message]]]:
    """Each with the path of its first call. A check's are left out, and so is a repeat."""
    seen: set[tuple[str, str, str]] = set()
    checks = [path for path, step in turn.steps.items() if step.kind == CHECK]
    steps = [s for s in turn.steps.values() if not any(is_within(s.path, c) for c in checks)]
    unclaimed = {step.path: step for step in steps if step.kind == TOOL}
    for step in steps:
        for round in step.rounds:
            outputs = []
            for call, path in zip(round.message.all(ToolCall), round.steps, strict=False):
                text = _result_of(unclaimed.pop(path, None))
                if (call.name, call.arguments, text) not in seen:
                    seen.add((call.name, call.arguments, text))
                    outputs.append(ToolOutput(call=call, text=text))
            # Only the words of the step that answered are part of the conversation.
            is_said = step is turn.writer and round.message.content != turn.answer
            said = round.message.all(Text) if is_said else []
            if outputs:
                calling = round.message.with_parts(
                    *_plain_thinking(round.message), *said, *(each.call for each in outputs)
                )
                yield round.steps[0], [calling, *map(tool_answer, outputs)]
    # An import or an older store has no calls on record.
    for path, step in unclaimed.items():
        if step.text:
            output = ToolOutput(call=ToolCall(id="", name=step.label, arguments=""), text=step.text)
            yield path, [Message(role="user", parts=(output,))]


def _result_of(step: Step | None) -> str:
    if step is not None and step.status == "done":
        return step.text
    return f"Error: {step.note}" if step and step.note else "The call did not finish."
