"""What a call holds of the budgets from its start until its cost is known."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol

from ponder.agents.models.calls import Quote, Usage

_TRUST_IN_A_GUESS = 0.8  # Under 1, so that ten calls of about ten cents fit in a dollar.


class Standing(NamedTuple):
    """In dollars: what the finished calls have cost, and what those under way have reserved."""

    spent: float
    reserved: float


class ExtraCost(NamedTuple):
    """What a model's recent calls have cost beyond their quoted input, mostly for output."""

    usual_usd: float = 0
    most_usd: float = 0


@dataclass
class Reservation:
    agent: str
    quote: Quote
    usd: float = 0
    usual_extra_usd: float = 0
    usage: Usage | None = None
    """What the call took. None for one that no server accepted."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    def likely_usd(self, standing: Standing) -> float:
        """The guess is at most what has been spent, or one dear call could bar all later ones."""
        return self.quote.input_usd + min(self.usual_extra_usd, standing.spent)

    def would_pass(self, standing: Standing, allowed: float) -> bool:
        """Whether it would, even if all the calls under way came to nothing."""
        spent = round(standing.spent, 9)
        least = max(self.quote.input_usd, self.likely_usd(standing) * _TRUST_IN_A_GUESS)
        is_over = spent >= allowed or spent + least > allowed
        return is_over and not self.quote.is_free

    def fits(self, standing: Standing, allowed: float) -> bool:
        """Whether it can start now. With little room left, calls go one at a time."""
        is_crowded = standing.reserved and self.usd and sum(standing) + self.usd > allowed
        return not (is_crowded or self.would_pass(standing, allowed))


@dataclass
class Tab:
    """The spending of a turn or a session, while it runs."""

    calls: int = 0
    usd: float = 0
    reserved: dict[str, float] = field(default_factory=dict)

    @property
    def standing(self) -> Standing:
        return Standing(self.usd, sum(self.reserved.values()))

    def settle(self, reservation: Reservation) -> None:
        self.reserved.pop(reservation.id, None)
        if reservation.usage is not None:
            self.calls += 1
            self.usd += reservation.usage.cost_usd or 0


class LedgerLike(Protocol):
    """What a budget needs of the store's `Ledger`."""

    problem: str | None
    named_as_unpriced: set[str]

    def standing(self, since: datetime) -> Standing: ...

    def extra_cost(self, model: str) -> ExtraCost | None: ...

    async def reserve(
        self, reservation: Reservation, allowed: Sequence[tuple[datetime, float]]
    ) -> bool: ...

    async def keep(self, reservation: Reservation) -> None: ...

    def settle(self, reservation: Reservation) -> None: ...

    async def pause(self) -> None: ...
