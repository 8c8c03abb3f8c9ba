"""Matrices, cases and aligned equations: as rows for a display, and as one line for prose."""

from itertools import zip_longest

from rich.cells import cell_len

from ponder.tui.rendering.maths.pieces import Piece, Unconvertible, join
from ponder.tui.rendering.maths.symbols import TALL_BRACKETS

Cell = list[Piece]

_MAX_ROWS = 60


def equations(rows: list[list[Cell]]) -> Piece:
    """Columns in pairs, which meet at each &."""
    if len(rows) == 1:
        return join([piece for cell in rows[0] for piece in cell])
    # After an &, a minus continues the row above. An empty value before it keeps it a minus.
    cells = [
        [join([Piece(""), *cell] if n % 2 else cell).text.strip() for n, cell in enumerate(row)]
        for row in rows
    ]
    paired = any(len(row) > 1 for row in rows)
    text = "; ".join(" ".join(filter(None, row)) for row in cells)
    return Piece(text, rows=_aligned(cells, "rl" if paired else "l", " "))


def matrix(rows: list[list[Cell]], alignment: str) -> Piece:
    cells = [[join(cell).text.strip() for cell in row] for row in rows]
    text = "; ".join(", ".join(cell.removesuffix(",") for cell in row) for row in cells)
    return Piece(text, rows=_aligned(cells, alignment, "  "))


def enclosed(grid: Piece, left: str, right: str) -> Piece:
    """The grid between brackets of its own height."""
    height = len(grid.rows)
    sides = [Piece(side, rows=_tall(side, height)) for side in (left, right)]
    gaps = [Piece(" " if side else "") for side in (left, right)]
    rows = join([sides[0], gaps[0], grid, gaps[1], sides[1]]).rows
    # On one line, only a closing brace shows where cases end.
    closing = right or ("}" if left == "{" else "")
    return Piece(left + grid.text + closing, rows=rows)


def _tall(bracket: str, height: int) -> tuple[str, ...]:
    if height == 1 or bracket not in TALL_BRACKETS:
        return (bracket,)
    top, side, middle, bottom = tuple(TALL_BRACKETS[bracket])
    inner = (middle if row == (height - 1) // 2 else side for row in range(1, height - 1))
    return (top, *inner, bottom)


def _aligned(cells: list[list[str]], alignment: str, gap: str) -> tuple[str, ...]:
    if len(cells) > _MAX_ROWS:
        raise Unconvertible
    columns = []
    for number, column in enumerate(zip_longest(*cells, fillvalue="")):
        width = max(map(cell_len, column))
        side = alignment[number % len(alignment)]
        columns.append([_padded(cell, width, side) for cell in column])
    return tuple(gap.join(row) for row in zip(*columns, strict=True))


def _padded(text: str, width: int, side: str) -> str:
    spare = width - cell_len(text)
    before = {"l": 0, "c": spare // 2, "r": spare}[side]
    return " " * before + text + " " * (spare - before)
