"""What one call cost, as a turn and the ledger keep it."""

import secrets

from ponder.agents.models.calls import Spent, Usage
from ponder.agents.runtime.replies import Record


class Charge(Record):
    id: str
    """The same in every replay, so that a call is counted once."""
    step: str
    model: str
    usage: Usage
    seconds: float
    window: int | None = None

    @staticmethod
    def new(step: str, spent: Spent) -> "Charge":
        return Charge(
            id=secrets.token_hex(6),
            step=step,
            model=spent.model,
            usage=spent.usage,
            seconds=round(spent.seconds, 3),
            window=spent.window,
        )
