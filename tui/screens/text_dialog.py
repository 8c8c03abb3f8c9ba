"""Dialogs that ask for a text: one line, or several."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, Static, TextArea

from ponder.agents.text.clean import printable
from ponder.tui.rendering.styles import plain
from ponder.tui.screens.dialog import Dialog


class TextDialog(Dialog[str]):
    def __init__(self, title: str, intro: str, value: str = "", is_secret: bool = False) -> None:
        super().__init__()
        self._heading = title
        self._intro = intro
        self._value = printable(value)
        self._is_secret = is_secret

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = plain(self._heading), "enter · esc cancel"
            yield Static(plain(self._intro))
            yield Input(self._value, password=self._is_secret, compact=True)

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self.dismiss(submitted.value.strip())


class LongTextDialog(Dialog[str]):
    BINDINGS = [Binding("ctrl+s", "save")]

    def __init__(self, title: str, intro: str, value: str) -> None:
        super().__init__()
        self._heading = title
        self._intro = intro
        self._area = TextArea(printable(value), compact=True, highlight_cursor_line=False)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            dialog.border_subtitle = "ctrl+s save · esc cancel"
            yield Static(plain(self._intro))
            yield self._area

    def action_save(self) -> None:
        self.dismiss(self._area.text.strip())
