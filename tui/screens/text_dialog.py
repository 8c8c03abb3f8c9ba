"""Dialogs that ask for a text: one line, or several."""

from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, Static, TextArea

from ponder.agents.text.clean import printable
from ponder.tui.rendering.styles import plain
from ponder.tui.screens.dialog import Dialog


class TextDialog(Dialog[str]):
    def __init__(self, title: str, intro: str, value: str = "", is_secret: bool = False) -> None:
        super().__init__()
        field = Input(printable(value), password=is_secret, compact=True)
        self.set_frame(Vertical(Static(plain(intro)), field), title, "enter · esc cancel")

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self.dismiss(submitted.value.strip())


class LongTextDialog(Dialog[str]):
    BINDINGS = [Binding("ctrl+s", "save")]

    def __init__(self, title: str, intro: str, value: str) -> None:
        super().__init__()
        self._area = TextArea(printable(value), compact=True, highlight_cursor_line=False)
        self.set_frame(
            Vertical(Static(plain(intro)), self._area), title, "ctrl+s save · esc cancel"
        )

    def action_save(self) -> None:
        self.dismiss(self._area.text.strip())
