"""Prompt caching: the stable part of a request comes first, and ends in a breakpoint if need be."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from ponder.agents.models.messages import Message, Text, ToolOutput
from ponder.agents.models.tokens import size_of, size_of_part

Position = tuple[int, int]
"""The index of a message, and that of one of its parts."""

_SHORTEST_PREFIX = 400  # In estimated tokens. No provider caches fewer than 512 real ones.
_CACHE_SECONDS = 240  # A little under the five minutes for which Anthropic keeps an entry.


def with_late_texts_placed(messages: Sequence[Message]) -> list[Message]:
    """Move the system texts that vary to just before the user's last words."""
    volatile = [part for message in messages for part in message.all(Text) if part.is_volatile]
    targets = [n for n, each in enumerate(messages) if each.role == "user" and each.all(Text)]
    if not (volatile and targets):
        return list(messages)
    placed = []
    for index, message in enumerate(messages):
        parts = [part for part in message.parts if not _is_volatile(part)]
        if index == targets[-1]:
            parts[-1:-1] = volatile
        if parts:
            placed.append(message.with_parts(*parts))
    return placed


def cache_breakpoints(messages: Sequence[Message], most: int) -> list[Position]:
    """The parts after which a later request is likely to differ, the most useful first."""
    ends, tokens = dict[int, list[Position]](), 0
    for index, message in enumerate(messages):
        for number, part in enumerate(message.parts):
            tokens += size_of_part(part)
            can_end_one = isinstance(part, Text | ToolOutput) and message.role != "assistant"
            if can_end_one and tokens >= _SHORTEST_PREFIX and part.text.strip():  # type: ignore[union-attr]
                ends.setdefault(index, []).append((index, number))
    prompt = _prompt_index(messages)
    own = [(n, at) for n, at in ends.get(prompt, []) if not _is_volatile(messages[n].parts[at])]
    results = [ends[n][-1] for n in reversed(ends) if n > prompt and messages[n].role == "tool"]
    # A prompt's last two parts are its files and its words.
    earlier = [at for n in reversed(ends) if n < prompt for at in ends[n][:-3:-1]]
    return [*own[-2:], *results[:1], *earlier[:1], *results[1:], *earlier[1:]][:most]


class ColdCaches:
    """Of requests that share a long start, one goes first, so that the others find it cached."""

    def __init__(self) -> None:
        self._writes: dict[int, tuple[asyncio.Event, float]] = {}

    @asynccontextmanager
    async def in_turn(
        self, model: object, messages: Sequence[Message]
    ) -> AsyncIterator[Callable[[], None]]:
        """Yields a function to call once the reply begins, which is when the entry can be read."""
        start, now = messages[: _prompt_index(messages) + 1], time.monotonic()
        if size_of(start) < 4 * _SHORTEST_PREFIX:
            yield lambda: None
            return
        self._writes = {key: each for key, each in self._writes.items() if each[1] > now}
        key = hash((model, *(message.content for message in start)))
        if key in self._writes:
            await self._writes[key][0].wait()
            yield lambda: None
            return
        self._writes[key] = (begun := asyncio.Event(), now + _CACHE_SECONDS)
        try:
            yield begun.set
        finally:
            begun.set()


def _prompt_index(messages: Sequence[Message]) -> int:
    is_prompt = (each.role == "user" and each.earlier_turn is None for each in messages)
    return next((index for index, found in enumerate(is_prompt) if found), len(messages))


def _is_volatile(part: object) -> bool:
    return isinstance(part, Text) and part.is_volatile
