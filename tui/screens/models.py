"""The dialogs about models: which built-in ones to fetch, and how to bring others."""

from ponder.agents.config.lineup import PROVIDERS
from ponder.agents.config.load import Config
from ponder.agents.models.local.catalog import BUILT_IN, size_text
from ponder.tui.rendering.look import Look
from ponder.tui.rendering.markdown import MarkdownLines
from ponder.tui.screens.page import Page
from ponder.tui.screens.picker import Picker

LADDERS = {"All three": 3, "The two smaller": 2, "The smallest": 1}


def built_in_picker(config: Config) -> Picker:
    intro = (
        f"{config.lineup.note} With no API key, ponder runs SmolLM2 models on this machine, "
        "fetched once from huggingface.co. They are small and often wrong. You can chat as soon "
        "as the smallest is in.\n\n"
        f"For better ones, start ponder with one of {', '.join(PROVIDERS)} set, run Ollama, or "
        f"name models in {config.path}."
    )
    choices = {}
    for name, count in LADDERS.items():
        ladder = BUILT_IN[:count]
        sizes = ", ".join(entry.model.label.rpartition("-")[2] for entry in ladder)
        download = size_text(sum(entry.download_bytes for entry in ladder))
        disk = size_text(sum(entry.disk_bytes for entry in ladder))
        choices[name] = f"{sizes}: {download} to fetch, {disk} kept"
    current = next(name for name, count in LADDERS.items() if count == len(config.lineup.models))
    return Picker("Which built-in models?", choices, current, intro.strip())


def models_page(config: Config, look: Look) -> Page:
    listed = "\n".join(
        f"- **{name}**: `{model.model}`" for name, model in config.team.models.items()
    )
    text = (
        f"{listed}\n\n{config.lineup.note}\n\nTo change a role, give it a model in `{config.path}`:"
        '\n\n```toml\n[models.basic]\nmodel = "openai/gpt-6-luna"\n```'
    )
    return Page("Models", lambda width: MarkdownLines(width, look).render(text))
