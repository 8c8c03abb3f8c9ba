"""Replies and typed text, made fit for another program to show. HTML in them stays text."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from ponder.agents.text.clean import printable
from ponder.agents.text.markdown.dialect import ADDRESS, new_parser, prepared
from ponder.agents.text.markdown.portable import as_portable, code_span, fenced
from ponder.agents.text.markdown.tables import LINE_BREAK


def as_html(reply: str) -> str:
    parser = _html_parser()
    tokens = parser.parse(prepared(reply))
    _keep_numbers(tokens)
    # Once more afterwards, since entities and the %-escapes of links are decoded on the way.
    return printable(parser.renderer.render(tokens, parser.options, {}))


def as_inert_markdown(reply: str) -> str:
    """Outside code it has no images, strange links or tags but <br>, and leaves no fence open."""
    text = as_portable(reply)
    has_a_fence = "```" in text or "~~~" in text
    if has_a_fence and (last := _lax_parser().parse(text + "\n\nend")[-1]).type == "fence":
        text = text.removesuffix("\n") + "\n" + last.markup
    return text if _is_inert(text) else fenced(printable(reply))


def as_literal_text(typed: str) -> str:
    """Plain text, unchanged: as it is if Markdown makes nothing of it, and else in a fence."""
    text = printable(typed)
    return text if _is_plain(text) else fenced(text)


def as_literal_line(typed: str) -> str:
    """The same for the end of a heading or a sentence, where code takes the place of a fence."""
    text = printable(typed)
    return text if _is_plain(f"a {text}") and not text.endswith("#") else code_span(text)


def _is_plain(text: str) -> bool:
    """Whether ponder and other viewers would both show just these lines."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    for parser in (_lax_parser(), _html_parser()):
        tokens = list(_flat(parser.parse(text)))
        kinds = {token.type for token in tokens} - {"paragraph_open", "paragraph_close", "inline"}
        shown = [token.content.rstrip() for token in tokens if token.type == "text"]
        if not kinds <= {"text", "softbreak", "hardbreak"} or shown != lines:
            return False
    return True


def _is_inert(text: str) -> bool:
    """As a viewer that allows everything reads it, which an edit block by block cannot foresee."""
    if "<" not in text and "[" not in text:  # Every tag, image and link has one.
        return True
    found: dict[str, Any] = {}
    tokens = list(_flat(_lax_parser().parse(text, found)))
    links = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    links += [reference["href"] for reference in found.get("references", {}).values()]
    is_active = any(
        token.type in ("html_block", "html_inline", "image")
        and not (token.type == "html_inline" and LINE_BREAK.fullmatch(token.content))
        for token in tokens
    )
    return not is_active and all(map(ADDRESS.match, links))


def _flat(blocks: Sequence[Token]) -> Iterator[Token]:
    return (token for block in blocks for token in (block, *(block.children or ())))


@cache
def _lax_parser() -> MarkdownIt:
    """Stands for other programs' viewers, so it must not be ponder's dialect."""
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


@cache
def _html_parser() -> MarkdownIt:
    parser = new_parser()
    parser.options["highlight"] = _highlight
    for kind, rule in (("maths", _maths), ("image", _image), ("fence", _fence)):
        parser.add_render_rule(kind, rule)
    return parser


def _keep_numbers(tokens: Sequence[Token]) -> None:
    """A browser counts a list's items, whose own numbers may be years or a countdown."""
    previous: dict[int, int] = {}
    for token in tokens:
        if token.type == "ordered_list_open":
            previous[token.level + 1] = int(token.attrs.get("start", 1))
        elif token.type == "list_item_open" and token.info:
            if int(token.info) != previous[token.level]:
                token.attrs["value"] = int(token.info)
            previous[token.level] = int(token.info)


def _maths(renderer: RendererHTML, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    return escape(tokens[at].content).replace("\n", "<br />\n")


def _image(renderer: RendererHTML, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    """An image would be fetched as soon as the page opens, so it is left as a link."""
    address = str(tokens[at].attrs["src"])
    return f'<a href="{escape(address)}">{escape(tokens[at].content or address)}</a>'


def _fence(renderer: RendererHTML, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    """What follows the language, such as a file's name, is shown above the code."""
    info = tokens[at].info.strip()
    label = (
        f'<div class="muted">{escape(info)}</div>' if not re.fullmatch(r"[\w+#-]*", info) else ""
    )
    return label + renderer.fence(tokens, at, *rest)


def _highlight(code: str, language: str, attributes: str) -> str:
    """Empty where the code is better left plain."""
    import pygments
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        tokens = list(get_lexer_by_name(language, stripnl=False).get_tokens(code))
    except ClassNotFound:
        return ""
    if "".join(text for _, text in tokens).removesuffix("\n") != code.removesuffix("\n"):
        return ""  # A few lexers drop or rewrite text.
    return pygments.format(tokens, HtmlFormatter(nowrap=True))
