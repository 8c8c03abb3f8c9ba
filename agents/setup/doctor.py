"""Tries what a config names, or a new key, and says what is wrong and how to mend it."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from pydantic import Field

from ponder.agents.errors import Failure
from ponder.agents.files.saved_keys import PASTED
from ponder.agents.models.calls import Quote, Request, Spent
from ponder.agents.models.discovery.offered import offered_beside
from ponder.agents.models.gateway import Gateway
from ponder.agents.models.gateway.faults import Fault, NotFound, OutOfTokens, Remedy, Stall
from ponder.agents.models.local.catalog import download_of, file_of
from ponder.agents.models.messages import system, user
from ponder.agents.models.profile import profile_of
from ponder.agents.models.providers import PROVIDERS
from ponder.agents.models.settings import Model
from ponder.agents.models.structured import Shape, Unusable, instructions, parse, schema_of
from ponder.agents.runtime.budget import Budget, BudgetLimits, cause_of
from ponder.agents.runtime.replies import Suspended
from ponder.agents.runtime.reservation import LedgerLike, Tab
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.text.format import plural
from ponder.agents.tools.mcp.server import McpServer
from ponder.agents.tools.sandbox import SANDBOX

# Seconds of silence. A model may first have to be read from disk, or may think without a sign.
_PATIENCE = 60.0
# Seconds for a whole check, which includes loading litellm and starting a local server.
_DEADLINE = 300.0
_THINKING_PATIENCE = 120.0
_MOST_NAMES = 8
QUESTION = "What is 6 times 7?"


class _Answer(Shape):
    answer: str = Field(description="the answer alone")


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "FAIL"]
    subject: str
    text: str
    cure: str = ""


def distinct(models: Mapping[str, Model]) -> dict[str, Model]:
    """One model for all the names that reach the same one at the same price, under those names."""
    names: dict[object, list[str]] = {}
    for name, each in models.items():
        same = (each.identity, each.api_key_env, each.api_version, each.price)
        names.setdefault(same, []).append(name)
    return {", ".join(group): models[group[0]] for group in names.values()}


def budget_for_trials(limits: BudgetLimits, ledger: LedgerLike) -> Budget:
    """No turn's or session's limit bears on these calls, but the day's and the month's do."""
    periods = limits.model_dump(include={"daily_usd", "monthly_usd"})
    return Budget(BudgetLimits(**periods), ledger, "doctor", Tab(), Tab())


async def try_key(
    gateway: Gateway, limits: BudgetLimits, ledger: LedgerLike, variable: str
) -> None:
    """Ask a provider's cheapest model for a few tokens with the pasted key, or raise `Failure`.

    A listing would cost nothing, but would not show that the account is out of credit.
    """
    provider = PROVIDERS[variable]
    model = Model(model=provider.models[0], api_key_env=PASTED, max_retries=0, timeout=_PATIENCE)
    request = Request(messages=[user(QUESTION)], max_tokens=16)
    try:
        await gateway.complete(model, request, _Meter(budget_for_trials(limits, ledger)))
    except OutOfTokens:
        pass  # It spent them on thinking.
    except Suspended as suspended:
        raise Failure(f"The key was not tried. {cause_of(suspended.question)}") from None
    except Failure as failure:
        if PASTED not in failure.problem.cure:
            raise
        cure = f"Copy the whole key afresh from {provider.name}, or make a new one there."
        raise Failure(failure.problem.cause, cure) from None


async def check_model(
    gateway: Gateway, budget: Budget, names: str, model: Model, usual: Request | None
) -> Finding:
    """`usual` is what the default agent would send it. A schema and a tool are tried too."""
    subject = f"{names} ({model.model})"
    if model.is_local and (gguf := file_of(model)).repository and not gguf.path.is_file():
        size = download_of(model)
        return Finding("note", subject, f"not downloaded yet{size}. ponder asks before it does.")

    patience = min(_PATIENCE, model.timeout or _PATIENCE)
    thinking = min(_THINKING_PATIENCE, model.thinking_timeout or _THINKING_PATIENCE)
    changes = {"max_retries": 0, "timeout": patience, "thinking_timeout": thinking}
    meter, doing = _Meter(budget), ""
    try:
        async with asyncio.timeout(_DEADLINE):
            for doing, request in _trials(model, usual).items():  # noqa: B007 - read on a failure
                await _try(gateway, model.model_copy(update=changes), request, meter)
    except Suspended as suspended:
        return Finding("note", subject, f"{doing}not tried. {cause_of(suspended.question)}")
    except (Stall, TimeoutError):
        cure = "Check the server. If it was loading the model, run this again."
        return Finding("FAIL", subject, f"{doing}did not answer within {patience:g} s.", cure)
    except Failure as failure:
        cure = await _suggest_name(model, failure) or failure.problem.cure
        return Finding("FAIL", subject, doing + failure.problem.cause, cure)

    first = meter.spending[0]
    price = "price unknown" if first.usage.cost_usd is None else "price known"
    remarks = list(dict.fromkeys(meter.notices))
    if first.usage.cost_usd is None:
        remarks.append(
            "To see costs, set price = { input = …, output = … }, in dollars per million tokens."
        )
    text = f"answered in {first.seconds:.1f} s, {price}"
    return Finding("note" if meter.notices else "ok", subject, text, "\n      ".join(remarks))


def _trials(model: Model, usual: Request | None) -> dict[str, Request]:
    """The requests, each under the words that go before its failure."""
    usual = usual or Request(messages=[user(QUESTION)])
    trials = {"": usual}
    if not usual.json_schema:
        messages = [*system(instructions(_Answer)), user(QUESTION)]
        trials["with a schema: "] = Request(messages=messages, json_schema=schema_of(_Answer))
    if not usual.tools and profile_of(model).calls_tools:
        trials["with a tool: "] = Request(messages=[user(QUESTION)], tools=(SANDBOX.spec,))
    return trials


async def _try(gateway: Gateway, model: Model, request: Request, meter: "_Meter") -> None:
    said = await gateway.complete(model, request, meter)
    if request.json_schema and not said.tool_calls:
        try:
            parse(said, Shape)
        except Unusable:
            meter.notice("Asked for JSON, it wrote none. Most agents other than chat need that.")


async def check_server(server: McpServer) -> Finding:
    subject, started = f"mcp.{server.name}", time.monotonic()
    cure = f"Check [{subject}] in the config, and that the server runs by itself."
    try:
        async with asyncio.timeout(_PATIENCE):
            tools = (await server.describe())["tools"]
    except TimeoutError:
        return Finding("FAIL", subject, f"did not answer within {_PATIENCE:g} s.", cure)
    except Failure as failure:
        return Finding("FAIL", subject, failure.problem.cause, failure.problem.cure or cure)
    seconds = time.monotonic() - started
    return Finding("ok", subject, f"listed {plural(len(tools), 'tool')} in {seconds:.1f} s")


def check_graphviz() -> Finding:
    if path := shutil.which("dot"):
        return Finding("ok", "Graphviz", path)
    cure = "Install it with `apt install graphviz` or `brew install graphviz`."
    return Finding("note", "Graphviz", "`dot` is missing. Only SVG and PNG exports need it.", cure)


async def _suggest_name(model: Model, failure: Failure) -> str | None:
    """If the model's name may be wrong, return advice from the names that its server lists."""
    # Some proxies answer an unknown model with 400 and not 404.
    refused = isinstance(failure, Fault) and failure.remedy is Remedy.SIMPLIFY
    if not (refused or isinstance(failure, NotFound)):
        return None
    try:
        offered = {_bare(each): each.model for each in await offered_beside(model)}
    except Failure:
        return None
    name = _bare(model)
    if not offered or name in offered:
        return None
    pull = f" To fetch it: ollama pull {name}" if model.is_ollama else ""
    if nearest := get_close_matches(name, offered, n=1, cutoff=0.5):
        return f'Did you mean "{offered[nearest[0]]}"?{pull}'
    names = list(offered.values())
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return f"The server offers {', '.join(names[:_MOST_NAMES])}{more}.{pull}"


def _bare(model: Model) -> str:
    """Return the name without its provider, whose prefix would make any two names look alike."""
    return model.model.split("/", 1)[-1].removesuffix(":latest")


class _Meter:
    """A `Watcher` that keeps what the calls took, and their notices."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.spending: list[Spent] = []
        self.notices: list[str] = []

    @asynccontextmanager
    async def admitted(self, quote: Quote) -> AsyncIterator[None]:
        async with self._budget.reserved(ROOT, quote, self) as self._reservation:
            yield

    def spent(self, spent: Spent) -> None:
        self._reservation.usage = spent.usage
        self.spending.append(spent)

    def notice(self, text: str) -> None:
        self.notices.append(text)

    def overflowed(self, tokens: int) -> None: ...

    def began(self, model: str) -> None: ...

    def wrote(self, text: str) -> None: ...

    def thought(self, text: str) -> None: ...

    def waits(self, reason: str) -> None: ...

    def retries(self, cause: str, seconds: float) -> None: ...
