"""How a ladder's turn is shown."""

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import StepView, TurnView

TIER = "tier"
"""The kind of a tier's step."""
CONTRADICTS = "contradicts"
"""A key of a tier's step: a line that says on what it contradicts the tier before it."""
_DECISIONS = {"done": "Kept", "escalated": "Escalated", "unsure": "Left to you"}


def step_view(step: Step) -> StepView | None:
    if step.kind != TIER:
        return None
    action = _DECISIONS.get(step.status)
    decision = ": ".join(filter(None, [action, step.note])) if action else ""
    return StepView(decision=decision)


def turn_view(turn: TurnRecord) -> TurnView | None:
    if not (tiers := [step for step in turn.steps.values() if step.kind == TIER]):
        return None
    remarks = [step.data[CONTRADICTS] for step in tiers[-1:] if CONTRADICTS in step.data]
    needs_access = turn.reply and turn.reply.needs_access
    title = "It needs access" if needs_access else "No model is sure"
    return TurnView(remarks=remarks, unsure_title=title if turn.is_unsure else "")
