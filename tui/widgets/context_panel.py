"""The context panel, and its cursor."""

from dataclasses import dataclass

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.message import Message

from ponder.agents.config.kept_facts import KeptFact
from ponder.agents.runtime.variables import Edit
from ponder.tui.rendering.context import FOLD, ContextRows, ContextView, Row
from ponder.tui.rendering.styles import Line, indent, wrap
from ponder.tui.widgets.lines import Lines


class ContextPanel(Lines):
    class Moved(Message):
        pass

    @dataclass
    class Opened(Message):
        row: Row

    def __init__(self) -> None:
        super().__init__()
        self.in_full = False
        self._view: ContextView | None = None
        self._is_unfolded = False
        self._tops: list[tuple[int, Row]] = []
        """The rows that the cursor can be on, each after its first line."""
        self._cursor = 0
        self._key: object = None

    @property
    def row(self) -> Row | None:
        """The one under the cursor."""
        return self._tops[self._cursor][1] if self._tops else None

    @property
    def entry(self) -> Edit | KeptFact | None:
        """The fact, belief or variable under the cursor."""
        return self.row.entry if self.row and not self.row.item else None

    def show_context(self, view: ContextView) -> None:
        self._view = view
        self.show(self._render_rows)

    def move_cursor(self, by: int) -> None:
        if self._tops:
            self._cursor = max(0, min(self._cursor + by, len(self._tops) - 1))
            top, row = self._tops[self._cursor]
            self._key, top = row.key, top if self._cursor else 0
            self.on_resize()
            self.post_message(self.Moved())
            self.scroll_to_region(
                Region(0, top, 1, len(row.lines) + 1), animate=False, immediate=True
            )

    def open_marked(self) -> None:
        if self.row and self.row.key == FOLD:
            self._is_unfolded = not self._is_unfolded
            self.on_resize()
        elif self.row:
            self.post_message(self.Opened(self.row))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            above = sum(top <= offset.y + self.scroll_offset.y for top, _ in self._tops)
            self.move_cursor(above - 1 - self._cursor)
            if event.chain > 1:
                self.open_marked()

    def _render_rows(self, width: int) -> list[Line]:
        assert self._view is not None
        styles, lines = self._view.styles, list[Line]()
        rows = ContextRows(self._view, width, self.in_full, self.has_focus).rows(self._is_unfolded)
        keys = [row.key for row in rows if row.key]
        self._cursor = (
            keys.index(self._key) if self._key in keys else min(self._cursor, max(len(keys) - 1, 0))
        )
        self._tops = []
        for row in rows:
            first, *rest = row.lines
            if row.key and self.has_focus and len(self._tops) == self._cursor:
                first = [Segment(part.text, styles.cursor) for part in first]
            self._tops += [(len(lines), row)] if row.key else []
            lines += [first, *rest]
        empty = Text("What the next message will send shows here.", styles.muted)
        return lines or indent(wrap(empty, width - 1), Segment(" "))
