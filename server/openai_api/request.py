"""A request to `/v1/chat/completions`. Keys that mean nothing to ponder are passed over."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)

from ponder.agents import limits
from ponder.agents.files.json_text import well_formed_value
from ponder.agents.models.calls import ToolSpec
from ponder.agents.models.settings import Effort, Model, Positive
from ponder.server.openai_api.errors import invalid
from ponder.server.openai_api.json_answers import ResponseFormat

_EFFORTS: dict[str, Effort] = {"none": "off", "minimal": "low", "xhigh": "high", "max": "high"}
_PASSED_ON = {"top_p", "stop", "presence_penalty", "frequency_penalty", "response_format"}
_PASSED_ON_WITH_TOOLS = {"tool_choice", "parallel_tool_calls"}


def _an_image(url: str) -> str:
    if not re.match(r"data:image/(png|jpeg|gif|webp);base64,", url):
        raise ValueError("must be a data: address of a PNG, JPEG, GIF or WebP. None is fetched")
    if len(url) * 3 // 4 > limits.IMAGE_BYTES:
        raise ValueError(f"is larger than {limits.IMAGE_BYTES // limits.MB} MB, the limit")
    return url


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _with_a_description(function: object) -> object:
    given = function.items() if isinstance(function, dict) else ()
    return {"description": ""} | {key: value for key, value in given if value is not None}


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ImageAddress(BaseModel):
    url: Annotated[str, AfterValidator(_an_image)]


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageAddress


class CalledFunction(BaseModel):
    name: str
    arguments: str = "{}"


class Call(BaseModel):
    id: str
    function: CalledFunction


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[
        list[Annotated[TextPart | ImagePart, Field(discriminator="type")]],
        BeforeValidator(_as_parts),
    ] = []
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.content if isinstance(part, TextPart))

    @property
    def images(self) -> list[str]:
        return [part.image_url.url for part in self.content if isinstance(part, ImagePart)]


class ClientTool(BaseModel):
    type: Literal["function"]
    function: Annotated[ToolSpec, BeforeValidator(_with_a_description)]


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: ResponseFormat | None = None
    reasoning_effort: Annotated[
        Effort | None, BeforeValidator(lambda word: _EFFORTS.get(str(word), word))
    ] = None
    tools: list[ClientTool] | None = None
    tool_choice: Literal["none", "auto", "required"] | dict[str, Any] | None = None
    parallel_tool_calls: bool | None = None
    max_tokens: Positive | None = None
    max_completion_tokens: Positive | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    presence_penalty: float | None = Field(default=None, ge=-2, le=2)
    frequency_penalty: float | None = Field(default=None, ge=-2, le=2)
    stop: str | list[str] | None = None
    seed: int | None = None
    user: JsonValue = None
    safety_identifier: JsonValue = None
    prompt_cache_key: JsonValue = None

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if not self.talk or self.talk[-1].role == "assistant":
            raise ValueError("The last message must be the user's, or the result of a tool")
        if not (self.is_passed_through or self.talk[-1].text.strip() or self.talk[-1].images):
            raise ValueError("The last message is empty")
        if self.response_format and self.response_format.type == "text":
            self.response_format = None
        return self

    @property
    def sender(self) -> tuple[JsonValue, ...]:
        """What tells one user of a client from another. OpenAI replaces the first by the others."""
        return self.user, self.safety_identifier, self.prompt_cache_key

    @property
    def system(self) -> str:
        told = (each.text for each in self.messages if each.role in ("system", "developer"))
        return "\n\n".join(filter(None, told))

    @property
    def talk(self) -> list[ChatMessage]:
        return [each for each in self.messages if each.role not in ("system", "developer")]

    @property
    def is_passed_through(self) -> bool:
        return bool(self.tools) or self.talk[-1].role == "tool"

    def applied_to(self, model: Model) -> Model:
        """The model with this request's settings. A `max_tokens` in the config is not exceeded."""
        names = _PASSED_ON | (_PASSED_ON_WITH_TOOLS if self.tools else set())
        params = self.model_dump(include=names, exclude_none=True, by_alias=True)
        most = filter(None, [self.max_tokens, self.max_completion_tokens, model.max_tokens])
        return model.model_copy(
            update=self.model_dump(include={"temperature", "seed"}, exclude_none=True)
            | {"max_tokens": min(most, default=None), "params": model.params | params}
        )


def read_request(body: bytes) -> ChatRequest:
    try:
        return ChatRequest.model_validate(well_formed_value(json.loads(body)))
    except ValidationError as error:
        first = error.errors()[0]
        param = ".".join(map(str, first["loc"])) or None
        message = first["msg"].removeprefix("Value error, ")
        raise invalid(f"{param}: {message}." if param else f"{message}.", param) from None
    except (ValueError, RecursionError) as error:
        raise invalid(f"The body is not JSON ({error}).") from None
