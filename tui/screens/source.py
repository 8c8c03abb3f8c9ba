"""A cited source, opened at its quote."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rich.segment import Segment

from ponder.agents.citations.quotes import check_quote
from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.models.calls import Source
from ponder.agents.runtime.attachments import Attachment
from ponder.tui.rendering.styles import Line, Styles, indent, plain, wrap
from ponder.tui.screens.page import Page

_LINES_AROUND = 300
_LINES_ABOVE_THE_QUOTE = 4


def present_text(
    cited: Source, attached: Iterable[Attachment], folder: str | None
) -> Document | None:
    """The whole source, if it is at hand and still holds the quote. Blocks."""
    documents = [each.document for each in attached if each.name == cited.source]
    if folder is not None:
        with suppress(BadInput):
            documents.append(Folder(Path(folder)).read(cited.source))
    return next((each for each in documents if _quoted_lines(cited, each)), None)


def source_page(cited: Source, document: Document | None, styles: Styles) -> Page:
    """Without the document, it shows the passage that was stored with the answer."""
    shown = document or Document(cited.source, cited.passage)
    quoted, lines = _quoted_lines(cited, shown) or range(1), shown.text.split("\n")
    starts = Document(shown.source, shown.text).starts
    near = range(
        max(quoted.start - _LINES_AROUND, 0), min(quoted.stop + _LINES_AROUND, len(starts))
    )

    def margin(index: int) -> str:
        if document is None:
            return ""
        number = document.number_at(starts[index])
        is_new = index == near.start or number != document.number_at(starts[index - 1])
        return f"{number if is_new else '':>{len(str(document.last))}} "

    def rows(indexes: Iterable[int], width: int) -> list[Line]:
        rendered = []
        for index in indexes:
            style, number = styles.accent if index in quoted else styles.text, margin(index)
            text = wrap(plain(lines[index][:5000], style), width - len(number) - 2)
            mark = Segment("▌ " if index in quoted else "  ", styles.accent)
            rendered += indent(indent(text or [[]], mark, mark), Segment(number, styles.muted))
        return rendered

    def first_row(width: int) -> int:
        return len(rows(range(near.start, quoted.start), width)) - _LINES_ABOVE_THE_QUOTE

    title = f"{cited.source}, {cited.location}" + (" · as it was read" if document is None else "")
    return Page(title, lambda width: rows(near, width), first_row=first_row)


def _quoted_lines(cited: Source, document: Document) -> range | None:
    """The indexes of the lines of text, whatever the document is cited by."""
    by_line = Document(document.source, document.text)
    number = min(int(re.findall(r"\d+", f"{cited.location} 1")[0]), document.last)
    near = by_line.number_at(document.starts[max(number, 1) - 1])
    if (found := check_quote(cited.quote, by_line, near)).verified:
        return range(found.number - 1, int(re.findall(r"\d+", found.location)[-1]))
    at = document.text.find(cited.quote)
    return None if at < 0 else range(by_line.number_at(at) - 1, by_line.number_at(at))
