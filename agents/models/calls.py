"""What goes into a model call and what comes out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel


class ToolSpec(BaseModel, frozen=True, defer_build=True):
    name: str
    description: str
    parameters: dict[str, Any] = {"type": "object", "properties": {}}


class ToolCall(BaseModel, frozen=True, defer_build=True):
    id: str
    name: str
    arguments: str
    """As the model wrote them, which may not be JSON."""


class Message(BaseModel, frozen=True, defer_build=True):
    """Tool calls and their results never outlast the step that made them.

    Other agents and later turns get text, so no trimming can part a result from its call.
    """

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    images: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None


def system(*parts: str | None) -> list[Message]:
    """A system message made of the parts that are set, or nothing when none is."""
    content = "\n\n".join(part for part in parts if part)
    return [Message(role="system", content=content)] if content else []


def user(content: str) -> Message:
    return Message(role="user", content=content)


def assistant(content: str) -> Message:
    return Message(role="assistant", content=content)


class Request(BaseModel, frozen=True, defer_build=True):
    messages: list[Message]
    history: int = 0
    """How many of the messages after the system's are from earlier turns, and may be trimmed."""
    json_schema: dict[str, Any] | None = None
    tools: tuple[ToolSpec, ...] = ()
    logprobs: bool = False
    sample: int | None = None
    """The number of a fresh sample, which is drawn at random whatever the model's settings."""
    max_tokens: int | None = None


class Usage(BaseModel, frozen=True, defer_build=True):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when any of the calls has no known price."""

    @staticmethod
    def total(usages: Iterable["Usage"]) -> "Usage":
        usages = list(usages)
        costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
        return Usage(
            calls=sum(usage.calls for usage in usages),
            input_tokens=sum(usage.input_tokens for usage in usages),
            output_tokens=sum(usage.output_tokens for usage in usages),
            cost_usd=round(sum(costs), 10) if len(costs) == len(usages) else None,
        )


class Completion(BaseModel, frozen=True, defer_build=True):
    text: str
    model: str
    """The label of the model that wrote it, which may be a fallback."""
    thinking: str = ""
    cut_off: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    tokens: list[tuple[str, float]] | None = None
    """Each token with its log-probability, if those were asked for and given."""


@dataclass(frozen=True)
class Spent:
    model: str
    usage: Usage
    seconds: float
    window: int | None


class Watcher(Protocol):
    """Hears how a call is going."""

    def began(self, model: str) -> None:
        """An attempt starts; its text will replace that of the one before."""

    def wrote(self, text: str) -> None: ...

    def thought(self, text: str) -> None: ...

    def waits(self, reason: str) -> None: ...

    def retries(self, cause: str, seconds: float) -> None: ...

    def notice(self, text: str) -> None: ...

    def spent(self, spent: Spent) -> None: ...
