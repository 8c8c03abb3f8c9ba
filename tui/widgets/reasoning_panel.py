"""The reasoning panel: the selected turn's tree, and its verdict or the step under its cursor."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from ponder.agents.runtime.turn_record import TurnRecord
from ponder.tui.rendering.styles import Line, Styles, wrap
from ponder.tui.widgets.lines import Lines
from ponder.tui.widgets.step_tree import StepTree


class ReasoningPanel(Vertical):
    def __init__(self, styles: Styles) -> None:
        super().__init__(classes="empty")
        self.steps = StepTree(styles)
        self._details = Lines(id="details")
        self._details.can_focus = False
        self._full = False
        self._turn: TurnRecord | None = None
        self._styles = styles
        self._most_for_the_tree: int | None = None

    def compose(self) -> ComposeResult:
        yield self.steps
        yield self._details

    def show_turn(self, turn: TurnRecord | None, styles: Styles, *, full: bool) -> None:
        self._turn, self._styles, self._full = turn, styles, full
        self.set_class(turn is None, "empty")
        self.steps.show(turn, styles)
        self.on_step_tree_moved()

    def on_step_tree_moved(self) -> None:
        self._details.show(self._render_details)

    def on_resize(self) -> None:
        self._details.on_resize()

    def _render_details(self, width: int) -> list[Line]:
        step, turn, styles = self.steps.step, self._turn, self._styles
        if step is None or turn is None:
            return wrap(Text("Why to trust each answer shows here.", styles.muted), width)
        from ponder.tui.rendering.details import render_details, render_verdict  # See `preload`.

        if turn.reply and not self.steps.has_focus:
            lines, height = render_verdict(turn, width, styles), self.size.height
            self._limit_the_tree(None if self._full else max(height - len(lines) - 1, height // 2))
            return lines
        self._limit_the_tree(None)
        return render_details(step, turn, width, styles, full=self._full)

    def _limit_the_tree(self, rows: int | None) -> None:
        """To those that a verdict leaves. With None, the stylesheet decides."""
        if rows != self._most_for_the_tree:
            self.steps.styles.max_height = self._most_for_the_tree = rows
