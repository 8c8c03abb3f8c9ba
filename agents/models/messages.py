"""A message, and the parts that it is made of."""

import operator
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, model_validator

ANY_MODEL = "*"


class Text(BaseModel, frozen=True, defer_build=True):
    type: Literal["text"] = "text"
    text: str
    is_volatile: bool = Field(default=False, exclude=True)
    """See `Volatile`."""
    documents: tuple[Any, ...] = Field(default=(), exclude=True, repr=False)
    """The `Document`s that it shows, which are searched if it does not fit a model's window."""


class Volatile(str):
    """An instruction that differs from request to request.

    It is sent just before the user's last words, so that all before it can stay in a prompt cache.
    """


class Image(BaseModel, frozen=True, defer_build=True):
    type: Literal["image"] = "image"
    url: str
    """A `data:` address."""
    name: str = Field(default="", exclude=True)
    """That of the attachment, if it is one."""


class ThinkingState(BaseModel, frozen=True, defer_build=True):
    """What a provider wants back with the tool calls of a reply. No other model is sent it."""

    served_as: str
    text_field: str | None = None
    """The field in which the thinking goes back as plain text."""
    fields: dict[str, Any] = {}
    calls: list[dict[str, Any]] = []
    """More fields for the message, and for each of its calls."""


class Thinking(BaseModel, frozen=True, defer_build=True):
    type: Literal["thinking"] = "thinking"
    text: str
    model: str
    """The label of the model that thought it."""
    state: ThinkingState | None = None


class ToolCall(BaseModel, frozen=True, defer_build=True):
    type: Literal["tool_call"] = "tool_call"
    id: str
    name: str
    arguments: str
    """As the model wrote them, which may not be JSON."""


class ToolOutput(BaseModel, frozen=True, defer_build=True):
    """A tool's result. In a `tool` message it answers its call; in a `user` one it is quoted."""

    type: Literal["tool_output"] = "tool_output"
    call: ToolCall
    text: str
    may_be_cut: bool = Field(default=True, exclude=True)
    """To fit a window."""

    def quoted(self) -> str:
        call = self.call
        return f"<tool_result>\n{call.name}({call.arguments}) gave:\n{self.text}\n</tool_result>"


Part = Annotated[Text | Image | Thinking | ToolCall | ToolOutput, Field(discriminator="type")]
PartT = TypeVar("PartT", Text, Image, Thinking, ToolCall, ToolOutput)


class Message(BaseModel, frozen=True, defer_build=True):
    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[Part, ...]
    earlier_turn: int | None = None
    """For a message of the history: the number of its turn. Only such messages may be dropped."""
    stands_for: int = Field(default=0, exclude=True)
    """For the summary, whose `earlier_turn` is 0: how many of the first turns it covers."""
    refused_by: tuple[str, ...] = ()
    """For an earlier prompt: the labels of the models that refused it, or `ANY_MODEL`."""
    preface: str = Field(default="", exclude_if=operator.not_)
    """For an earlier answer: that of its `Reply`. It is sent only if an agent puts it in."""

    @model_validator(mode="before")
    @classmethod
    def _content_is_one_text(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "content" in fields:
            return fields | {"parts": [Text(text=fields["content"])]}
        return fields

    def all(self, kind: type[PartT]) -> list[PartT]:
        return [part for part in self.parts if isinstance(part, kind)]

    @property
    def content(self) -> str:
        """What it says, without thinking, images and tool calls."""
        return "\n\n".join(
            part.quoted() if isinstance(part, ToolOutput) and self.role != "tool" else part.text
            for part in self.parts
            if isinstance(part, Text | ToolOutput)
        )

    def with_parts(self, *parts: Part) -> "Message":
        return self.model_copy(update={"parts": parts})

    def as_stored(self) -> dict[str, Any]:
        """A message of plain text is just its `role` and `content`."""
        if len(self.parts) == len(self.all(Text)):
            more = self.model_dump(include={"refused_by", "preface"}, exclude_defaults=True)
            return {"role": self.role, "content": self.content} | more
        return self.model_dump(exclude={"earlier_turn", "refused_by"})


def system(*texts: str | None) -> list[Message]:
    """A system message made of the texts that are set, or nothing when none is."""
    parts = [Text(text=str(text), is_volatile=isinstance(text, Volatile)) for text in texts if text]
    return [Message(role="system", parts=tuple(parts))] if parts else []


def user(content: str) -> Message:
    return Message(role="user", parts=(Text(text=content),))


def assistant(content: str) -> Message:
    return Message(role="assistant", parts=(Text(text=content),))


def tool_answer(output: ToolOutput, images: Sequence[str] = ()) -> Message:
    return Message(role="tool", parts=(output, *(Image(url=url) for url in images)))
