"""Plain-ASCII mode: the interface's own marks and lines, swapped on their way to the terminal."""

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

_LOOKALIKES = {
    "-": "─—–▁▔",
    "=": "━",
    "|": "│├▌▊▎┃",
    "+": "╭╮╰╯┌┐┘✓",
    "`": "└",
    "*": "•●★⠋⠙⠹⠸⠼⠴⠦⠧",
    ">": "›▸❯→↪",
    "v": "▾↓",
    "^": "↑",
    "<": "←‹",
    "x": "✗×",
    "o": "○",
    "/": "⊘",
    "#": "■",
    ".": "·…",
    '"': "“”",
}
_TABLE = str.maketrans({char: plain for plain, chars in _LOOKALIKES.items() for char in chars})


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(_TABLE), style) for text, style, _ in segments]
