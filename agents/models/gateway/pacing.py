"""Reads one of litellm's streams so that it costs little and holds nothing up."""

import asyncio
import time
from collections.abc import AsyncGenerator
from typing import Any

_CHUNKS_KEPT = 16
_LONG_STREAM = 200  # In chunks. The rest are in seconds.
_DRAINED, _REST, _WORK = 0.002, 0.035, 0.005


async def paced(stream: Any) -> AsyncGenerator[Any]:
    count = 0
    rested = asked = time.perf_counter()
    try:
        async for chunk in stream:
            has_waited, count = time.perf_counter() - asked > _DRAINED, count + 1
            # litellm keeps every chunk in order to find the usage, which is at the two ends.
            del getattr(stream, "chunks", [])[_CHUNKS_KEPT:-_CHUNKS_KEPT]
            yield chunk
            # Chunks that are left to pile up cost half as much as those that each wake the loop.
            # And a pile must not starve the keys.
            lets_pile_up = has_waited and count > _LONG_STREAM
            if lets_pile_up or time.perf_counter() - rested > _WORK:
                await asyncio.sleep(_REST if lets_pile_up else 0)
                rested = time.perf_counter()
            asked = time.perf_counter()
    finally:
        await stream.aclose()  # Cancelling alone would leave the connection open.
