"""The page of tokens, cost and budgets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, timedelta

from ponder.agents.formats.receipt import Table, budget_lines, receipt_parts
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.budget import BudgetLimits
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.session import Session
from ponder.agents.store.reader import Reader
from ponder.agents.store.receipts import read_receipt
from ponder.agents.store.rows import Account
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import cost_text
from ponder.tui.rendering.markdown import MarkdownLines
from ponder.tui.rendering.styles import Styles
from ponder.tui.screens.page import Page

_DAYS = 7


def usage_page(session: Session, turn: TurnRecord | None, store: Reader, styles: Styles) -> Page:
    parts = [*(_of_turn(turn) if turn else ()), *_of_session(store.accounts(session.id))]
    text = "\n\n".join([*parts, *_of_budgets(session.team.limits, store), *_of_all_sessions(store)])
    return Page("Usage", lambda width: MarkdownLines(width, styles).render(text))


def _of_turn(turn: TurnRecord) -> Iterator[str]:
    by_model: defaultdict[str, list[Usage]] = defaultdict(list)
    for charge in turn.charges.values():
        by_model[charge.model].append(charge.usage)
    yield _table(f"turn {turn.number}", {name: Usage.total(all) for name, all in by_model.items()})


def _of_session(accounts: Mapping[str, Account]) -> Iterator[str]:
    yield _table("all branches", {name: account.usage for name, account in accounts.items()})
    for name, account in accounts.items():
        if account.against_top_tier:
            spent, top = map(cost_text, account.against_top_tier)
            yield f"{_escaped(name)} spent {spent}. Its top tier alone would have cost about {top}."


def _of_budgets(limits: BudgetLimits, store: Reader) -> Iterator[str]:
    lines = [
        f"Budget of a turn: {limits.turn_calls:,} calls, {cost_text(limits.turn_usd)}",
        f"Budget of a session: {limits.session_calls:,} calls, {cost_text(limits.session_usd)}",
        *budget_lines(store, limits),
    ]
    yield "\n".join(f"- {_escaped(line)}" for line in lines)
    yield "At a budget, ponder asks whether to go on. `[budget]` in the config sets them."


def _of_all_sessions(store: Reader) -> Iterator[str]:
    since = datetime.combine(date.today() - timedelta(_DAYS - 1), time()).astimezone()
    yield "## All sessions"
    for part in receipt_parts(read_receipt(store, since)):
        if isinstance(part, str):
            yield _escaped(part)
        else:
            yield _markdown([list(map(_escaped, row)) for row in part])
    yield "`ponder usage` goes further back."


def _table(heading: str, usages: Mapping[str, Usage]) -> str:
    rows = [(_escaped(name), usage) for name, usage in usages.items()]
    rows += [("**in all**", Usage.total(usages.values()))] if len(rows) != 1 else []
    columns = {"calls": "calls", "tokens in": "input_tokens", "cached": "cached_tokens"}
    columns |= {"out": "output_tokens", "thinking": "thinking_tokens"}
    for optional in ("cached", "thinking"):
        if not any(getattr(usage, columns[optional]) for _, usage in rows):
            del columns[optional]
    lines = [[heading, *columns, "cost"]]
    for name, usage in rows:
        counts = (f"{getattr(usage, field):,}" for field in columns.values())
        lines.append([name, *counts, cost_text(usage.cost_usd)])
    return _markdown(lines)


def _markdown(table: Table) -> str:
    heading, *rows = table
    rule = ["-", *["-:"] * (len(heading) - 1)]
    return "\n".join(f"|{'|'.join(line)}|" for line in [heading, rule, *rows])


def _escaped(name: str) -> str:
    return "".join(f"&#{ord(c)};" if c in "\\`*_[]|$&~" else c for c in one_line(name, 1000))
