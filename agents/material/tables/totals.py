"""Tells rows of totals from rows of data, by their sums, their labels and their gaps."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import isclose
from typing import Literal

from ponder.agents.material.tables.columns import Column

_WORD = (
    r"(?:grand |sub-?|sous-)?tota(?:ls?|le|al|ux)|sum|summ[ae]|somme|suma|soma|average"
    r"|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|razem|celkem|итого|всего|[合小総总][計计]|합계"
)
_LABEL = re.compile(rf"\W*(?:(?:{_WORD})\b.{{0,30}}|.{{0,30}}\b(?:{_WORD})\W*)", re.IGNORECASE)
_BARE_LABEL = re.compile(rf"\W*(?:{_WORD})\W*", re.IGNORECASE)
_BEYOND_CHANCE = 6
"""A row that is the sum of so many values is a total, whatever it is called."""


class Totals:
    """Is shown each row in turn."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._numeric = [at for at, column in enumerate(columns) if column.holds_numbers]
        self._filled = [at for at, c in enumerate(columns) if 2 * c.shapes[""] < c.shapes.total()]
        self._labelled = [
            at for at, column in enumerate(columns) if any(map(_LABEL.fullmatch, column.shapes))
        ]
        self._sums = dict.fromkeys(self._numeric, 0.0)
        self._at_last_total = dict(self._sums)
        self._summed = 0
        self._is_label = lru_cache(10_000)(_LABEL.fullmatch)

    def kind_of(
        self, written: Sequence[str], plain: Sequence[str], is_last: bool
    ) -> Literal["data", "total", "unsure"]:
        values = {}
        for at in self._numeric:
            try:
                values[at] = float(plain[at])
            except ValueError:
                continue
        labels = [written[at] for at in self._labelled if self._is_label(written[at])]
        is_unsure = False
        if values and (labels or is_last or "" in plain):
            has_gaps = not all(plain[at] for at in self._filled)
            sums = sum(self._adds_up(at, value) for at, value in values.items())
            if labels:
                is_bare = any(map(_BARE_LABEL.fullmatch, labels))
                is_total = (is_bare and (has_gaps or is_last)) or (
                    sums > 0 and (has_gaps or 2 * sums > len(values))
                )
                is_unsure = is_bare or has_gaps
            else:
                is_unsure = sums == len(values) and (has_gaps or is_last) and self._summed > 2
                is_total = is_unsure and (has_gaps or self._summed >= _BEYOND_CHANCE)
            if is_total:
                self._at_last_total = dict(self._sums)
                return "total"
        for at, value in values.items():
            self._sums[at] += value
            self._summed += value != 0 and at == self._numeric[-1]
        return "unsure" if is_unsure else "data"

    def _adds_up(self, at: int, value: float) -> bool:
        sums = self._sums[at], self._sums[at] - self._at_last_total[at]
        return value != 0 and any(isclose(value, each, rel_tol=1e-6) for each in sums)
