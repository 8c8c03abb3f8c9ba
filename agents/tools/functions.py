"""Calls a Python function that the user supplied."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from ponder.agents.errors import Failure
from ponder.agents.text import one_line


async def call_function(
    title: str, function: Callable[[Any], Any], argument: object, check: Callable[[Any], object]
) -> Any:
    """Its result, or a `Failure` if it, or the `check` of its result, raises."""
    try:
        result = await asyncio.to_thread(
            function, argument
        )  # A slow one must not freeze the screen.
        result = await result if inspect.isawaitable(result) else result
        check(result)
    except Exception as error:
        raise Failure(
            f"{title} failed ({type(error).__name__}: {one_line(str(error))})."
        ) from error
    return result
