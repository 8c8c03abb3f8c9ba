"""A dialog of lines to read."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from ponder.tui.rendering.look import Line
from ponder.tui.widgets.lines import Lines


class Page(ModalScreen[None]):
    BINDINGS = [Binding("escape,enter,q,f1", "dismiss")]

    def __init__(self, title: str, render_at: Callable[[int], list[Line]]) -> None:
        super().__init__()
        self._lines = Lines()
        self._lines.add_class("dialog")
        self._lines.border_title, self._lines.border_subtitle = title, "↑↓ scroll · esc close"
        self._render_at = render_at

    def compose(self) -> ComposeResult:
        yield self._lines

    def on_mount(self) -> None:
        self._lines.show(self._render_at)
