"""Finds the one place in a file where a hunk belongs, by its text.

A model may get the spacing wrong, and leave out lines that stay. The closest fit counts. Between
equal ones the hunk's heading decides, and then its line number. Any doubt is a refusal.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from ponder.agents.errors import BadInput
from ponder.agents.files.diffs import Hunk, Row
from ponder.agents.files.indentation import indent_of

_MOST_SKIPPED = 5
"""Of the lines between two of a hunk's, not counting blank ones."""
_SECTION = re.compile(r"\[|##+ ")  # As in TOML and Markdown, whose lines are not indented.
_WORD_FIRST = re.compile(r"[A-Za-z_$]")
_OPPOSITE = {"+": "-", "-": "+", " ": " "}


class Slack(IntEnum):
    NONE = 0
    SPACING = 1
    SKIPPED_LINES = 2


class Fit(NamedTuple):
    span: range
    slack: Slack
    lines: list[int | None]
    """For each row, the index of its line. An added row has none, and a blank one may have none."""


class Places:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [line.rstrip() for line in lines]
        self._keys = [_key(line) for line in lines]
        self._by_key = defaultdict[str, list[int]](list)
        self._by_depth = defaultdict[int, list[int]](list)
        """The lines that could open a function or a section."""
        for y, key in enumerate(self._keys):
            self._by_key[key].append(y)
            if _WORD_FIRST.match(key) or self._depth(y) < 0:
                self._by_depth[self._depth(y)].append(y)

    def of(self, hunk: Hunk) -> Fit:
        """A `BadInput` from here goes on from the hunk's name."""
        named = self._lines_named_by(hunk)
        said = None if hunk.start is None else self._fit(hunk.rows, hunk.start)
        if said and not said.slack and self._is_under(named, said):
            anywhere = [said]  # No other could be better.
        else:
            anywhere = self._fits(hunk.rows)
        fits = [fit for fit in anywhere if self._is_under(named, fit)]
        best = [fit for fit in fits if fit.slack == anywhere[0].slack]
        best = [fit for fit in best if fit.span.start == hunk.start] or best
        undone = [Row(_OPPOSITE[sign], text) for sign, text in hunk.rows]
        results = [fit for fit in self._fits(undone) if self._is_under(named, fit)]
        if _is_applied(hunk, best, results):
            raise BadInput("is already applied")
        if not anywhere:
            raise BadInput("fits nowhere in the file")
        if not best:
            line = anywhere[0].span.start + 1
            raise BadInput(f"fits at line {line}, outside what its @@ line names")
        # A looser fit is a rival too, if it is where the hunk says.
        best += [fit for fit in fits if fit.span.start == hunk.start and fit not in best]
        if len(best) > 1:
            raise BadInput(f"fits in {len(best)} places")
        return best[0]

    def _fits(self, rows: Sequence[Row]) -> list[Fit]:
        """The closest first."""
        fits = (self._fit(rows, start) for start in self._starts(rows))
        return sorted(filter(None, fits), key=lambda fit: fit.slack)

    def _starts(self, rows: Sequence[Row]) -> Iterator[int]:
        """Where the rows might start, found from the rarest of them."""
        shown = [_key(text) for sign, text in rows if sign != "+"]
        if not (keys := list(filter(None, shown))):
            yield from range(len(self._keys) + 1)
            return
        rarest = min(keys, key=lambda key: len(self._by_key[key]))
        reach = keys.index(rarest) * (_MOST_SKIPPED + 1) + 1
        near = {n for y in self._by_key[rarest] for n in self._written(range(y, -1, -1), reach)}
        for start in sorted(near.intersection(self._by_key[keys[0]])):
            earliest = max(start - shown.index(keys[0]), 0)
            while start > earliest and not self._keys[start - 1]:
                start -= 1
            yield start

    def _fit(self, rows: Sequence[Row], start: int) -> Fit | None:
        lines: list[int | None] = []
        end, slack = start, Slack.NONE
        for sign, text in rows:
            key = _key(text)
            y = None if sign == "+" else self._next(key, end)
            lines.append(y)
            if y is not None:
                if any(self._keys[end:y]):
                    slack = Slack.SKIPPED_LINES
                elif y > end or text.rstrip() != self._lines[y]:
                    slack = max(slack, Slack.SPACING)
                end = y + 1
            elif sign == " " and not key:
                slack = max(slack, Slack.SPACING)
            elif sign != "+":
                return None
        return Fit(range(start, end), slack, lines) if end <= len(self._keys) else None

    def _next(self, key: str, start: int) -> int | None:
        """The line with this key at `start`, or else the only one soon after, in the same block."""
        if self._keys[start : start + 1] == [key]:
            return start
        if not key:
            return None
        ahead = self._written(range(start, len(self._keys)), _MOST_SKIPPED + 1)
        found = [y for y in ahead if self._keys[y] == key]
        if not found or (found[0] != ahead[0] and len(found) > 1):
            return None
        level = min(map(self._depth, self._written(range(start - 1, -1, -1), 1)), default=0)
        left = (self._depth(y) for y in ahead if y < found[0])
        return None if any(d <= level and d < self._depth(found[0]) for d in left) else found[0]

    def _lines_named_by(self, hunk: Hunk) -> list[int] | None:
        """Those that open the block which its heading names. None if that names no block."""
        heading, name = hunk.heading, re.split(r"[(:{]", hunk.heading)[0].strip()
        if not name or any(sign == "+" and heading in text for sign, text in hunk.rows):
            return None
        # git cuts a long heading short, and a model may get the parameters wrong.
        by_name = re.compile(rf"(?<!\w){re.escape(name)}\s*[(:{{]")
        found = (
            self._by_key[_key(heading)]
            or [y for y, line in enumerate(self._lines) if name in line and by_name.search(line)]
            or [y for y, line in enumerate(self._lines) if line.startswith(heading)]
        )
        if found:
            return found if any(map(self._opens_a_block, found)) else None
        return [] if re.search(r"\w\(|[:{]$", heading) else None

    def _opens_a_block(self, y: int) -> bool:
        below = self._written(range(y + 1, len(self._keys)), 1)
        return any(self._depth(n) > self._depth(y) or self._keys[n] == "{" for n in below)

    def _is_under(self, named: list[int] | None, fit: Fit) -> bool:
        """Whether a named line comes before the fit's end, with no other function in between.

        git names the last one above a hunk, even where that has ended.
        """
        if named is None:
            return True
        if not (count := bisect_left(named, max(fit.span.stop, fit.span.start + 1))):
            return False
        heading, first = named[count - 1], self._written(range(fit.span.start, len(self._keys)), 1)
        level, depth = self._depth(heading), min(map(self._depth, first), default=-1)
        return not any(
            bisect_left(openers, heading + 1) < bisect_left(openers, fit.span.start)
            for each, openers in self._by_depth.items()
            if min(level, 0) <= each <= min(level, depth - 1)
        )

    def _written(self, lines: range, most: int) -> list[int]:
        """The first of these lines that are not blank."""
        return list(islice((y for y in lines if self._keys[y]), most))

    def _depth(self, y: int) -> int:
        return -1 if _SECTION.match(self._lines[y]) else len(indent_of(self._lines[y]))


def _is_applied(hunk: Hunk, best: list[Fit], results: list[Fit]) -> bool:
    """Whether one of the places that hold the hunk's result is as likely meant as the `best`."""
    signs = "".join(sign for sign, text in hunk.rows if sign != " " or text.strip())
    if "+" not in signs:  # Only context on both sides can show that lines are gone.
        return bool(results) and not best and signs[:1] == signs[-1:] == " "
    if len(best) != 1:
        return bool(results) and not best
    [(span, slack, _)] = best
    for result in results:
        covers = set(span) < set(result.span) if span else span.start == result.span.start
        is_where_said = result.span.start == hunk.start != span.start
        if (
            (covers and (is_where_said or result.slack <= max(slack, Slack.SPACING)))
            or (is_where_said and result.slack <= slack)
            or (result.slack < slack and not set(span).isdisjoint(result.span))
        ):
            return True
    return False


def _key(line: str) -> str:
    """What is left of a line without its spacing, and without a byte order mark."""
    return "".join(line.split()).removeprefix("\ufeff")
