"""Markdown as lines. While a reply streams, only its last blocks are rendered again."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from rich import box
from rich.console import JustifyMethod
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ponder.agents.text import printable
from ponder.tui.rendering.code import render_code
from ponder.tui.rendering.look import (
    BOLD,
    CONSOLE,
    Line,
    Look,
    indent,
    paragraphs,
    plain,
    wrap,
)
from ponder.tui.rendering.maths import maths_rules, render_display
from ponder.tui.rendering.spans import copied_as

_ASTERISKS = re.compile(r"(?<=[\w)])\*(?=[\w(])|(?<=\d)\*\*(?=\d)")  # 2*3*4 is not 234
_EMPHASIS = {"strong": BOLD, "em": Style(italic=True), "s": Style(strike=True)}
_ALIGNMENT: dict[object, JustifyMethod] = {
    "text-align:right": "right",
    "text-align:center": "center",
}
# More text can change the last block, and can join it to the one before.
_OPEN_BLOCKS = 2


class MarkdownLines:
    def __init__(self, width: int, look: Look) -> None:
        self._width = width
        self._look = look
        self._settled_source = ""
        self._settled: list[Line] = []

    def render(self, source: str) -> list[Line]:
        try:
            return self._render(source)
        except RecursionError:  # Emphasis can nest without limit.
            return wrap(plain(source, self._look.text), self._width)

    def _render(self, source: str) -> list[Line]:
        if not source.startswith(self._settled_source):
            self._settled_source, self._settled = "", []
        rest = source[len(self._settled_source) :]
        blocks = SyntaxTreeNode(_parser().parse(printable(rest))).children
        rendered = [self._block(block, self._width) for block in blocks]
        if len(blocks) > _OPEN_BLOCKS and (first_open := blocks[-_OPEN_BLOCKS].map):
            self._settled_source += "\n".join(rest.split("\n")[: first_open[0]]) + "\n"
            self._settled = paragraphs([self._settled, *rendered[:-_OPEN_BLOCKS]])
            rendered = rendered[-_OPEN_BLOCKS:]
        return paragraphs([self._settled, *rendered])

    def _block(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        look = self._look
        match node.type:
            case "heading":
                style = (look.primary if node.tag in ("h1", "h2") else look.text) + BOLD
                return wrap(self._inline(node, style), width)
            case "fence" | "code_block":
                return render_code(node.content, "".join(node.info.split()[:1]), width, look)
            case "bullet_list" | "ordered_list":
                return self._list(node, width)
            case "blockquote":
                bar = Segment("│ ", look.muted)
                return indent(
                    paragraphs(self._block(n, width - 2) for n in node.children), bar, bar
                )
            case "hr":
                return [[Segment("─" * width, look.faint)]]
            case "table":
                return self._table(node, width)
            case "maths_paragraph":
                return [line for n in node.children for line in self._block(n, width)]
            case "maths_display":
                return render_display(node.content, width, look)
        return wrap(self._inline(node, look.text), width)

    def _list(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        lines: list[Line] = []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number}. " if node.type == "ordered_list" else "• "
            body = [line for n in item.children for line in self._block(n, width - len(marker))]
            lines += indent(body or [[]], Segment(marker, self._look.primary))
        return lines

    def _table(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        look = self._look
        table = Table(box=box.SIMPLE_HEAD, border_style=look.faint, show_edge=False, pad_edge=False)
        header, *rows = (row for part in node.children for row in part.children)
        for cell in header.children:
            justify = _ALIGNMENT.get(cell.attrs.get("style"), "left")
            table.add_column(self._inline(cell, look.strong), justify=justify, overflow="fold")
        for row in rows:
            table.add_row(*(self._inline(cell, look.text) for cell in row.children))
        return CONSOLE.render_lines(table, CONSOLE.options.update_width(max(width, 2)), pad=False)

    def _inline(self, parent: SyntaxTreeNode, style: Style) -> Text:
        look, text = self._look, Text()
        for node in parent.children:
            match node.type:
                case "softbreak" | "hardbreak":  # Poems and addresses keep their lines.
                    text.append("\n")
                case "code_inline":
                    text.append(node.content, style + look.accent)
                case "maths" if node.markup:
                    shown = node.markup if look.ascii else node.content
                    text.append(printable(shown), style + copied_as(node.markup))
                case "link" | "image":
                    label = self._inline(node, style + look.primary + Style(underline=True))
                    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
                    text.append_text(label)
                    if address.removeprefix("mailto:") != label.plain:
                        text.append_text(plain(f" ({address})", look.muted))
                case _ if node.children:
                    text.append_text(self._inline(node, style + _EMPHASIS.get(node.type)))
                case _:  # An entity such as &#27; decodes to a control character only now.
                    text.append(printable(node.content), style)
        return text


@cache
def _parser() -> MarkdownIt:
    # With HTML off, List<int> stays text. With references off, no block depends on a later one.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.disable("reference").inline.ruler.before("escape", "asterisks", _keep_asterisks)
    return parser.use(maths_rules)


def _keep_asterisks(state: StateInline, silent: bool) -> bool:
    """Pass the asterisks of plain arithmetic through, where Markdown would read emphasis."""
    formula = _ASTERISKS.match(state.src, state.pos, state.posMax)
    if formula is None:
        return False
    if not silent:
        state.push("maths", "", 0).content = formula[0]
    state.pos = formula.end()
    return True
