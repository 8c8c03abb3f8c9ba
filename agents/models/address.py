"""Corrects the usual mistakes in an `api_base`, whose path differs from protocol to protocol."""

import re
from urllib.parse import urlsplit

from ponder.agents.models.settings import Model

# Endings to remove, because litellm appends them itself. Ollama's /v1 is removed because it is the
# OpenAI-compatible route, and ponder uses the native one.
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
    """Return the model's `api_base` in the form that litellm expects."""
    surplus = _SURPLUS.get(protocol_of(model))
    if model.api_base is None or surplus is None:
        return model.api_base
    origin, path = _origin_and_path(model.api_base)
    return origin + surplus.sub("", path)


def with_version(model: Model, base: str | None) -> str | None:
    """Return `base` with the protocol's version, such as /v1, or None if it has a path already.

    This is tried only after the bare address has failed, as some servers do answer at their root.
    """
    version = _VERSIONS.get(protocol_of(model))
    if not (base and version):
        return None
    _, path = _origin_and_path(base)
    return None if path else base + version


def without_password(address: str) -> str:
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def _origin_and_path(address: str) -> tuple[str, str]:
    origin = "/".join(address.split("/", 3)[:3])
    return origin, address.removeprefix(origin)
