"""The line in which a phrase is typed, to be found in the session."""

from dataclasses import dataclass

from textual.message import Message
from textual.widgets import Input

from ponder.tui.keys import bind


class FindBar(Input):
    @dataclass
    class Stepped(Message):
        step: int

    def __init__(self) -> None:
        super().__init__(placeholder="Find in this session")
        self.display = self.cursor_blink = False
        bind(self, {"older": "step(-1)", "newer": "step(1)"})

    def action_step(self, step: int) -> None:
        self.post_message(self.Stepped(step))

    async def action_submit(self) -> None:
        self.action_step(-1)
