"""Fits a request into a model's context window, and says what that cost it."""

import asyncio
from collections.abc import Iterator, Sequence

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Request
from ponder.agents.models.history import History
from ponder.agents.models.messages import Message, Part, Text, ToolOutput
from ponder.agents.models.passages import UNKNOWN_WINDOW, with_passages
from ponder.agents.models.tokens import size_of, size_of_part, size_of_tools
from ponder.agents.text.clean import both_ends, one_line
from ponder.agents.text.format import plural

_SHORTEST_RESULT = 100  # In tokens.
_SHARE_OF_AN_OLD_RESULT = 8  # Each may take an eighth of the window.
_GAP = "(Earlier turns are left out.)"


class Fitting:
    """Holds the whole request, so that each cut is made from that."""

    def __init__(self, whole: Request) -> None:
        self._whole = whole
        self._searched: list[str] = []
        self._tools = size_of_tools(whole.tools)
        self.beside = self._tools + (whole.max_tokens or 0)
        """The tokens that a server counts beside the messages."""
        self.request = whole
        """What is to be sent."""

    async def fit(self, prompt_budget: int | None) -> None:
        """Into that, if it is known, and below any size that the server has refused."""
        await self._cut_to(None if prompt_budget is None else prompt_budget - self._tools)
        too_long = (self._whole.too_long or 0) - self.beside
        if size_of(self.request.messages) >= too_long > 0:
            await self.halve(too_long)

    async def halve(self, too_long: int) -> bool:
        """Cut the messages to half of these tokens. Return whether they got any shorter."""
        size = size_of(self.request.messages)
        await self._cut_to(too_long // 2)
        return size_of(self.request.messages) < size

    def notices(self, label: str) -> Iterator[str]:
        whole, sent = self._whole.messages, self.request.messages
        if self._searched:
            yield (
                f"Too long for {label} to read whole: {one_line(', '.join(self._searched), 200)}. "
                "It got the passages that best match your message, and any notes on the whole."
            )
        if lost := _lost_from(whole, sent):
            oldest = plural(lost, "oldest message")
            yield f"The {oldest} did not fit {label}'s window and were left out."
        if any(each.all(ToolOutput) and each not in whole for each in sent):
            yield f"A tool's result was cut to fit {label}'s window."

    async def _cut_to(self, budget: int | None) -> None:
        messages = self._whole.messages
        if any(part.documents for message in messages for part in message.all(Text)):
            room = UNKNOWN_WINDOW if budget is None else budget
            messages, self._searched = await asyncio.to_thread(with_passages, messages, room)
        sent = messages if budget is None else _within(messages, budget)
        if _lost_from(messages, sent):
            if self._whole.must_fit:
                cause = f"The conversation, of about {size_of(messages):,} tokens, is too long"
                cure = "Send fewer messages, or use a model with a larger window."
                raise Failure(f"{cause} for the model's window.", cure, kind="too_long")
            sent = _with_a_word_on_the_gap(sent)
        self.request = self._whole.model_copy(update={"messages": sent})


def _within(messages: Sequence[Message], budget: int) -> list[Message]:
    """Cut long tool results of earlier turns, then drop the oldest turns, then cut this turn's."""
    if size_of(messages) <= budget:
        return list(messages)
    longest = budget // _SHARE_OF_AN_OLD_RESULT
    messages = [each if each.earlier_turn is None else _cut(each, longest) for each in messages]
    this_turn = [message for message in messages if message.earlier_turn is None]
    history = History.among(messages).within(budget - size_of(this_turn))
    kept = {None, *(each.earlier_turn for each in history.messages)}
    return _with_results_cut([each for each in messages if each.earlier_turn in kept], budget)


def _lost_from(messages: Sequence[Message], sent: Sequence[Message]) -> int:
    """How many were left out of what is sent, with no summary in their place."""
    covered = max(each.stands_for for each in sent)
    kept = {each.earlier_turn for each in sent}
    return sum(
        (each.earlier_turn or 0) > covered for each in messages if each.earlier_turn not in kept
    )


def _with_a_word_on_the_gap(messages: Sequence[Message]) -> list[Message]:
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
        if not (isinstance(part, ToolOutput) and part.may_be_cut):
            return part
        if (size := size_of_part(part)) <= tokens + 20:
            return part
        kept = both_ends(part.text, len(part.text) * tokens // size)
        return part.model_copy(update={"text": kept})

    return message.with_parts(*map(cut, message.parts))
