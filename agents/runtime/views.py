"""How a pattern tells front ends to show its steps, without their knowing the pattern."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ponder.agents.runtime.step import Step

Tone = Literal["primary", "success", "warning", "error", "muted"]


@dataclass(frozen=True)
class StepView:
    """Whatever is left unset is shown as for any other step."""

    # Its row in the tree:
    label: str = ""
    second_line: str = ""
    """The rest of the label, which moves to a row of its own where the tree is narrow."""
    decision: str = ""
    """What came of it, and why. It follows the steps under it, in place of its note."""
    mark: str = ""
    """One character, in place of that of its status."""
    tone: Tone = "primary"
    badge: str = ""
    score_text: str = ""
    dimmed: bool = False
    """Holds for the steps under it too."""
    strong: bool = False
    folds: bool = False
    """Whether it shares one row with its like among its siblings, until the user opens that."""
    closed: bool = False
    """Whether the steps under it are hidden, until the user opens it."""

    # Its details:
    title: str = ""
    state: str = ""
    facts: Sequence[str] = ()
    body: str = ""
    """Markdown, in place of the step's own text. Its row then gives the label all the room."""
    code: str = ""
    sections: Mapping[str, str] = field(default_factory=dict)


class Workings(NamedTuple):
    """How the answer was reached. The chat folds it to its title."""

    title: str
    markdown: str


@dataclass(frozen=True)
class TurnView:
    activity: str = ""
    """What is going on, for as long as there is no answer to show."""
    remarks: Sequence[str] = ()
    """Lines for the chat, above the answer."""
    unsure_title: str = ""
    told_later: str = ""
    """What later turns are to hear, as the user's words."""
    needs_room: bool = False
    """Whether the tree is what there is to read, for as long as there is no answer."""
    workings: Workings | None = None


_PLAIN = StepView()


class Viewer:
    """Asks the kinds of agent how one turn is shown. The first that has a view gives it."""

    def __init__(
        self,
        step_views: Sequence[Callable[[Step], StepView | None]] = (),
        turn_views: Sequence[Callable[[Any], TurnView | None]] = (),
    ) -> None:
        self._step_views, self._turn_views = step_views, turn_views
        self._views: dict[str, StepView] = {}
        self._of_finished: TurnView | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Viewer)  # It is no part of a turn's value.

    def of_step(self, step: Step) -> StepView:
        if step.path not in self._views:
            views = (view_of(step) for view_of in self._step_views)
            self._views[step.path] = next(filter(None, views), _PLAIN)
        return self._views[step.path]

    def forget(self, path: str) -> None:
        self._views.pop(path, None)
        self._of_finished = None

    def of_turn(self, turn: object, is_finished: bool) -> TurnView:
        """`turn` is the record that holds this viewer."""
        view = self._of_finished or self._combined(turn)
        self._of_finished = view if is_finished else None
        return view

    def _combined(self, turn: object) -> TurnView:
        views = [view for view_of in self._turn_views if (view := view_of(turn))]
        return TurnView(
            next((view.activity for view in views if view.activity), ""),
            [remark for view in views for remark in view.remarks],
            next((view.unsure_title for view in views if view.unsure_title), ""),
            "\n\n".join(view.told_later for view in views if view.told_later),
            any(view.needs_room for view in views),
            next((view.workings for view in views if view.workings), None),
        )
