"""The dialogs about models: whether to fetch the built-in one, and how to bring others."""

import os

from ponder.agents.config.load import Config
from ponder.agents.config.roles import CHECKER, PROVIDERS, ROLES
from ponder.agents.models.local.catalog import SMOLLM3
from ponder.agents.models.settings import Model
from ponder.tui.screens.picker import Picker

DOWNLOAD, _NOT_NOW = "Download", "Not now"


def download_picker(config: Config, is_unexpected: bool) -> Picker:
    """Where the user does not expect it, a stray Enter must not start the download."""
    intro = (
        f"{config.lineup.note} With no API key, ponder runs {SMOLLM3.model.label} on this machine, "
        "fetched once from huggingface.co. It needs 4 GB of memory, is slow without a GPU, and "
        "knows few facts.\n\n"
        f"For better models, start ponder with one of {', '.join(PROVIDERS)} set, run Ollama, or "
        f"name models in {config.path}."
    )
    choices = {DOWNLOAD: SMOLLM3.download_text, _NOT_NOW: "your first question will ask again"}
    current = _NOT_NOW if is_unexpected else DOWNLOAD
    return Picker("Fetch the built-in model?", choices, current, intro.strip())


def role_picker(config: Config) -> Picker:
    choices = {role: config.team.models[role].model for role in ROLES}
    checker = config.team.models.get(config.team.checker or "")
    choices[CHECKER] = checker.model if checker else "none; another vendor's catches more mistakes"
    return Picker("Change the model of", choices, intro=f"The config is {config.path}")


def models_on_offer(config: Config) -> dict[str, tuple[Model, str]]:
    """What can be picked without asking any server, each with where it comes from."""
    offers = [(SMOLLM3.model, "built in")]
    for variable, names in PROVIDERS.items():
        if os.environ.get(variable):
            offers[:0] = [(Model(model=name, api_key_env=variable), variable) for name in names]
    offers[:0] = [(model, f"now {name}") for name, model in config.team.models.items()]
    unique: dict[str, tuple[Model, str]] = {}
    for model, origin in offers:
        unique.setdefault(model.model, (model, origin))
    return unique
