"""What goes into a model call and what comes out."""

import operator
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel, Field

from ponder.agents.models.messages import Message, Text, Thinking, ThinkingState, ToolCall
from ponder.agents.models.response_format import ResponseFormat


class ToolSpec(BaseModel, frozen=True, defer_build=True):
    name: str
    description: str
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    strict: bool | None = Field(default=None, exclude_if=lambda strict: strict is None)


class Request(BaseModel, frozen=True, defer_build=True):
    messages: list[Message]
    json_schema: dict[str, Any] | None = None
    response_format: ResponseFormat | None = None
    """The user's own, which need not have the strict form of a `json_schema`."""
    tools: tuple[ToolSpec, ...] = ()
    logprobs: bool = False
    sample: int | None = None
    """The number of a fresh sample, which is drawn at random whatever the model's settings."""
    max_tokens: int | None = None
    opening: str = ""
    """Begins the reply, on a server that lets ponder do that. Any other is not sent it."""
    settings: dict[str, Any] = {}
    """A client's, such as `temperature`, in place of those of the model and its fallbacks."""
    must_fit: bool = Field(default=False, exclude=True)
    """Whether it fails, where it would otherwise be sent without its oldest turns."""
    briefing: str = Field(default="", exclude=True)
    """Opens the system message. It is not hashed, so that a new date repeats no call."""
    too_long: int | None = Field(default=None, exclude=True)
    """The tokens of the shortest request that the model's server is known not to take."""
    is_effort_optional: bool = Field(default=False, exclude=True)
    """Whether ponder chose the effort, so that a model that cannot take it needs no notice."""


class Usage(BaseModel, frozen=True, defer_build=True):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when any of the calls has no known price."""
    cached_tokens: int = Field(default=0, exclude_if=operator.not_)
    """Those of the input that the provider read from its prompt cache."""
    thinking_tokens: int = Field(default=0, exclude_if=operator.not_)
    """Those of the output that went into thinking."""

    @staticmethod
    def total(usages: Iterable["Usage"]) -> "Usage":
        usages = list(usages)
        costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
        return Usage(
            calls=sum(usage.calls for usage in usages),
            input_tokens=sum(usage.input_tokens for usage in usages),
            output_tokens=sum(usage.output_tokens for usage in usages),
            cached_tokens=sum(usage.cached_tokens for usage in usages),
            thinking_tokens=sum(usage.thinking_tokens for usage in usages),
            cost_usd=round(sum(costs), 10) if len(costs) == len(usages) else None,
        )


class Source(BaseModel, frozen=True, defer_build=True):
    """Something that an answer cites."""

    number: int = 0
    """That by which the answer cites it."""
    source: str
    """An address, or the name of a file. Empty for a number that the answer gave no quote for."""
    location: str = ""
    """Where the quote stands, or if it is not verified, the passage closest to the answer."""
    quote: str = ""
    verified: bool = False
    """Whether ponder has found the quote there."""
    negated: bool = False
    """Whether its words are there, but it leaves out a negation that governs them."""
    title: str = ""
    passage: str = ""
    """The text around the quote."""

    @property
    def has_failed(self) -> bool:
        return not (self.verified or self.location) and bool(self.quote or not self.source)

    @property
    def fault(self) -> str:
        if not self.source:
            return f"It gives no quote for [{self.number}]."
        if self.negated:
            return f"Its quote leaves out a negation in {self.source}."
        return f"Its quote is not in {self.source}."


class Completion(BaseModel, frozen=True, defer_build=True):
    text: str
    model: str
    """The label of the model that wrote it, which may be a fallback."""
    thinking: str = ""
    state: ThinkingState | None = None
    sources: tuple[Source, ...] = ()
    cut_off: bool = False
    lacked_tools: bool = False
    """Whether its server turned out not to take the tools that it was offered."""
    tool_calls: tuple[ToolCall, ...] = ()
    tokens: list[tuple[str, float]] | None = None
    """Each token with its log-probability, if those were asked for and given."""

    def as_message(self) -> Message:
        thought = Thinking(text=self.thinking, model=self.model, state=self.state)
        thinking = [thought] if self.thinking or self.state else []
        text = [Text(text=self.text)] if self.text else []
        return Message(role="assistant", parts=(*thinking, *text, *self.tool_calls))


class Quote(BaseModel, frozen=True, defer_build=True):
    """What is known of a request's cost before it is sent."""

    model: str
    usage: Usage
    """Of its input alone, with none of it cached."""
    long_reply_usd: float = 0

    @property
    def input_usd(self) -> float:
        return self.usage.cost_usd or 0

    @property
    def is_free(self) -> bool:
        return self.usage.cost_usd == 0 and not self.long_reply_usd


@dataclass(frozen=True)
class Spent:
    model: str
    usage: Usage
    seconds: float
    window: int | None


class Watcher(Protocol):
    """Hears how a call is going. The first two may end it, by raising."""

    def admitted(self, quote: Quote) -> AbstractAsyncContextManager[None]:
        """Is entered when a request leaves its queue, and left when that is over."""

    def overflowed(self, tokens: int) -> None:
        """The server does not take a request of this size."""

    def began(self, model: str) -> None:
        """A request starts; its text will replace that of the one before."""

    def wrote(self, text: str) -> None: ...

    def thought(self, text: str) -> None: ...

    def waits(self, reason: str) -> None:
        """An empty reason says that the wait is over."""

    def retries(self, cause: str, seconds: float) -> None: ...

    def notice(self, text: str) -> None: ...

    def spent(self, spent: Spent) -> None: ...
