"""Ending in good order when the system, or Ctrl+C, asks for it."""

import asyncio
import signal
import sys
from collections.abc import Callable


def on_termination(stop: Callable[[], object]) -> None:
    if sys.platform != "win32":  # There, Ctrl+C still cancels the main task.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                asyncio.get_running_loop().add_signal_handler(number, stop)
