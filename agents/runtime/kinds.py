"""The kinds of agent that a workspace has, and what is known of them before they are imported."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ponder.agents.patterns.pattern import Pattern
    from ponder.agents.runtime.commands import Command
    from ponder.agents.runtime.step import Step
    from ponder.agents.runtime.turn_record import TurnRecord
    from ponder.agents.runtime.views import StepView, TurnView


class Kinds(NamedTuple):
    """The first class that is taken imports the runtime. A session shows with the other fields."""

    classes: Mapping[str, type["Pattern"]]
    commands: Mapping[str, Sequence["Command"]]
    """By kind: what its `slash_commands` gives."""
    step_views: Sequence[Callable[["Step"], "StepView | None"]]
    turn_views: Sequence[Callable[["TurnRecord"], "TurnView | None"]]
    state_variables: Sequence[str]
    """The names of the variables that say which state an agent is in."""


NO_KINDS = Kinds({}, {}, (), (), ())
