"""What all dialogs share."""

from pathlib import Path
from typing import TypeVar

from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widget import Widget

from ponder.tui.rendering.styles import plain

ResultT = TypeVar("ResultT")
STYLES = Path(__file__).with_name("dialog.tcss")


class Dialog(ModalScreen[ResultT]):
    CSS_PATH = STYLES
    BINDINGS = [Binding("escape", "dismiss")]

    def set_frame(self, frame: Widget, title: str, hints: str) -> None:
        """Make this widget the dialog's box."""
        frame.border_title, frame.border_subtitle = plain(title), hints
        self.compose_add_child(frame.add_class("dialog"))

    def dismiss(self, result: ResultT | None = None) -> AwaitComplete:
        """Textual's would close whichever screen is on top, even once this one has closed."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def take_action(self, id: str) -> bool:
        """Carry out the action whose key was pressed, if it is one of this dialog's."""
        return False
