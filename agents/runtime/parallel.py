"""Running a turn's work at once, with results that do not depend on who finishes first."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar, cast

from ponder.agents.errors import Failure
from ponder.agents.runtime.open_step import OpenStep

T = TypeVar("T")
StepT = TypeVar("StepT", bound=OpenStep)


async def at_once(work: Iterable[Awaitable[T]]) -> list[T]:
    """The results in declared order. Open each piece's step before it starts.

    If one fails or needs the human, the others still finish, since their calls are being paid
    for. The first such exception is then raised, so questions that arise together queue.
    """
    results = await asyncio.gather(*work, return_exceptions=True)
    raised = [result for result in results if isinstance(result, BaseException)]
    failures = [each for each in raised if isinstance(each, Failure)]
    if failures and failures[0] is raised[0]:
        raise Failure.of(failures[::-1])  # One retry is enough for all of them.
    if raised:
        raise raised[0]
    return cast(list[T], results)


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Return once they have ended, however they do."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def side_by_side(
    turn: StepT, kind: str, work: Sequence[tuple[str, Callable[[StepT], Awaitable[T]]]]
) -> list[T]:
    """Run each labelled piece at once, in a step of its own.

    What a piece sets, hears or finds stays its own until all are done, and is then taken over in
    the given order.
    """

    async def run(fork: StepT, piece: Callable[[StepT], Awaitable[T]]) -> T:
        with fork:
            return await piece(fork)

    forks = [turn.child(turn.scope, label, kind, label, aside=True) for label, _ in work]
    for fork in forks:
        fork.scope = turn.scope.forked(fork.path)
    results = await at_once(map(run, forks, (piece for _, piece in work)))

    known = len(turn.scope.clarifications)
    for scope in (fork.scope for fork in forks):
        turn.scope.hear(scope.clarifications[known:])
        turn.scope.own_findings.extend(scope.own_findings)
        for name, value in scope.variables.maps[0].items():
            turn.set(name, value)
        for key, value in scope.beliefs.maps[0].items():
            turn.believe(key, value)
    return results
