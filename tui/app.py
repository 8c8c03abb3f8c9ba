"""The app: its themes, its palette, and the one screen."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.filter import LineFilter
from textual.screen import Screen
from textual.theme import Theme as TextualTheme

from ponder.agents.errors import BadInput, suggest
from ponder.agents.session import Session
from ponder.agents.workspace import Workspace
from ponder.themes import Theme, load_themes
from ponder.tui.actions import ACTIONS
from ponder.tui.rendering.ascii import AsciiFilter
from ponder.tui.rendering.look import Look
from ponder.tui.screens.chat import ChatScreen
from ponder.tui.screens.picker import Picker


class PonderApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "ponder"

    def __init__(self, workspace: Workspace, session: Session) -> None:
        super().__init__()
        self._workspace = workspace
        self._first_session = session
        self._themes = load_themes()
        for theme in self._themes.values():
            self.register_theme(_for_textual(theme))

        ui, remembered = workspace.config.ui, workspace.preferences.theme
        if ui.theme is not None and ui.theme not in self._themes:
            raise BadInput(f"{workspace.config.path}: ui.theme: {self._no_such_theme(ui.theme)}")
        self.theme = ui.theme or (remembered if remembered in self._themes else None) or "dark"
        has_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
        self._ascii = [AsciiFilter()] if ui.ascii or not has_unicode else []
        self._chat: ChatScreen | None = None

    @property
    def session(self) -> Session:
        return self._chat.session if self._chat else self._first_session

    def get_default_screen(self) -> Screen[None]:
        self._chat = ChatScreen(
            self._workspace, self._first_session, Look(self._themes[self.theme])
        )
        return self._chat

    def on_ready(self) -> None:
        self._workspace.gateway.warm_up()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, ChatScreen):
            for action in ACTIONS.values():
                if screen.check_action(action.id, ()):
                    ways = "  ".join(
                        filter(None, [action.key if action.keys else "", action.usage])
                    )
                    yield SystemCommand(action.help, ways, partial(screen.perform, action))

    def choose_theme(self, name: str = "") -> None:
        if not name:
            picker = Picker("Theme", dict.fromkeys(self._themes, ""), self.theme)
            self.push_screen(picker, lambda picked: self.choose_theme(picked) if picked else None)
            return
        if name not in self._themes:
            raise BadInput(self._no_such_theme(name))
        assert self._chat is not None
        self.theme = self._workspace.preferences.theme = name
        self._chat.desk.look = Look(self._themes[name])
        self._chat.desk.paint()
        self._workspace.preferences.write()

    def _no_such_theme(self, name: str) -> str:
        return f'There is no theme named "{name}". {suggest(name, self._themes)}'


def _for_textual(theme: Theme) -> TextualTheme:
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
