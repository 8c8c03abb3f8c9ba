"""The kinds of agent that a workspace has, and what is known of them before they are imported."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ponder.agents.runtime.commands import Command
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import StepView, TurnView, Viewer

if TYPE_CHECKING:  # A launch has no need of it.
    from ponder.agents.runtime.agent import Agent


class Kinds(NamedTuple):
    """The first class that is taken imports the runtime. A session shows with the other fields."""

    classes: Mapping[str, type["Agent"]]
    commands: Mapping[str, Sequence[Command]]
    """By kind: what its `slash_commands` gives."""
    step_views: Sequence[Callable[[Step], StepView | None]]
    turn_views: Sequence[Callable[[TurnRecord], TurnView | None]]
    state_variables: Sequence[str]
    """The names of the variables that say which state an agent is in."""

    def viewer(self) -> Viewer:
        return Viewer(self.step_views, self.turn_views)


NO_KINDS = Kinds({}, {}, (), (), ())
