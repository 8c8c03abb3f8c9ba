"""The markdown-it rules that keep formulas whole and give displays their own lines."""

import re
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ponder.tui.rendering.maths.delimiters import closer_end, formula_at, open_display
from ponder.tui.rendering.maths.formula import inline_text

_MAX_LINES = 80
# Each of these stays true however its line goes on. Otherwise a streamed reply could settle
# blocks that later turn out to be inside a formula.
_NEVER_MATHS = re.compile(r"```|~~~|#+ |\\\[")
_PROSE = re.compile(r"[^\\{]{0,80}?(\*\*[A-Za-z]|`|[A-Za-z]{2} [A-Za-z]{2,} [A-Za-z]{2})")
_LIST_ITEM = re.compile(r"([-+*]|\d+[.)]) ")

_UNDERLINE = re.compile(r"(-+|=+)\s*")
_BREAKS = ("softbreak", "hardbreak")


def maths_rules(parser: MarkdownIt) -> None:
    parser.block.ruler.before("lheading", "maths_paragraph", _paragraph)
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.core.ruler.push("maths_display", _lift_displays)


def _formula(state: StateInline, silent: bool) -> bool:
    found = state.src[state.pos] in "$\\" and formula_at(state.src, state.pos, state.posMax)
    if not found:
        return False
    source, convertible = found
    if not silent:
        token = state.push("maths", "", 0)
        token.content, token.markup = inline_text(source) if convertible else source, source
        if convertible and source.startswith(("$$", r"\[")):
            token.meta["display"] = source
    state.pos += len(source)
    return True


def _paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A paragraph that no blank line, list marker or underline can end inside a formula."""
    line, has_formula = start, False
    while True:
        last = _last_line_of_formulas(state, line, end)
        has_formula |= last > line
        line = last + 1
        if line >= end or _ends_paragraph(state, line, end):
            break
        if not has_formula and _UNDERLINE.fullmatch(_text(state, line)):
            break
    if not has_formula:
        return False
    state.push("paragraph_open", "p", 1).map = [start, line]
    inline = state.push("inline", "", 0)
    inline.content = "\n".join(_text(state, n) for n in range(start, line)).strip()
    inline.children = []
    state.push("paragraph_close", "p", -1)
    state.line = line
    return True


def _last_line_of_formulas(state: StateBlock, line: int, end: int) -> int:
    """The line that closes what `line` opens. A formula still open reaches to the last line."""
    opener = open_display(_text(state, line), 0)
    margin = min(state.blkIndent, state.sCount[line])
    after_blank = False
    for number in range(line + 1, end):
        if opener is None:
            return line
        text = _text(state, number)
        after_blank |= not text
        if (
            number - line > _MAX_LINES
            or _NEVER_MATHS.match(text)
            or (after_blank and _PROSE.match(text.partition("$$")[0]))
            or (state.sCount[number] < margin and _LIST_ITEM.match(text))
        ):
            return line
        if close := closer_end(text, 0, len(text), opener):
            line, opener, after_blank = number, open_display(text, close), False
    return line if opener is None else end - 1


def _ends_paragraph(state: StateBlock, line: int, end: int) -> bool:
    if state.isEmpty(line):
        return True
    if state.sCount[line] < 0 or state.is_code_block(line):
        return False
    parent, state.parentType = state.parentType, "paragraph"
    ends = any(rule(state, line, end, True) for rule in state.md.block.ruler.getRules("paragraph"))
    state.parentType = parent
    return ends


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _lift_displays(state: StateCore) -> None:
    """Split a paragraph at its displays. It stays one block, which streaming settles whole."""
    tokens: list[Token] = []
    for number, token in enumerate(state.tokens):
        children = token.children or []
        if any(map(_is_display, children)) and tokens[-1].type == "paragraph_open":
            tokens[-1].type = "maths_paragraph_open"
            state.tokens[number + 1].type = "maths_paragraph_close"
            tokens += _split(children)
        else:
            tokens.append(token)
    state.tokens = tokens


def _is_display(token: Token) -> bool:
    return "display" in token.meta and token.level == 0  # Not inside emphasis or a link.


def _split(children: list[Token]) -> list[Token]:
    parts: list[Token] = []
    for display, run in groupby(children, _is_display):
        if display:
            parts += [Token("maths_display", "", 0, content=t.meta["display"]) for t in run]
        elif prose := _trimmed(list(run)):
            parts.append(Token("inline", "", 0, children=prose))
    return parts


def _trimmed(prose: list[Token]) -> list[Token]:
    """Prose between displays, without the breaks and the full stop that stood beside them."""
    if prose[0].type == "text":
        prose[0].content = re.sub(r"\A[.,;](?=\s|\Z)", "", prose[0].content).lstrip()
    shown = [
        number
        for number, token in enumerate(prose)
        if token.type not in _BREAKS and (token.type != "text" or token.content.strip())
    ]
    return prose[shown[0] : shown[-1] + 1] if shown else []
