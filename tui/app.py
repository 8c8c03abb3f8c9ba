"""The app: its theme, its keys, and the one screen."""

import os
import sys
from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import App
from textual.filter import LineFilter
from textual.screen import Screen

from ponder.agents import limits
from ponder.agents.errors import BadInput, crash_report
from ponder.agents.session import Session
from ponder.agents.text import printable, with_plain_newlines
from ponder.agents.workspace import Workspace
from ponder.themes import Theme, load_themes
from ponder.tui.keys import bind, remap
from ponder.tui.rendering.ascii import AsciiFilter
from ponder.tui.rendering.look import Look
from ponder.tui.screens.chat import ChatScreen
from ponder.tui.theming import Themes, for_textual
from ponder.tui.warming import warm_up


class PonderApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "ponder"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = []

    def __init__(self, workspace: Workspace, session: Session) -> None:
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)  # Textual would take an empty one as set.
        # Without the terminal's own colours, NO_COLOR would give greys.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self._workspace = workspace
        self._first_session = session
        self._chat: ChatScreen | None = None
        remap(workspace.config.keys, workspace.config.path)
        bind(self, {"leave": "quit"}, priority=True)

        has_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
        self._ascii = [AsciiFilter()] if workspace.config.ui.ascii or not has_unicode else []
        self.themes = Themes()
        self._first_look = self.wear(self._first_theme())

    @property
    def session(self) -> Session:
        return self._chat.session if self._chat else self._first_session

    def wear(self, theme: Theme) -> Look:
        self.register_theme(textual_theme := for_textual(theme))
        self.theme = textual_theme.name
        return Look(theme, ascii=bool(self._ascii))

    def get_default_screen(self) -> Screen[None]:
        self._chat = ChatScreen(self._workspace, self._first_session, self._first_look)
        return self._chat

    def on_ready(self) -> None:
        self.run_worker(warm_up(self._workspace.gateway), group="warming")

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paste):  # Here, so that it holds for every field.
            try:
                limits.check_length(event.text, "What you pasted")
            except BadInput as error:
                self.notify(str(error), severity="warning", markup=False)
                return
            event.text = printable(with_plain_newlines(event.text))
        await super().on_event(event)

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, and keys are among them."""
        assert self._exception is not None
        self.panic(Text(crash_report(self._exception)))

    def _first_theme(self) -> Theme:
        config = self._workspace.config
        if self.no_color:
            return self.themes.named("terminal")
        try:
            return self.themes.named(config.ui.theme or self._workspace.preferences.theme or "dark")
        except BadInput as error:
            if config.ui.theme:
                raise BadInput(f"{config.path}: ui.theme: {error}") from None
            self.notify(str(error), severity="warning", markup=False)
            return load_themes()["dark"]
