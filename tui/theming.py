"""The built-in themes and the user's own, and each as Textual needs it."""

from collections.abc import Mapping
from pathlib import Path

from textual.app import App
from textual.theme import Theme as TextualTheme

from ponder.agents.errors import BadInput, suggest
from ponder.agents.files.paths import config_file
from ponder.agents.files.toml_text import read_toml
from ponder.agents.files.validation import validate, wrong
from ponder.themes import Theme, built_in_names, built_in_theme, load_themes


def theme_names() -> list[str]:
    return list(dict.fromkeys([*built_in_names(), *_files()]))


def theme_named(name: str) -> Theme:
    """A user's file is read only now, so it can be edited while the app runs."""
    if path := _files().get(name):
        return _read(path, load_themes())
    if name not in built_in_names():
        raise BadInput(f'There is no theme named "{name}". {suggest(name, theme_names())}')
    return built_in_theme(name)


def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(config_file().with_name("themes").glob("*.toml"))}


def _read(path: Path, built_in: Mapping[str, Theme]) -> Theme:
    table = read_toml(path)
    base = str(table.pop("extends", "light" if table.get("dark") is False else "dark"))
    if base not in built_in:
        raise wrong(path, "extends", f'"{base}" is no built-in theme. {suggest(base, built_in)}')
    return validate(Theme, built_in[base].changed(path.stem, table), path)


def apply_theme(app: App[None], theme: Theme) -> None:
    app.register_theme(textual_theme := for_textual(theme))
    app.theme = textual_theme.name


def for_textual(theme: Theme) -> TextualTheme:
    colours = {key: text if text[0] == "#" else f"ansi_{text}" for key, text in theme.colours}
    variables = {
        "border-blurred": colours["border"],
        "text-muted": colours["muted"],
        "block-cursor-foreground": colours["background"],
        "scrollbar": colours["border"],
        "scrollbar-background": colours["background"],
    }
    if theme.uses_terminal_colours:
        variables |= {"ansi-background": "ansi_default", "ansi-foreground": "ansi_default"}
        for cursor in ("block-cursor", "block-cursor-blurred", "input-cursor", "input-selection"):
            variables |= {
                f"{cursor}-foreground": "ansi_default",
                f"{cursor}-background": "ansi_default",
                f"{cursor}-text-style": "reverse",
            }
        variables |= {"input-selection-background": colours["primary"]}
    return TextualTheme(
        # Textual takes the name for a CSS class, and applies a theme only when the name changes.
        name=f"theme-{abs(hash(theme))}",
        dark=theme.dark,
        ansi=theme.uses_terminal_colours,
        panel=colours["surface"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["surface"],
        primary=colours["primary"],
        accent=colours["accent"],
        success=colours["success"],
        warning=colours["warning"],
        error=colours["error"],
        variables=variables,
    )
