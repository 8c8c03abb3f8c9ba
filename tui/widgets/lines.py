"""A scrolling view of lines that are rendered for its width."""

from collections.abc import Callable

from rich.style import Style
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from ponder.tui.rendering.styles import Line
from ponder.tui.textual_internals import SurvivingApp


class LineWidget(Widget):
    """Looks its background up once a paint, which Textual would do for every line.

    If drawing it fails, it is left blank, so that the rest of the screen can say why.
    """

    _background = Style()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._background = self.rich_style
        try:
            return super().render_lines(crop)
        except Exception as error:
            self.report(error)
            return [Strip.blank(crop.width, self._background)] * crop.height

    def report(self, error: Exception) -> None:
        if not (isinstance(self.app, SurvivingApp) and self.app.survives(error)):
            raise error

    def strip_of(self, line: Line, width: int) -> Strip:
        return Strip(line).apply_style(self._background).adjust_cell_length(width, self._background)


class Backdrop(Widget):
    """A container with no border. Its lines are all alike, so only one of them is drawn."""

    def render_lines(self, crop: Region) -> list[Strip]:
        return super().render_lines(crop._replace(height=1)) * crop.height


def set_caption(widget: Widget, title: str | None = None, subtitle: str | None = None) -> None:
    """Setting a border's text repaints the whole widget, so do that only when it changes."""
    if title is not None and title != (widget.border_title or ""):
        widget.border_title = title
    if subtitle is not None and subtitle != (widget.border_subtitle or ""):
        widget.border_subtitle = subtitle


class Lines(ScrollView, LineWidget, can_focus=True):
    def __init__(
        self,
        render_at: Callable[[int], list[Line]] = lambda width: [],
        first_row: Callable[[int], int] | None = None,
        id: str | None = None,
    ) -> None:
        """It scrolls to the `first_row` for its width, whenever its lines change."""
        super().__init__(id=id)
        self._render_at = render_at
        self._first_row = first_row
        self._lines: list[Line] = []

    def show(self, render_at: Callable[[int], list[Line]]) -> None:
        self._render_at = render_at
        self.on_resize()

    def on_resize(self) -> None:
        width = self.scrollable_content_region.width
        lines = self._render_at(width) if width > 0 else []
        if lines != self._lines:
            resized = len(lines) != len(self._lines)
            self._lines = lines
            self.virtual_size = Size(width, len(lines))
            self.refresh(layout=resized)
            if self._first_row and lines:
                self.call_after_refresh(self.scroll_to, y=self._first_row(width), animate=False)

    def watch_show_vertical_scrollbar(self) -> None:
        self.call_after_refresh(self.on_resize)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        line = self._lines[y] if y < len(self._lines) else []
        return self.strip_of(line, self.size.width)
