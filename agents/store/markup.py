"""A reply's Markdown, made fit for another program to show. HTML in it stays text."""

import re
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from ponder.agents.text import printable

_MATHS = (
    r"\\\(.{1,999}?\\\)|\\\[.{1,4999}?\\\]|\$\$.{1,4999}?\$\$|\$(?!\s)[^$\n]{1,999}(?<!\s)\$(?!\d)"
)
_FORMULA = re.compile(_MATHS, re.DOTALL)
_LINK = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
# The character that makes a tag, an image, or a link of another scheme out of what follows it.
_OPENER = rf"<(?=[A-Za-z/!?])(?!https?://[^\s<>]*>)|!(?=\[)|\](?=\((?!<?(?i:{_LINK.pattern})))"


def as_html(text: str) -> str:
    # Once more afterwards, since entities and the %-escapes of links are decoded on the way.
    return printable(_parser().render(printable(text)))


def as_inert_markdown(text: str) -> str:
    """Outside code it has no tags, images or strange links, and it leaves no fence open."""
    lines, parser = printable(text).split("\n"), _parser()
    tokens = parser.parse("\n".join([*lines, "", "end"]))
    code = {n for t in tokens if t.type in ("fence", "code_block") and t.map for n in range(*t.map)}
    closing = [tokens[-1].markup] if tokens[-1].type == "fence" else []
    escaped = (line if n in code else _defused(line) for n, line in enumerate(lines))
    if _is_inert(defused := "\n".join([*escaped, *closing])):
        return defused
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "\n".join(lines)))])
    return "\n".join([fence, *lines, fence])


def _is_inert(text: str) -> bool:
    """As a viewer that allows everything reads it, which a line-by-line edit cannot foresee."""
    found: dict[str, Any] = {}
    blocks = _lax_parser().parse(text, found)
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    links = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    links += [reference["href"] for reference in found.get("references", {}).values()]
    is_active = any(token.type in ("html_block", "html_inline", "image") for token in tokens)
    return not is_active and all(map(_LINK.match, links))


def _defused(line: str) -> str:
    """In a formula, a space after `<` changes nothing, where an entity would break it."""

    def escape(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if len(found[0]) > 1:
            return re.sub(_OPENER, r"\g<0> ", found[0])
        return "&lt;" if found[0] == "<" else f"{found[0]} "

    line = re.sub(rf"^( *\[[^\]]+\])(?=:\s*+(?!<?{_LINK.pattern})\S+\s*$)", r"\1 ", line)
    return re.sub(
        rf"(?<![`\\])(?P<code>`++).{{1,999}}?(?<!`)(?P=code)(?!`)|{_MATHS}|{_OPENER}", escape, line
    )


@cache
def _lax_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "breaks": True, "highlight": _highlight}
    # An image would be fetched as soon as the page opens, so it is left as a link.
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("image")
    parser.validateLink = lambda url: bool(_LINK.match(url))  # type: ignore[method-assign]
    parser.inline.ruler.before("escape", "maths", _keep_maths)
    return parser


def _keep_maths(state: StateInline, silent: bool) -> bool:
    formula = _FORMULA.match(state.src, state.pos, state.posMax)
    if formula is not None:
        if not silent:
            state.push("text", "", 0).content = formula[0]
        state.pos = formula.end()
    return formula is not None


def _highlight(code: str, language: str, attributes: str) -> str:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""
