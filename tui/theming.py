"""ponder's themes, as Textual needs them."""

from functools import cache

from textual.theme import Theme as TextualTheme

from ponder.agents.errors import BadInput, suggest
from ponder.themes import Theme, load_themes

themes = cache(load_themes)


def theme_named(name: str) -> Theme:
    if name not in themes():
        raise BadInput(f'There is no theme named "{name}". {suggest(name, themes())}')
    return themes()[name]


def for_textual(theme: Theme) -> TextualTheme:
    colours = theme.colours
    return TextualTheme(
        name=theme.name,
        dark=theme.dark,
        background=colours.background,
        surface=colours.surface,
        panel=colours.surface,
        foreground=colours.text,
        primary=colours.primary,
        accent=colours.accent,
        success=colours.success,
        warning=colours.warning,
        error=colours.error,
        variables={
            "border-blurred": colours.border,
            "text-muted": colours.muted,
            "block-cursor-foreground": colours.background,
            "scrollbar": colours.border,
            "scrollbar-background": colours.background,
        },
    )
