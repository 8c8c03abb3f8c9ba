"""The providers whose key alone gives a ladder."""

import os
from typing import NamedTuple

from ponder.agents.files.saved_keys import key_in_environment, read_keys
from ponder.agents.models.settings import Model


class Provider(NamedTuple):
    name: str
    key_starts: tuple[str, ...]
    address: str
    address_variables: tuple[str, ...]
    """Those with which litellm's calls go elsewhere."""
    models: tuple[str, str, str]
    """Its small, middle and top model."""


# By the variable that holds the key. A bare `sk-` tells nothing, as many services use that.
PROVIDERS = {
    "OPENAI_API_KEY": Provider(
        "OpenAI",
        ("sk-proj-", "sk-svcacct-"),
        "https://api.openai.com/v1",
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("openai/gpt-6-luna", "openai/gpt-6.2-sol", "openai/gpt-6.2-astra"),
    ),
    "ANTHROPIC_API_KEY": Provider(
        "Anthropic",
        ("sk-ant-",),
        "https://api.anthropic.com",
        ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
        ("anthropic/claude-haiku-5-5", "anthropic/claude-sonnet-5-5", "anthropic/claude-opus-5-5"),
    ),
    "GEMINI_API_KEY": Provider(
        "Gemini",
        ("AIza", "AQ."),
        "https://generativelanguage.googleapis.com/v1beta",
        ("GEMINI_API_BASE",),
        (
            "gemini/gemini-flash-lite-latest",
            "gemini/gemini-flash-latest",
            "gemini/gemini-pro-latest",
        ),
    ),
    "OPENROUTER_API_KEY": Provider(
        "OpenRouter",
        ("sk-or-",),
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_BASE",),
        (
            "openrouter/deepseek/deepseek-v4-flash",
            "openrouter/openai/gpt-6.2-sol",
            "openrouter/openai/gpt-6.2-astra",
        ),
    ),
}
VARIABLES = {provider.name: variable for variable, provider in PROVIDERS.items()}
PROVIDERS["GOOGLE_API_KEY"] = PROVIDERS["GEMINI_API_KEY"]  # Last, as other services use it too.


def variable_for(key: str) -> str | None:
    """None unless the key's form tells whose it is."""
    return next((name for name, each in PROVIDERS.items() if key.startswith(each.key_starts)), None)


def address_in_environment(model: Model) -> str | None:
    """Where its calls go in place of its provider, unless it has an `api_base`."""
    provider = PROVIDERS.get(f"{model.model.partition('/')[0].upper()}_API_KEY")
    variables = provider.address_variables if provider else ()
    return next(filter(None, map(os.environ.get, variables)), None)


def variables_with_keys() -> list[str]:
    """Those of the environment come first, and then the saved ones, oldest first."""
    variables = [*filter(key_in_environment, PROVIDERS), *read_keys()]
    return [variable for variable in dict.fromkeys(variables) if variable in PROVIDERS]


def ladder_of(variable: str) -> list[Model]:
    return [Model(model=name, api_key_env=variable) for name in PROVIDERS[variable].models]
