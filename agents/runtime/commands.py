"""The slash commands that a kind of agent adds, and what they can ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from ponder.agents.runtime.replies import Steer
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord


class CommandCall(NamedTuple):
    turn: TurnRecord
    """The selected turn, which may be running."""
    step: Step
    """The step under the cursor."""
    text: str
    """What was typed after the command."""
    agents: Mapping[str, object]


@dataclass(frozen=True)
class Rerun:
    """A new version of an ended turn, whose agent starts with these steps and steers."""

    agent: str
    steers: Sequence[Steer] = ()
    inherited: Sequence[Step] = ()


Outcome = Steer | Rerun | str
"""A `Steer` reaches the running turn, or else a new version of it. A text is shown to the user."""


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    run: Callable[[CommandCall], Outcome]
    _: KW_ONLY
    key: str = ""
    """A plain letter works only while the tree has the focus."""
    argument: str = ""
    """What stands for its argument in the help, such as TEXT."""
    question: str = ""
    """The title of the dialog that asks for the argument, if none is typed."""
    id: str = ""
    """Its name under `[keys]` in the config, if that is not `name`."""
    hint: str = ""
    """Its word on the bottom line, if that is not `name`."""
    group: str = "Plugins"
    why_not: Callable[[TurnRecord], str | None] | None = None
    """Why it does not apply to a turn. Unset, it applies where an agent of its kind took part."""
