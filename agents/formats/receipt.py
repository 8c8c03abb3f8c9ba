"""The receipt as tables and sentences, which `ponder usage` and the app each lay out."""

from collections.abc import Iterator, Mapping

from ponder.agents.runtime.budget import BudgetLimits
from ponder.agents.store.reader import Reader
from ponder.agents.store.receipts import LadderReceipt, Receipt, Spending, spending_since
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import cost_text, plural

Table = list[list[str]]
"""Its first row is the heading, and its first column the names."""

_DAYS_SHOWN = 31


def receipt_parts(receipt: Receipt) -> Iterator[Table | str]:
    period = f"Since {receipt.since:%Y-%m-%d}" if receipt.since else "In all"
    if not receipt.calls:
        yield f"{period}: no calls."
        return
    yield f"{period}: {plural(receipt.calls, 'call')}, {_cost(receipt)}."
    if receipt.unpriced_calls:
        calls = plural(receipt.unpriced_calls, "call")
        yield f"+? stands for {calls} to models with no price, or to search the web."
    yield _table("day", dict(list(receipt.days.items())[-_DAYS_SHOWN:]))
    if (hidden := len(receipt.days) - _DAYS_SHOWN) > 0:
        yield f"Not listed: {plural(hidden, 'earlier day')}."
    yield _table("model", receipt.models)
    yield _table("agent", receipt.agents)
    for name, ladder in receipt.ladders.items():
        yield from _of_ladder(one_line(name), ladder)


def budget_lines(store: Reader, limits: BudgetLimits) -> Iterator[str]:
    for start, period in limits.periods():
        spent, limit = spending_since(store, start), cost_text(period.amount)
        line = f"This {period.span}: ${spent.cost_usd:,.2f} of a budget of {limit}."
        if spent.unpriced_calls:
            line += f" It cannot count {plural(spent.unpriced_calls, 'call')} with no price."
        yield line


def _of_ladder(name: str, ladder: LadderReceipt) -> Iterator[Table | str]:
    total = sum(ladder.settled.values())
    rows = [[one_line(tier), f"{n:,}", f"{n / total:.0%}"] for tier, n in ladder.settled.items()]
    yield [[f"tier of {name}", "questions settled", "share"], *rows]
    if ladder.compared:
        verdict = "a saving" if ladder.saving_usd >= 0 else "a loss"
        yield (
            f"{plural(ladder.compared, 'question')} cost {cost_text(ladder.cost_usd)}. The top "
            f"tier alone would have cost about {cost_text(ladder.top_tier_usd)}: {verdict} of "
            f"{abs(ladder.saving_usd) / ladder.top_tier_usd:.0%}."
        )
    if audit := ladder.audit:
        low, high = audit.interval
        yield (
            f"In audits, the top tier gave the same answer {audit.agreed} times in {audit.of}: "
            f"{audit.agreed / audit.of:.0%}, with a 95% interval of {low:.0%} to {high:.0%}. "
            "That measures agreement, not who was right."
        )


def _table(heading: str, spending: Mapping[str, Spending]) -> Table:
    rows = [
        [
            one_line(name, 40),
            f"{each.calls:,}",
            f"{each.input_tokens:,}",
            f"{each.output_tokens:,}",
            _cost(each),
        ]
        for name, each in spending.items()
    ]
    return [[heading, "calls", "tokens in", "out", "cost"], *rows]


def _cost(spending: Spending) -> str:
    if not spending.unpriced_calls:
        return cost_text(spending.cost_usd)
    return f"{cost_text(spending.cost_usd) if spending.cost_usd else '$0'} +?"
