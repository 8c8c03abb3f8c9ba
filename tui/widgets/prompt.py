"""Where the user types."""

from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.widgets import TextArea


class Prompt(TextArea):
    @dataclass
    class Submitted(Message):
        text: str

    @dataclass
    class Arrowed(Message):
        """Up or down was pressed with nothing typed."""

        step: int

    def __init__(self) -> None:
        super().__init__(soft_wrap=True, highlight_cursor_line=False)
        self.cursor_blink = False  # A blink would wake an idle app twice a second.

    def give_back(self, text: str) -> None:
        """Return a message that was not sent, ahead of whatever has been typed since."""
        self.insert(text, (0, 0))

    async def _on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self.post_message(self.Submitted(self.text))
            self.clear()
        elif event.key in ("ctrl+j", "shift+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif event.key in ("up", "down") and not self.text:
            self.post_message(self.Arrowed(-1 if event.key == "up" else 1))
        else:
            return
        event.stop()
        event.prevent_default()
