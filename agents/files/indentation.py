"""Gives the lines that a diff adds the file's indentation, where the diff has another."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ponder.agents.errors import BadInput
from ponder.agents.files.diffs import Row

_Reading = Callable[[str], str]
"""From an indent in the diff to the one that it stands for in the file."""


class Sample(NamedTuple):
    """How a row of the diff is indented, and how its line is in the file."""

    sign: str
    written: str
    real: str


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def reindented(rows: list[Row], own: set[Sample], shown: set[Sample], used: set[str]) -> list[Row]:
    """A hunk's rows, by the reading that explains its `own` samples.

    The samples `shown` by the whole diff may reveal a habit that this hunk does not.
    Of several readings, the best gives most of the indents that the file has `used`.
    """
    added = list({indent_of(text) for sign, text in rows if sign == "+" and text.strip()})
    slips = {sample for sample in shown if sample.written != sample.real}
    if not (added and slips):
        return rows
    readings = [str, *(reading for _, *indents in slips for reading in _readings(*indents))]
    # Removed lines are the better guide, as context may only have lost its sign.
    removed = [sample for sample in own if sample.sign == "-"]
    possible = [read for read in readings if all(read(a) == b for _, a, b in removed)]
    agreeing = [r for r in possible if all(b in (r(a), r(" " + a)) for _, a, b in own)]
    results = {tuple(map(read, added)) for read in agreeing or (possible if removed else [])}
    most = max((len(used.intersection(result)) for result in results), default=0)
    best = [result for result in results if len(used.intersection(result)) == most]
    if own.isdisjoint(slips) and tuple(added) in best:
        return rows
    if len(best) != 1:
        raise BadInput("is indented unlike the file, so the depth of its new lines is in doubt")
    indents = dict(zip(added, best[0], strict=True))
    return [
        Row(sign, indents[indent_of(text)] + text.lstrip(" \t"))
        if sign == "+" and text.strip()
        else Row(sign, text)
        for sign, text in rows
    ]


def _readings(written: str, real: str) -> Iterator[_Reading]:
    """A diff may be shifted as a whole, or take another step for each level, as with tabs."""
    if real == written + " ":  # The sign has taken the place of a space, where there was one.
        yield lambda indent: indent and indent + " "
    if real.endswith(written):
        yield lambda indent: real.removesuffix(written) + indent
    if written.endswith(real):
        yield lambda indent: indent.removeprefix(written.removesuffix(real))
    levels = min(len(written), len(real))
    if levels and not max(len(written), len(real)) % levels:
        old, new = written[: len(written) // levels], real[: len(real) // levels]
        yield lambda indent: indent.replace(old, new)
