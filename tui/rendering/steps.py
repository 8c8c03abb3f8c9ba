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
from ponder.agents.runtime.thoughts import Thought
from ponder.agents.text import one_line, plural, printable
from ponder.agents.wording import seconds_text, usage_text
from ponder.tui.rendering.code import render_code
from ponder.tui.rendering.diff import render_diff
from ponder.tui.rendering.look import BOLD, DIM, Line, Look, line_of, meter, paragraphs, plain, wrap
from ponder.tui.rendering.markdown import MarkdownLines
from ponder.tui.rendering.variables import render_variables

# Each status has a mark of its own, so that none is told by colour alone.
_MARKS = {
    "running": ("●", "primary"),
    "idle": ("○", "muted"),
    "done": ("✓", "success"),
    "escalated": ("↑", "warning"),
    "unsure": ("~", "warning"),
    "waiting": ("?", "primary"),
    "failed": ("✗", "error"),
    "stopped": ("■", "muted"),
}
_PRUNED = {"search": "pruned", "human": "pruned by you", "aside": "set aside"}


@dataclass(frozen=True)
class Row:
    step: Step
    guides: str
    hidden: int
    """How many children a fold hides."""
    dimmed: bool
    label: str
    continues: bool = False
    """Whether it is the second row of its step."""


def rows_of(turn: TurnState, folded: Collection[str], width: int) -> list[Row]:
    children: defaultdict[str | None, list[Step]] = defaultdict(list)
    for step in turn.steps.values():
        children[parent_of(step.path)].append(step)
    rows = []
    pending = [(root, "", "", False) for root in children[None]]
    while pending:
        step, guides, below, dimmed = pending.pop()
        dimmed = dimmed or bool(step.thought and step.thought.pruned)
        is_folded = step.path in folded
        label = turn.prompt if step.path == ROOT else step.label
        # Two spaces mark where a label that is too wide may go on to a second row.
        first, _, second = label.partition("  ") if step.kind == "transition" else (label, "", "")
        if not second or len(guides) + 2 + len(label) <= width:
            first, second = label, ""
        hidden = len(children[step.path]) if is_folded else 0
        rows.append(Row(step, guides, hidden, dimmed, first))
        if second:
            rows.append(Row(step, below, 0, dimmed, second, continues=True))
        for index, child in enumerate([] if is_folded else reversed(children[step.path])):
            branch, trunk = ("├─ ", "│  ") if index else ("└─ ", "   ")
            pending.append((child, below + branch, below + trunk, dimmed))
    return rows


def render_row(row: Row, width: int, look: Look) -> Line:
    if row.continues:
        text = row.guides + (" " if width < 34 else "  ") + one_line(row.label)
        return Segment.adjust_line_length(line_of(Text(text, look.muted), width), width)
    step, (mark, tone) = row.step, _mark(row.step, look)
    thought = step.thought if step.kind == "thought" else None
    style = (
        look.muted + DIM if row.dimmed else look.strong if thought and thought.best else look.text
    )
    tone = style if row.dimmed else tone

    tail = Text(f" +{row.hidden}" if row.hidden else "", look.muted)
    if thought and thought.visits:
        tail.append(f" ×{thought.visits}")
    # A thought needs the room for its words.
    cells = (10 if width >= 60 else 0) if thought else 10 if width >= 34 else 5
    if step.score is not None:
        bar = meter(step.score / 10, cells, tone, look) if cells else ""
        own = "!" if thought and thought.rated_by == "human" else ""
        tail = Text.assemble(tail, " " if cells else "", bar, (f"{own}{step.score}".rjust(3), tone))
    elif thought:
        tail.append("–".rjust(cells + 4 if cells else 3))

    label = (
        "  ".join(one_line(part, width) for part in row.label.split("  ", 1))
        if step.kind == "transition"
        else one_line(row.label, width)
    )
    if thought and (thought.is_answer or thought.by_human):
        label = f"{'answer' if thought.is_answer else 'you'}: {label}"
    guides = row.guides if width >= 60 or not thought else _narrowed(row.guides)
    if len(guides) > width // 2:  # A deep thought keeps half of the row for itself.
        guides = "…" + guides[1 - width // 2 :]
    head = Text.assemble((guides, look.muted), (f"{mark} ", tone), (label, style))
    room = max(width - tail.cell_len, 1)
    return Segment.adjust_line_length(line_of(head, room), room) + line_of(tail)


def _narrowed(guides: str) -> str:
    """Two columns a level in place of three."""
    return "".join(guides[start : start + 2] for start in range(0, len(guides), 3))


def render_details(
    step: Step, turn: TurnState, width: int, look: Look, *, full: bool
) -> list[Line]:
    """All that is known of a step. Unless `full`, without its text, which the chat shows."""
    mark, tone = _mark(step, look)
    thought = step.thought
    name, state = step.label, str(step.status)
    if thought and step.kind == "thought":
        name, state = _describe(step, thought)
    title = Text.assemble(plain(name, look.accent + BOLD), (f" {mark} {state}", tone))
    if step.score is not None:
        title.append(f" · {step.score}/10", tone)
    facts = [plural(thought.visits, "visit")] if thought and thought.visits else []
    facts += [step.model] if step.model else []
    if charges := turn.charges_within(step.path):
        usage = Usage.total(charge.usage for charge in charges)
        facts += [
            usage_text(usage),
            seconds_text(sum(charge.seconds for charge in charges))
            + " in all" * (len(charges) > 1),
        ]
        facts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    head = wrap(title, width) + (wrap(plain(" · ".join(facts), look.muted), width) if facts else [])

    def section(name: str, lines: list[Line]) -> list[Line]:
        return [line_of(plain(name, look.strong), width), *lines] if lines else []

    note = str(step.problem) if step.problem else step.remark
    blocks = [head, wrap(plain(note, look.text), width) if note else []]
    texts = {"Task": step.task if full and step.task else ""} | step.details
    texts["Thinking"] = step.thinking if full else ""
    if thought is not None:
        if step.kind == "thought":
            blocks.append(MarkdownLines(width, look).render(thought.content))
        texts = {
            "Rating": thought.rating_details.removeprefix("Rating: ").replace("\n", " · ", 1),
            "Reflection": thought.reflection,
        } | texts
        if thought.code is not None and thought.code not in thought.content:
            blocks.append(
                section("Code", render_code(printable(thought.code), "python", width, look))
            )
        texts = {"Output": thought.output or ""} | texts
    for heading, text in texts.items():
        blocks.append(section(heading, wrap(plain(text, look.text), width) if text else []))
    blocks.append(
        section("Variables", render_variables(step.variables, (), width, look, full=full))
    )
    if step.kind != "thought" and (full or (step.remark != step.note and step is not turn.writer)):
        blocks.append(section("Text", render_text(step, width, look)))
    if earlier := turn.steps.get(step.revises or ""):
        changes = render_diff(earlier.text, step.text, width, look)
        blocks.append(section(f"Changes from {earlier.label}", changes))
    return paragraphs(blocks)


def render_text(step: Step, width: int, look: Look) -> list[Line]:
    if step.kind == "tool":  # Its result is data, in which an asterisk is an asterisk.
        return wrap(plain(step.text, look.text), width) if step.text else []
    return MarkdownLines(width, look).render(step.text)


def _describe(step: Step, thought: Thought) -> tuple[str, str]:
    name = "answer" if thought.is_answer else "your thought" if thought.by_human else "thought"
    if thought.pruned:
        state = _PRUNED[thought.pruned]
    elif step.status == "running":
        state = "in work"
    elif thought.best:
        state = "on the best line"
    else:
        state = "followed" if thought.expanded else "ends here" if thought.ends else "open"
    return name, state if thought.value is not None else f"{state} · ungraded"


def _mark(step: Step, look: Look) -> tuple[str, Style]:
    if step.status == "idle" and step.thought is not None:
        if step.thought.pruned:
            return "⊘", look.muted
        return ("★", look.success) if step.thought.best else ("○", look.primary)
    mark, tone = _MARKS[step.status]
    return mark, getattr(look, tone)
