"""Makes a `Document` from a file or from bytes, whatever the format."""

import io
import os
import stat
import zipfile
from contextlib import nullcontext
from pathlib import Path, PurePosixPath

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import text_of
from ponder.agents.material.converter import Converter
from ponder.agents.material.document import Document, Unit
from ponder.agents.material.extraction import ENCRYPTED
from ponder.agents.text.clean import well_formed, with_plain_newlines

_KIND_BY_SUFFIX = {".pdf": "PDF", ".docx": "Word", ".pptx": "PowerPoint", ".xlsx": "Excel"}
_KIND_BY_ZIP_FOLDER = {"word": "Word", "ppt": "PowerPoint", "xl": "Excel"}
_UNITS: dict[str, Unit] = {"PDF": "page", "PowerPoint": "slide", "Excel": "sheet"}
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")

# The container of .doc, .xls and .ppt, in which Office also keeps a newer file once encrypted.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def load_file(path: Path, source: str | None = None) -> Document:
    """Read any file that the user names. `source` is the name under which it is cited."""
    source = well_formed(source or path.name)
    return load_bytes(read_regular_file(path, source), source)


def load_bytes(
    data: bytes, source: str, *, html: bool | None = None, converter: Converter | None = None
) -> Document:
    """The contents tell the format, except that HTML is known by its name or by `html`.

    Pass one `converter` for many documents, to save starting a process for each.
    """
    _check_size(len(data), source, limits.most_bytes(source))
    kind = _binary_kind(data, source)
    if kind is None:
        text = with_plain_newlines(text_of(data, f"{source}:"))
        if len(text) > (most := limits.most_characters(source)):
            raise BadInput(f"{source}: has more than {most:,} characters, the limit.")
        if not (source.lower().endswith(_HTML_SUFFIXES) if html is None else html):
            return Document(source, text)
        kind, data = "HTML", text.encode()
    with nullcontext(converter) if converter else Converter() as running:
        converted = running.convert(kind, data, source)
    pages = [with_plain_newlines(well_formed(page)).replace("\0", "") for page in converted]
    if not any(page.strip() for page in pages):
        hint = " It may need JavaScript to show any." if kind == "HTML" else ""
        raise BadInput(f"{source}: holds no text.{hint}")
    if kind in _UNITS:
        return Document.from_pages(source, pages, _UNITS[kind])
    return Document(source, pages[0])


def has_document_suffix(name: str) -> bool:
    """Whether the name is that of a PDF, Word, PowerPoint or Excel file."""
    return PurePosixPath(name).suffix.lower() in _KIND_BY_SUFFIX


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
        _check_size(checked.st_size, source, limit)
        with open(path, "rb", opener=_open_without_waiting) as file:
            opened = os.fstat(file.fileno())
            if not (os.path.samestat(opened, checked) and stat.S_ISREG(opened.st_mode)):
                raise BadInput(f"{source}: was replaced while it was being read. Try again.")
            _check_size(opened.st_size, source, limit)
            return file.read(opened.st_size or limit)
    except (OSError, ValueError) as error:
        raise BadInput(f"{source}: cannot be read ({getattr(error, 'strerror', error)}).") from None


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _check_size(size: int, source: str, limit: int) -> None:
    if size > limit:
        raise BadInput(f"{source}: is larger than {limit // limits.MB} MB, which is the limit.")


def _binary_kind(data: bytes, source: str) -> str | None:
    """The format to convert from, or None if the data can only be tried as text."""
    if data.startswith(b"%PDF-"):
        return "PDF"
    if data.startswith(_OLE_SIGNATURE):
        if _ENCRYPTED_STREAM in data:
            raise BadInput(f"{source}: {ENCRYPTED}")
        raise BadInput(f"{source}: is in an old Office format. Save it as .docx, .xlsx or .pptx.")
    if data.startswith(b"PK\x03\x04"):
        return _office_kind(data, source)
    # An address that ends in .pdf may well lead to a page about that file.
    return None if "://" in source else _KIND_BY_SUFFIX.get(PurePosixPath(source).suffix.lower())


def _office_kind(data: bytes, source: str) -> str | None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise BadInput(f"{source}: is damaged or incomplete.") from None
    names = {member.filename.partition("/")[0] for member in members}
    kind = next((kind for name, kind in _KIND_BY_ZIP_FOLDER.items() if name in names), None)
    if kind is None or "[Content_Types].xml" not in names:
        return None
    # An archive that understates its sizes runs into the converter's limits instead.
    if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
        limit = f"{limits.UNPACKED_BYTES // limits.MB} MB"
        raise BadInput(f"{source}: unpacks to more than {limit}, which is the limit.")
    return kind
