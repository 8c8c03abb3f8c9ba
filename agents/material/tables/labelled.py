"""A table in which each cell stands beside its column's name. A small model miscounts commas."""

from ponder.agents.material.document import Document
from ponder.agents.material.ranking import search_documents
from ponder.agents.material.tables.columns import number_in
from ponder.agents.material.tables.tidy import Row, delimiter_of, is_a_figure, rows_in


def labelled(text: str) -> str:
    """A row reads `Rent | 2023: 800 | 2024: 920`. The header may take several rows.

    With `2023 = 800`, a model would copy that into its program as it stands.
    """
    delimiter = delimiter_of(data := text.encode())
    rows = list(rows_in(data, delimiter))
    start = next((at for at, row in enumerate(rows) if any(map(is_a_figure, row[1:]))), 0)
    header = [row for row in rows[:start] if sum(map(bool, row[1:])) > 1]
    if not header:
        return text
    cells = [cell for row in rows[start:] for cell in row]
    marks = ",." if delimiter == ";" else ".,"
    mark = max(marks, key=lambda mark: sum(bool(number_in(cell, mark)) for cell in cells))

    def named(at: int, cell: str) -> str:
        name = " ".join(row[at] for row in header if at < len(row) and row[at])
        if (number := number_in(cell, mark)) and not cell.isdigit():
            cell = number.readings[mark] + "%" * (number.unit == "%")
        return f"{name}: {cell}" if name else cell

    def line(row: Row) -> str:
        if len(filled := list(filter(None, row))) == 1 and not is_a_figure(filled[0]):
            return filled[0]  # A heading, in whichever column.
        values = (named(at, cell) for at, cell in enumerate(row[1:], 1) if cell)
        return " | ".join([row[0], *values]).strip()

    titles = [" ".join(filter(None, row)) for row in rows[:start] if row not in header]
    return "\n".join([*titles, *filter(None, (row[0] for row in header)), *map(line, rows[start:])])


def rows_about(question: str, table: str, most: int) -> list[str]:
    """The rows of a labelled table whose names come closest to the question, in their order."""
    rows = [row for row in table.split("\n") if " | " in row and row[0] != "|"]
    names = [Document("", row.partition(" | ")[0]) for row in rows]
    closest = {each.text for each in search_documents(names, question, most)}
    return [row for row, name in zip(rows, names, strict=True) if name.text in closest]
