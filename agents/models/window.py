"""Fits a conversation into a model's context window."""

import math
from collections.abc import Sequence

from ponder.agents.models.calls import Message, Request

# English runs near four bytes a token, code and CJK nearer three. A guess that is still too low
# costs one refused request, after which the gateway trims harder.
_BYTES_PER_TOKEN = 3.5
_TOKENS_PER_MESSAGE = 5
_TOKENS_PER_IMAGE = 1000
_SHORTEST_RESULT = 100


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def size_of(messages: Sequence[Message]) -> int:
    return _TOKENS_PER_IMAGE * sum(len(message.images) for message in messages) + sum(
        estimate_tokens(text) + _TOKENS_PER_MESSAGE
        for message in messages
        for text in (message.content, *(call.arguments for call in message.tool_calls))
    )


def trim(request: Request, budget: int) -> list[Message]:
    """Drop the oldest exchanges until the rest fit. Of this turn, only tool results are cut."""
    messages = request.messages
    excess = size_of(messages) - budget
    if excess <= 0:
        return list(messages)
    # Cutting in steps keeps the start of the prompt the same for several turns, and so keeps
    # the server's prefix cache warm.
    step = max(budget // 4, 1)
    to_drop = math.ceil(excess / step) * step

    instructions = [message for message in messages if message.role == "system"]
    talk = [message for message in messages if message.role != "system"]
    start = 0
    while start < request.history and (to_drop > 0 or talk[start].role != "user"):
        to_drop -= size_of([talk[start]])
        start += 1
    return _with_results_cut(instructions + talk[start:], budget)


def _with_results_cut(messages: list[Message], budget: int) -> list[Message]:
    """Tool results share what room is left."""
    results = [message for message in messages if message.role == "tool"]
    excess = size_of(messages) - budget
    if excess <= 0 or not results:
        return messages
    share = max((size_of(results) - excess) // len(results), _SHORTEST_RESULT)

    def cut(message: Message) -> Message:
        kept = message.content[: len(message.content) * share // size_of([message])]
        return message.model_copy(update={"content": f"{kept}\n(cut to fit the context window)"})

    return [cut(m) if m.role == "tool" and size_of([m]) > share + 20 else m for m in messages]


def newest(history: Sequence[Message], budget: int) -> Sequence[Message]:
    """The latest whole exchanges that fit."""
    start = len(history)
    for index in reversed(range(len(history))):
        budget -= size_of([history[index]])
        if budget < 0:
            break
        start = index if history[index].role == "user" else start
    return history[start:]


def alternate(messages: Sequence[Message]) -> list[Message]:
    """Join neighbours of one role, since strict servers refuse roles that do not alternate."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role != "tool":
            content = f"{joined[-1].content}\n\n{message.content}"
            images = joined[-1].images + message.images
            joined[-1] = message.model_copy(update={"content": content, "images": images})
        else:
            joined.append(message)
    return joined
