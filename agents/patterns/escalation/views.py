"""How a ladder's turn is shown."""

from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import TurnView

TIER = "tier"
"""The kind of a tier's step."""


def turn_view(turn: TurnRecord) -> TurnView | None:
    if turn.is_unsure and turn.reply and turn.reply.needs_access:
        return TurnView(unsure_title="It needs access")
    is_its_doubt = turn.is_unsure and any(step.kind == TIER for step in turn.steps.values())
    return TurnView(unsure_title="No tier is sure") if is_its_doubt else None
