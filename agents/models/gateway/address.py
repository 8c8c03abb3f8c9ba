"""Forgives the usual slips in an `api_base`: each protocol wants a different part of the path."""

import re
from urllib.parse import urlsplit

from ponder.agents.models.settings import Model

# What litellm adds itself. Ollama's /v1 is its OpenAI route, which these models do not take.
_SURPLUS = {
    "openai": re.compile(r"/chat/completions$"),
    "anthropic": re.compile(r"/v1(/messages)?$"),
    "gemini": re.compile(r"/models$"),
    "ollama": re.compile(r"/(v1|api(/chat|/generate)?)$"),
}
_VERSIONS = {"openai": "/v1", "gemini": "/v1beta"}


def protocol_of(model: Model) -> str:
    if model.is_ollama:
        return "ollama"
    return model.model.partition("/")[0] if "/" in model.model else "openai"


def base_of(model: Model) -> str | None:
    surplus = _SURPLUS.get(protocol_of(model))
    if model.api_base is None or surplus is None:
        return model.api_base
    origin, path = _parts(model.api_base)
    return origin + surplus.sub("", path)


def with_version(model: Model, base: str | None) -> str | None:
    """Where to look once a bare address has failed. Some servers do answer at their root."""
    version = _VERSIONS.get(protocol_of(model))
    return base + version if base and version and not _parts(base)[1] else None


def without_password(address: str) -> str:
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def _parts(address: str) -> tuple[str, str]:
    origin = "/".join(address.split("/", 3)[:3])
    return origin, address.removeprefix(origin)
