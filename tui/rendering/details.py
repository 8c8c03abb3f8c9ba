"""One step in full."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text

from ponder.agents.formats.byline import usage_text
from ponder.agents.formats.evidence import MARKS, grounds_of
from ponder.agents.models.calls import Usage
from ponder.agents.models.messages import Thinking
from ponder.agents.runtime.step import TOOL, Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.clean import one_line, printable
from ponder.agents.text.format import seconds_text
from ponder.agents.text.readable import without_json
from ponder.tui.rendering.code import render_code
from ponder.tui.rendering.diff import render_diff
from ponder.tui.rendering.markdown import MarkdownLines
from ponder.tui.rendering.steps import label_of, mark_of
from ponder.tui.rendering.styles import (
    BOLD,
    CONSOLE,
    Line,
    Styles,
    dotted_rows,
    indent,
    line_of,
    paragraphs,
    plain,
    wrap,
)
from ponder.tui.rendering.variables import render_variables


def render_details(
    step: Step, turn: TurnRecord, width: int, styles: Styles, *, full: bool
) -> list[Line]:
    """All that is known of a step. Unless `full`, without its text, which the chat shows."""
    view = turn.view_of(step)
    mark, tone = mark_of(step, view, styles)
    name, state = view.title or label_of(step), one_line(view.state) or step.status
    title = Text.assemble(plain(name, styles.accent + BOLD), (f" {mark} {state}", tone))
    facts = list(view.facts)
    facts += [step.model] if step.model else []
    if charges := turn.charges_within(step.path):
        usage = Usage.total(charge.usage for charge in charges)
        facts += [
            usage_text(usage),
            seconds_text(sum(charge.seconds for charge in charges))
            + " in all" * (len(charges) > 1),
        ]
        facts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    head = wrap(title, width)
    for row in dotted_rows((plain(fact, styles.muted) for fact in facts), width, styles):
        head += wrap(row, width)

    def section(name: str, lines: list[Line]) -> list[Line]:
        return [line_of(plain(name, styles.strong), width), *lines] if lines else []

    note = str(step.problem) if step.problem else view.decision or step.remark
    blocks = [head, wrap(plain(note, styles.text), width) if note else []]
    texts = {"Task": step.task if full and step.task else ""} | step.details
    texts["Thinking"] = step.thinking if full else ""
    if view.body:
        blocks.append(MarkdownLines(width, styles).render(view.body))
    if view.code:
        blocks.append(section("Code", render_code(printable(view.code), "python", width, styles)))
    for number, round in enumerate(step.rounds if full else (), 1):
        thought = [part.text for part in round.message.all(Thinking)]
        texts[f"Before tool round {number}"] = "\n\n".join(
            [*thought, round.message.content]
        ).strip()
    texts = {**view.sections, **texts}
    for heading, text in texts.items():
        blocks.append(section(heading, render_plainly(without_json(text), width, styles)))
    blocks.append(
        section("Variables", render_variables(step.variables, (), width, styles, full=full))
    )
    if not view.body and (full or (step.remark != step.note and step is not turn.writer)):
        heading = {"check": "Evidence", TOOL: "Result"}.get(step.kind, "Text")
        blocks.append(section(heading, render_text(step, width, styles)))
    if earlier := turn.steps.get(step.revises or ""):
        changes = render_diff(earlier.text, step.text, width, styles)
        blocks.append(section(f"Changes from {earlier.label}", changes))
    return paragraphs(blocks)


def render_text(step: Step, width: int, styles: Styles) -> list[Line]:
    text = without_json(step.text)
    if step.kind == TOOL or text != step.text:  # In data, an asterisk is an asterisk.
        return render_plainly(text, width, styles)
    return MarkdownLines(width, styles).render(text)


def render_verdict(turn: TurnRecord, width: int, styles: Styles) -> list[Line]:
    """How far an answer can be trusted, and on what grounds."""
    assert turn.reply is not None
    standing, checks = turn.reply.standing, grounds_of(turn.reply)
    tone = {"checked": styles.success, "disputed": styles.error}.get(standing or "", styles.text)
    lines = wrap(Text((standing or "nothing to check").capitalize(), tone + BOLD), width)
    for each in checks:
        said = wrap(plain(each.detail, styles.text), width - 2)
        lines += indent(said, Segment(f"{MARKS[each.verdict]} ", styles.muted))
    if standing == "unchecked" and not turn.check:
        advice = "/check tries harder." if checks else "Nothing checked it. Try /check."
        lines += wrap(Text(advice, styles.text), width)
    facts = [*usage_text(turn.usage).split(" · "), seconds_text(turn.seconds)]
    rows = dotted_rows((Text(fact, styles.muted) for fact in facts), width, styles)
    if any(each.evidence for each in checks):
        rows.append(
            Text.assemble((styles.keys["why"], styles.primary), (" evidence", styles.muted))
        )
    return lines + [line_of(row, width) for row in rows]


def render_plainly(text: str, width: int, styles: Styles) -> list[Line]:
    """Quick enough for a whole document."""
    lines: list[Line] = []
    for line in printable(text).expandtabs(4).splitlines():
        rows = [line] if cell_len(line) <= width else Text(line).wrap(CONSOLE, max(width, 2))
        lines += ([Segment(str(row), styles.text)] for row in rows)
    return lines
