"""An evaluation is budgeted as one session, and has a line of its own on the receipt."""

import math
from dataclasses import replace

from ponder.agents.runtime.reservation import Tab
from ponder.agents.runtime.team import Team
from ponder.agents.store.database import Store
from ponder.agents.store.ledger import Ledger


class OverBudget(BaseException):
    """Ends the evaluation. It is not an `Exception`, so that no agent handles it as a failure."""


class EvalLedger(Ledger):
    def __init__(self, store: Store, agent: str) -> None:
        super().__init__(store, billed_as=f"eval of {agent}")
        self._tab = Tab()

    def tab(self, session: str, calls: int, usd: float) -> Tab:
        return self._tab


def with_budget(team: Team, calls: int | None, usd: float | None) -> Team:
    """One question may take all of it."""
    limits = {
        "turn_calls": math.inf,
        "turn_usd": math.inf,
        "session_calls": calls or team.limits.session_calls,
        "session_usd": usd or team.limits.session_usd,
    }
    return replace(team, limits=team.limits.model_copy(update=limits))
