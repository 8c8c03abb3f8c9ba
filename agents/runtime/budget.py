"""Limits on calls and dollars. At each multiple of one, the human is asked whether to go on."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import NamedTuple

from pydantic import Field

from ponder.agents.errors import Declined
from ponder.agents.models.calls import Quote, Usage, Watcher
from ponder.agents.models.settings import Positive, Settings
from ponder.agents.runtime.replies import NO, YES, Exchange, Question, Suspended
from ponder.agents.runtime.reservation import ExtraCost, LedgerLike, Reservation, Standing, Tab
from ponder.agents.text.format import cost_text, plural

_FIRST_CALL_USD = 1.0
"""Under a daily or monthly budget, the least that is reserved until a model's cost is known."""
_GO_ON = " Go on, up to "


class BudgetLimits(Settings):
    turn_calls: Positive = 150
    turn_usd: float = Field(default=2, gt=0)
    session_calls: Positive = 5000
    session_usd: float = Field(default=20, gt=0)
    daily_usd: float | None = Field(default=None, gt=0)
    monthly_usd: float | None = Field(default=None, gt=0)

    def of(self, span: str, unit: str) -> "Limit":
        return Limit(span, f"{span}_{unit}", getattr(self, f"{span}_{unit}"))

    def periods(self) -> list[tuple[datetime, "Limit"]]:
        """Those that have a limit, each after its start, which is a midnight in local time."""
        day = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
        both = [
            ("day", "daily_usd", self.daily_usd, day),
            ("month", "monthly_usd", self.monthly_usd, day.replace(day=1)),
        ]
        return [
            (at, Limit(span, key, usd, f"@{at:%Y-%m-%d}")) for span, key, usd, at in both if usd
        ]


class Limit(NamedTuple):
    span: str
    key: str
    amount: float
    date: str = ""
    """Of a day or a month, so that a yes holds for no other."""

    @property
    def subject(self) -> str:
        return f"budget.{self.key}{self.date}"

    def text(self, amount: float) -> str:
        return plural(round(amount), "call") if self.key.endswith("calls") else f"${amount:g}"


Spending = tuple[int, float]
"""Calls, and the dollars of those whose price is known."""


class Budget:
    """It stands outside the journal: a replayed call is free, and every waiting call asks alike.

    A call asks if it would pass a limit by itself. If it only might, together with the calls under
    way, it waits for those to end.
    """

    def __init__(
        self,
        limits: BudgetLimits,
        ledger: LedgerLike,
        agent: str,
        turn: Tab,
        session: Tab,
        exchanges: Sequence[Exchange] = (),
        grants: Collection[str] = (),
    ) -> None:
        self._limits = limits
        self._ledger = ledger
        self._agent = agent
        self._tabs = {"turn": turn, "session": session}
        self._answers = dict.fromkeys(grants, YES)
        self._answers |= {each.question.fingerprint: each.answer for each in exchanges}

    @asynccontextmanager
    async def reserved(
        self, step: str, quote: Quote, watcher: Watcher
    ) -> AsyncIterator[Reservation]:
        """Hold a call's place in every budget. Set the reservation's `usage` once that is known."""
        reservation = Reservation(self._agent, quote)
        keeping = None
        try:
            await self._admit(step, reservation, watcher)
            keeping = asyncio.create_task(self._ledger.keep(reservation))
            yield reservation
        finally:
            if keeping is not None:
                keeping.cancel()
            for tab in self._tabs.values():
                tab.settle(reservation)
            self._ledger.settle(reservation)
            self._tell_what_is_not_counted(reservation, watcher)

    def left(self) -> tuple[float, float]:
        """The calls and dollars that can be spent before some limit has the human asked."""
        limits, tabs = self._limits, self._tabs.items()
        calls = [self._allowed(limits.of(span, "calls")) - tab.calls for span, tab in tabs]
        usd = [self._allowed(limits.of(span, "usd")) - tab.usd for span, tab in tabs]
        usd += [self._allowed(of) - self._ledger.standing(at).spent for at, of in limits.periods()]
        return max(min(calls), 0), max(min(usd), 0)

    def share_spent(self) -> float:
        """By this turn, of that and what is left."""
        both = zip((self._tabs["turn"].calls, self._tabs["turn"].usd), self.left(), strict=True)
        return max((spent / (spent + left) for spent, left in both if spent), default=0)

    def count_search(self, provider: str) -> None:
        """A web search has no known price. It is in the ledger, and in no turn's cost."""
        usage = Usage(calls=1, cost_usd=None)
        quote = Quote(model=f"web search ({provider})", usage=usage)
        self._ledger.settle(Reservation(self._agent, quote, usage=usage))

    async def _admit(self, step: str, reservation: Reservation, watcher: Watcher) -> None:
        has_waited = False
        while not await self._try_to_reserve(step, reservation):
            if not has_waited:
                watcher.waits("waiting for other calls to end, as the budget may not cover all")
            has_waited = True
            await self._ledger.pause()
        if has_waited:
            watcher.waits("")

    async def _try_to_reserve(self, step: str, reservation: Reservation) -> bool:
        periods, quote = self._limits.periods(), reservation.quote
        if not quote.is_free:
            unknown = ExtraCost(most_usd=_FIRST_CALL_USD if periods else 0)
            extra = self._ledger.extra_cost(quote.model) or unknown
            reservation.usual_extra_usd = extra.usual_usd
            reservation.usd = quote.input_usd + max(quote.long_reply_usd, extra.most_usd)
        fits = True
        for span, tab in self._tabs.items():
            calls, usd = (self._limits.of(span, unit) for unit in ("calls", "usd"))
            if (made := tab.calls + len(tab.reserved)) >= self._allowed(calls):
                self._ask(step, calls, made)
            self._ask_if_passed(step, usd, reservation, tab.standing)
            fits &= reservation.fits(tab.standing, self._allowed(usd))
        if not fits:
            return False
        for tab in self._tabs.values():  # First, since the ledger may keep this waiting.
            tab.reserved[reservation.id] = reservation.usd
        allowed = [(start, self._allowed(limit)) for start, limit in periods]
        if await self._ledger.reserve(reservation, allowed):
            return True
        for tab in self._tabs.values():
            tab.settle(reservation)
        for start, limit in periods:
            self._ask_if_passed(step, limit, reservation, self._ledger.standing(start))
        return False

    def _said(self, limit: Limit) -> dict[float, str]:
        """The human's answers, by the amount that they were asked to allow."""
        said = ((*mark.partition(" ")[::2], answer) for mark, answer in self._answers.items())
        return {float(more): answer for subject, more, answer in said if subject == limit.subject}

    def _allowed(self, limit: Limit) -> float:
        return max([limit.amount, *(more for more, to in self._said(limit).items() if to == YES)])

    def _ask_if_passed(
        self, step: str, limit: Limit, reservation: Reservation, standing: Standing
    ) -> None:
        if reservation.would_pass(standing, self._allowed(limit)):
            cost = reservation.likely_usd(standing)
            call = f"A call to {reservation.quote.model} would cost about {cost_text(cost)}"
            self._ask(step, limit, standing.spent, cost, call)

    def _ask(self, step: str, limit: Limit, spent: float, cost: float = 0, call: str = "") -> None:
        allowed = self._allowed(limit)
        cause = f"This {limit.span} has reached its budget of {limit.text(allowed)}."
        if round(spent, 9) < allowed:
            cause = f"{call}, and take this {limit.span} past its budget of {limit.text(allowed)}."
        if NO in self._said(limit).values():
            raise Declined(cause, f"Retry to be asked again, or raise budget.{limit.key}.")
        more = (round((spent + cost) / limit.amount, 9) // 1 + 1) * limit.amount
        consent = f"{limit.subject} {more}"
        raise Suspended(
            Question(
                kind="budget",
                text=f"{cause}{_GO_ON}{limit.text(more)}?",
                options=[YES, NO],
                by="ponder",
                step=step,
                fingerprint=consent,
                grant=None if limit.span == "turn" else consent,
            )
        )

    def _tell_what_is_not_counted(self, reservation: Reservation, watcher: Watcher) -> None:
        ledger, model = self._ledger, reservation.quote.model
        if ledger.problem:
            watcher.notice(f"A call may be missing from `ponder usage`. {ledger.problem}")
            ledger.problem = None
        # Only now is it known, since some providers name the cost in their reply.
        is_unpriced = reservation.usage is not None and reservation.usage.cost_usd is None
        if is_unpriced and self._limits.periods() and model not in ledger.named_as_unpriced:
            ledger.named_as_unpriced.add(model)
            watcher.notice(
                f"{model} has no price, so the budget cannot count its calls. In its table, set "
                "price = { input = …, output = … }, in dollars per million tokens."
            )


def cause_of(question: Question) -> str:
    """A budget's question without the asking, for where nobody can answer."""
    return question.text.rpartition(_GO_ON)[0]


def setting_of(question: Question) -> str:
    """The limit that a budget's question is about, such as `budget.daily_usd`."""
    return question.fingerprint.split()[0].partition("@")[0]
