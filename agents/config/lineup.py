"""Which model plays each role, and where that choice came from."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from ponder.agents.models.local.catalog import BUILT_IN
from ponder.agents.models.settings import Model

ROLES = ("basic", "intermediate", "advanced")

# Each provider's small, middle and top model, by the variable that holds its key.
PROVIDERS = {
    "OPENAI_API_KEY": ("openai/gpt-6-luna", "openai/gpt-6.2-sol", "openai/gpt-6.2-astra"),
    "ANTHROPIC_API_KEY": (
        "anthropic/claude-haiku-5-5",
        "anthropic/claude-sonnet-5-5",
        "anthropic/claude-opus-5-5",
    ),
    "GEMINI_API_KEY": (
        "gemini/gemini-flash-lite-latest",
        "gemini/gemini-flash-latest",
        "gemini/gemini-pro-latest",
    ),
    "OPENROUTER_API_KEY": (
        "openrouter/deepseek/deepseek-v4-flash",
        "openrouter/openai/gpt-6.2-sol",
        "openrouter/openai/gpt-6.2-astra",
    ),
}

_OLLAMA_PORT = 11434
_OLLAMA_PATIENCE = 2.0


@dataclass(frozen=True)
class Lineup:
    models: Mapping[str, Model]
    """The roles that are set. The others take the nearest of these."""
    origin: Literal["config", "flag", "provider", "ollama", "built-in"]
    note: str = ""

    def all_roles(self) -> dict[str, Model]:
        def nearest(role: str) -> str:
            rank = ROLES.index
            return min(self.models, key=lambda other: (abs(rank(other) - rank(role)), rank(other)))

        return {role: self.models[nearest(role)] for role in ROLES}


def discover(built_in_count: int | None) -> Lineup:
    """The models to use when none is configured."""
    for variable, names in PROVIDERS.items():
        if os.environ.get(variable, "").strip():
            models = [Model(model=name, api_key_env=variable) for name in names]
            return Lineup(_by_role(models), "provider", f"Chosen because {variable} is set.")
    note = ""
    if os.environ.get("OLLAMA_HOST") or shutil.which("ollama"):
        address = _ollama_address()
        try:
            if models := _ollama_models(address):
                return Lineup(_by_role(models), "ollama", f"Found in Ollama at {address}.")
            note = f"Ollama at {address} has no chat models."
        except (OSError, ValueError, LookupError, TypeError):
            note = f"Ollama did not answer at {address}."
    return Lineup(_by_role([each.model for each in BUILT_IN[:built_in_count]]), "built-in", note)


def _by_role(models: Sequence[Model]) -> dict[str, Model]:
    return dict(zip(ROLES, models, strict=False))


def _ollama_address() -> str:
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" in host:
        return host
    # Ollama's own rule: its port is implied only where no scheme is given.
    host = "127.0.0.1" + host if host.startswith(":") else host.replace("0.0.0.0", "127.0.0.1")
    has_port = urlsplit(f"//{host}").netloc.rpartition("]")[2].count(":")
    return f"http://{host}" if has_port else f"http://{host}:{_OLLAMA_PORT}"


def _ollama_models(address: str) -> list[Model]:
    """Its smallest, middle and largest chat model."""
    from urllib.request import urlopen  # Slow to import, and most launches do not need it.

    with urlopen(f"{address}/api/tags", timeout=_OLLAMA_PATIENCE) as response:
        listed = json.load(response)["models"]
    by_size = sorted(filter(_can_chat, listed), key=lambda entry: entry["size"])
    places = sorted({0, len(by_size) // 2, len(by_size) - 1}) if by_size else []
    return [
        Model(model=f"ollama_chat/{by_size[place]['name']}", api_base=address, max_concurrency=1)
        for place in places
    ]


def _can_chat(entry: dict[str, Any]) -> bool:
    if entry.get("remote_host"):  # Its cloud models have no size here, and run elsewhere.
        return False
    if "capabilities" in entry:
        return "completion" in entry["capabilities"]
    family = (entry.get("details") or {}).get("family", "")
    return "embed" not in entry["name"] and "bert" not in family
