"""How a machine's state and its moves are shown."""

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.views import StepView

STATE = "machine_state"
"""The variable that names the state."""
TRANSITION = "transition"
"""The kind of a move's step."""


def step_view(step: Step) -> StepView | None:
    if step.kind != TRANSITION:
        return None
    trigger, _, states = step.label.partition("  ")  # As `Move` writes it.
    return StepView(label=trigger, second_line=states)
