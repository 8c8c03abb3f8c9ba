"""The app: its theme, its one screen, and the way that keys reach it."""

import asyncio
import os
from collections.abc import Sequence

from textual import events
from textual.filter import LineFilter
from textual.screen import Screen

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.text.clean import printable, with_plain_newlines
from ponder.agents.text.terminal import has_unicode
from ponder.themes import Theme, built_in_theme
from ponder.tui.actions import all_actions
from ponder.tui.actions.models import load_first_model
from ponder.tui.chat import Chat
from ponder.tui.error_guard import ReportingApp
from ponder.tui.input_order import InputOrder
from ponder.tui.keymap import Keymap
from ponder.tui.opening import Opening
from ponder.tui.preload import preload
from ponder.tui.rendering.ascii import AsciiFilter
from ponder.tui.rendering.styles import Styles
from ponder.tui.screens.chat import ChatScreen
from ponder.tui.screens.dialog import Dialog
from ponder.tui.state import Waiting
from ponder.tui.theming import apply_theme, theme_named


class PonderApp(ReportingApp, inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "ponder"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False  # The chat pane selects for itself, by turn and line.
    BINDINGS = []

    opening = Opening()

    def __init__(
        self, workspace: Workspace, session: Session, attached: Sequence[Waiting] = ()
    ) -> None:
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)  # Textual would take an empty one as set.
        # Without the terminal's own colours, NO_COLOR would give greys.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self._workspace, config = workspace, workspace.config
        self.input_order = InputOrder(self, self._route)
        keymap = Keymap(all_actions(config.team), config.keys, config.path)
        self._ascii = [AsciiFilter()] if config.ui.ascii or not has_unicode() else []
        apply_theme(self, theme := self._first_theme())
        self._css_variables = self.get_css_variables()
        self.stylesheet.set_variables(self._css_variables)
        styles = Styles(theme, bool(self._ascii), keymap.shortest_ways)
        self.chat = Chat(self, workspace, session, styles, keymap)
        self.chat.composer.add(*attached)

    @property
    def session(self) -> Session:
        return self.chat.session

    @property
    def unsaved_draft(self) -> str | None:
        """Once the app has ended: what was typed, if it could not be stored."""
        return self.chat.drafts.unsaved

    def terminate(self) -> None:
        """Quit at the system's request. An open editor first gives the terminal back."""
        if self.chat.editor.close():
            asyncio.get_running_loop().call_later(0.1, self.terminate)
        else:
            self.exit()

    def get_default_screen(self) -> Screen[None]:
        self._chat_screen = ChatScreen(self.chat)
        return self._chat_screen

    def on_ready(self) -> None:
        self.is_up = True
        self._chat_screen.start_drawing()
        self.opening.begin(self.chat)
        # The terminal comes back blank after Ctrl+Z and `fg`.
        self.app_resume_signal.subscribe(self, lambda app: self.refresh(layout=True))
        self.run_worker(self._finish_launching(), group="preload")

    async def _finish_launching(self) -> None:
        await preload(self._workspace.gateway, self.session.team, self.stylesheet)
        self.chat.previews.start()
        await load_first_model(self.chat)

    def refresh_css(self, animate: bool = True) -> None:
        """Textual asks for this at launch too, when the styles already have the theme's colours."""
        if (variables := self.get_css_variables()) != self._css_variables:
            self._css_variables = variables
            super().refresh_css(animate)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded:
            self.input_order.put(event)
        else:
            await super().on_event(event)

    async def _route(self, event: events.Event) -> None:
        """A key that is an action's goes to that. All else takes Textual's usual way."""
        with self.guarded():
            if isinstance(event, events.Paste):  # Here, so that it holds for every field.
                limits.check_length(event.text, "What you pasted")
                event.text = printable(with_plain_newlines(event.text))
                self.chat.prompt.note_paste(event.text)
            if not (isinstance(event, events.Key) and self._take_key(event)):
                await super().on_event(event)

    def _take_key(self, key: events.Key) -> bool:
        self.app_focus = True
        ids = [action.id for action in self.chat.keymap.actions_for(key.key, key.character)]
        if isinstance(self.screen, Dialog) and "leave" not in ids:
            return any(map(self.screen.take_action, ids))
        return any(map(self.chat.take_action, ids))

    def _first_theme(self) -> Theme:
        config = self._workspace.config
        if self.no_color:
            return theme_named("terminal")
        try:
            return theme_named(config.ui.theme or self._workspace.preferences.theme or "dark")
        except BadInput as error:
            if config.ui.theme:
                raise BadInput(f"{config.path}: ui.theme: {error}") from None
            self.notify(str(error), severity="warning", markup=False)
            return built_in_theme("dark")
