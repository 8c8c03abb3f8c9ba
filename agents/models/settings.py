"""A `[models.NAME]` table."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

LOCAL_PREFIX = "local/"


def _an_address(address: str) -> str:
    if not address.startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    return address


def _a_variable(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("must be the name of an environment variable, not the key itself")
    return name


Effort = Literal["off", "low", "medium", "high"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
Positive = Annotated[int, Field(gt=0)]
Address = Annotated[str, AfterValidator(_an_address)]
VariableName = Annotated[str, AfterValidator(_a_variable)]
Names = Annotated[
    list[str],
    BeforeValidator(lambda one: [one] if isinstance(one, str) else [] if one is None else one),
]
OrName = BeforeValidator(lambda table: {"name": table} if isinstance(table, str) else table)
"""For a table that may be written as its name alone."""


class Settings(BaseModel):
    """A table of the config file: a misspelt key or a value of the wrong type is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class Price(Settings):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class ProfileSettings(Settings):
    """The `profile` of a model's table. `Profile` explains each key."""

    base: Literal["tiny", "small", "capable"] | None = None
    terse: bool | None = None
    needs_examples: bool | None = None
    """Accepted and ignored. Likewise, "tiny" is read as "small"."""
    judges_well: bool | None = None
    calls_tools: bool | None = None
    slow: bool | None = None


class Identity(NamedTuple):
    """All that changes a model's reply to a given request. Equal identities are the same model."""

    model: str
    api_base: str | None
    temperature: float | None
    seed: int | None
    max_tokens: int | None
    more: str | None
    """Its effort, params and headers as JSON, if it has any."""

    @property
    def served_as(self) -> tuple[str, str | None]:
        """What the server knows it by. Limits and refusals hold for all settings of that."""
        return self.model, self.api_base


def _params(params: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if own := sorted(params.keys() & {*Model.model_fields, *_SET_BY_PONDER}):
        where = "a key of the model's table" if own[0] in Model.model_fields else "set by ponder"
        raise ValueError(f'cannot hold "{own[0]}", which is {where}')
    return params


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not (re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) and is_plain(value)):
            raise ValueError(f'"{name}" cannot be sent: write its name and value in plain ASCII')
    return headers


def is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


_SET_BY_PONDER = ("messages", "stream", "tools", "n", "api_key", "mock_response", "drop_params")
_OrBase = BeforeValidator(lambda table: {"base": table} if isinstance(table, str) else table)


class Model(Settings, defer_build=False):  # Every launch needs it, in two other tables.
    model: str = Field(min_length=1)
    api_base: Annotated[Address, AfterValidator(lambda url: url.rstrip("/"))] | None = None
    api_key_env: VariableName | None = None
    api_version: str | None = None
    price: Price | None = None
    max_concurrency: Positive = 16
    temperature: float | None = Field(default=None, ge=0, le=2)
    seed: int | None = None
    max_tokens: Positive | None = None
    context_window: Positive | None = None
    timeout: float | None = Field(default=None, gt=0)
    vision: bool | None = None
    max_retries: int = Field(default=3, ge=0)
    fallbacks: list[str] = []
    profile: Annotated[ProfileSettings, _OrBase] | None = None
    reasoning_effort: Effort | None = None
    thinking_timeout: float | None = Field(default=None, gt=0)
    json_schema: bool = True
    params: Annotated[dict[str, JsonValue], AfterValidator(_params)] = {}
    headers: Annotated[dict[str, str], AfterValidator(_headers)] = {}

    @property
    def identity(self) -> Identity:
        more = [self.reasoning_effort, self.params, self.headers]
        usual = (self.model, self.api_base, self.temperature, self.seed, self.max_tokens)
        return Identity(*usual, json.dumps(more, sort_keys=True) if any(more) else None)

    def at_effort(self, effort: Effort | None) -> "Model":
        return self.model_copy(update={"reasoning_effort": effort}) if effort else self

    def with_settings(self, settings: Mapping[str, Any]) -> "Model":
        """Those that are none of its fields become `params`. Its `max_tokens` is not exceeded."""
        if not settings:
            return self
        params = dict(settings)
        own = {name: params.pop(name) for name in settings if name in Model.model_fields}
        most = min(filter(None, [own.get("max_tokens"), self.max_tokens]), default=None)
        return self.model_copy(update=own | {"max_tokens": most, "params": self.params | params})

    @property
    def is_local(self) -> bool:
        return self.model.startswith(LOCAL_PREFIX)

    @property
    def is_ollama(self) -> bool:
        return self.model.startswith(("ollama/", "ollama_chat/"))

    @property
    def label(self) -> str:
        """The name without its provider, for the screen."""
        return self.model.rpartition("/")[2].removesuffix("-Instruct") or self.model


class WebSettings(Settings):
    """The `[web]` table."""

    search: str | None = None
    """litellm's name for a search provider."""
    api_base: Address | None = None
    api_key_env: VariableName | None = None
    read_links: bool = True
