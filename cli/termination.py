"""Ending in good order when the system, or Ctrl+C, asks for it."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def on_termination(stop: Callable[[], object]) -> None:
    if sys.platform != "win32":  # There, Ctrl+C still cancels the main task.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                asyncio.get_running_loop().add_signal_handler(number, stop)


async def unless_terminated(work: Coroutine[Any, Any, T]) -> T | None:
    on_termination((task := asyncio.create_task(work)).cancel)
    await asyncio.wait([task])
    return None if task.cancelled() else task.result()
