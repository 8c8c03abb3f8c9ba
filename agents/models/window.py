"""Fits a conversation into a model's context window, in a form that every server takes."""

from collections.abc import Sequence

from ponder.agents.models.history import History
from ponder.agents.models.messages import Message, Part, Text, ToolCall, ToolOutput, assistant
from ponder.agents.models.tokens import size_of, size_of_part
from ponder.agents.text.clean import both_ends

_SHORTEST_RESULT = 100  # In tokens.
_SHARE_OF_AN_OLD_RESULT = 8  # Each may take an eighth of the window.
_GAP = "(Earlier turns are left out.)"


def fitted(messages: Sequence[Message], budget: int) -> list[Message]:
    """Cut long tool results of earlier turns, then drop the oldest turns, then cut this turn's."""
    if size_of(messages) <= budget:
        return list(messages)
    longest = budget // _SHARE_OF_AN_OLD_RESULT
    messages = [each if each.earlier_turn is None else _cut(each, longest) for each in messages]
    this_turn = [message for message in messages if message.earlier_turn is None]
    history = History.among(messages).within(budget - size_of(this_turn))
    kept = {None, *(each.earlier_turn for each in history.messages)}
    return _with_results_cut([each for each in messages if each.earlier_turn in kept], budget)


def lost_from(messages: Sequence[Message], sent: Sequence[Message]) -> int:
    """How many were left out of what is sent, with no summary in their place."""
    covered = max(each.stands_for for each in sent)
    kept = {each.earlier_turn for each in sent}
    return sum(
        (each.earlier_turn or 0) > covered for each in messages if each.earlier_turn not in kept
    )


def with_a_word_on_the_gap(messages: Sequence[Message]) -> list[Message]:
    """A model that is not told would deny that the missing turns were ever there."""
    at = next(n for n, each in enumerate(messages) if each.role == "user" and not each.stands_for)
    told = messages[at].with_parts(Text(text=_GAP), *messages[at].parts)
    return [*messages[:at], told, *messages[at + 1 :]]


def _with_results_cut(messages: list[Message], budget: int) -> list[Message]:
    """Tool results share what room is left."""
    sizes = [size_of_part(part) for message in messages for part in message.all(ToolOutput)]
    excess = size_of(messages) - budget
    if excess <= 0 or not sizes:
        return messages
    return [_cut(message, (sum(sizes) - excess) // len(sizes)) for message in messages]


def _cut(message: Message, tokens: int) -> Message:
    """The message with each of its tool results cut to about this many tokens."""
    tokens = max(tokens, _SHORTEST_RESULT)

    def cut(part: Part) -> Part:
        if not isinstance(part, ToolOutput) or (size := size_of_part(part)) <= tokens + 20:
            return part
        kept = both_ends(part.text, len(part.text) * tokens // size)
        return part.model_copy(update={"text": kept})

    return message.with_parts(*map(cut, message.parts))


def with_tools_as_text(messages: Sequence[Message]) -> list[Message]:
    """For a request that offers no tools, where some providers refuse calls and results."""
    as_text = []
    for message in messages:
        if message.role == "tool":
            as_text.append(message.model_copy(update={"role": "user"}))
        elif not message.all(ToolCall):
            as_text.append(message)
        elif message.content:
            parts = (part for part in message.parts if not isinstance(part, ToolCall))
            as_text.append(message.with_parts(*parts))
    return as_text


def without_earlier_images(messages: Sequence[Message]) -> list[Message]:
    return [
        each.with_parts(*(part for part in each.parts if part.type != "image"))
        if each.earlier_turn
        else each
        for each in messages
    ]


def alternating(messages: Sequence[Message]) -> list[Message]:
    """Strict servers want the user and the assistant to take turns, with results after calls."""
    joined: list[Message] = []
    for message in messages:
        before = joined[-1].role if joined else None
        if before == message.role != "tool":
            joined[-1] = joined[-1].with_parts(*joined[-1].parts, *message.parts)
        elif before == "tool" and message.role == "user":  # A turn ended before its answer.
            joined += [assistant("(No answer followed.)"), message]
        else:
            joined.append(message)
    return joined
