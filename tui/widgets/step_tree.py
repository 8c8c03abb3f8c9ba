"""The reasoning tree: a turn's steps, walked by keyboard."""

from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import parent_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.tui.rendering.steps import Row, render_row, rows_of
from ponder.tui.rendering.styles import Styles
from ponder.tui.widgets.lines import LineWidget

_UNDER_WAY = ("running", "waiting")


class StepTree(ScrollView, LineWidget, can_focus=True):
    class Moved(Message):
        pass

    @dataclass
    class Opened(Message):
        turn: TurnRecord
        step: Step

    def __init__(self, styles: Styles) -> None:
        super().__init__()
        self._styles = styles
        self._turn: TurnRecord | None = None
        self._rows: list[Row] = []
        self._in_view: list[Strip] = []
        self._folded: set[str] = set()
        self._opened: set[str] = set()
        """The steps whose children each have a row, even those that would have none."""
        self._cursor: str | None = None
        self._under_cursor: Step | None = None

    @property
    def step(self) -> Step | None:
        """The step under the cursor. Until that is moved, it is the step that answers."""
        if self._turn is None or not self._rows:
            return None
        return self._turn.steps.get(self._cursor or "") or self._turn.writer or self._rows[0].step

    def show(self, turn: TurnRecord | None, styles: Styles) -> None:
        is_another = (turn and turn.id) != (self._turn and self._turn.id)
        if is_another and not (turn and turn.inherited):  # A steered copy keeps the user's place.
            self._folded, self._opened, self._cursor = set(), set(), None
        self._turn, self._styles = turn, styles
        self._rebuild()
        self._follow()

    def _follow(self) -> None:
        """Until the cursor is moved, it shows the work under way, or else what came of it."""
        if self._cursor is None:
            rows = list(enumerate(self._rows))
            busy = [n for n, row in rows if row.step.status in _UNDER_WAY]
            ends = [n for n, row in rows if row.decides or (row.view.strong and not row.continues)]
            for index in (busy or ends)[-1:]:
                self._scroll_to_row(index)

    def move_cursor(self, rows: int) -> None:
        if self._rows:
            paths = [row.step.path for row in self._rows if not row.continues]
            index = paths.index(self._rows[self._index()].step.path) + rows
            self._go_to(paths[max(0, min(index, len(paths) - 1))])

    def fold(self) -> None:
        """Fold the step, or go to its parent if there is nothing to fold."""
        if (step := self.step) is not None:
            if any(parent_of(row.step.path) == step.path for row in self._rows):
                self._folded.add(step.path)
                self._opened.discard(step.path)
                self._go_to(step.path)
            else:
                self._go_to(parent_of(step.path) or step.path)

    def unfold(self) -> None:
        if (step := self.step) is not None:
            view = self._rows[self._index()].view
            if view.folds:
                self._opened.add(parent_of(step.path) or "")
            if view.closed:
                self._opened.add(step.path)
            self._folded.discard(step.path)
            self._go_to(step.path)

    def open_marked(self) -> None:
        if self._turn is not None and (step := self.step) is not None:
            self.post_message(self.Opened(self._turn, step))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            for row in self._rows[offset.y + self.scroll_offset.y :][:1]:
                self._go_to(row.step.path)
            if event.chain > 1:
                self.open_marked()

    def on_resize(self) -> None:
        self._rebuild()
        self._follow()

    def watch_show_vertical_scrollbar(self) -> None:
        self.call_after_refresh(self.on_resize)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        line = []
        if y < len(self._rows):
            line = render_row(self._rows[y], width, self._styles)
            if self.has_focus and self._is_marked(self._rows[y]):
                line = [Segment(segment.text, self._styles.cursor) for segment in line]
        return self.strip_of(line, self.size.width)

    def _is_marked(self, row: Row) -> bool:
        return row.step is self._under_cursor and not row.decides

    def _index(self) -> int:
        step = self.step
        return next((index for index, row in enumerate(self._rows) if row.step is step), 0)

    def _go_to(self, path: str) -> None:
        self._cursor = path
        self._rebuild()
        self._scroll_to_row(self._index(), sum(map(self._is_marked, self._rows)))
        self.post_message(self.Moved())

    def _scroll_to_row(self, index: int, height: int = 1) -> None:
        self.scroll_to_region(Region(0, index, 1, height), animate=False, immediate=True)

    def _make_rows(self) -> list[Row]:
        width = self.scrollable_content_region.width
        return rows_of(self._turn, self._folded, self._opened, width) if self._turn else []

    def _rebuild(self) -> None:
        before = len(self._rows)
        self._rows = self._make_rows()
        self._under_cursor = self.step
        if self._cursor and all(row.step is not self._under_cursor for row in self._rows):
            path = self._cursor  # Its branch was pruned, and must not fold over it.
            while path := parent_of(path) or "":
                self._opened.add(path)
            self._rows = self._make_rows()
        self.virtual_size = Size(0, len(self._rows))
        in_view = [self.render_line(y) for y in range(min(self.size.height, len(self._rows)))]
        if in_view != self._in_view or len(self._rows) != before:
            self._in_view = in_view
            self.refresh(layout=len(self._rows) != before)
