"""A turn's steps as the rows of a tree, and one step in full."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ponder.agents.models.calls import Usage
from ponder.agents.runtime.events import ROOT, parent_of
from ponder.agents.runtime.state import Step, TurnState
from ponder.agents.text import one_line
from ponder.agents.wording import seconds_text, usage_text
from ponder.tui.rendering.look import BOLD, Line, Look, line_of, meter, paragraphs, plain, wrap
from ponder.tui.rendering.markdown import MarkdownLines
from ponder.tui.rendering.variables import render_variables

# Each status has a mark of its own, so that none is told by colour alone.
_MARKS = {
    "running": ("●", "primary"),
    "done": ("✓", "success"),
    "escalated": ("↑", "warning"),
    "unsure": ("~", "warning"),
    "waiting": ("?", "primary"),
    "failed": ("✗", "error"),
    "stopped": ("■", "muted"),
}


@dataclass(frozen=True)
class Row:
    step: Step
    guides: str
    hidden: int
    """How many children a fold hides."""


def rows_of(turn: TurnState, folded: Collection[str]) -> list[Row]:
    children: defaultdict[str | None, list[Step]] = defaultdict(list)
    for step in turn.steps.values():
        children[parent_of(step.path)].append(step)
    rows = []
    pending = [(root, "", "") for root in children[None]]
    while pending:
        step, guides, below = pending.pop()
        is_folded = step.path in folded
        rows.append(Row(step, guides, len(children[step.path]) if is_folded else 0))
        for index, child in enumerate([] if is_folded else reversed(children[step.path])):
            branch, trunk = ("├─ ", "│  ") if index else ("└─ ", "   ")
            pending.append((child, below + branch, below + trunk))
    return rows


def render_row(row: Row, turn: TurnState, width: int, look: Look) -> Line:
    step, (mark, tone) = row.step, _mark(row.step, look)
    tail = Text(f" +{row.hidden}" if row.hidden else "", look.muted)
    if step.score is not None:
        cells = 10 if width >= 34 else 5
        tail = Text.assemble(
            tail, " ", meter(step.score / 10, cells, tone, look), (f"{step.score:>3}", tone)
        )
    label = one_line(turn.prompt if step.path == ROOT else step.label, width)
    head = Text.assemble((row.guides, look.muted), (f"{mark} ", tone), (label, look.text))
    room = width - tail.cell_len
    return Segment.adjust_line_length(line_of(head, room), room) + line_of(tail)


def render_details(
    step: Step, turn: TurnState, width: int, look: Look, *, full: bool
) -> list[Line]:
    """All that is known of a step. Unless `full`, without its text, which the chat shows."""
    mark, tone = _mark(step, look)
    title = Text.assemble(plain(step.label, look.accent + BOLD), (f" {mark} {step.status}", tone))
    if step.score is not None:
        title.append(f" · {step.score}/10", tone)
    facts = [step.model] if step.model else []
    if charges := turn.charges_within(step.path):
        usage = Usage.total(charge.usage for charge in charges)
        facts += [seconds_text(sum(charge.seconds for charge in charges)), usage_text(usage)]
        facts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    head = wrap(title, width) + (wrap(plain(" · ".join(facts), look.muted), width) if facts else [])

    def section(name: str, lines: list[Line]) -> list[Line]:
        return [line_of(plain(name, look.strong), width), *lines] if lines else []

    note = str(step.problem) if step.problem else step.note
    blocks = [head, wrap(plain(note, look.text), width) if note else []]
    for name, text in step.details.items():
        blocks.append(section(name, wrap(plain(text, look.text), width) if text else []))
    blocks.append(
        section("Variables", render_variables(step.variables, (), width, look, full=full))
    )
    if full:
        blocks.append(section("Text", MarkdownLines(width, look).render(step.text)))
    return paragraphs(blocks)


def _mark(step: Step, look: Look) -> tuple[str, Style]:
    mark, tone = _MARKS[step.status]
    return mark, getattr(look, tone)
