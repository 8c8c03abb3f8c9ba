"""Markdown's blocks, parsed and drawn as lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.console import JustifyMethod
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ponder.agents.text.clean import printable
from ponder.agents.text.markdown.dialect import new_parser
from ponder.tui.rendering.code import render_code
from ponder.tui.rendering.maths import inline_text, lift_displays, render_display
from ponder.tui.rendering.spans import copied_as
from ponder.tui.rendering.styles import BOLD, Line, Styles, indent, paragraphs, plain, wrap
from ponder.tui.rendering.table import (
    column_widths,
    is_cramped,
    render_heading,
    render_records,
    render_rows,
)

_ITALIC = Style(italic=True)
_EMPHASIS = {"strong": BOLD, "em": _ITALIC, "s": Style(strike=True)}
_ALIGNMENT: dict[object, JustifyMethod] = {
    "text-align:right": "right",
    "text-align:center": "center",
}


def parse(source: str) -> list[SyntaxTreeNode]:
    return SyntaxTreeNode(_parser().parse(source)).children


def language_of(code: SyntaxTreeNode) -> str:
    return "".join(code.info.split()[:1])


@dataclass
class Painter:
    """Draws one block at the top level, or one part of a long one after another."""

    styles: Styles
    code_count: int | None = None
    """The blocks of code so far, if they are numbered."""
    _is_resumed: bool = False
    _last_item: tuple[str, int] = ("", 0)
    """Its number as it was written, and as it was shown."""
    _columns: Sequence[int] = ()

    def paint(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        lines = self._block(node, width)
        self._is_resumed = True
        return lines

    def _block(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        styles = self.styles
        match node.type:
            case "heading":
                return self._heading(node, width)
            case "fence" | "code_block":
                label = "" if self._is_resumed and node.level == 0 else self._caption(node)
                return render_code(node.content, language_of(node), width, styles, label)
            case "bullet_list" | "ordered_list":
                return self._list(node, width)
            case "blockquote":
                bar = Segment("│ ", styles.muted)
                return indent(
                    paragraphs(self._block(n, width - 2) for n in node.children), bar, bar
                )
            case "hr":
                return [[Segment("─" * width, styles.faint)]]
            case "table":
                return self._table(node, width)
            case "maths_paragraph":
                return [line for n in node.children for line in self._block(n, width)]
            case "maths_display":
                return render_display(node.content, width, styles)
        return wrap(self._inline(node, styles.text), width)

    def _heading(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        """The levels differ without colour too."""
        styles, level = self.styles, int(node.tag[1])
        looks = [styles.primary + BOLD] * 3 + [styles.strong + _ITALIC, styles.text + _ITALIC]
        lines = wrap(self._inline(node, [*looks, styles.muted + _ITALIC][level - 1]), width)
        if level <= 2:
            length = max(map(Segment.get_line_length, lines))
            rule = ("━" * length, styles.primary) if level == 1 else ("─" * length, styles.muted)
            lines.append([Segment(*rule)])
        return lines

    def _caption(self, code: SyntaxTreeNode) -> str:
        if self.code_count is None:
            return code.info.strip()
        self.code_count += 1
        return " · ".join(filter(None, [f"code {self.code_count}", code.info.strip()]))

    def _list(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        """Items keep their numbers, which may be years or a countdown. Only 1. 1. 1. counts up."""
        lines: list[Line] = []
        written, number = self._last_item if node.level == 0 else ("", 0)
        for item in node.children:
            written, number = item.info, number + 1 if item.info == written else int(item.info or 0)
            marker = f"{number}. " if node.type == "ordered_list" else "• "
            body = [line for n in item.children for line in self._block(n, width - len(marker))]
            lines += indent(body or [[]], Segment(marker, self.styles.primary))
        if node.level == 0:
            self._last_item = written, number
        return lines

    def _table(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        """A later part keeps the columns of the one before, or else has its own heading."""
        styles = self.styles
        header, *body = (row.children for part in node.children for row in part.children)
        names = [self._inline(cell, styles.strong) for cell in header]
        rows = [[self._inline(cell, styles.text) for cell in row] for row in body]
        alignment = [_ALIGNMENT.get(cell.attrs.get("style"), "left") for cell in header]
        before = self._columns if node.level == 0 else ()
        widths = self._columns = column_widths([names, *rows], before, width)
        if rows and is_cramped([names, *rows], widths, width):
            self._columns = ()
            return render_records(names, rows, width, self._is_resumed)
        lines = render_rows(rows, widths, alignment)
        if widths == before:
            return lines
        heading = render_heading(names, widths, alignment, styles)
        return [[], *heading, *lines] if before else heading + lines

    def _inline(self, parent: SyntaxTreeNode, style: Style) -> Text:
        styles, text = self.styles, Text()
        for node in parent.children:
            match node.type:
                case "softbreak" | "hardbreak":  # Poems and addresses keep their lines.
                    text.append("\n")
                case "code_inline":
                    text.append(node.content, style + styles.accent)
                case "maths":
                    converts = node.meta["is_convertible"] and not styles.ascii
                    shown = inline_text(node.content) if converts else node.content
                    text.append(printable(shown), style + copied_as(node.content))
                case "link" | "image":
                    label = self._inline(node, style + styles.primary + Style(underline=True))
                    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
                    text.append_text(label)
                    if address.removeprefix("mailto:") != label.plain:
                        text.append_text(plain(f" ({address})", styles.muted))
                    if title := node.attrs.get("title"):
                        text.append_text(plain(f' "{title}"', styles.muted))
                case _ if node.children:
                    text.append_text(self._inline(node, style + _EMPHASIS.get(node.type)))
                case _:  # An entity such as &#27; decodes to a control character only now.
                    text.append(printable(node.content), style)
        return text


@cache
def _parser() -> MarkdownIt:
    parser = new_parser()
    parser.core.ruler.push("maths_display", lift_displays)
    return parser
