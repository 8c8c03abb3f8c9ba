"""Finds the tables in a file: CSV, TSV, JSON Lines, or the sheets of a workbook."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from threading import Event

from ponder.agents import limits
from ponder.agents.child_process import ChildProcess
from ponder.agents.material.access import Access
from ponder.agents.material.folder import Folder
from ponder.agents.material.loading import read_regular_file
from ponder.agents.material.masking import masked
from ponder.agents.material.tables.table import UNSURE, Table
from ponder.agents.material.tables.tidy import tidy
from ponder.agents.text.format import plural

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON_TYPES = {str: "text", int: "number", float: "number", dict: "object"}


def is_workbook(name: str) -> bool:
    return name.lower().endswith(WORKBOOKS)


def is_table(name: str) -> bool:
    return is_workbook(name) or name.lower().endswith(limits.TEXT_TABLES)


def text_tables(name: str, text: str) -> list[Table]:
    """One or none."""
    if not name.lower().endswith(limits.TEXT_TABLES):
        return []
    table = (
        _json_lines(name, text) if name.lower().endswith(("jsonl", "json")) else tidy(name, text)
    )
    return [table] if table and table.rows else []


def sheet_tables(
    name: str, data: bytes, unmasked: bool, cancel: Event | None = None
) -> list[Table]:
    """None if it is no workbook or is damaged. Reading it as a document then gives the cause."""
    with closing(ChildProcess(f"{__package__}.sheet_values:sheet_values")) as child:
        try:
            sheets = child.call(data, seconds=limits.CONVERSION_SECONDS, cancel=cancel)
        except (TimeoutError, ChildProcessError):
            return []
    named = ((each if unmasked else masked(each)).split("\n", 1) for each in sheets)
    return [table for sheet, text in named if (table := tidy(f"{name}/{sheet}", text, ","))]


def tables_in(folder: Folder, path: str) -> Sequence[Table]:
    """Under the folder's rules, and with secrets masked."""
    entry = Access(folder.root).entry(path)
    if entry.is_folder or not is_table(path):
        return []
    version = entry.status.st_ino, entry.status.st_ctime_ns, entry.status.st_mtime_ns
    return _tables_in(folder.root, folder.unmasked, entry.name, version)


@lru_cache(4)  # A turn needs a table for its outline, its program and its check.
def _tables_in(root: Path, unmasked: bool, name: str, version: object) -> Sequence[Table]:
    entry = Access(root).entry(name)
    if not is_workbook(name):
        return text_tables(name, Folder(root, unmasked).load(entry).text)
    data = read_regular_file(root / entry.real_name, name, checked=entry.status)
    return sheet_tables(name, data, unmasked)


def _json_lines(name: str, text: str) -> Table:
    types: defaultdict[str, Counter[type]] = defaultdict(Counter)
    kept, rows, damaged = io.StringIO(), 0, 0
    for line in io.BytesIO(text.encode()):
        try:
            fields = json.loads(record := line.decode().strip()).items()
        except (ValueError, AttributeError, RecursionError):
            damaged += bool(line.strip())
            continue
        rows += 1
        kept.write(f"{record}\n")
        for key, value in fields:
            types[key][type(value)] += 1
    columns = []
    for key, counts in types.items():
        del counts[type(None)]
        kinds = dict.fromkeys(_JSON_TYPES.get(kind, kind.__name__) for kind in counts)
        missing = f", {rows - counts.total():,} null or missing" * (counts.total() < rows)
        columns.append(f"{key} ({' or '.join(kinds) or 'null'}{missing})")
    left_out = f"{UNSURE} left out, as not a JSON object: {plural(damaged, 'line')}."
    return Table(name, kept.getvalue(), rows, columns, [left_out] if damaged else [])
