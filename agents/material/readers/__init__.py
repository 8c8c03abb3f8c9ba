"""One reader for each format. Only the converter's child imports them, as their libraries are slow.

A reader's `read(data)` gives a text for each page, slide or sheet, or one text if there are none.
"""

import gc
from importlib import import_module
from typing import NamedTuple

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.document import Unit
from ponder.agents.material.readers.marks import with_shifts_written

ENCRYPTED = "is encrypted. Save a copy without the password."


class Format(NamedTuple):
    name: str
    reader: str
    """Its module in this package."""
    suffixes: tuple[str, ...]
    unit: Unit = "line"
    signature: bytes | None = None
    """For a zip archive, what its `mimetype` file holds, or else the folder of its main part."""


PDF = Format("PDF", "pdf", (".pdf",), "page")
RTF = Format("RTF", "rtf", (".rtf",))
HTML = Format("HTML", "html", (".html", ".htm", ".xhtml"))
NOTEBOOK = Format("a notebook", "notebook", (".ipynb",))
_OPEN = b"application/vnd.oasis.opendocument."
FORMATS = (
    PDF,
    RTF,
    HTML,
    Format("e-mail", "email", (".eml",)),
    NOTEBOOK,
    Format("Word", "word", (".docx", ".docm"), "line", b"word"),
    Format("PowerPoint", "powerpoint", (".pptx", ".pptm"), "slide", b"ppt"),
    Format("Excel", "excel", (".xlsx", ".xlsm"), "sheet", b"xl"),
    Format("OpenDocument", "opendocument", (".odt",), "line", _OPEN + b"text"),
    Format("OpenDocument", "opendocument", (".odp",), "slide", _OPEN + b"presentation"),
    Format("OpenDocument", "opendocument", (".ods",), "sheet", _OPEN + b"spreadsheet"),
    Format("EPUB", "epub", (".epub",), "line", b"application/epub+zip"),
)


def check_characters(count: int) -> None:
    if count > limits.DOCUMENT_CHARACTERS:
        raise BadInput(f"has more than {limits.DOCUMENT_CHARACTERS:,} characters, the limit.")


def read_as(kind: str, data: bytes) -> list[str]:
    """`kind` is the name of a format."""
    reader = next(each.reader for each in FORMATS if each.name == kind)
    gc.disable()  # Its passes over a growing tree would make the time grow faster than the input.
    try:
        pages = import_module(f"{__name__}.{reader}").read(data)
    finally:
        gc.enable()
    check_characters(sum(map(len, pages)))
    return list(map(with_shifts_written, pages))
