"""Reads what the user names for a message: files, globs, folders and web pages."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import image_address
from ponder.agents.material.converter import Converter, in_a_thread
from ponder.agents.material.document import Document
from ponder.agents.material.loading import load_bytes, read_regular_file
from ponder.agents.material.masking import masked, masked_document, masking_notices
from ponder.agents.material.readers.marks import not_read_notices
from ponder.agents.material.selection import Selection, left_out_note, select_files, working_folder
from ponder.agents.material.tables.reading import is_table, is_workbook, sheet_tables, text_tables
from ponder.agents.material.tables.table import is_large
from ponder.agents.material.web import fetch
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural

_LARGEST_DISPLAYED = 2_000_000
"""In characters. Of a larger table only the tidy values are kept, and not how they were written."""


class Attached(NamedTuple):
    attachments: list[Attachment]
    notes: list[str]
    """On what was left out or masked."""


async def read_attachments(named: Sequence[Path | str | Attachment], unmasked: bool) -> Attached:
    """Raises `BadInput` for anything that was asked for by name and cannot be read."""
    names = [str(each) for each in named if not isinstance(each, Attachment)]
    selection, attachments = await in_a_thread(partial(_read_files, names, unmasked))
    pages = (fetch(address, chosen_by="user") for address in selection.addresses)
    for page in await asyncio.gather(*pages, return_exceptions=True):
        if isinstance(page, BaseException):
            raise page
        attachments.append(Attachment.of(page))
    attachments += [each for each in named if isinstance(each, Attachment)]
    _check_sizes(attachments)
    notes = _left_out_notes(selection)
    if not unmasked:
        attachments = await asyncio.to_thread(lambda: list(map(_masked, attachments)))
        notes += [note for each in attachments for note in masking_notices(each.text, each.name)]
    notes += [note for each in attachments for note in not_read_notices(each.text, each.name)]
    attachments = await asyncio.to_thread(lambda: list(map(_with_its_table, attachments)))
    return Attached(attachments, [*notes, *(n for each in attachments for n in _table_notes(each))])


def checked(
    names: Sequence[str], cancel: Event | None = None
) -> tuple[list[Path | str], list[str]]:
    """The files and addresses, and notes on what is left out. Reading them now finds any fault."""
    selection, _ = _read_files(names, True, cancel)
    return [*selection.files.values(), *selection.addresses], _left_out_notes(selection)


def _read_files(
    names: Sequence[str], unmasked: bool, cancel: Event | None
) -> tuple[Selection, list[Attachment]]:
    selection, attachments = select_files(names, working_folder()), list[Attachment]()
    with Converter(cancel) as converter:
        for name, path in selection.files.items():
            data = read_regular_file(path, name)
            attachments.append(attachment_of(name, data, converter, unmasked, cancel))
            _check_sizes(attachments)
    return selection, attachments


def _check_sizes(attachments: Sequence[Attachment]) -> None:
    totals = Counter[int]()
    for each in attachments:
        most, most_in_all = limits.DOCUMENT_CHARACTERS, limits.ATTACHED_CHARACTERS
        if is_table(each.name):
            most = most_in_all = limits.TABLE_BYTES
        if len(each.text) > most:
            raise BadInput(f"{one_line(each.name)}: has more than {most:,} characters, the limit.")
        totals[most_in_all] += len(each.text)
        if totals[most_in_all] > most_in_all:
            limit = f"{most_in_all:,} characters"
            raise BadInput(f"{one_line(each.name)}: takes the attachments past {limit}, the limit.")


def _masked(attachment: Attachment) -> Attachment:
    """The name too, since a page's address after its redirects may hold a token."""
    if attachment.image is not None:
        return attachment
    safe = Attachment.of(masked_document(attachment.document))
    return safe.model_copy(update={"name": masked(safe.name), "tables": attachment.tables})


def _with_its_table(attachment: Attachment) -> Attachment:
    if not (tables := text_tables(attachment.name, attachment.text)):
        return attachment
    text = tables[0].text if len(attachment.text) > _LARGEST_DISPLAYED else attachment.text
    return Attachment(name=attachment.name, text=text, tables=tuple(tables))


def _table_notes(attachment: Attachment) -> list[str]:
    notes = [f"{table.path}: {doubt}" for table in attachment.tables for doubt in table.doubts]
    if is_large(attachment.tables):
        rows = plural(sum(table.rows for table in attachment.tables), "row")
        notes.append(f"{attachment.name} has {rows}, so models get a few and compute on the rest.")
    return notes


def _left_out_notes(selection: Selection) -> list[str]:
    return [left_out_note(selection.left_out)] if selection.left_out else []


def attachment_of(
    name: str, data: bytes, converter: Converter, unmasked: bool, cancel: Event | None
) -> Attachment:
    if image := image_address(data):
        if len(data) > limits.IMAGE_BYTES:
            limit = f"{limits.IMAGE_BYTES // limits.MB} MB"
            raise BadInput(f"{name}: is larger than {limit}, the limit for an image.")
        return Attachment(name=name, image=image)
    tables = sheet_tables(name, data, unmasked, cancel) if is_workbook(name) else []
    if sum(len(table.text) for table in tables) > _LARGEST_DISPLAYED:
        document = Document.from_pages(name, [table.text for table in tables], "sheet")
    else:
        document = load_bytes(data, name, converter=converter)
    return Attachment.of(document).model_copy(update={"tables": tuple(tables)})
