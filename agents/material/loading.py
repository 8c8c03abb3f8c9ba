"""Makes a `Document` from a file or from bytes, whatever the format."""

import io
import os
import re
import stat
import zipfile
import zlib
from contextlib import nullcontext
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import check_size, text_of
from ponder.agents.material.converter import Converter
from ponder.agents.material.document import Document
from ponder.agents.material.readers import ENCRYPTED, FORMATS, HTML, NOTEBOOK, PDF, RTF, Format
from ponder.agents.material.readers.marks import has_text
from ponder.agents.text.clean import well_formed, with_plain_newlines

# The container of .doc, .xls and .ppt, in which Office also keeps a newer file once encrypted.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def load_bytes(
    data: bytes, source: str, *, html: bool | None = None, converter: Converter | None = None
) -> Document:
    """The contents tell the format, or else the name. `html` says whether text is HTML.

    Pass one `converter` for many documents, to save starting a process for each.
    """
    check_size(len(data), source, limits.most_bytes(source))
    if (format := _format_of(data, source, html)) is None:
        text = with_plain_newlines(_text(data, source))
        if len(text) > (most := limits.most_characters(source)):
            raise BadInput(f"{source}: has more than {most:,} characters, the limit.")
        return Document(source, text)
    with nullcontext(converter) if converter else Converter() as running:
        converted = running.convert(format.name, data, source)
    pages = [with_plain_newlines(well_formed(page)).replace("\0", "") for page in converted]
    if format is PDF and any(pages):  # Even a scan, whose pages a model may look at.
        return replace(Document.from_pages(source, pages, "page"), digest=sha256(data).hexdigest())
    if not any(map(has_text, pages)):
        hint = " It may need JavaScript to show any." if format is HTML else ""
        raise BadInput(f"{source}: holds no text.{hint}")
    if format.unit != "line":
        return Document.from_pages(source, pages, format.unit)
    return Document(source, pages[0])


def has_document_suffix(name: str) -> bool:
    """Whether the name is that of a file which is always converted, as HTML is not."""
    return _format_named(name) not in (None, HTML)


def read_regular_file(
    path: Path,
    source: str,
    limit: int | None = None,
    checked: os.stat_result | None = None,
) -> bytes:
    """Read a file, but never a pipe or a device, which could block for ever.

    With `checked`, the file must be the one that had this status, and no link put in its place.
    """
    limit = limit or limits.most_bytes(source)
    try:
        checked = checked or path.stat()
        if not stat.S_ISREG(checked.st_mode):
            raise BadInput(f"{source}: is not a regular file.")
        check_size(checked.st_size, source, limit)
        with open(path, "rb", opener=_open_without_waiting) as file:
            opened = os.fstat(file.fileno())
            if not (os.path.samestat(opened, checked) and stat.S_ISREG(opened.st_mode)):
                raise BadInput(f"{source}: was replaced while it was being read. Try again.")
            check_size(opened.st_size, source, limit)
            return file.read(opened.st_size or limit)
    except (OSError, ValueError) as error:
        raise BadInput(f"{source}: cannot be read ({getattr(error, 'strerror', error)}).") from None


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _text(data: bytes, source: str) -> str:
    try:
        return text_of(data, f"{source}:")
    except BadInput:
        # Excel saves CSV in the system's code page. Only Western ones have such bytes sparsely.
        is_western = not re.search(rb"[\0\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}", data)
        if is_western and source.lower().endswith((".csv", ".tsv")):
            return data.decode("cp1252")
        raise


def _format_named(name: str) -> Format | None:
    return next((each for each in FORMATS if name.lower().endswith(each.suffixes)), None)


def _format_of(data: bytes, source: str, html: bool | None) -> Format | None:
    """The format to convert from, or None if the data can only be tried as text."""
    if data.startswith(b"%PDF-"):
        return PDF
    if data.startswith(b"{\\rtf"):
        return RTF
    if data.startswith(_OLE_SIGNATURE):
        if _ENCRYPTED_STREAM in data:
            raise BadInput(f"{source}: {ENCRYPTED}")
        raise BadInput(f"{source}: is in an old Office format. Save it as .docx, .xlsx or .pptx.")
    if data.startswith(b"PK\x03\x04"):
        return _archive_format(data, source)
    if html:
        return HTML
    named = _format_named(source)
    if "://" in source and named not in (HTML, NOTEBOOK):
        return None  # An address that ends in .pdf may well lead to a page about that file.
    return None if named is HTML and html is False else named


def _archive_format(data: bytes, source: str) -> Format | None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            signs = {member.filename.partition("/")[0].encode() for member in members}
            if "mimetype" in archive.namelist():
                signs = {archive.open("mimetype").read(99).strip().removesuffix(b"-template")}
            elif b"[Content_Types].xml" not in signs:
                return None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        raise BadInput(f"{source}: is damaged or incomplete.") from None
    format = next((each for each in FORMATS if each.signature in signs), None)
    # An archive that understates its sizes runs into the converter's limits instead.
    if format and sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
        limit = f"{limits.UNPACKED_BYTES // limits.MB} MB"
        raise BadInput(f"{source}: unpacks to more than {limit}, which is the limit.")
    return format
