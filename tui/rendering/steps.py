"""A turn's steps as the rows of a tree."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from ponder.agents.models.calls import Usage
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.step import TOOL, Step
from ponder.agents.runtime.step_paths import ROOT, parent_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import StepView
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import cost_text, seconds_text
from ponder.agents.text.readable import in_words, without_json
from ponder.tui.rendering.styles import CONSOLE, DIM, Line, Styles, at_both_ends, meter

_LINES_OF_THE_BEST, _LINES_OF_OTHERS = 6, 3
_SCORE_CELLS = 3
_ROOMY, _NARROW = 60, 30  # In columns.
_LONGEST_NOTE = 300

# Each status has a mark of its own, so that none is told by colour alone.
_MARKS = {
    "running": ("●", "primary"),
    "idle": ("○", "muted"),
    "done": ("·", "muted"),
    "passed": ("✓", "success"),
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
    figures: str = ""
    """The time and cost of its own calls and of those that it hides, so that the rows add up."""
    decides: bool = False


def rows_of(
    turn: TurnRecord, folded: Collection[str], opened: Collection[str], width: int
) -> list[Row]:
    """Siblings whose view `folds` share the row of the first, unless their parent is `opened`."""
    children: defaultdict[str | None, list[Step]] = defaultdict(list)
    for step in turn.steps.values():
        children[parent_of(step.path)].append(step)
    charges: defaultdict[str, list[Charge]] = defaultdict(list)
    for charge in turn.charges.values():
        charges[charge.step].append(charge)
    rows, shared, is_a_search = list[Row](), dict[str, int](), turn.view.needs_room
    # A level takes three columns, or two where the words need the room.
    level = 2 if width < (_ROOMY if is_a_search else _NARROW) else 3
    pending: list[Row | tuple[Step, str, str, bool]]
    pending = [(root, "", "", False) for root in children[None]]
    while pending:
        if isinstance(item := pending.pop(), Row):
            rows.append(item)
            continue
        step, guides, below, dimmed = item
        view, under = turn.view_of(step), children[step.path]
        dimmed, hidden = dimmed or view.dimmed, 0
        is_closed = view.closed and step.path not in opened
        if is_closed or step.path in folded or step.path in shared:
            hidden, under = len(under) + shared.get(step.path, 0), []
        elif step.path not in opened and (alike := [s for s in under if turn.view_of(s).folds]):
            shared[alike[0].path] = len(alike) - 1
            under = [each for each in under if each is alike[0] or not turn.view_of(each).folds]
        row = Row(step, view, guides, hidden, dimmed, ())
        label = view.label or (turn.prompt if step.path == ROOT and is_a_search else label_of(step))
        stem = below + ("│" if under or view.decision else " ")
        further = Row(step, view, stem, 0, dimmed, (), continues=True)
        if view.body:
            first, *rest = _prose(row, label, width)
            rows += [row._replace(label=(first,)), *(further._replace(label=(r,)) for r in rest)]
        else:
            figures = _figures(
                turn.charges_within(step.path) if hidden else charges[step.path], width
            )
            rows += _brief(row._replace(label=(label,)), further, figures, turn, width)
        pending += reversed(_decision_rows(further, below, width))
        for index, child in enumerate(reversed(under)):
            branch, trunk = ("├─ ", "│  ") if index or view.decision else ("└─ ", "   ")
            pending.append((child, below + branch[:level], below + trunk[:level], dimmed))
    return rows


def label_of(step: Step) -> str:
    return in_words(step.label) if step.kind == TOOL else step.label


def note_of(step: Step) -> str:
    """A note that quotes the start of some JSON has that in words."""
    is_json = step.note.startswith(("{", "["))
    return one_line(without_json(step.text or step.note) if is_json else step.note, _LONGEST_NOTE)


def _prose(row: Row, label: str, width: int) -> list[str]:
    most = 1 if row.dimmed else _LINES_OF_THE_BEST if row.view.strong else _LINES_OF_OTHERS
    tail = _SCORE_CELLS + _meter_cells(width) + len(row.view.badge) + 2
    return _wrapped(label, max(width - len(_guides(row, width)) - 2 - tail, 8), most)


def _brief(row: Row, further: Row, figures: str, turn: TurnRecord, width: int) -> list[Row]:
    """Its name, what it found, and its figures in the first row that has room for them."""
    step, rows, is_narrow = row.step, [row], width < _NARROW
    names_its_model = figures and step.speaks and not is_narrow and step.model != step.label
    if rest := row.view.second_line or (names_its_model and step.model):
        fits = _room(joined := row._replace(label=(*row.label, rest)), width) > len(figures)
        rows = [joined] if fits else [row, further._replace(label=(rest,))]
    note = step.remark if step.text == turn.written else note_of(step)  # The chat has the answer.
    is_in_the_verdict = turn.reply and any(note == each.detail for each in turn.reply.checks)
    is_said = row.view.decision or note == rest or (is_narrow and is_in_the_verdict)
    if note and not (is_said or row.hidden):
        is_a_quote = step.kind == TOOL or step.remark != step.note
        most = 1 if is_a_quote or is_narrow else _LINES_OF_OTHERS
        lines = _wrapped(note, max(_room(further, width), 8), most)
        rows += [further._replace(label=(line,)) for line in lines]
    for at, each in enumerate(rows):
        if not figures or _room(each, width) > len(figures):
            return [*rows[:at], each._replace(figures=figures), *rows[at + 1 :]]
    return rows if is_narrow else [*rows, further._replace(figures=figures)]


def _figures(charges: Sequence[Charge], width: int) -> str:
    if not charges:
        return ""
    usd = Usage.total(each.usage for each in charges).cost_usd
    both = [seconds_text(sum(each.seconds for each in charges)), *[cost_text(usd)] * bool(usd)]
    return " ".join(both[-1:] if width < _NARROW else both)


def _decision_rows(further: Row, below: str, width: int) -> list[Row]:
    if not (decision := further.view.decision):
        return []
    row = further._replace(guides=f"{below}└→", decides=True)
    first, *rest = _wrapped(one_line(decision, _LONGEST_NOTE), max(_room(row, width), 8), 4)
    return [
        row._replace(label=(first,)),
        *(row._replace(guides=f"{below}  ", label=(line,)) for line in rest),
    ]


def _room(row: Row, width: int) -> int:
    """The cells that are left after its words."""
    marks = 1 if row.continues else 2 + len(_score(row)) + len(_count_of_hidden(row))
    return width - len(_guides(row, width)) - marks - cell_len("  ".join(row.label))


def _count_of_hidden(row: Row) -> str:
    return f" +{row.hidden}" if row.hidden else ""


def _score(row: Row) -> str:
    """A rated step that is no prose has its score after its name."""
    score = row.view.score_text or (row.step.score is not None and f"{row.step.score}/10")
    return f" {one_line(score)}" if score and not row.view.body else ""


@lru_cache(4096)
def _wrapped(text: str, width: int, most: int) -> list[str]:
    """The last line holds all that is left, and is cut when it is drawn."""
    if most == 1 or cell_len(text) <= width:
        return [text]
    lines = [line.plain.rstrip() for line in Text(text).wrap(CONSOLE, width)]
    return [*lines[: most - 1], *filter(None, [" ".join(lines[most - 1 :])])]


def render_row(row: Row, width: int, styles: Styles) -> Line:
    view, (mark, tone) = row.view, mark_of(row.step, row.view, styles)
    style = styles.muted + DIM if row.dimmed else styles.strong if view.strong else styles.text
    tone = style if row.dimmed else tone
    guides, cells = (_guides(row, width), styles.muted), _meter_cells(width)
    name, *rest = [one_line(part, width) for part in row.label] or [""]
    tail = Text(_count_of_hidden(row), styles.muted)
    if row.continues:
        own = style if view.body else tone if row.decides else styles.muted
        head = Text.assemble(guides, " ", (name, own))
        tail.append(" " * (_SCORE_CELLS + cells) * bool(view.body))
    else:
        beside = ((f"  {each}", styles.muted) for each in rest)
        head = Text.assemble(
            guides, (f"{mark} ", tone), (name, style), (_score(row), tone), *beside
        )
        tail.append(f" {one_line(view.badge)}" if view.badge else "")
        tail.append(_rating(row, cells, tone, styles) if view.body else "")
    tail.append(row.figures and f" {row.figures}")
    return at_both_ends(head, tail, width, gap=0)


def _rating(row: Row, cells: int, tone: Style, styles: Styles) -> Text:
    score, text = row.step.score, one_line(row.view.score_text)
    if score is None:
        return Text(text and text.rjust(_SCORE_CELLS + cells + bool(cells)))
    bar = meter(score / 10, cells, tone, styles)
    return Text.assemble(
        " " if cells else "", bar, ((text or str(score)).rjust(_SCORE_CELLS), tone)
    )


def _meter_cells(width: int) -> int:
    return 5 if width >= _ROOMY else 0


def _guides(row: Row, width: int) -> str:
    """A deep step keeps half of the row for itself."""
    most = width // 2 + row.continues
    return "…" + row.guides[1 - most :] if len(row.guides) > most else row.guides


def mark_of(step: Step, view: StepView, styles: Styles) -> tuple[str, Style]:
    mark, tone = (one_line(view.mark)[:1], view.tone) if view.mark else _MARKS[step.status]
    return mark, getattr(styles, tone)
