"""A request for a chat completion. Each field is applied, or is refused, or changes no answer."""

import hashlib
from functools import cached_property
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, JsonValue, model_validator
from pydantic_core import to_json

from ponder.agents.models.calls import ToolSpec
from ponder.agents.models.response_format import ResponseFormat
from ponder.agents.models.settings import Effort, Positive
from ponder.server.openai_api.chat_messages import ChatMessage
from ponder.server.openai_api.errors import ApiError

_EFFORTS: dict[str, Effort] = {"none": "off", "minimal": "low", "xhigh": "high", "max": "high"}
_SAMPLING = {"temperature", "seed", "top_p", "presence_penalty", "frequency_penalty", "verbosity"}
_SAMPLING |= {"top_k", "min_p", "repetition_penalty"}
_WITHOUT_EFFECT = {"metadata", "client_metadata", "store", "service_tier", "prediction"}
_WITHOUT_EFFECT |= {"prompt_cache_options", "prompt_cache_retention", "max_tool_calls"}
_ONLY_VALUES: dict[str, JsonValue] = {
    "n": 1,
    "logprobs": False,
    "top_logprobs": 0,
    "modalities": ["text"],
    "background": False,
}

_Limit = Annotated[Positive | None, BeforeValidator(lambda most: None if most == -1 else most)]


def _a_function(tool: object) -> object:
    match tool:
        case {"type": "function", "function": dict(function)}:
            return {"description": ""} | {k: v for k, v in function.items() if v is not None}
    raise ValueError('must be of the type "function", the only one that ponder takes')


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel, allow_inf_nan=False):
    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: ResponseFormat | None = None
    reasoning_effort: Annotated[
        Effort | None, BeforeValidator(lambda word: _EFFORTS.get(str(word), word))
    ] = None
    tools: list[Annotated[ToolSpec, BeforeValidator(_a_function)]] | None = None
    tool_choice: Literal["none", "auto", "required"] | dict[str, Any] | None = None
    parallel_tool_calls: bool | None = None
    max_tokens: _Limit = None
    max_completion_tokens: _Limit = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = Field(default=None, ge=-2, le=2)
    frequency_penalty: float | None = Field(default=None, ge=-2, le=2)
    repetition_penalty: float | None = None
    logit_bias: dict[str, float] | None = None
    verbosity: Literal["low", "medium", "high"] | None = None
    stop: str | list[str] | None = None
    seed: int | None = None
    truncation: Literal["auto", "disabled"] | None = None
    user: JsonValue = None
    safety_identifier: JsonValue = None
    prompt_cache_key: JsonValue = None

    @model_validator(mode="before")
    @classmethod
    def _has_no_other_field(cls, fields: Any) -> Any:
        for name, value in fields.items() if isinstance(fields, dict) else ():
            is_known = name in cls.model_fields or name in _WITHOUT_EFFECT
            if not is_known and value not in (None, [], _ONLY_VALUES.get(name)):
                is_old = name in ("functions", "function_call")
                cure = "Use tools and tool_choice." if is_old else "Leave it out."
                message = f"{name}: ponder cannot apply this. {cure}"
                raise ApiError(400, "unsupported_parameter", message, name)
        return fields

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if all(each.instructs for each in self.messages):
            self.messages[-1].role = "user"  # Strict servers answer nobody else.
        # Only a name that tells speakers apart is shown on a reply, as a model would copy it.
        has_speakers = len({each.name for each in self.talk if each.role == "assistant"}) > 1
        for each in self.talk:
            if each.role == "tool" or (each.role == "assistant" and not has_speakers):
                each.name = None
        last = self.talk[-1]
        if not (self.is_mid_exchange or last.text.strip() or last.images or last.files):
            raise ValueError("The last message is empty")
        if self.must_call and not self.tools:
            raise ValueError("tool_choice asks for a call, but there are no tools")
        if self.response_format and self.response_format.type == "text":
            self.response_format = None
        self.digests  # noqa: B018 - a long request is read in a thread, so this is the time
        return self

    @property
    def sender(self) -> tuple[JsonValue, ...]:
        """What tells one user of a client from another. OpenAI replaces the first by the others."""
        return self.user, self.safety_identifier, self.prompt_cache_key

    @cached_property
    def system(self) -> str:
        return "\n\n".join(each.text for each in self.messages if each.instructs and each.text)

    @cached_property
    def talk(self) -> list[ChatMessage]:
        return [each for each in self.messages if not each.instructs]

    @cached_property
    def digests(self) -> list[bytes]:
        """Of the conversation before each message of the talk, and then of all of it."""
        return list(accumulate(self.talk, extended, initial=digest_of(self.sender, self.system)))

    @property
    def is_mid_exchange(self) -> bool:
        """Whether results of the client's tools have come since the last reply."""
        latest = (each.role for each in reversed(self.talk) if each.role != "user")
        return next(latest, None) == "tool"

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in (None, "none", "auto")

    @property
    def most_tokens(self) -> int | None:
        return min(filter(None, [self.max_tokens, self.max_completion_tokens]), default=None)

    def settings(self, is_for_one_model: bool, has_tools: bool) -> dict[str, Any]:
        """Where an agent reads what its models write, a `stop` could end that too soon."""
        names = _SAMPLING | ({"stop", "logit_bias"} if is_for_one_model else set())
        names |= {"tool_choice", "parallel_tool_calls"} if has_tools else set()
        given = {name: getattr(self, name) for name in sorted(names)}
        given["max_tokens"] = self.most_tokens
        return {name: value for name, value in given.items() if value not in (None, [], {})}


def extended(before: bytes, message: ChatMessage) -> bytes:
    calls = (message.tool_calls or None, message.tool_call_id)
    return digest_of(
        before, message.role, message.text.strip(), message.images, message.files, calls
    )


def digest_of(*values: object) -> bytes:
    return hashlib.sha256(to_json(values, bytes_mode="hex")).digest()
