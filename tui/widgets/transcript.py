"""The chat pane. It renders only the turns in view, so a long session costs what a short one does.

No total height is ever known. The view is anchored to a line of a turn, or follows the end.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from ponder.tui.rendering import spans
from ponder.tui.rendering.card import render_card
from ponder.tui.rendering.styles import Line, Styles, paragraphs
from ponder.tui.rendering.welcome import render_welcome
from ponder.tui.state import ChatState
from ponder.tui.widgets.highlights import Highlights, Place, Point
from ponder.tui.widgets.lines import LineWidget, set_caption

if TYPE_CHECKING:
    from ponder.tui.rendering.turn import TurnLines

_RENDERED_TURNS = 128
_STYLED_ROWS = 500
_WHEEL_LINES = 3
_MARGINS = 3  # The selection bar; a gap and the scroll bar.


class Transcript(LineWidget, can_focus=True):
    FOCUS_ON_CLICK = False

    @dataclass
    class Picked(Message):
        index: int
        on_fold: bool = False

    @dataclass
    class Selected(Message):
        text: str

    def __init__(self, state: ChatState) -> None:
        super().__init__()
        self.highlights = Highlights()
        self._pressed_at: Point | None = None
        self._state = state
        self._turns, self._styles, self._spinner = state.session.turns, state.styles, ""
        self._top: Place | None = None
        self._unfolded: set[int] = set()
        self._window: list[tuple[Place, Line]] = []
        self._rows: list[Line] = []
        self._strips: dict[tuple[Segment, ...] | None, Strip] = {}
        self._strips_styles: object = None
        self._last: list[Line] | None = None
        self._earlier = lru_cache(_RENDERED_TURNS)(self._render_earlier)
        self._live = lru_cache(1)(self._renderer)

    @property
    def is_scrolled_back(self) -> bool:
        return self._top is not None

    def show(self, spinner: str) -> None:
        turns, styles = self._state.session.turns, self._state.styles
        if turns is not self._turns:
            self._top, self.highlights = None, Highlights()
            self._window, self._pressed_at = [], None
        if turns is not self._turns or styles is not self._styles:
            self._earlier.cache_clear()
        self._turns, self._styles, self._spinner = turns, styles, spinner
        self._last = None
        self._lay_out()

    def forget_rendered(self) -> None:
        """For when an earlier turn has changed."""
        self._earlier.cache_clear()

    def toggle_fold(self, index: int) -> None:
        self._unfolded ^= {self._turns[index].id}
        self._last = None
        self._lay_out()

    def follow(self) -> None:
        self._top = None
        self._lay_out()

    def show_top(self) -> None:
        self._top = (0, 0)
        self._lay_out()

    def reveal(self, index: int) -> None:
        if (index, 0) not in (place for place, _ in self._window[:-3]):
            self._top = (index, 0)
        self._lay_out()

    def matches_in(self, index: int) -> list[list[spans.Span]]:
        """Those of the phrase that is sought. The turn is unfolded if that shows one."""
        if not spans.find(self._lines(index), self.highlights.phrase):
            self._unfolded.add(self._turns[index].id)
            self._last = None
        return spans.find(self._lines(index), self.highlights.phrase)

    def show_match(self, index: int, match: list[spans.Span]) -> None:
        self.highlights.match, line = (index, match), match[0][0] if match else 0
        if (index, line) not in (place for place, _ in self._window):
            self._top = (index, line)
            self._lay_out()
            if self._top is not None:
                self.scroll_by_lines(-self.size.height // 3)
        self._lay_out()

    def clear_highlights(self) -> None:
        self.highlights = Highlights()
        self._lay_out()

    @property
    def selected_text(self) -> str:
        return self.highlights.selected_text(self._lines)

    def scroll_by_lines(self, lines: int) -> None:
        if not self._window:
            return
        index, line = self._window[0][0]
        line += lines
        while line < 0 and index > 0:
            index -= 1
            line += len(self._lines(index))
        while index < self._count - 1 and line >= len(self._lines(index)):
            line -= len(self._lines(index))
            index += 1
        self._top = (index, max(line, 0))
        self._lay_out()

    def pick(self, index: int) -> None:
        if self._turns:
            self.post_message(self.Picked(index % self._count))
            self.reveal(0) if index == 0 else self.follow()

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by_lines(-_WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by_lines(_WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._pressed_at, self.highlights.selection = self._point_at(event), None
        self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed_at is not None:
            if not 0 < event.y <= self.size.height:  # Dragging past an edge scrolls.
                self.scroll_by_lines(-1 if event.y <= 0 else 1)
            start, point = self._pressed_at, self._point_at(event)
            if point and (self.highlights.selection or point != start):
                self.highlights.selection = min(start, point), max(start, point)
                self._lay_out()

    def on_mouse_up(self) -> None:
        self.release_mouse()
        pressed_at, self._pressed_at = self._pressed_at, None
        if text := self.selected_text:
            self.post_message(self.Selected(text))
        elif pressed_at is not None and self._turns:
            place, _ = pressed_at
            line = dict(self._window).get(place)
            self.post_message(self.Picked(place[0], bool(line and line[0].text[:1] in ("▸", "▾"))))
        self._lay_out()

    def _point_at(self, event: events.MouseEvent) -> Point | None:
        x, y = event.offset - self.gutter.top_left
        row = max(0, min(y, len(self._window) - 1))
        return (self._window[row][0], max(x - 1, 0)) if self._window else None

    def on_resize(self) -> None:
        self._last = self.highlights.selection = None
        self._lay_out()

    def render_lines(self, crop: Region) -> list[Strip]:
        """A stream moves every row up. One that was on screen need not be styled again."""
        styles = (self.styles.border_left, self.rich_style, self.outer_size, crop.column_span)
        if styles != self._strips_styles or len(self._strips) > _STYLED_ROWS:
            self._strips_styles, self._strips = styles, {}
        # Just after the pane has shrunk, it has rows for where its border now is.
        strips, top, count = [], self.gutter.top, min(len(self._rows), self.size.height)
        for y in crop.line_range:
            row = tuple(self._rows[y - top]) if 0 <= y - top < count else None
            if row is None or row not in self._strips:
                [self._strips[row]] = super().render_lines(Region(crop.x, y, crop.width, 1))
            strips.append(self._strips[row])
        return strips

    def render_line(self, y: int) -> Strip:
        return self.strip_of(self._rows[y] if y < len(self._rows) else [], self.size.width)

    @property
    def _count(self) -> int:
        return max(len(self._turns), 1)

    @property
    def _width(self) -> int:
        return max(self.size.width - _MARGINS, 12)

    def _thumb(self) -> int | None:
        """The scroll bar's row, judged by turns, or None when the view follows the end."""
        if self._top is None:
            return None
        index, line = self._top
        fraction = (index + line / max(len(self._lines(index)), 1)) / self._count
        return int(fraction * self.size.height)

    def _lay_out(self) -> None:
        height = self.size.height
        if height <= 0:
            return
        if self._top is not None:
            self._window = self._from(self._top, height + 1)
            if len(self._window) <= height:
                self._top = None
        if self._top is None:
            self._window = self._to_end(height)
        del self._window[height:]
        more = f"more below · {self._styles.keys['latest']}"
        set_caption(self, subtitle="" if self._top is None else more)
        self._repaint_changed_rows()

    def _repaint_changed_rows(self) -> None:
        styles, (width, height), thumb = self._styles, self.size, self._thumb()
        rows, window = [], self.highlights.painted(self._window, styles)
        for y in range(height):
            (index, _), line = window[y] if y < len(window) else ((-1, 0), [])
            bar = Segment("▌", styles.primary) if index == self._state.selected else Segment(" ")
            edge = Segment("┃", styles.muted) if y == thumb else Segment(" ")
            rows.append([*Segment.adjust_line_length([bar, *line], max(width - 1, 0)), edge])
        changed = [y for y, (new, old) in enumerate(zip_longest(rows, self._rows)) if new != old]
        self._rows = rows
        if changed:
            self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))

    def _from(self, top: Place, height: int) -> list[tuple[Place, Line]]:
        window: list[tuple[Place, Line]] = []
        index, start = top
        while index < self._count and len(window) < height:
            lines = self._lines(index)[start : start + height]
            window += [((index, number), line) for number, line in enumerate(lines, start)]
            index, start = index + 1, 0
        return window

    def _to_end(self, height: int) -> list[tuple[Place, Line]]:
        index, lacking = self._count, height
        while index > 0 and lacking > 0:
            index -= 1
            lacking -= len(self._lines(index))
        return self._from((index, max(-lacking, 0)), height)

    def _lines(self, index: int) -> list[Line]:
        try:
            return self._cached_lines(index)
        except Exception as error:
            self.report(error)
            return [[Segment(f"Turn {index + 1} cannot be shown.", self._styles.error)], []]

    def _cached_lines(self, index: int) -> list[Line]:
        if index < self._count - 1:
            turn = self._turns[index]
            return self._earlier(index, turn.id, self._width, turn.id in self._unfolded)
        if self._last is None:
            self._last = self._render_last()
        return self._last

    def _render_earlier(self, index: int, id: int, width: int, unfolded: bool) -> list[Line]:
        """All four arguments are the cache's key."""
        return [*self._render_turn(index, self._renderer(id, width, self._styles)), []]

    def _render_last(self) -> list[Line]:
        state, styles, width, offer = self._state, self._styles, self._width, self._state.card
        card = render_card(offer, state.marked_index, width, styles) if offer else []
        if self._turns:
            lines = self._render_turn(
                self._count - 1, self._live(self._turns[-1].id, width, styles)
            )
        else:
            lines = render_welcome(
                state.roles, state.session.context.folder, state.folder_offer, width, styles
            )
        return paragraphs([lines, card])

    def _renderer(self, id: int, width: int, styles: Styles) -> "TurnLines":
        from ponder.tui.rendering.turn import TurnLines  # See `preload`.

        return TurnLines(width, styles)

    def _render_turn(self, index: int, renderer: "TurnLines") -> list[Line]:
        turns = self._turns
        lines = renderer.render(
            turns[index],
            unfolded=turns[index].id in self._unfolded,
            is_last=index == len(turns) - 1,
            told=turns[index - 1].notices if index else (),
            spinner=self._spinner,
        )
        place, count = self._state.version_of(turns[index])
        version = f"version {place} of {count} · {self._styles.keys['version']} for the next"
        return paragraphs([lines, [[Segment(version, self._styles.muted)]] if count > 1 else []])
