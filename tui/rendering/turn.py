"""One turn of the chat: the prompt, what was tried and asked, and the answer."""

from collections.abc import Collection

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ponder.agents.formats.byline import shown_answer, signature_of, source_line
from ponder.agents.models.messages import Thinking
from ponder.agents.runtime.replies import Exchange
from ponder.agents.runtime.step import TOOL, Step, ToolRound
from ponder.agents.runtime.step_paths import order_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import TurnView
from ponder.agents.sessions.answer_so_far import is_provisional
from ponder.agents.text.clean import one_line
from ponder.agents.text.readable import without_json
from ponder.tui.rendering.byline import render_byline
from ponder.tui.rendering.details import render_text
from ponder.tui.rendering.diff import render_diff
from ponder.tui.rendering.markdown import MarkdownLines
from ponder.tui.rendering.spans import MARGIN
from ponder.tui.rendering.steps import label_of, note_of
from ponder.tui.rendering.styles import (
    BOLD,
    Line,
    Styles,
    fill,
    indent,
    line_of,
    paragraphs,
    plain,
    wrap,
)

_PROMPT_LINES = 12


class TurnLines:
    """Renders one turn at one width, again and again while it changes."""

    def __init__(self, width: int, styles: Styles) -> None:
        self._width = width
        self._styles = styles
        self._markdown = MarkdownLines(width, styles, numbers_code=True)
        self._thoughts = MarkdownLines(width - 2, styles)
        self._said: dict[tuple[str, str, bool], list[Line]] = {}

    def render(
        self,
        turn: TurnRecord,
        *,
        unfolded: bool,
        is_last: bool,
        told: Collection[str],
        spinner: str,
    ) -> list[Line]:
        """`told` holds the notices of the turn before, which need no repeating."""
        styles, view = self._styles, turn.view
        heading = " · ".join(["you", *(one_line(each.name) for each in turn.attachments)])
        blocks = [
            self._yours(heading, turn.prompt, unfolded),
            [line for text in turn.notices if text not in told for line in self._notice(text)],
            *self._workings(turn, unfolded),
            [line for said in view.remarks for line in self._wrapped(f"· {said}", styles.muted)],
            self._answer(turn, view, is_last, spinner, unfolded),
        ]
        if turn.correction is not None:
            blocks.append(self._yours("you · the right answer", turn.correction, unfolded))
        if not is_last:  # The last turn has a card to say these.
            if turn.problem is not None:
                blocks.append(self._wrapped(f"✗ {turn.problem.cause}", styles.error))
            elif turn.question is not None:
                blocks.append(self._wrapped(f"? {turn.question.text}", styles.muted))
            elif turn.status == "stopped" and not turn.written:
                blocks.append([[Segment("■ stopped", styles.muted)]])
        return paragraphs(blocks)

    def _wrapped(self, text: str, style: Style) -> list[Line]:
        return wrap(plain(text, style), self._width)

    def _barred(self, lines: list[Line]) -> list[Line]:
        bar = Segment("│ ", self._styles.faint)
        return indent(lines, bar, bar)

    def _notice(self, text: str) -> list[Line]:
        lines = wrap(plain(text, self._styles.muted), self._width - 2)
        return indent(lines, Segment("! ", self._styles.warning))

    def _yours(self, heading: str, text: str, unfolded: bool) -> list[Line]:
        if (heading, text, unfolded) not in self._said:
            styles, inner = self._styles, self._width - 2
            shown = text if unfolded else text[: (_PROMPT_LINES + 1) * inner]
            body = wrap(plain(shown, styles.text), inner)
            if not unfolded and (len(body) > _PROMPT_LINES or shown != text):
                more = Text(f"… {styles.keys['unfold']} shows all", styles.muted)
                body = [*body[: _PROMPT_LINES - 1], line_of(more)]
            head = wrap(Text(heading, styles.primary + BOLD), inner)
            lines = indent([*head, *body], Segment(" ", MARGIN), Segment(" ", MARGIN))
            self._said[heading, text, unfolded] = [
                fill(row, self._width, styles.surface) for row in lines
            ]
        return self._said[heading, text, unfolded]

    def _workings(self, turn: TurnRecord, unfolded: bool) -> list[list[Line]]:
        """Asides and answered questions, in the order of their steps."""
        items: list[tuple[str, Step | Exchange]] = [(e.question.step, e) for e in turn.exchanges]
        items += [(step.path, step) for step in turn.asides]
        before = {
            round.steps[0]: (step, round)
            for step in turn.steps.values()
            for round in step.rounds
            if step is turn.writer or (step.speaks and not step.aside)
        }
        blocks: list[list[Line]] = [[]]
        for path, item in sorted(items, key=lambda item: order_of(item[0])):
            if path in before and (lines := self._before_tools(*before.pop(path), unfolded)):
                blocks.append(lines)
            if isinstance(item, Step):
                blocks[-1] += self._aside(item, turn, unfolded)
            elif item.question.is_approval:
                said = f"· {one_line(item.question.text, 120)} {item.answer}"
                blocks[-1] += self._wrapped(said, self._styles.muted)
            else:
                asked = self._wrapped(
                    f"{one_line(item.question.by)} asks", self._styles.accent + BOLD
                )
                asked += self._wrapped(item.question.text, self._styles.text)
                blocks += [asked, self._yours("you", item.answer, unfolded), []]
        if unfolded and turn.writer is not None:
            blocks[-1] += self._changes(turn.writer, turn)
        return blocks

    def _before_tools(self, step: Step, round: ToolRound, unfolded: bool) -> list[Line]:
        """What the model thought and said before it called tools, once its next words have come."""
        thinking = "".join(part.text for part in round.message.all(Thinking))
        text = round.message.content
        key = ("before tools", thinking + text, unfolded)
        if (thinking, text) == (step.thinking, step.text):
            return []
        if key not in self._said:
            lines = self._thought(thinking, MarkdownLines(self._width - 2, self._styles), unfolded)
            self._said[key] = lines + MarkdownLines(self._width, self._styles).render(text)
        return list(self._said[key])

    def _aside(self, step: Step, turn: TurnRecord, unfolded: bool) -> list[Line]:
        styles, inner = self._styles, self._width - 2
        summary = Text(f"{'▾' if unfolded else '▸'} {one_line(label_of(step))}", styles.muted)
        if step.status == "failed":
            summary.append(" failed", styles.error)
        elif step.score is not None:
            summary.append(f" {step.score}/10", styles.warning)
        if note := step.remark if unfolded else note_of(step):
            summary.append(f" · {one_line(note, 1000)}")
        if not unfolded:
            return [line_of(summary, self._width)]
        given = step.details.values() if step.kind == TOOL else ()
        body = [wrap(plain(without_json(text), styles.muted), inner) for text in given]
        body.append(render_text(step, inner, styles))
        return (
            wrap(summary, self._width) + self._barred(paragraphs(body)) + self._changes(step, turn)
        )

    def _changes(self, step: Step, turn: TurnRecord) -> list[Line]:
        if (earlier := turn.steps.get(step.revises or "")) is None:
            return []
        heading = f"▾ changes from {earlier.label} to {step.label}"
        changes = render_diff(earlier.text, step.text, self._width - 2, self._styles)
        return self._wrapped(heading, self._styles.muted) + self._barred(changes)

    def _answer(
        self, turn: TurnRecord, view: TurnView, is_last: bool, spinner: str, unfolded: bool
    ) -> list[Line]:
        styles, running = self._styles, turn.status == "running"
        thinking = self._thinking(turn, unfolded)
        if not (turn.written or running or thinking):
            return []
        text = self._markdown.render(shown_answer(turn))
        if is_a_draft := bool(text) and is_provisional(turn):
            text = [list(Segment.apply_style(line, post_style=styles.muted)) for line in text]
        lines = thinking + self._best_line(view, unfolded) + text + self._sources(turn, is_last)
        if not running:
            return lines + render_byline(turn, unfolded, is_last, self._width, styles)
        doing = turn.activity or _hidden_work(turn, view.activity)
        status = Text.assemble(
            plain(signature_of(turn), styles.accent + BOLD),
            (" · provisional" * is_a_draft, styles.warning),
        )
        if doing := doing or ("" if turn.written else "thinking"):
            status.append_text(plain(f" · {doing}", styles.muted))
        return lines + indent(wrap(status, self._width - 2), Segment(f"{spinner} ", styles.primary))

    def _best_line(self, view: TurnView, unfolded: bool) -> list[Line]:
        if view.workings is None:
            return []
        styles = self._styles
        title = plain(f"{'▾' if unfolded else '▸'} {one_line(view.workings.title)}", styles.muted)
        body = MarkdownLines(self._width - 2, styles).render(view.workings.markdown * unfolded)
        return [line_of(title, self._width), *self._barred(body)]

    def _sources(self, turn: TurnRecord, is_last: bool) -> list[Line]:
        styles, lines = self._styles, list[Line]()
        for source in turn.sources:
            style = styles.warning if source.has_failed else styles.muted
            number, _, rest = source_line(source).partition(" ")
            rows = wrap(plain(rest, style), self._width - len(number) - 1)
            lines += indent(rows, Segment(f"{number} ", styles.primary))
        if is_last and any(source.location for source in turn.sources):
            hint = Text.assemble(
                (styles.keys["source"], styles.primary), (" opens a source", styles.muted)
            )
            lines += wrap(hint, self._width)
        return [[], *lines] if lines else []

    def _thinking(self, turn: TurnRecord, unfolded: bool) -> list[Line]:
        text = turn.writer.thinking if turn.writer else ""
        if turn.status == "running" and not (turn.written or unfolded):
            text = text.strip()[-max(self._width - 14, 1) :]  # Its end shows that it goes on.
        return self._thought(text, self._thoughts, unfolded)

    def _thought(self, text: str, markdown: MarkdownLines, unfolded: bool) -> list[Line]:
        styles = self._styles
        if not (text := text.strip()):
            return []
        if unfolded:
            return [[Segment("▾ thinking", styles.muted)], *self._barred(markdown.render(text))]
        return [line_of(Text(f"▸ thinking · {one_line(text)}", styles.muted), self._width)]


def _hidden_work(turn: TurnRecord, activity: str) -> str:
    """What is going on in steps whose text does not stream into the chat."""
    if activity:
        return "" if turn.written else activity
    busy = [step for step in turn.steps.values() if step.status == "running" and not step.speaks]
    asides = [
        f"{step.kind}: {one_line(' · '.join(filter(None, [label_of(step), note_of(step)])))}"
        for step in busy
        if step.aside
    ]
    return ", ".join(asides) or (
        one_line(turn.view_of(busy[-1]).label or busy[-1].label) if busy else ""
    )
