"""As much of a document as one tool result holds, and where to go on."""

import re

from pydantic import Field

from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document
from ponder.agents.material.wrapper import wrap
from ponder.agents.text.format import plural
from ponder.agents.tools.material_tool import Arguments

_MOST_CHARACTERS = 24_000
_MOST_LINES = 2_000
_WAY_ON = re.compile(r"Go on with first = (\d+)[^\n]*\)\Z")


class Range(Arguments):
    first: int = Field(1, description="the first line, or for a document the first page or sheet")
    last: int = Field(0, description="the last line, page or sheet")
    line: int = Field(1, description="the line to start from within that first page or sheet")
    skip: int = Field(0, ge=0, description="characters to skip, to go on within a very long line")


def excerpt_of(document: Document, wanted: Range, is_numbered: bool = False) -> str:
    within = document.excerpt(max(wanted.first, 1), max(wanted.last, 0) or None)
    text = within.text
    start = _after_lines(text, 0, wanted.line - 1) + wanted.skip
    if start and start >= len(text):
        raise BadInput(f"{document.source}: ends before that place.")
    end = min(start + _MOST_CHARACTERS, _after_lines(text, start, _MOST_LINES))
    if not text[end:].strip():
        return wrap(within.slice(start, end), within.line_at(start) if is_numbered else None)
    # A result ends with a page if it can, and else with a line.
    breaks = (within.starts[within.number_at(end) - within.first], text.rfind("\n", 0, end) + 1)
    end = next((each for each in breaks if each > start + (end - start) // 2), end)
    shown = wrap(within.slice(start, end), within.line_at(start) if is_numbered else None)
    size = plural(document.last, document.unit)
    return f"{shown}\n(This is only a part. It has {size}. Go on with {_place(within, end)}.)"


def next_first(excerpt: str) -> int | None:
    """The `first` with which to go on, if the excerpt was cut."""
    return int(way_on[1]) if (way_on := _WAY_ON.search(excerpt)) else None


def _after_lines(text: str, offset: int, count: int) -> int:
    for _ in range(count):
        if not (offset := text.find("\n", offset) + 1):
            return len(text)
    return offset


def _place(document: Document, offset: int) -> str:
    """The arguments that lead to this offset."""
    arguments = [f"first = {document.number_at(offset)}"]
    if document.unit != "line" and (line := document.line_at(offset)) > 1:
        arguments.append(f"line = {line}")
    if skip := offset - document.text.rfind("\n", 0, offset) - 1:
        arguments.append(f"skip = {skip}")
    return ", ".join(arguments)
