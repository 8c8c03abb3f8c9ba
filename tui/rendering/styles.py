"""A theme as the styles that renderers draw with, and the layout helpers that they share."""

from collections.abc import Iterable, Mapping

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ponder.agents.text.clean import printable
from ponder.themes import Theme

Line = list[Segment]

CONSOLE = Console(
    width=10_000, color_system="truecolor", markup=False, emoji=False, highlight=False
)


class Styles:
    def __init__(self, theme: Theme, ascii: bool = False, keys: Mapping[str, str] = {}) -> None:
        """`keys` has the key by which hints name each action."""
        self.keys = keys
        colours = theme.colours
        self.theme = theme
        self.ascii = ascii
        self.text = Style(color=colours.text)
        self.strong = Style(color=colours.text, bold=True)
        self.muted = Style(color=colours.muted, dim=colours.muted == colours.text or None)
        self.faint = Style(color=colours.border)
        self.primary = Style(color=colours.primary)
        self.accent = Style(color=colours.accent)
        self.success = Style(color=colours.success)
        self.warning = Style(color=colours.warning)
        self.error = Style(color=colours.error)
        self.surface = Style(bgcolor=colours.surface)
        self.cursor = Style(
            color=colours.primary, bgcolor=colours.background, bold=True, reverse=True
        )


BOLD, DIM = Style(bold=True), Style(dim=True)


def plain(text: str, style: Style | str = "") -> Text:
    """Outside text, never read as markup or obeyed by the terminal."""
    return Text(printable(text), style)


def line_of(text: Text, width: int | None = None) -> Line:
    """One line, cut with an ellipsis if it is wider than `width`."""
    if width is not None and text.cell_len > width:
        text = text.copy()
        text.truncate(max(width, 1), overflow="ellipsis")
    return list(Segment.apply_style(text.render(CONSOLE), CONSOLE.get_style(text.style)))


def at_both_ends(left: Text, right: Text, width: int, gap: int = 1) -> Line:
    """The right end is kept when they do not both fit."""
    room = max(width - right.cell_len, 0)
    cut = line_of(left, room - gap * bool(right))
    return Segment.adjust_line_length(cut, room) + line_of(right)


def wrap(text: Text, width: int) -> list[Line]:
    if text.cell_len <= width and text.plain.isprintable():  # Most are short, and wrapping is slow.
        return [line_of(text)]
    return [line_of(row) for row in text.wrap(CONSOLE, max(width, 2), tab_size=4)]


def indent(lines: Iterable[Line], first: Segment, rest: Segment | None = None) -> list[Line]:
    """Put `first` before the first line, and `rest`, or as many spaces, before the others."""
    rest = rest or Segment(" " * first.cell_length)
    return [[rest if number else first, *line] for number, line in enumerate(lines)]


def fill(line: Line, width: int, style: Style) -> Line:
    """The line on a background that reaches to `width`."""
    return list(Segment.apply_style(Segment.adjust_line_length(line, width), style))


def paragraphs(blocks: Iterable[list[Line]]) -> list[Line]:
    """The blocks that have any lines, with a blank line between each two."""
    lines: list[Line] = []
    for block in filter(None, blocks):
        lines += [[], *block] if lines else block
    return lines


def dotted_rows(parts: Iterable[Text], width: int, styles: Styles) -> list[Text]:
    """The parts with dots between them. A row ends between two parts, and not within one."""
    rows: list[Text] = []
    for part in parts:
        if (
            rows
            and (joined := Text.assemble(rows[-1], (" · ", styles.muted), part)).cell_len <= width
        ):
            rows[-1] = joined
        else:
            rows.append(part)
    return rows


def meter(fraction: float, cells: int, style: Style, styles: Styles) -> Text:
    full = round(fraction * cells)
    return Text.assemble(("━" * full, style), ("─" * (cells - full), styles.faint))
