"""Where a model is reached, and what is known of it: its window, its price, how it thinks."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ponder.agents.models.address import base_of, protocol_of
from ponder.agents.models.credentials import key_of
from ponder.agents.models.local.engine import Engine
from ponder.agents.models.settings import Model
from ponder.agents.text.config_secrets import header_secrets

# Seconds of silence before a reply counts as stalled.
_HOSTED_TIMEOUT = 120.0
_OWN_MACHINE_TIMEOUT = 600.0
_UNLISTED = "registered_by_ponder"
_THINKS_APART = re.compile(r"(^|[/.])(claude-|gemini-|gpt-\d|o\d)")


class CacheStyle(NamedTuple):
    breakpoint: dict[str, Any]
    """The fields that make a part the end of a cached prefix."""
    most: int


_ANTHROPIC_CACHE = CacheStyle({"cache_control": {"type": "ephemeral"}}, 4)
# OpenAI writes at the last three breakpoints, and reads only at one, so the older ones must stay.
_OPENAI_CACHE = CacheStyle({"prompt_cache_breakpoint": {"mode": "explicit"}}, 48)


@dataclass(frozen=True)
class Endpoint:
    model: Model
    route: str
    """The name that litellm is given."""
    api_base: str | None
    api_key: str | None = field(repr=False)
    window: int | None
    info: Mapping[str, Any] = field(default_factory=dict)
    """Its entry in litellm's list of models, if it has one."""
    vision: bool | None = None
    thinks: bool | None = None
    """Like `vision`, None where that is unknown."""
    own_params: Collection[str] = ()
    """The arguments that litellm does not pass on."""
    takes_breakpoints: bool = False
    """Whether it is one of OpenAI's models that cache only where they are told to."""
    engine: Engine | None = None
    """For a model that ponder runs itself."""

    @property
    def timeout(self) -> float:
        is_own_machine = self.model.is_local or self.model.is_ollama
        return self.model.timeout or (_OWN_MACHINE_TIMEOUT if is_own_machine else _HOSTED_TIMEOUT)

    @property
    def uses_responses(self) -> bool:
        return "/responses/" in self.route or self.info.get("mode") == "responses"

    @property
    def may_use_responses(self) -> bool:
        """litellm moves some of OpenAI's and Azure's calls with tools there by itself."""
        return self.uses_responses or "/v1/responses" in self.info.get("supported_endpoints", ())

    @property
    def summary_option(self) -> dict[str, Any] | None:
        """What asks for a summary of its thinking, and leaves how much it thinks as it is."""
        protocol, info = protocol_of(self.model), self.info
        if protocol in ("gemini", "vertex_ai") and "gemini" in self.route and self.thinks:
            return {"thinkingConfig": {"includeThoughts": True}}
        by_default = info.get("thinking_on_by_default") or info.get("thinking_always_on")
        if protocol in ("anthropic", "bedrock", "vertex_ai") and by_default:
            return {"thinking": {"type": "adaptive", "display": "summarized"}}
        return None

    @property
    def secrets(self) -> list[str | None]:
        """The key, and what may be secret in the headers. None stands for litellm's own choice."""
        headers = self.model.headers.items()
        return [self.api_key, *(word for header in headers for word in header_secrets(*header))]

    @property
    def may_think_inline(self) -> bool:
        """False for the listed models that are known to send their thinking apart, or none."""
        return not (self.info and _THINKS_APART.search(self.route))

    @property
    def cache_style(self) -> CacheStyle | None:
        """How its cache must be asked for. Other providers cache unasked, or not at all."""
        if self.model.is_local or self.model.is_ollama:
            return None
        if protocol_of(self.model) == "anthropic" or "claude" in self.route:
            return _ANTHROPIC_CACHE
        return _OPENAI_CACHE if self.takes_breakpoints else None

    def prompt_budget(self) -> int | None:
        """The tokens that a prompt may take and still leave room for the reply."""
        if self.window is None:
            return None
        reply = self.model.max_tokens or min(self.window // 4, 4096)
        return self.window - min(reply, self.window // 2)


def local_endpoint(model: Model, engine: Engine) -> Endpoint:
    served = Endpoint(model, "openai/local", f"{engine.address}/v1", engine.key, engine.window)
    return replace(served, vision=bool(model.vision), thinks=engine.thinks, engine=engine)


def remote_endpoint(litellm: Any, model: Model) -> Endpoint:
    info, vision = info_of(litellm, model.model), model.vision
    if "/responses/" in model.model and not info:
        # On that route, litellm does not stream a model that it does not know.
        register(litellm, model.model.replace("/responses/", "/"), supports_native_streaming=True)
    if vision is None and info and not model.api_base:
        vision = bool(info.get("supports_vision"))
    return Endpoint(
        model,
        _route(model, info),
        base_of(model),
        key_of(model, info.get("litellm_provider", "")),
        model.context_window or info.get("max_input_tokens"),
        info,
        vision,
        thinks=info.get("supports_reasoning"),
        own_params=getattr(litellm, "all_litellm_params", ()),
        takes_breakpoints=_takes_breakpoints(litellm, model),
    )


def _takes_breakpoints(litellm: Any, model: Model) -> bool:
    """litellm's list says so only under OpenAI's own name for the model."""
    if protocol_of(model) not in ("openai", "openrouter"):
        return False
    name = model.model.rpartition("/")[2].partition(":")[0]  # As in gpt-6.2-sol:nitro.
    return bool(info_of(litellm, name).get("supports_prompt_cache_breakpoint"))


def info_of(litellm: Any, name: str) -> dict[str, Any]:
    """Look a model up in litellm's price list, with or without its provider's prefix."""
    prices: dict[str, dict[str, Any]] = litellm.model_cost
    name = name.replace("/responses/", "/")
    info = prices.get(name) or prices.get(name.partition("/")[2]) or {}
    return {} if info.get(_UNLISTED) else info


def register(litellm: Any, name: str, **info: object) -> None:
    """Add a model to litellm's list, where `info_of` will not take it for one of litellm's own."""
    if name not in litellm.model_cost:  # Registering takes over 10 ms, too long for each call.
        usual = {"litellm_provider": name.partition("/")[0], "mode": "chat", _UNLISTED: True}
        litellm.register_model({name: usual | info})


def _route(model: Model, info: Mapping[str, Any]) -> str:
    """OpenAI gives summaries of a model's thinking only through its Responses API."""
    address = model.api_base or os.environ.get("OPENAI_BASE_URL", os.environ.get("OPENAI_API_BASE"))
    is_openai = protocol_of(model) == info.get("litellm_provider") == "openai"
    is_at_home = not address or urlsplit(address).hostname == "api.openai.com"
    has_route = "/v1/responses" in info.get("supported_endpoints", ())
    if is_openai and is_at_home and has_route and info.get("supports_reasoning"):
        return f"openai/responses/{model.model.rpartition('/')[2]}"
    return model.model
