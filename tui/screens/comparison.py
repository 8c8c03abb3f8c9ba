"""The answers of a comparison, side by side."""

from functools import lru_cache, partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from ponder.agents.formats.byline import chief_facts_of, shown_answer
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.comparison import Comparison
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import seconds_text
from ponder.tui.rendering.markdown import MarkdownLines
from ponder.tui.rendering.styles import Line, Styles, paragraphs, plain, wrap
from ponder.tui.screens.dialog import Dialog
from ponder.tui.widgets.lines import Lines, set_caption

_NARROWEST_COLUMN = 36
_FRAME_SECONDS = 0.15


class ComparisonScreen(Dialog[None]):
    BINDINGS = [
        Binding("left,shift+tab", "move(-1)", priority=True),
        Binding("right,tab", "move(1)", priority=True),
        Binding("enter", "choose"),
        Binding("escape", "give_up"),
    ]

    def __init__(self, comparison: Comparison, prompt: str, styles: Styles) -> None:
        super().__init__()
        self._comparison = comparison
        self._prompt = prompt
        self._styles = styles
        self._columns = {agent: Lines() for agent in comparison.turns}
        self._marked = 0
        self._hints = Static(id="hints")
        self._markdown = lru_cache(len(self._columns))(
            lambda agent, width: MarkdownLines(width, styles, numbers_code=True)
        )

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(plain(one_line(self._prompt, 500), self._styles.strong), id="asked")
            yield Horizontal(*self._columns.values())
            yield self._hints

    def on_mount(self) -> None:
        for agent, column in self._columns.items():
            column.border_title = plain(one_line(agent))
            column.show(partial(self._answer_of, agent))
        self.set_interval(_FRAME_SECONDS, self._paint)

    def on_resize(self) -> None:
        self.action_move(0)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget in (columns := list(self._columns.values())) and event.widget.has_focus:
            self._marked = columns.index(event.widget)

    def action_move(self, by: int) -> None:
        """Columns that do not fit slide into view."""
        columns = list(self._columns.values())
        self._marked = (self._marked + by) % len(columns)
        fitting = max(self.app.size.width // _NARROWEST_COLUMN, 1)
        first = max(self._marked - fitting + 1, 0)
        for index, column in enumerate(columns):
            column.display = first <= index < first + fitting
        self.set_focus(columns[self._marked])
        place = f"{self._marked + 1} of {len(columns)} " if fitting < len(columns) else ""
        hints = f"←→ choose {place}· ↑↓ scroll · enter go on from it · esc leave"
        self._hints.update(Text(hints, self._styles.muted))

    def action_choose(self) -> None:
        self._comparison.choose(list(self._columns)[self._marked])

    def action_give_up(self) -> None:
        self._comparison.choose(None)

    def _paint(self) -> None:
        if self._comparison.is_over:
            self.dismiss()
        for agent, column in self._columns.items():
            column.on_resize()
            set_caption(column, subtitle=self._facts_of(agent, self._comparison.turns[agent]))

    def _facts_of(self, agent: str, turn: TurnRecord | None) -> str:
        if turn is None or turn.status == "running":
            return "chosen, and finishing" if agent == self._comparison.chosen else "working"
        facts = [seconds_text(turn.seconds), *chief_facts_of(turn)]
        return " · ".join(["stopped"] * (turn.status == "stopped") + facts)

    def _answer_of(self, agent: str, width: int) -> list[Line]:
        if (turn := self._comparison.turns[agent]) is None:
            return []
        styles = self._styles
        blocks = [self._markdown(agent, width).render(shown_answer(turn))]
        if turn.problem is not None:
            blocks.append(wrap(plain(f"✗ {turn.problem}", styles.error), width))
        elif turn.question is not None:
            blocks.append(wrap(plain(f"It asks: {turn.question.text}", styles.primary), width))
        elif turn.status == "running" and not turn.written:
            doing = turn.activity or turn.view.activity or "thinking"
            blocks.append(wrap(plain(doing, styles.muted), width))
        return paragraphs(blocks)
