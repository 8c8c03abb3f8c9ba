"""The rows of a file: JSON, JSON Lines, CSV, a workbook or Parquet."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

from ponder.agents import limits
from ponder.agents.errors import BadInput, suggest, syntax_hint
from ponder.agents.evaluation.reading.columns import (
    check_named_columns,
    columns_of,
    is_header,
    plain_name,
)
from ponder.agents.evaluation.reading.layout import Layout
from ponder.agents.files.contents import read_bytes, read_text
from ponder.agents.files.json_text import is_a_list_of_objects, json_objects
from ponder.agents.material.converter import Converter
from ponder.agents.material.tables.reading import WORKBOOKS
from ponder.agents.text.format import plural

_IS_JSON = {".json": True, ".jsonl": True, ".ndjson": True, ".csv": False, ".tsv": False}
SUFFIXES = (*_IS_JSON, *WORKBOOKS, ".parquet")
_TITLE_ROWS = 10
_NO_HEADER = (
    'has no header with columns such as "question" and "answer". Name its columns with '
    "--question-column and --answer-column, by number if it has no header."
)


class Row(NamedTuple):
    place: str
    """Such as "line 4"."""
    cells: Mapping[str, Any]


@dataclass
class Table:
    rows: list[Row]
    delimiter: str | None = None
    """Of a CSV file."""
    notes: list[str] = field(default_factory=list)


_Line = tuple[str, Sequence[Any]]
"""The place and cells of a line, before it is known whether it is the header."""


def read_table(path: Path, layout: Layout, most: int) -> Table:
    """It may stop once it has more than `most` rows. An error's message starts with the path."""
    suffix = path.suffix.lower()
    is_binary = suffix in (*WORKBOOKS, ".parquet")
    content = read_bytes(path, limits.DATA_BYTES) if is_binary else read_text(path)
    if suffix in WORKBOOKS:
        with Converter() as converter:
            read = f"{__name__}:_workbook"
            rows, notes = converter.call(str(path), "a workbook", read, content, layout, most)
        return Table([Row(*row) for row in rows], notes=notes)
    try:
        if isinstance(content, bytes):
            return _parquet(content, most)
        start = content.lstrip()
        if not start:
            raise BadInput("is empty.")
        if start.startswith("```"):
            raise BadInput(f"starts with a code fence.{syntax_hint(start)}")
        if _IS_JSON.get(suffix, start.startswith(("{", "["))):
            values = list(islice(json_objects(content), most + 1))
            is_whole = len(values) == 1 and not is_a_list_of_objects(content)
            return _json(values[0] if is_whole else values, layout, most)
        return _csv(content, layout, most)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _json(data: Any, layout: Layout, most: int) -> Table:
    notes = []
    if isinstance(data, dict) and not columns_of(list(data), layout).question:
        lists = [name for name, value in data.items() if isinstance(value, list) and value]
        of_objects = [name for name in lists if isinstance(data[name][0], dict)]
        if name := next(iter(of_objects or lists), None):
            if others := [other for other in data if other != name]:
                notes.append(f'The rows are those under "{name}". Left out: {", ".join(others)}.')
            data = data[name]
    rows = []
    for number, row in enumerate(data[: most + 1] if isinstance(data, list) else [data], 1):
        if not isinstance(row, dict):
            raise BadInput(f"item {number} is not an object with a question and an answer.")
        rows.append(Row(f"item {number}", row))
    return Table(rows, notes=notes)


def _csv(text: str, layout: Layout, most: int) -> Table:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    readings = {}
    for delimiter in ",;\t|":
        lines, fault = readings[delimiter] = _csv_lines(text, delimiter, most)
        if table := _with_header(lines, layout):
            if fault:
                raise BadInput(fault)
            table.delimiter = delimiter
            return table
    # The delimiter of a file with no header is the one that gives every line as many cells.
    for delimiter, (lines, fault) in readings.items():
        if not fault and (table := _without_header(lines, layout)):
            table.delimiter = delimiter
            return table
    first_lines = (lines[0][1] for lines, _ in readings.values() if lines)
    check_named_columns(max(first_lines, key=len, default=[]), layout)
    raise BadInput(_NO_HEADER)


def _csv_lines(text: str, delimiter: str, most: int) -> tuple[list[_Line], str | None]:
    """Return the lines that hold anything, up to a fault if there is one."""
    # Unless it is strict, a quote that is never closed swallows all the rows after it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    lines: list[_Line] = []
    last_line = 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                lines.append((f"line {last_line + 1}", cells))
            last_line = reader.line_num
            if len(lines) > most + _TITLE_ROWS:
                break
    except csv.Error:
        return lines, (
            f"line {last_line + 1} has a quote that does not enclose a whole cell. "
            'Put the cell in quotes, and write each quote within it as "".'
        )
    return lines, None


def _with_header(lines: Sequence[_Line], layout: Layout) -> Table | None:
    """The header is the first line that names a question and what to expect of it."""
    if _is_by_number(layout) or _ends_in_letters(lines):
        return None
    for number, (_, cells) in enumerate(lines[:_TITLE_ROWS]):
        names = [str(cell).strip() for cell in cells]
        if is_header(names, layout):
            counts = Counter(map(plain_name, names))
            used = sorted(filter(None, columns_of(names, layout).used))
            if twice := [name for name in used if counts[plain_name(name)] > 1]:
                raise BadInput(f'has two columns named "{twice[0]}". Rename one.')
            names = [name or f"column {place}" for place, name in enumerate(names, 1)]
            return Table(list(_rows(names, lines[number + 1 :])))
    return None


def _without_header(lines: Sequence[_Line], layout: Layout) -> Table | None:
    width = len(lines[0][1]) if lines else 0
    if _is_by_number(layout) and width >= max(map(int, layout.named_columns)):
        names = [str(number) for number in range(1, width + 1)]
        return Table(list(_rows(names, lines)), notes=["Its first line is read as a question."])
    if _ends_in_letters(lines):
        names = ["question", *ascii_uppercase[: width - 2], "answer"]
        note = "It has no header, and is read as a question, its choices, and the right letter."
        return Table(list(_rows(names, lines)), notes=[note])
    return None


def _is_by_number(layout: Layout) -> bool:
    return bool(layout.question and layout.answer) and all(map(str.isdecimal, layout.named_columns))


def _ends_in_letters(lines: Sequence[_Line]) -> bool:
    """Whether every line is a question, some choices and a letter, as in MMLU's files."""
    width = len(lines[0][1]) if lines else 0
    if not 4 <= width <= len(ascii_uppercase):
        return False
    letters = {"", *ascii_uppercase[: width - 2]}
    return bool(lines[0][1][-1]) and all(
        len(cells) == width and str(cells[-1]).strip() in letters for _, cells in lines
    )


def _rows(names: Sequence[str], lines: Iterable[_Line]) -> Iterator[Row]:
    for place, cells in lines:
        if any(str(cell).strip() for cell in cells[len(names) :]):
            raise BadInput(
                f"{place} has more cells than the header. Put quotes around any cell that holds "
                "the character that separates them."
            )
        padded = [*cells, *[""] * len(names)]
        yield Row(place, dict(zip(names, padded, strict=False)))


def _workbook(data: bytes, layout: Layout, most: int) -> tuple[list[Row], list[str]]:
    """Its rows and notes. This runs in the converter's child."""
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        names = workbook.sheet_names
        if layout.sheet is not None and layout.sheet not in names:
            raise BadInput(f'has no sheet "{layout.sheet}". {suggest(layout.sheet, names)}')
        for name in names if layout.sheet is None else [layout.sheet]:
            numbered = enumerate(workbook.get_sheet_by_name(name).iter_rows(), 1)
            filled = ((f"row {n}", list(map(_cell, row))) for n, row in numbered if set(row) - {""})
            lines = list(islice(filled, most + _TITLE_ROWS + 1))
            if table := _with_header(lines, layout) or _without_header(lines, layout):
                if others := len(names) - 1:
                    unread = plural(others, "other sheet")
                    table.notes.append(f'Only "{name}" is read, not {unread}. --sheet names one.')
                return table.rows, table.notes
    raise BadInput(_NO_HEADER)


def _cell(value: object) -> object:
    """A workbook stores 5 as 5.0, and a date with a time of midnight."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.15g}")
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, time) and not value.second:
        return f"{value.hour}:{value.minute:02}"
    if isinstance(value, timedelta):
        return str(value)
    return value.isoformat() if isinstance(value, date | time) else value


def _parquet(data: bytes, most: int) -> Table:
    from arro3.io import read_parquet  # Few sets need it.

    if not (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        raise BadInput("cannot be read as Parquet. It is in another format, or is cut short.")
    rows: list[Row] = []
    try:
        for batch in read_parquet(io.BytesIO(data)):
            for cells in batch.to_struct_array().to_pylist():
                rows.append(Row(f"row {len(rows) + 1}", cells))
            if len(rows) > most:
                break
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # On a damaged file arro3 panics, which is no `Exception`.
        raise BadInput(f"cannot be read as Parquet ({error}).") from None
    return Table(rows)
