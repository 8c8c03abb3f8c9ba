"""Running a turn's work at once, with results that do not depend on who finishes first."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar, cast

T = TypeVar("T")


async def at_once(work: Iterable[Awaitable[T]]) -> list[T]:
    """The results in declared order. Open each piece's step before it starts.

    If one fails or needs the human, the others still finish, since their calls are being paid
    for. The first such exception is then raised, so questions that arise together queue.
    """
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[T], results)
