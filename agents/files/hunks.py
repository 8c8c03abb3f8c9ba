"""What a file's hunks make of its text. Lines that no hunk removes stay as they are."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from ponder.agents.errors import BadInput
from ponder.agents.files.changes import lines_of, newline_of
from ponder.agents.files.diffs import FileDiff, Row
from ponder.agents.files.indentation import Sample, indent_of, reindented
from ponder.agents.files.placing import Fit, Places, Slack

_CHANGE = re.compile(r"-[-_]*(?:_*\+)*|_*\+[-+_]*")
"""In a hunk's signs: removed lines and those that replace them, or added ones up to the context."""
_SLACK = {Slack.SPACING: "is spaced unlike the file", Slack.SKIPPED_LINES: "leaves out lines"}


class _Splice(NamedTuple):
    start: int
    end: int
    lines: list[str]


def patched(text: str, diff: FileDiff) -> tuple[str, list[str]]:
    """The new text, and notes on the hunks that did not fit just as they were written."""
    newline, ends_bare = newline_of(text), text[-1:] not in "\r\n"
    lines = lines_of(text + newline * ends_bare)
    places, fits, splices, notes = Places(lines), list[Fit](), list[_Splice](), list[str]()
    for number, hunk in enumerate(diff.hunks, 1):
        with _naming(number, diff):
            fits.append(places.of(hunk))
    samples = [_samples(hunk.rows, fit, lines) for hunk, fit in zip(diff.hunks, fits, strict=True)]
    all_samples, used = set().union(*samples), {indent_of(line) for line in lines if line.strip()}
    for number, (hunk, fit, own) in enumerate(zip(diff.hunks, fits, samples, strict=True), 1):
        with _naming(number, diff):
            splices += _splices(reindented(hunk.rows, own, all_samples, used), fit, lines)
        if hunk.ends_bare and fit.span.stop == len(lines):
            ends_bare = hunk.ends_bare != {"-"}
        if fit.slack:
            notes.append(f"Hunk {number} {_SLACK[fit.slack]}.")
        if lines and hunk.start not in (None, fit.span.start):
            notes.append(f"Hunk {number} has moved to line {fit.span.start + 1}.")
    splices.sort(key=lambda splice: splice[:2])
    if any(b.start < a.end or a[:2] == b[:2] for a, b in pairwise(splices)):
        raise BadInput(f"Two hunks of {diff.name} change the same place. Nothing was changed.")
    for start, end, added in reversed(splices):
        lines[start:end] = [line + newline for line in added]
    if ends_bare and lines:
        lines[-1] = lines[-1].rstrip("\r\n")
    return "".join(lines), notes


@contextmanager
def _naming(number: int, diff: FileDiff) -> Iterator[None]:
    try:
        yield
    except BadInput as fault:
        raise BadInput(f"Hunk {number} of {diff.name} {fault}. Nothing was changed.") from None


def _samples(rows: Sequence[Row], fit: Fit, lines: Sequence[str]) -> set[Sample]:
    return {
        Sample(sign, indent_of(text), indent_of(lines[y]))
        for (sign, text), y in zip(rows, fit.lines, strict=True)
        if y is not None and text.strip()
    }


def _splices(rows: Sequence[Row], fit: Fit, lines: Sequence[str]) -> Iterator[_Splice]:
    """One for each removed line, and for each run of lines that is only added."""
    placed = list(zip(rows, fit.lines, strict=True))
    while placed[-1] == ((" ", ""), None):  # It only parts the hunk from what follows.
        placed.pop()
    skipped = {y for y in set(fit.span) - set(fit.lines) if lines[y].strip()}
    new = {text.strip() for sign, text in rows if sign == "+"}
    in_doubt = {y for y in skipped if lines[y].strip() in new}
    # "_" is blank context that the file lacks. It is added with the lines that it stands among.
    signs = "".join("_" if sign == " " and y is None else sign for (sign, _), y in placed)
    for run in _CHANGE.finditer(signs):
        (start, end), kinds = run.span(), run[0]
        if "-" in kinds:
            edges = [y for y in fit.lines[start:end] if y is not None]
            first, last = start + kinds.find("+"), start + kinds.rfind("+")
            added = [row.text for row, y in placed[first : last + 1] if y is None and "+" in kinds]
            for n, y in enumerate(edges):
                yield _Splice(y, y + 1, added[n:] if y == edges[-1] else added[n : n + 1])
        else:
            above = next((y for y in reversed(fit.lines[:start]) if y is not None), None)
            below = next((y for y in fit.lines[end:] if y is not None), None)
            at = fit.span.start if above is None else above + 1
            if (kinds[0] == "_" and below is None and at < len(lines)) or (
                kinds[-1] == "_" and above is None and at > 0
            ):
                raise BadInput("adds lines beside a blank one that the file lacks")
            yield _Splice(at, at, [row.text for row in rows[start:end]])
            edges = [at, below or at]
        in_doubt.update(y for y in skipped if edges[0] <= y < edges[-1])
    if in_doubt:  # It might be meant to go, or to stand on either side of what is added.
        raise BadInput(f"leaves out line {min(in_doubt) + 1}, just where it makes a change")
