"""A table: columns as wide as their cells, of which the widest wrap when they do not fit."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import JustifyMethod
from rich.segment import Segment
from rich.text import Text

from ponder.tui.rendering.styles import Line, Styles, wrap

Row = Sequence[Text]

_GAP = "   "
_NARROWEST = 2
_SHORT_WORD = 9


def column_widths(rows: Sequence[Row], at_least: Sequence[int], room: int) -> list[int]:
    widths = [
        max(cell_len(line) for cell in column for line in cell.plain.expandtabs(4).split("\n"))
        for column in zip(*rows, strict=True)
    ]
    widths = [max(*pair, 1) for pair in zip_longest(widths, at_least, fillvalue=1)]
    room -= len(_GAP) * (len(widths) - 1)
    cap = max(min(max(widths), room), _NARROWEST)
    while cap > _NARROWEST and sum(min(width, cap) for width in widths) > room:
        cap -= 1
    return [min(width, cap) for width in widths]


def is_cramped(rows: Sequence[Row], widths: Sequence[int], room: int) -> bool:
    """Whether the columns overflow, or would break short words and numbers."""
    return sum(widths) + len(_GAP) * (len(widths) - 1) > room or any(
        width < cell_len(word) <= _SHORT_WORD
        for row in rows
        for cell, width in zip(row, widths, strict=True)
        for word in cell.plain.split()
    )


def render_records(names: Row, rows: Sequence[Row], room: int, is_resumed: bool) -> list[Line]:
    """Each row as lines of `name: value`."""
    lines: list[Line] = []
    for row in rows:
        lines += [[]] if lines or is_resumed else []
        for name, cell in zip(names, row, strict=True):
            lines += wrap(Text.assemble(name, ": " if name else "", cell), room)
    return lines


def render_heading(
    names: Row, widths: Sequence[int], alignment: Sequence[JustifyMethod], styles: Styles
) -> list[Line]:
    rule = Segment("─" * (sum(widths) + len(_GAP) * (len(widths) - 1)), styles.faint)
    return [*render_rows([names], widths, alignment), [rule]]


def render_rows(
    rows: Sequence[Row], widths: Sequence[int], alignment: Sequence[JustifyMethod]
) -> list[Line]:
    lines = []
    for row in rows:
        for parts in zip_longest(*map(wrap, row, widths), fillvalue=Line()):
            cells = map(_aligned, parts, widths, alignment)
            lines.append([part for cell in cells for part in (Segment(_GAP), *cell)][1:])
    return lines


def _aligned(line: Line, width: int, alignment: JustifyMethod) -> Line:
    spare = width - Segment.get_line_length(line)
    before = {"right": spare, "center": spare // 2}.get(alignment, 0)
    return [Segment(" " * before), *line, Segment(" " * (spare - before))]
