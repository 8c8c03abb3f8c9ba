"""Writes the lines of a PDF's page as text, with its tables in columns and its fields in place."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ponder.agents.material.readers.marks import LEVEL, RAISED, table_row
from ponder.agents.material.readers.pdf_lines import Line, Span

_COLUMN_GAP = 0.85  # In heights of a line.
_LINES_BETWEEN_ROWS = 2
_BULLET = re.compile(r"\W|\(?\w{1,3}[.)]")
_FOOTNOTE = re.compile(rf"^(?:{RAISED}(\d+){LEVEL} ?|(\d{{1,3}}) )(?=[^\W\d])")
_NO_POWER = r"(?<!\b10)(?<!\b[^\W\d])(?<!\b[^\W\d]m)"  # Not as in 10², x² or km².


class Box(NamedTuple):
    """Something that is on a page, but not in its text."""

    text: str
    bounds: tuple[float, float, float, float]
    joins_a_line: bool = False


def page_text(lines: list[Line], turn: complex, boxes: list[Box]) -> str:
    below: dict[int, list[str]] = {}
    for box in boxes:
        if box.text:
            _place(box, turn, lines, below)
    texts = _line_texts(list(map(_cells, lines)))
    text = "\n".join(
        each for at, line in enumerate(["", *texts], -1) for each in (line, *below.get(at, ()))
    )
    usual = statistics.median_high([line[-1].height for line in lines] or [0])
    small = {texts[at] for at, line in enumerate(lines) if line[-1].height < usual * 0.95}
    return _with_footnotes(text.strip().replace(LEVEL + RAISED, ""), small)


def _place(box: Box, turn: complex, lines: list[Line], below: dict[int, list[str]]) -> None:
    """A field goes into the line beside it. Anything else goes below the nearest line above."""
    corners = complex(*box.bounds[:2]) * turn, complex(*box.bounds[2:]) * turn
    (left, right), (bottom, top) = sorted(c.real for c in corners), sorted(c.imag for c in corners)

    def distance(at: int) -> float:
        first, last = lines[at][0], lines[at][-1]
        across = max(first.left - right, left - last.right, 0)
        return abs(first.baseline - (top - min(top - bottom, 20) * 0.7)) + across / 50

    above = (at for at, line in enumerate(lines) if line[0].baseline > bottom - line[0].height / 3)
    nearest = min(above, key=distance, default=-1)
    if box.joins_a_line and nearest >= 0 and (first := lines[nearest][0]).baseline < top:
        place = sum(word.left < left for word in lines[nearest])
        lines[nearest].insert(place, replace(first, text=box.text, left=left, right=right))
    else:
        below.setdefault(nearest, []).append(box.text)


def _cells(words: Line) -> Line:
    cells = [words[0]]
    for before, word in pairwise(words):
        cell = cells[-1]
        gap = max(word.left - before.right, before.left - word.right)
        leads = cell.text in "$£€¥☐☒" or (len(cells) == 1 and _BULLET.fullmatch(cell.text))
        if gap > word.height * _COLUMN_GAP and not leads:
            cells.append(word)
        else:
            left, right = min(cell.left, word.left), max(cell.right, word.right)
            cells[-1] = Span(f"{cell.text} {word.text}", left, right, cell.baseline, cell.height)
    return cells


def _line_texts(lines: list[Line]) -> list[str]:
    """Lines of several cells are a table, if there are two or more of them close together."""
    texts = [" ".join(cell.text for cell in line) for line in lines]
    tables: list[list[int]] = []
    for at in (at for at, line in enumerate(lines) if len(line) > 1):
        if not tables or at - tables[-1][-1] > _LINES_BETWEEN_ROWS + 1:
            tables.append([])
        tables[-1].append(at)
    for numbers in tables:
        if len(rows := [lines[at] for at in numbers]) > 1 and not _is_prose(rows):
            for at, row in zip(numbers, _in_columns(rows), strict=True):
                texts[at] = row
    return texts


def _is_prose(rows: list[Line]) -> bool:
    """Justified lines have wide gaps too, but these fall on words of the next line."""
    gaps = crossed = 0
    for row, following in pairwise(rows):
        for before, after in pairwise(row):
            gaps += 1
            crossed += any(
                each.left < before.right and after.left < each.right for each in following
            )
    return crossed * 3 > gaps


def _in_columns(rows: list[Line]) -> Iterator[str]:
    heading, *body = rows = [sorted(row, key=lambda cell: cell.left) for row in rows]
    # A heading may be set to the left of figures that are set to the right.
    for cell, end in zip(heading, [*(each.left for each in heading[1:]), 1e9], strict=True):
        heads_nothing = not any(_overlap(cell, other) > 0 for row in body for other in row)
        if heads_nothing and any(map(str.isalpha, cell.text)):
            cell.right = max(cell.right, end - cell.height)
    columns: Line = []
    for row in sorted(rows, key=len, reverse=True):
        columns += [cell for cell in row if not any(_overlap(cell, each) > 0 for each in columns)]
    columns.sort(key=lambda column: column.left)
    for row in rows:
        texts: list[str] = []
        for cell in row:
            column = next((at for at, each in enumerate(columns) if _overlap(cell, each) > 0), 0)
            texts += [*[""] * (column - len(texts)), cell.text]
        yield table_row(texts)


def _overlap(one: Span, other: Span) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _with_footnotes(text: str, small_lines: set[str]) -> str:
    """A raised number is a footnote's mark, and no exponent, if a note below starts with it."""
    if RAISED not in text:
        return text
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if (note := _FOOTNOTE.match(line)) and (note[1] or line in small_lines):
            number = note[1] or note[2]
            mark = rf"{_NO_POWER}{RAISED}{number}{LEVEL}"
            marked = [re.sub(mark, f"[^{number}]", earlier) for earlier in lines[:at]]
            if marked != lines[:at]:
                lines[: at + 1] = [*marked, f"[^{number}]: {line[note.end() :]}"]
    return "\n".join(lines)
