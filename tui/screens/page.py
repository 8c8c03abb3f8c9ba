"""A dialog of lines to read."""

from collections.abc import Callable

from textual.binding import Binding

from ponder.tui.rendering.styles import Line
from ponder.tui.screens.dialog import Dialog
from ponder.tui.widgets.lines import Lines


class Page(Dialog[None]):
    BINDINGS = [Binding("enter,q,f1,f6", "dismiss")]

    def __init__(
        self,
        title: str,
        render_at: Callable[[int], list[Line]],
        live: bool = False,
        first_row: Callable[[int], int] | None = None,
    ) -> None:
        """A `live` page is rendered again twice a second. `first_row` says where it opens."""
        super().__init__()
        self._lines, self._is_live = Lines(render_at, first_row), live
        self.set_frame(self._lines, title, "↑↓ scroll · esc close")

    def on_mount(self) -> None:
        if self._is_live:
            self.set_interval(0.5, self._lines.on_resize)
