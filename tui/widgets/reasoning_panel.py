"""The reasoning panel: the selected turn's tree, and the step under its cursor."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.tui.rendering.styles import Line, Styles, wrap
from ponder.tui.screens.page import Page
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

    def compose(self) -> ComposeResult:
        yield self.steps
        yield self._details

    def show_turn(self, turn: TurnRecord | None, styles: Styles, *, full: bool) -> None:
        self._turn, self._styles, self._full = turn, styles, full
        self.set_class(turn is None, "empty")
        self.steps.show(turn, styles)
        self.on_step_tree_moved()

    def on_step_tree_moved(self) -> None:
        step, turn, styles = self.steps.step, self._turn, self._styles
        if step is None or turn is None:
            hint = Text("The steps behind each answer grow here.", styles.muted)
            self._details.show(lambda width: wrap(hint, width))
        else:
            self._details.show(self._details_of(step, turn, self._full))

    def on_step_tree_opened(self, opened: StepTree.Opened) -> None:
        self.app.push_screen(Page("Step", self._details_of(opened.step, opened.turn, True)))

    def _details_of(self, step: Step, turn: TurnRecord, full: bool) -> Callable[[int], list[Line]]:
        from ponder.tui.rendering.details import render_details  # See `preload`.

        return lambda width: render_details(step, turn, width, self._styles, full=full)
