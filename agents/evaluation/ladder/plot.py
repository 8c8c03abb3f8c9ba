"""Accuracy against cost, drawn in characters."""

import itertools
import math
import textwrap
from string import ascii_lowercase

from ponder.agents.evaluation.comparison import Point
from ponder.agents.evaluation.ladder.figures import LadderFigures
from ponder.agents.evaluation.tables import cost_text

_WIDTH, _HEIGHT = 64, 11


def plot(figures: LadderFigures) -> str:
    named: dict[str, Point] = dict(zip(ascii_lowercase, figures.tiers, strict=False))
    named |= {"R": figures.random, "P": figures.perfect, "L": figures.ladder}
    points = [*figures.curve, *named.values()]
    low = min(math.floor(min(point.accuracy for point in points) * 10), 9) / 10
    high = max(math.ceil(max(point.accuracy for point in points) * 10) / 10, low + 0.1)
    highest_cost = max(point.cost for point in points) or 1
    grid = [[" "] * _WIDTH for _ in range(_HEIGHT)]

    def cell(cost: float, accuracy: float) -> tuple[list[str], int]:
        row = grid[round((high - accuracy) / (high - low) * (_HEIGHT - 1))]
        return row, round(cost / highest_cost * (_WIDTH - 1))

    for one, other in itertools.pairwise(figures.curve):
        for part in (step / _WIDTH for step in range(_WIDTH)):
            cost = one.cost + (other.cost - one.cost) * part
            row, x = cell(cost, one.accuracy + (other.accuracy - one.accuracy) * part)
            row[x] = "."
    thresholds = [(point.name[-1], point) for point in figures.curve]  # 10 is drawn as 0.
    for symbol, point in [*thresholds, *named.items()]:
        row, x = cell(point.cost, point.accuracy)
        # A letter that is already there stays, and this symbol goes beside it.
        free = (n for n in (x, x - 1, x + 1, x - 2) if 0 <= n < _WIDTH and not row[n].isalpha())
        row[next(free, x)] = symbol

    labels = {0: f"{high:.0%}", _HEIGHT // 2: f"{(high + low) / 2:.0%}", _HEIGHT - 1: f"{low:.0%}"}
    lines = [f"{labels.get(y, ''):>6} |{''.join(row)}".rstrip() for y, row in enumerate(grid)]
    axis = f"cost of a question{cost_text(highest_cost, figures.unit):>24}"
    legend = [f"{symbol}={point.name.partition(' ')[0]}" for symbol, point in named.items()]
    legend.append("1-9,0=thresholds")
    margin = " " * 8
    lines += [f"{margin[1:]}+{'-' * _WIDTH}", f"{margin}0{axis:>{_WIDTH - 1}}"]
    return "\n".join([*lines, textwrap.indent(textwrap.fill("  ".join(legend)), margin)])
