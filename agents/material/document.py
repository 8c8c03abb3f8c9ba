"""A text with the name of its source, and the lines or pages by which it is cited."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from ponder.agents.errors import BadInput

Unit = Literal["line", "page", "slide", "sheet"]


@dataclass(frozen=True)
class Document:
    """A whole document, or a part of one that keeps the numbering of the whole."""

    source: str
    """A relative path or an address."""
    text: str
    unit: Unit = "line"
    page_starts: tuple[int, ...] = ()
    """The offset of each page, slide or sheet. Empty if the unit is the line."""
    first: int = 1
    """The number of the line or page on which `text` starts."""
    digest: str = ""
    """For a whole PDF, the SHA-256 of its file, from which a page may be drawn later."""

    @staticmethod
    def from_pages(source: str, pages: Sequence[str], unit: Unit) -> "Document":
        texts = [page.strip() + "\n\n" for page in pages]
        starts = tuple(accumulate(map(len, texts[:-1]), initial=0))
        return Document(source, "".join(texts), unit, starts)

    @staticmethod
    def from_fields(fields: Sequence[Any]) -> "Document":
        source, text, unit, page_starts, first = fields
        return Document(source, text, unit, tuple(page_starts), first)

    def as_fields(self) -> list[Any]:
        """A passage as JSON can hold it, for the index and the journal."""
        return [self.source, self.text, self.unit, list(self.page_starts), self.first]

    @cached_property
    def starts(self) -> Sequence[int]:
        """The offset of each line or page."""
        if self.unit != "line":
            return self.page_starts
        return [0, *(newline.end() for newline in re.finditer(r"\n(?!\Z)", self.text))]

    @property
    def last(self) -> int:
        """The number of the last line or page."""
        return self.first + len(self.starts) - 1

    @property
    def extent(self) -> str:
        """All that the text covers, such as "lines 10-24" or "page 3"."""
        return self.location(0, len(self.text))

    def number_at(self, offset: int) -> int:
        """The number of the line or page that holds this offset."""
        return self.first + bisect_right(self.starts, offset) - 1

    def line_at(self, offset: int) -> int:
        """The number of the line that holds this offset. Each page counts its own."""
        number = self.number_at(offset)
        if self.unit == "line":
            return number
        return self.text.count("\n", self.starts[number - self.first], offset) + 1

    def location(self, start: int, end: int = 0) -> str:
        """Where an offset is, as in "line 12", or where `text[start:end]` is: "pages 3-4"."""
        first, last = self.number_at(start), self.number_at(max(start, end - 1))
        return f"{self.unit} {first}" if first == last else f"{self.unit}s {first}-{last}"

    def excerpt(self, first: int, last: int | None = None) -> "Document":
        """The lines or pages from `first` to `last`, both included, or else to the end."""
        if not self.first <= first <= self.last:
            raise BadInput(f"{self.source}: has no {self.unit} {first}, only {self.extent}.")
        if last is not None and last < first:
            raise BadInput(f"{self.source}: the range {first}-{last} ends before it starts.")
        start = self.starts[first - self.first]
        if last is None or last >= self.last:
            return self.slice(start, len(self.text))
        return self.slice(start, self.starts[last - self.first + 1])

    def slice(self, start: int, end: int) -> "Document":
        """The part that holds `text[start:end]`."""
        page_starts: tuple[int, ...] = ()
        if self.unit != "line":
            inside = self.page_starts[
                bisect_right(self.page_starts, start) : bisect_right(self.page_starts, end - 1)
            ]
            page_starts = (0, *(offset - start for offset in inside))
        text = self.text[start:end]
        return Document(self.source, text, self.unit, page_starts, self.number_at(start))
