"""What all dialogs share."""

from pathlib import Path
from typing import TypeVar

from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.screen import ModalScreen

ResultT = TypeVar("ResultT")
STYLES = Path(__file__).with_name("dialog.tcss")


class Dialog(ModalScreen[ResultT]):
    CSS_PATH = STYLES
    BINDINGS = [Binding("escape", "dismiss")]

    def dismiss(self, result: ResultT | None = None) -> AwaitComplete:
        """Textual's would close whichever screen is on top, even once this one has closed."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def take_action(self, id: str) -> bool:
        """Carry out the action whose key was pressed, if it is one of this dialog's."""
        return False
