"""Rewrites delimited text as plain CSV: a header, and then only rows of data.

It reads the text twice and keeps no rows, which would take ten times the memory.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from ponder.agents import limits
from ponder.agents.material.tables.columns import Column, choose_marks, number_in
from ponder.agents.material.tables.table import UNSURE, Table
from ponder.agents.material.tables.totals import Totals
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import listed, plural

Row = list[str]

_SAMPLE = 200  # In rows.
_PROSE = re.compile(r"[:*]|[^\W\d] [^\W\d]")
_YEAR = re.compile(r"(?:19|20)\d\d")

csv.field_size_limit(limits.TABLE_BYTES)


def tidy(path: str, text: str, delimiter: str | None = None) -> Table | None:
    """None if it has no rows."""
    data = text.encode()
    delimiter = delimiter or delimiter_of(data)
    if not (sample := list(islice(rows_in(data, delimiter), _SAMPLE))):
        return None
    start, header = _header_of(sample)
    columns = list(map(Column, _names(header, max(map(_width, sample[max(start - 1, 0) :])))))
    found: dict[str, list[Row]] = {}

    def body() -> Iterator[Row]:
        found.clear()
        return _body(islice(rows_in(data, delimiter), start, None), header, len(columns), found)

    rows, count = body(), 0
    while batch := list(islice(rows, 5000)):
        count += len(batch)
        for column, cells in zip(columns, zip(*batch, strict=False), strict=False):
            column.count(cells)
    choose_marks(columns, usual="," if delimiter == ";" else ".")

    written = io.StringIO()
    separator = "\t" if path.lower().endswith(".tsv") else ","
    write = csv.writer(written, delimiter=separator, lineterminator="\n").writerow
    write([column.name for column in columns])
    rewritten = [(at, c) for at, c in enumerate(columns) if c.holds_numbers and not c.is_plain]
    totals = Totals(columns)
    for number, row in enumerate(body(), 1):
        plain = list(row)
        for at, column in rewritten:
            plain[at] = column.plain(row[at])
        if (kind := totals.kind_of(row, plain, is_last=number == count)) != "data":
            found.setdefault(kind, []).append(row)
        if kind != "total":
            write(plain)
    for row in found.get("total", []):
        for column, cell in zip(columns, row, strict=False):
            column.forget(cell)

    found["title"] = sample[: start - bool(header)]
    notes = [] if header else ["It has no header, so its columns are numbered."]
    notes += [_note(kind, found[kind]) for kind in _NOTES if found.get(kind)]
    notes += [note for column in columns for note in column.notes]
    kept = count - len(found.get("total", []))
    return Table(path, written.getvalue(), kept, [each.described for each in columns], notes)


_NOTES = {
    "title": "Left out, as above the header: {}.",
    "header": "Left out, as the header again: {}.",
    "total": "Left out, as totals: {}.",
    "footnote": "Left out, as below the table: {}.",
    "unsure": f"{UNSURE} kept as data, though it may hold totals: {{}}.",
    "long": f"{UNSURE} more cells than columns, as if a separator were not quoted, in {{}}.",
    "open": f"{UNSURE} a quotation mark seems not to be closed, so other rows are lost in {{}}.",
}


def _note(kind: str, rows: Sequence[Row]) -> str:
    shown = [f"“{one_line(' | '.join(filter(None, row)), 80)}”" for row in rows]
    return _NOTES[kind].format(f"{plural(len(rows), 'row')}, {listed(shown, 3)}")


def rows_in(data: bytes, delimiter: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
        if any(row := list(map(str.strip, cells))):
            yield row


def delimiter_of(data: bytes) -> str:
    """That which gives most rows one width. The standard sniffer is misled by a title."""

    def evenness(delimiter: str) -> int:
        widths = Counter(len(row) for row in islice(rows_in(data, delimiter), _SAMPLE))
        return max((count for width, count in widths.items() if width > 1), default=0)

    first, *others = [*data[:10_000].decode(errors="ignore").splitlines()[:20], ""]
    is_one_column = "," not in first and all(number_in(line, ",") for line in others if line)
    return ";" if is_one_column and "," in "".join(others) else max("\t;,|", key=evenness)


def _header_of(sample: Sequence[Row]) -> tuple[int, Row]:
    """Where the data starts, and the header if there is one. A title fills fewer cells."""
    filled = [sum(map(bool, row[1:])) + 1 for row in sample]  # A header's corner may be empty.
    usual = max(Counter(filled).items(), key=lambda each: (each[1] * each[0], each[0]))[0]
    at = next(at for at, count in enumerate(filled) if count >= usual)
    if not any(map(is_a_figure, sample[at])):
        return at + 1, sample[at]
    above = [number for number in range(at) if 2 * filled[number] > usual]
    return (above[0] + 1, sample[above[0]]) if above else (at, [])


def is_a_figure(cell: str) -> bool:
    """A year is more likely a column's name."""
    return bool(number_in(cell)) and not _YEAR.fullmatch(cell)


def _width(row: Row) -> int:
    return max(at for at, cell in enumerate(row, 1) if cell)


def _names(header: Row, width: int) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate([*header, *[""] * width][: min(len(header), width) or width], 1):
        name = " ".join(cell.split()) or f"column {number}"
        names[f"{name} {number}" if name in names else name] = None
    return list(names)


def _body(
    rows: Iterator[Row], header: Row, width: int, found: dict[str, list[Row]]
) -> Iterator[Row]:
    """Each as wide as the header. Rows that are no data, or are damaged, are noted in `found`."""
    lone: list[Row] = []
    for row in rows:
        if row == header:
            found.setdefault("header", []).append(row)
            continue
        is_lone = not any(row[1:]) and (width > 2 or len(row) < width) and _PROSE.search(row[0])
        if len(row) != width:
            if any(row[width:]):
                found.setdefault("long", []).append(row)
            elif len(row) < width and "\n" in row[-1]:
                found.setdefault("open", []).append(row)
            row = [*row, *[""] * width][:width]
        if is_lone:
            lone.append(row)
            continue
        yield from lone
        lone.clear()
        yield row
    found["footnote"] = lone
