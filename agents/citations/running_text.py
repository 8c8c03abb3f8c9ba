"""A document without what a person skips in reading it aloud, and so leaves out of a quote."""

from collections import Counter

import regex

from ponder.agents.material.document import Document

_EDGE_LINES = 3
_MARK = regex.compile(
    r"""\[\^[^\]\n]{1,30}\](?!:)
    | \[(?:not\ read|comment|note\ on|struck\ out)\b[^\]\n]*\]
    | ~~[^~\n]+~~
    | (?<=[.,;:”"])(?:\[\d{1,3}\]|\^\(?\d[\d,–-]*\)?)+  # After a stop, it is no index or power.
    | (?<=\p{L}{4})\^\d[\d,–-]*?(?=[.,;]?(?:\ \p{L}|$))
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_TABLE_ROW = regex.compile(r"^\| .* \|$", regex.MULTILINE)
_PAGE_NUMBER = regex.compile(r"\W*(?:(?:\p{L}{1,7}\.? )?0(?: ?(?:/|\p{L}{1,3}) ?0)?|[ivx]{1,5})\W*")


def running_text(document: Document) -> str:
    """No line break is moved, so a match has the same lines as in the document."""
    text = _without_page_edges(document) if document.unit == "page" else document.text
    return _TABLE_ROW.sub(lambda row: row[0].replace("|", ""), _MARK.sub("", text))


def _without_page_edges(document: Document) -> str:
    """Blank the footnotes, page numbers, and headers and footers that recur."""
    ends = [*document.starts[1:], None]
    pages = [document.text[a:b].split("\n") for a, b in zip(document.starts, ends, strict=True)]
    filled = [[at for at, line in enumerate(page) if line.strip()] for page in pages]
    edges = [(each[:_EDGE_LINES], each[: -_EDGE_LINES - 1 : -1]) for each in filled]
    counts = Counter(
        shape
        for page, (top, bottom) in zip(pages, edges, strict=True)
        for shape in {_shape(page[at]) for at in top + bottom}
    )
    for page, both in zip(pages, edges, strict=True):
        for edge in both:
            for at in edge:
                shape = _shape(page[at])
                if counts[shape] < 2 and not (at == edge[0] and _PAGE_NUMBER.fullmatch(shape)):
                    break
                page[at] = ""
        notes = next(
            (at for at, line in enumerate(page) if regex.match(r"\[\^\d+\]:", line)), len(page)
        )
        page[notes:] = [""] * len(page[notes:])
    return "".join(map("\n".join, pages))


def _shape(line: str) -> str:
    return regex.sub(r"\d+", "0", line.strip())
