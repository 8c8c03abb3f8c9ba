"""The parser, put together from CommonMark and the rules in this package."""

import re
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from ponder.agents.text.clean import printable
from ponder.agents.text.markdown.backslashes import backslash_rules
from ponder.agents.text.markdown.emphasis import emphasis_rules
from ponder.agents.text.markdown.fences import with_fences_mended
from ponder.agents.text.markdown.maths import maths_rules
from ponder.agents.text.markdown.tables import table_rules

ADDRESS = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
"""How a link's address starts. Anything else, such as the `y` of `d[i](y)`, makes no link."""
CODE_TOKENS = ("fence", "code_block")


def new_parser() -> MarkdownIt:
    """A parser for text that has been `prepared`. The caller may add rules for its own layout."""
    # With HTML off, List<int> stays text. With references off, no block depends on a later one.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("reference")
    parser.validateLink = lambda url: bool(ADDRESS.match(url))  # type: ignore[method-assign]
    parser.block.ruler.before("blockquote", "too_deep", _too_deep)
    return parser.use(table_rules).use(maths_rules).use(emphasis_rules).use(backslash_rules)


def prepared(reply: str) -> str:
    """A whole reply, ready to be parsed, in one go or a few blocks at a time."""
    return with_fences_mended(printable(reply))


@cache
def block_parser() -> MarkdownIt:
    """One that all share, which leaves the text within each block unparsed."""
    return new_parser().disable("inline")


def blocks_of(reply: str) -> list[Token]:
    return block_parser().parse(prepared(reply).removesuffix("\n") + "\n")


class CodeBlock(NamedTuple):
    code: str
    """It ends with a newline, as a file does: `git apply` refuses a diff without one."""
    language: str
    """That which its fence names, if any."""


def code_blocks(reply: str) -> list[CodeBlock]:
    return [
        CodeBlock(token.content, re.split(r"[^\w+#-]", token.info.strip().lower())[0])
        for token in blocks_of(reply)
        if token.type in CODE_TOKENS
    ]


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Stop nesting lists and quotes just before markdown-it would drop the rest of the text."""
    return state.level >= state.md.options.maxNesting - 2 and paragraph(state, start, end, silent)
