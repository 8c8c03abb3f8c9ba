"""Which model plays each role, and where that choice came from."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ponder.agents.errors import Failure
from ponder.agents.models.discovery import ollama
from ponder.agents.models.local.catalog import SMOLLM3
from ponder.agents.models.settings import Model

ROLES = ("basic", "intermediate", "advanced")
CHECKER = "checker"
"""The name of the model that is picked in the app to check the others' answers."""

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
PROVIDERS["GOOGLE_API_KEY"] = PROVIDERS["GEMINI_API_KEY"]  # Last, as other services use it too.


class Roles(NamedTuple):
    models: Mapping[str, Model]
    """The roles that are set. The others take the nearest of these."""
    origin: Literal["config", "flag", "provider", "ollama", "built-in"]
    note: str = ""

    def all_roles(self) -> dict[str, Model]:
        return {role: self.models[self._nearest_set(role)] for role in ROLES}

    def _nearest_set(self, role: str) -> str:
        """Return the nearest role that has a model. Of two as near, the cheaper one wins."""
        candidates = [other for other in ROLES if other in self.models]
        return min(candidates, key=lambda other: abs(ROLES.index(other) - ROLES.index(role)))


def discover() -> Roles:
    """The models to use when none is configured."""
    for variable, names in PROVIDERS.items():
        if os.environ.get(variable, "").strip():
            models = [Model(model=name, api_key_env=variable) for name in names]
            return Roles(_by_role(models), "provider", f"Chosen because {variable} is set.")
    note = ""
    if ollama.is_present():
        address = ollama.own_address()
        try:
            if models := _ollama_models(address):
                return Roles(_by_role(models), "ollama", f"Found in Ollama at {address}.")
            note = f"Ollama at {address} has no chat models."
        except (Failure, ValueError):
            note = f"Ollama did not answer at {address}."
    built_in = {"basic": SMOLLM3.model, "advanced": SMOLLM3.model.at_effort("medium")}
    return Roles(built_in, "built-in", note)


def _by_role(models: Sequence[Model]) -> dict[str, Model]:
    return dict(zip(ROLES, models, strict=False))


def _ollama_models(address: str) -> list[Model]:
    """Return the smallest, middle and largest of Ollama's chat models."""
    by_size = ollama.chat_models(address, None, ollama.LISTING_PATIENCE)
    places = sorted({0, len(by_size) // 2, len(by_size) - 1}) if by_size else []
    return [Model(model=by_size[place], api_base=address, max_concurrency=1) for place in places]
