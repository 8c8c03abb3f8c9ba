"""Which weights lie behind a model's name. Two names may stand for the same ones."""

from ponder.agents.models.discovery import ollama
from ponder.agents.models.local.catalog import file_of
from ponder.agents.models.settings import Identity, Model


def same_weights(one: Model, other: Model) -> bool:
    """Whatever their effort and other settings."""
    return _weights_of(one) == _weights_of(other)


def identity_of(model: Model) -> Identity:
    """Equal for all names of one model. It rests on a server's listing, so it is not stored."""
    return model.identity._replace(model=_weights_of(model), api_base=None)


def needs_swap(before: Model, after: Model) -> bool:
    """Whether `after` has to take the place of `before` on the server that runs them both."""
    server = _server_of(after)
    return server is not None and server == _server_of(before) and not same_weights(before, after)


def _weights_of(model: Model) -> str:
    if model.is_local:
        return str(file_of(model).path)
    if not model.is_ollama:
        return f"{model.model} at {model.api_base}"
    listed = ollama.listed(model)
    return (listed and listed.digest) or f"{ollama.name_of(model)} at {ollama.address_of(model)}"


def _server_of(model: Model) -> str | None:
    """None for a provider, which keeps all its models loaded."""
    if not model.is_ollama:
        return "built-in" if model.is_local else None
    return None if ollama.is_in_the_cloud(model) else ollama.address_of(model)
