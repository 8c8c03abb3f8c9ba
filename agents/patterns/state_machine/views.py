"""How a machine's state and its moves are shown."""

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.views import StepView
from ponder.agents.text.readable import in_words

STATE = "machine_state"
"""The variable that names the state."""
TRANSITION = "transition"
"""The kind of a move's step."""


def step_view(step: Step) -> StepView | None:
    if step.kind != TRANSITION:
        return None
    trigger, _, states = step.label.partition("  ")  # As `Move` writes it.
    name = in_words(trigger)
    to = states[states.find("→") :]
    return StepView(label=name, second_line=to, title=name, facts=[states] if states else ())
