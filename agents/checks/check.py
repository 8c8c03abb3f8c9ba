"""What a check is, and how one is registered and run."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, TypeVar, overload

from pydantic import AfterValidator

from ponder.agents.errors import Failure, suggest
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.registry import register, registry_in_use
from ponder.agents.runtime.turn import Turn

Tokens = Sequence[tuple[str, float]]
"""Each with its log-probability."""
FAILED_CONFIDENCE = 4
"""The highest that an answer keeps once a check has failed it."""
Kind = Literal["open", "calculation", "fact", "reasoning", "long", "code", "json", "unknown"]
BUILT_IN = ("second_opinion", "reader", "program", "sources", "manual", "sandbox")
"""The checks that `checks` in a config can name, besides the registered ones."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str
    model: str
    """As the config names it: the model that wrote it, or the one that its agent leans on."""
    kind: Kind = "unknown"
    """What its writer took the question for. An open one has no right answer."""
    tokens: Tokens = ()
    cut_off: bool = False


@dataclass(frozen=True, kw_only=True)
class Signal(CheckResult):
    """A result that also says how sure to be, which a threshold or a calibration then weighs."""

    name: str
    """As `confidence` names it in a config."""
    confidence: int
    level: float | None = None
    """The confidence before it was rounded, if the signal is finer than that."""
    doubt: str = ""
    """Why the answer would be passed on, if `detail` does not say."""
    values: Mapping[str, float] = field(default_factory=dict)
    """For a calibration."""


Check = Callable[[Turn, Answer], Awaitable[CheckResult | None]]
"""It gives None for an answer that it does not apply to."""
CheckT = TypeVar("CheckT", bound=Check)


def _registered(name: str) -> str:
    if name not in (checks := [*BUILT_IN, *registry_in_use().checks]):
        raise ValueError(f'there is no check named "{name}". {suggest(name, checks)}')
    return name


CheckNames = list[Annotated[str, AfterValidator(_registered)]]


@overload
def register_check(check: CheckT) -> CheckT: ...
@overload
def register_check(check: str) -> Callable[[CheckT], CheckT]: ...
def register_check(check: CheckT | str) -> CheckT | Callable[[CheckT], CheckT]:
    """Have ladders and `reflect` run this async function, under its own name or the one given."""

    def add(function: CheckT) -> CheckT:
        name = check if isinstance(check, str) else function.__name__
        register("checks", name, function, function.__module__)
        return function

    return add if isinstance(check, str) else add(check)


async def try_check(name: str, check: Check, step: Turn, answer: Answer) -> CheckResult | None:
    """A check whose call fails cannot tell, and leaves the answer to the others."""
    try:
        result = await check(step, answer)
    except Failure as failure:
        detail = f"The {name.replace('_', ' ')} check could not be made. {failure.problem.cause}"
        step.notice(detail)
        return CheckResult("unknown", detail, name)
    return result and replace(result, check=result.check or name)


async def results_of(checks: Mapping[str, Check], step: Turn, answer: Answer) -> list[CheckResult]:
    results = [await try_check(name, check, step, answer) for name, check in checks.items()]
    return [result for result in results if result is not None]


def chosen(checks: Mapping[str, Check], names: Sequence[str] | None) -> dict[str, Check]:
    """Those that a config's `checks` names, or all if it is not set."""
    return {name: check for name, check in checks.items() if names is None or name in names}
