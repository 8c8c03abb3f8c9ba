"""Finds the lines that match a pattern which a model wrote, in bounded time and memory."""

import math
import time
from collections.abc import Iterator

import regex

from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document

_SECONDS = 5
_AROUND = 100  # The characters on each side of a match's start that are shown of a long line.
_MOST_REPEATS = 20_000
_REPEAT = regex.compile(r"(\)\s*)?\{\s*(\d{1,12})")


class Grep:
    """Its time is shared by all the documents that it is given."""

    def __init__(self, pattern: str) -> None:
        # Compiling has no time limit, and writes out each repeat: a{999} in (…){999} is a million.
        repeats = [(group, max(int(count), 1)) for group, count in _REPEAT.findall(pattern)]
        longest = max((count for group, count in repeats if not group), default=1)
        if longest * math.prod(count for group, count in repeats if group) > _MOST_REPEATS:
            raise BadInput("The pattern repeats too much. Use + or * in place of a count.")
        try:
            self._pattern = regex.compile(pattern, regex.MULTILINE, cache_pattern=False)
        except (regex.error, RecursionError, ValueError) as error:
            raise BadInput(f"The pattern is not a regular expression: {error}.") from None
        self._seconds_left: float = _SECONDS

    def offsets(self, document: Document) -> Iterator[int]:
        """That of the first match in each line."""
        text, start = document.text, 0
        while start < len(text) and (offset := self._search(text, start)) < len(text):
            yield offset
            start = text.find("\n", offset) + 1 or len(text)

    def _search(self, text: str, start: int) -> int:
        began, seconds = time.process_time(), max(self._seconds_left, 0)
        try:
            match = self._pattern.search(text, start, concurrent=True, timeout=seconds)
        except (TimeoutError, MemoryError):
            raise BadInput("The pattern takes too long to match. Try a simpler one.") from None
        self._seconds_left -= time.process_time() - began
        return match.start() if match else len(text)


def matched_line(document: Document, offset: int) -> str:
    """As in `a.py:12: text`, or `b.pdf, page 3:12: text`."""
    text = document.text
    start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset)
    end = len(text) if end < 0 else end
    left = max(start, min(offset - _AROUND, end - 2 * _AROUND))
    right = min(end, left + 2 * _AROUND)
    shown = "…" * (left > start) + text[left:right].strip() + "…" * (right < end)
    page = "" if document.unit == "line" else f", {document.location(offset)}"
    return f"{document.source}{page}:{document.line_at(offset)}: {shown}"
