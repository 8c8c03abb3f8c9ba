"""Simpler forms of a conversation, for servers and models that do not take it as it is."""

from collections.abc import Sequence

from ponder.agents.models.messages import Message, ToolCall, assistant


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
