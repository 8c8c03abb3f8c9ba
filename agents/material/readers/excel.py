"""Excel workbooks, with each cell as it is displayed."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress

from anydoc import Document
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.readers.archive import (
    Archive,
    Element,
    add,
    attribute,
    mark_shifted_runs,
    office_text,
)
from ponder.agents.material.readers.blocks import Writer, parse
from ponder.agents.material.readers.marks import aside, not_read, table
from ponder.agents.text.format import listed

_WORKBOOK = "xl/workbook.xml"
_MOST_FORMATTED_BYTES = 15 * limits.MB
"""Of XML. anydoc takes some fifty times that in memory, and refuses much more."""


def read(data: bytes) -> list[str]:
    archive = Archive(data)
    xml_bytes = sum(each.file_size for each in archive.filelist if each.filename.endswith(".xml"))
    if xml_bytes <= _MOST_FORMATTED_BYTES:
        for strings in archive.matching(r"xl/sharedStrings\.xml"):
            mark_shifted_runs(strings)
        parts = archive.related(_WORKBOOK, "sheet")
        asides = {
            sheet.get("name"): list(_asides(archive, parts[attribute(sheet, "id")]))
            for workbook in archive.matching(_WORKBOOK)  # An .xlsb has none.
            for sheet in workbook.iter("{*}sheet")
        }
        with suppress(BadInput):  # It has more cells than anydoc takes.
            return displayed_sheets(data, parse(archive.edited(), "xlsx"), asides)
    return list(_sheets(data, _bare_table))


def displayed_sheets(data: bytes, parsed: Document, asides: dict[str, list[str]]) -> list[str]:
    writer, name, tables = Writer(parsed), "", dict[str, str]()  # A lone sheet has no name there.
    for block in parsed.blocks:
        if block.kind == "heading":
            name = writer.text([block]).partition(" ")[2].strip()
        else:
            tables[name] = f"{tables.get(name, '')}\n{writer.text([block])}".lstrip()

    def text_of(workbook: CalamineWorkbook, name: str) -> str:
        cells = tables.get(name.strip()) or tables.get("", "")
        return "\n".join([cells, *(each for each in asides.get(name, ()) if each not in cells)])

    return list(_sheets(data, text_of))


def _sheets(data: bytes, text_of: Callable[[CalamineWorkbook, str], str]) -> Iterator[str]:
    """calamine lists them, as anydoc skips those that are empty or hidden."""
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                text = not_read("hidden sheet")
            elif sheet.typ != SheetTypeEnum.WorkSheet:
                text = not_read("chart")
            else:
                text = text_of(workbook, sheet.name)
            yield f"# {sheet.name}\n{text.strip()}"


def _bare_table(workbook: CalamineWorkbook, name: str) -> str:
    try:
        rows = workbook.get_sheet_by_name(name).to_python()
    except CalamineError as error:
        if "Cell limit exceeded" in str(error):  # This error has no class of its own.
            raise BadInput("has a sheet that spans too many cells to read.") from None
        raise
    # As many digits as Excel keeps, and 3 rather than 3.0.
    cells = ((f"{c:.15g}" if isinstance(c, float) else str(c) for c in row) for row in rows)
    return f"{not_read('formats and notes of a large workbook')}\n{table(cells)}"


def _asides(archive: Archive, name: str) -> Iterator[str]:
    """What a sheet has besides the cells that it shows. A note also goes at the end of its row."""
    sheet = archive.xml(name)
    rows = {row.get("r"): row for row in sheet.iterfind("{*}sheetData/{*}row")}
    for formula in sheet.findall(".//{*}c/{*}f"):
        cell = formula.getparent()
        if not cell.findtext("{*}v") and cell.get("t") != "str":
            _set_text(cell, not_read("formula with no saved result", formula.text))
    if hidden := [str(number) for number, row in rows.items() if _is_hidden(row)]:
        yield not_read("hidden rows", listed(hidden))
    if any(map(_is_hidden, sheet.iterfind("{*}cols/{*}col"))):
        yield not_read("hidden columns")
    for part in archive.related(name, "/comments").values():
        for note in archive.xml(part).iter("{*}comment"):
            yield (text := aside(f"note on {note.get('ref')}", office_text(note)))
            if (row := rows.get("".join(filter(str.isdigit, note.get("ref"))))) is not None:
                _set_text(add(row, "c", ""), text)
    for part in archive.related(name, "/drawing").values():
        drawing = archive.xml(part)
        yield from (aside("text box", office_text(box)) for box in drawing.iter("{*}txBody"))
        yield from (not_read("picture") for _ in drawing.iter("{*}pic"))
        yield from (not_read("chart") for _ in drawing.iter("{*}chart"))


def _set_text(cell: Element, text: str) -> None:
    cell.set("t", "inlineStr")
    add(cell, "is/t", text)


def _is_hidden(element: Element) -> bool:
    return element.get("hidden") in ("1", "true")
