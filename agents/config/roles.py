"""Which model plays each role, and where that choice came from."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ponder.agents.errors import Failure
from ponder.agents.files.saved_keys import key_in_environment
from ponder.agents.models.address import protocol_of
from ponder.agents.models.discovery import ollama
from ponder.agents.models.local.catalog import SMOLLM3
from ponder.agents.models.providers import ladder_of, variables_with_keys
from ponder.agents.models.settings import Model

ROLES = ("basic", "intermediate", "advanced")
CHECKER = "checker"
"""The name of the model that is picked in the app to check the others' answers."""


class Roles(NamedTuple):
    models: Mapping[str, Model]
    """The roles that are set. The others take the nearest of these."""
    origin: Literal["config", "flag", "picked", "provider", "ollama", "built-in"]
    note: str = ""

    def all_roles(self) -> dict[str, Model]:
        return {role: self.models[self._nearest_set(role)] for role in ROLES}

    def _nearest_set(self, role: str) -> str:
        """Return the nearest role that has a model. Of two as near, the cheaper one wins."""
        candidates = [other for other in ROLES if other in self.models]
        return min(candidates, key=lambda other: abs(ROLES.index(other) - ROLES.index(role)))


BUILT_IN = Roles(
    {"basic": SMOLLM3.model, "advanced": SMOLLM3.model.at_effort("medium")}, "built-in"
)


def discover() -> Roles:
    """The models to use when none is configured."""
    if variables := variables_with_keys():
        return of_provider(variables[0])
    try:
        return in_ollama() if ollama.is_present() else BUILT_IN
    except Failure as failure:
        return BUILT_IN._replace(note=failure.problem.cause)


def of_provider(variable: str) -> Roles:
    note = f"Chosen because {variable} is {'set' if key_in_environment(variable) else 'saved'}."
    return Roles(dict(zip(ROLES, ladder_of(variable), strict=True)), "provider", note)


def plays_a_role(variable: str, lineup: Roles) -> bool:
    """Whether the provider of this key does."""
    protocol = protocol_of(ladder_of(variable)[0])
    return any(
        model.api_key_env == variable or (protocol_of(model) == protocol and not model.api_base)
        for model in lineup.models.values()
    )


def second_provider(lineup: Roles) -> str | None:
    """The variable of a key whose provider plays no role, and so could check the others."""
    return next((each for each in variables_with_keys() if not plays_a_role(each, lineup)), None)


def in_ollama() -> Roles:
    """The smallest, middle and largest of its chat models. Blocks, and may raise `Failure`."""
    address = ollama.own_address()
    try:
        by_size = ollama.chat_models(address, None, ollama.LISTING_PATIENCE)
    except (Failure, ValueError):
        cure = "Start it with `ollama serve`, or set OLLAMA_HOST."
        raise Failure(f"Ollama did not answer at {address}.", cure) from None
    if not by_size:
        raise Failure(f"Ollama at {address} has no chat models.", "Fetch one with `ollama pull`.")
    places = sorted({0, len(by_size) // 2, len(by_size) - 1})
    models = [Model(model=by_size[place], api_base=address, max_concurrency=1) for place in places]
    return Roles(dict(zip(ROLES, models, strict=False)), "ollama", f"Found in Ollama at {address}.")
