"""A reply's Markdown, made fit for another program to show. HTML in it stays text."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from ponder.agents.text import printable

_MATHS = (
    r"\\\(.{1,999}?\\\)|\\\[.{1,4999}?\\\]|\$\$.{1,4999}?\$\$|\$(?!\s)[^$\n]{1,999}(?<!\s)\$(?!\d)"
)
_FORMULA = re.compile(_MATHS, re.DOTALL)
_LINK = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)


def as_html(text: str) -> str:
    return str(_parser().render(printable(text)))


def as_inert_markdown(text: str) -> str:
    """With its tags escaped outside code, and a fence closed that would swallow what follows."""
    lines, parser = printable(text).split("\n"), _parser()
    tokens = parser.parse("\n".join([*lines, "", "end"]))
    code = {n for t in tokens if t.type in ("fence", "code_block") and t.map for n in range(*t.map)}
    closing = [tokens[-1].markup] if tokens[-1].type == "fence" else []
    escaped = (line if n in code else _without_tags(line) for n, line in enumerate(lines))
    return "\n".join([*escaped, *closing])


def _without_tags(line: str) -> str:
    """In a formula, a space after `<` changes nothing, where an entity would break it."""

    def escape(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        return re.sub(r"<(?=[A-Za-z/!?])", "< ", found[0]) if len(found[0]) > 1 else "&lt;"

    tag = r"<(?=[A-Za-z/!?])(?!https?://[^\s<>]*>)"
    return re.sub(
        rf"(?<![`\\])(?P<code>`++).{{1,999}}?(?<!`)(?P=code)(?!`)|{_MATHS}|{tag}", escape, line
    )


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
