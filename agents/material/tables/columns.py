"""What a column holds, and how its numbers are written: 1,200.50 or 1.200,50 €."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ponder.agents.material.tables.table import UNSURE
from ponder.agents.text.format import listed, plural

_UNIT = (
    r"[A-Z]{0,2}[$¢£¥₠-₿]|%|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|BRL"
    r"|kr\.?|zł|Kč|Ft|Rs\.?|Fr\.|円|元"
)
_NUMBER = re.compile(
    rf"""(?P<open>\()?(?P<sign>[-−–+])?\s*(?P<before>{_UNIT})?\s*(?P<inner>[-−–(])?
    (?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?)(?P<power>[eE][-+]?[0-9]+)?
    (?P<after_sign>-)?\)?\s*(?P<after>{_UNIT})?\)?""",
    re.VERBOSE,
)
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:(?:,[0-9][0-9])*[{group}'’\s][0-9]{{3}})+)(\{mark}[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
"""By the decimal mark. Indian numbers have groups of two."""
_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+")
_NO_VALUE = re.compile(r"\W*|n\.?/?a\.?|nan|null|none|#[A-Z/0]+[!?]?", re.IGNORECASE)
_SHAPE = str.maketrans("23456789", "11111111")


class Number(NamedTuple):
    readings: dict[str, str]
    """As Python writes it, by each decimal mark that it may have."""
    unit: str


def number_in(cell: str, marks: str = ".,") -> Number | None:
    if not (found := _NUMBER.fullmatch(cell)):
        return None
    is_negative = found["open"] or found["inner"] or found["after_sign"]
    sign = "-" if is_negative or found["sign"] not in (None, "+") else ""
    readings = {}
    for mark in marks:
        if parts := _DIGITS[mark].fullmatch(found["digits"]):
            whole = "".join(filter(str.isdigit, parts[1]))
            readings[mark] = (
                sign + whole + (parts[2] or "").replace(",", ".") + (found["power"] or "")
            )
    return Number(readings, found["before"] or found["after"] or "") if readings else None


class Column:
    """It counts the shapes of its cells, as 1.100 is that of 4.200. Even a long one has few."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.shapes = Counter[str]()
        self._examples: dict[str, str] = {}
        self.mark = "."
        self.is_guessed = False

    def count(self, cells: Sequence[str]) -> None:
        shapes, known = "\0".join(cells).translate(_SHAPE).split("\0"), len(self.shapes)
        self.shapes.update(shapes)
        if known < min(len(self.shapes), 10_000):
            self._examples = dict(zip(shapes[::-1], cells[::-1], strict=True)) | self._examples

    def forget(self, cell: str) -> None:
        self.shapes -= Counter([cell.translate(_SHAPE)])

    @cached_property
    def _numbers(self) -> dict[str, Number]:
        """By shape. Empty unless they are most of its cells, leaving aside such as `n/a`."""
        numbers = {shape: number for shape in self.shapes if (number := number_in(shape))}
        count = sum(self.shapes[shape] for shape in numbers)
        values = sum(n for shape, n in self.shapes.items() if not _NO_VALUE.fullmatch(shape))
        return numbers if 2 * count >= values else {}

    @cached_property
    def _currencies(self) -> list[str]:
        return sorted({number.unit for number in self._numbers.values()} - {""})

    @property
    def holds_numbers(self) -> bool:
        return bool(self._numbers) and len(self._currencies) < 2

    @property
    def is_plain(self) -> bool:
        is_read_so = self.mark == "." or not any("." in shape for shape in self.shapes)
        return is_read_so and all(map(_PLAIN.fullmatch, filter(None, self.shapes)))

    @property
    def marks(self) -> set[str]:
        """The decimal marks of the cells that can be read in only one way."""
        return {
            m for each in self._numbers.values() if len(each.readings) == 1 for m in each.readings
        }

    def plain(self, cell: str) -> str:
        if number := number_in(cell, self.mark) or number_in(cell):
            return next(iter(number.readings.values()))
        return "" if _NO_VALUE.fullmatch(cell) else cell

    @property
    def described(self) -> str:
        empty = self.shapes[""]
        if self.holds_numbers:
            kind, empty = "number", sum(n for s, n in self.shapes.items() if not self.plain(s))
        else:
            is_date = all(re.match(r"\d{4}-\d\d-\d\d|\Z", shape) for shape in self.shapes)
            kind = "date" if is_date and empty < self.shapes.total() else "text"
        return f"{self.name} ({kind}{f', {empty:,} empty' if empty else ''})"

    @property
    def notes(self) -> list[str]:
        where = f"in the column “{self.name}”"
        if len(self._currencies) > 1:
            return [
                f"{UNSURE} {listed(self._currencies)} are mixed {where}, so it is left as text."
            ]
        if not self._numbers:
            return []
        notes = []
        numbers = {shape: each for shape, each in self._numbers.items() if shape in self.shapes}
        two_ways = [s for s, each in numbers.items() if len(set(each.readings.values())) > 1]
        changed = [shape for shape in numbers if self.plain(shape) != shape]
        for shape in (two_ways or changed)[:1]:
            cell = self._examples.get(shape, shape)
            read = f"“{cell}” {where} is read as {self.plain(cell)}"
            if two_ways and self.is_guessed and (number := number_in(cell)):
                ways = " or ".join(f"{float(each):g}" for each in number.readings.values())
                notes.append(f"{UNSURE} {read}, but the file does not tell if it is {ways}.")
            elif two_ways:
                notes.append(f"{read}, going by how the file's other numbers are written.")
            else:
                notes.append(f"{read}.")
        if others := [shape for shape in self.shapes if shape and shape not in numbers]:
            count = plural(sum(self.shapes[shape] for shape in others), "cell")
            shown = listed([f"“{self._examples.get(shape, shape)[:30]}”" for shape in others], 3)
            fate = "left as written" if any(map(self.plain, others)) else "given as empty"
            notes.append(f"No number is in {count} {where}, {fate}: {shown}.")
        return notes


def choose_marks(columns: Sequence[Column], usual: str) -> None:
    """A column's own cells tell its decimal mark, or else those of the others."""
    of_all = {mark for column in columns for mark in column.marks}
    for column in columns:
        marks = column.marks or of_all
        column.is_guessed = len(marks) != 1
        column.mark = usual if column.is_guessed else min(marks)
