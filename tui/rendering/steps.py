"""A turn's steps as the rows of a tree."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT, parent_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import StepView
from ponder.agents.text.clean import one_line
from ponder.tui.rendering.styles import CONSOLE, DIM, Line, Styles, line_of, meter

_LINES_OF_THE_BEST, _LINES_OF_OTHERS = 6, 3
_SCORE_CELLS = 3
_ROOMY = 60  # In columns.

# Each status has a mark of its own, so that none is told by colour alone.
_MARKS = {
    "running": ("●", "primary"),
    "idle": ("○", "muted"),
    "done": ("✓", "success"),
    "escalated": ("↑", "warning"),
    "unsure": ("~", "warning"),
    "objected": ("!", "warning"),
    "waiting": ("?", "primary"),
    "failed": ("✗", "error"),
    "stopped": ("■", "muted"),
}


class Row(NamedTuple):
    step: Step
    view: StepView
    guides: str
    hidden: int
    """How many steps a fold hides, without those under them."""
    dimmed: bool
    label: tuple[str, ...]
    continues: bool = False
    """Whether it is a further row of its step."""


def rows_of(
    turn: TurnRecord, folded: Collection[str], opened: Collection[str], width: int
) -> list[Row]:
    """Siblings whose view `folds` share the row of the first, unless their parent is `opened`."""
    children: defaultdict[str | None, list[Step]] = defaultdict(list)
    for step in turn.steps.values():
        children[parent_of(step.path)].append(step)
    rows, shared = [], dict[str, int]()
    pending = [(root, "", "", False) for root in children[None]]
    while pending:
        step, guides, below, dimmed = pending.pop()
        view, under = turn.view_of(step), children[step.path]
        dimmed, hidden = dimmed or view.dimmed, 0
        if step.path in folded or step.path in shared:
            hidden, under = len(under) + shared.get(step.path, 0), []
        elif step.path not in opened and (alike := [s for s in under if turn.view_of(s).folds]):
            shared[alike[0].path] = len(alike) - 1
            under = [each for each in under if each is alike[0] or not turn.view_of(each).folds]
        row = Row(step, view, guides, hidden, dimmed, ())
        label = view.label or (turn.prompt if step.path == ROOT else step.label)
        first, *rest = _lines_of(row, label, width)
        rows.append(row._replace(label=first))
        stem = below + ("│" if under else " ")
        rows += [Row(step, view, stem, 0, dimmed, line, continues=True) for line in rest]
        for index, child in enumerate(reversed(under)):
            branch, trunk = ("├─ ", "│  ") if index else ("└─ ", "   ")
            pending.append((child, below + branch, below + trunk, dimmed))
    return rows


def _lines_of(row: Row, label: str, width: int) -> list[tuple[str, ...]]:
    if row.view.body:
        most = 1 if row.dimmed else _LINES_OF_THE_BEST if row.view.strong else _LINES_OF_OTHERS
        tail = _SCORE_CELLS + _meter_cells(row, width) + len(row.view.badge) + 2
        room = width - len(_guides(row, width)) - 2 - tail
        return [(line,) for line in _wrapped(label, max(room, 8), most)]
    if not (rest := row.view.second_line):
        return [(label,)]
    fits = len(row.guides) + len(label) + len(rest) + 4 <= width
    return [(label, rest)] if fits else [(label,), (rest,)]


@lru_cache(4096)
def _wrapped(text: str, width: int, most: int) -> list[str]:
    """The last line holds all that is left, and is cut when it is drawn."""
    if most == 1 or cell_len(text) <= width:
        return [text]
    lines = [line.plain.rstrip() for line in Text(text).wrap(CONSOLE, width)]
    return [*lines[: most - 1], *filter(None, [" ".join(lines[most - 1 :])])]


def render_row(row: Row, width: int, styles: Styles) -> Line:
    step, view, (mark, tone) = row.step, row.view, mark_of(row.step, row.view, styles)
    style = styles.muted + DIM if row.dimmed else styles.strong if view.strong else styles.text
    tone = style if row.dimmed else tone
    guides, cells = (_guides(row, width), styles.muted), _meter_cells(row, width)
    label = "  ".join(one_line(part, width) for part in row.label)
    if row.continues:
        text = Text.assemble(guides, " ", (label, style if view.body else styles.muted))
        room = width - (_SCORE_CELLS + cells if view.body else 0)
        return Segment.adjust_line_length(line_of(text, room), width)

    tail = Text(f" +{row.hidden}" if row.hidden else "", styles.muted)
    tail.append(f" {one_line(view.badge)}" if view.badge else "")
    score_text = one_line(view.score_text)
    if step.score is not None:
        bar = meter(step.score / 10, cells, tone, styles) if cells else ""
        score = (score_text or str(step.score)).rjust(_SCORE_CELLS)
        tail = Text.assemble(tail, " " if cells else "", bar, (score, tone))
    elif score_text:
        tail.append(score_text.rjust(_SCORE_CELLS + cells + bool(cells)))

    head = Text.assemble(guides, (f"{mark} ", tone), (label, style))
    room = max(width - tail.cell_len, 1)
    return Segment.adjust_line_length(line_of(head, room), room) + line_of(tail)


def _meter_cells(row: Row, width: int) -> int:
    if row.view.body:  # Prose needs the room for its words.
        return 5 if width >= _ROOMY else 0
    return 10 if width >= 34 else 5


def _guides(row: Row, width: int) -> str:
    guides = _narrowed(row.guides) if row.view.body and width < _ROOMY else row.guides
    # A deep step keeps half of the row for itself.
    most = width // 2 + row.continues
    return "…" + guides[1 - most :] if len(guides) > most else guides


def _narrowed(guides: str) -> str:
    """Two columns a level in place of three."""
    return "".join(guides[start : start + 2] for start in range(0, len(guides), 3))


def mark_of(step: Step, view: StepView, styles: Styles) -> tuple[str, Style]:
    mark, tone = (one_line(view.mark)[:1], view.tone) if view.mark else _MARKS[step.status]
    return mark, getattr(styles, tone)
