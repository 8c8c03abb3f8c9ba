"""A table as a program gets it, and its outline, which a model gets in its place."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ponder.agents.text.format import listed, plural

UNSURE = "Unsure:"
"""Opens a note on what the file leaves open, so that no result from it counts as checked."""

_ROWS_SHOWN, _LONGEST_ROW, _MOST_COLUMNS = 3, 400, 200
_MANY_ROWS = 100_000
_MOST_SENT_WHOLE = 8_000  # In characters.


@dataclass(frozen=True)
class Table:
    path: str
    """By which a program opens it. That of a sheet is `book.xlsx/Sheet name`."""
    text: str
    rows: int
    columns: Sequence[str]
    """Each name with its type."""
    notes: Sequence[str] = ()
    """On how `text` differs from the file."""

    @property
    def reader(self) -> str:
        """Python that gives its rows as dicts."""
        opened = f"open({json.dumps(self.path, ensure_ascii=False)})"
        if self.text.startswith("{"):
            return f"map(json.loads, {opened})"
        tabs = ', delimiter="\\t"' * self.path.lower().endswith(".tsv")
        return f"csv.DictReader({opened}{tabs})"

    @property
    def doubts(self) -> list[str]:
        return [note for note in self.notes if note.startswith(UNSURE)]

    @property
    def layout(self) -> str:
        return f"{plural(self.rows, 'row')} of {listed(self.columns, _MOST_COLUMNS)}."

    @property
    def outline(self) -> str:
        lines = self.text[:100_000].splitlines()[: _ROWS_SHOWN + 1]
        advice = " Loop over them, as a list would be large." * (self.rows > _MANY_ROWS)
        return "\n".join(
            [
                f"A table, with {self.layout}",
                f"To compute on them, use {self.reader}.{advice}",
                *self.notes,
                "As a program reads it, it starts:",
                *(line[:_LONGEST_ROW] + "…" * (len(line) > _LONGEST_ROW) for line in lines),
            ]
        )


def outline_of(tables: Sequence[Table]) -> str:
    return "\n\n".join(table.outline for table in tables)


def is_large(tables: Sequence[Table]) -> bool:
    return sum(len(table.text) for table in tables) > _MOST_SENT_WHOLE
