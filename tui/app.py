"""The app: its themes, its palette, and the one screen."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.filter import LineFilter
from textual.screen import Screen

from ponder.agents.errors import BadInput
from ponder.agents.session import Session
from ponder.agents.workspace import Workspace
from ponder.tui.actions import ACTIONS
from ponder.tui.rendering.ascii import AsciiFilter
from ponder.tui.rendering.look import Look
from ponder.tui.screens.chat import ChatScreen
from ponder.tui.theming import for_textual, theme_named, themes


class PonderApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "ponder"

    def __init__(self, workspace: Workspace, session: Session) -> None:
        super().__init__()
        self._workspace = workspace
        self._first_session = session
        self._chat: ChatScreen | None = None

        for theme in themes().values():
            self.register_theme(for_textual(theme))
        ui, remembered = workspace.config.ui, workspace.preferences.theme
        try:
            self.theme = theme_named(
                ui.theme or (remembered if remembered in themes() else None) or "dark"
            ).name
        except BadInput as error:
            raise BadInput(f"{workspace.config.path}: ui.theme: {error}") from None
        has_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
        self._ascii = [AsciiFilter()] if ui.ascii or not has_unicode else []

    @property
    def session(self) -> Session:
        return self._chat.session if self._chat else self._first_session

    def get_default_screen(self) -> Screen[None]:
        self._chat = ChatScreen(self._workspace, self._first_session, Look(theme_named(self.theme)))
        return self._chat

    def on_ready(self) -> None:
        self._workspace.gateway.warm_up()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, ChatScreen):
            for action in ACTIONS.values():
                if not screen.why_not(action.id):
                    ways = "  ".join(filter(None, [action.shown_keys, action.usage]))
                    yield SystemCommand(action.help, ways, partial(screen.action_do, action.id))
