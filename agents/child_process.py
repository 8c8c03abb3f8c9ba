"""Calls a function in a child process, with limits on its time and memory."""

import faulthandler
import json
import os
import pickle
import pkgutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event, Thread
from typing import Any

from ponder.agents import limits


class Cancelled(Exception):
    """The caller set its `cancel` event."""


class ChildProcess:
    """Starts when first needed, and stays until it is closed. For one thread at a time."""

    def __init__(self, function: str) -> None:
        """`function` is "module:name", so that only the child has to import it."""
        self._function = function
        self._process: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()

    def call(self, *arguments: object, seconds: float, cancel: Event | None = None) -> Any:
        """Raises `Cancelled`, `TimeoutError`, or `ChildProcessError` if the child dies.

        After any of those, the next call starts a new child.
        """
        process = self._process = self._process or self._start()
        deadline = time.monotonic() + seconds
        with ThreadPoolExecutor(1) as thread:
            exchange = thread.submit(_exchange, process, (arguments, seconds))
            try:
                while not wait([exchange], timeout=0.05).done:
                    if cancel and cancel.is_set():
                        raise Cancelled
                    if time.monotonic() > deadline:
                        raise TimeoutError
                return exchange.result()
            except BaseException:
                process.kill()
                wait([exchange])
                self.close()
                raise

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            # -P keeps the working folder, which may be anyone's project, off the import path.
            [sys.executable, "-P", "-m", __name__, self._function],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def _exchange(process: subprocess.Popen[bytes], request: object) -> Any:
    """The reply is JSON, because the child reads untrusted input and a pickle can run code."""
    assert process.stdin and process.stdout
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        return json.loads(process.stdout.readline())
    except (OSError, ValueError):
        raise ChildProcessError from None


def _serve(name: str) -> None:
    with suppress(ImportError, ValueError, OSError):  # Not every system has this limit.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (limits.CONVERSION_MEMORY_BYTES,) * 2)
    Thread(target=_end_with_the_parent, args=[os.getppid()], daemon=True).start()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not be taken for a reply.
    function = pkgutil.resolve_name(name)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        arguments, seconds = pickle.load(sys.stdin.buffer)
        # Code that holds the GIL shuts out `_end_with_the_parent`, but not this timer.
        faulthandler.dump_traceback_later(seconds + 1, exit=True)
        print(json.dumps(function(*arguments)), file=replies, flush=True)
        faulthandler.cancel_dump_traceback_later()


def _end_with_the_parent(parent: int) -> None:
    """A parent that was killed can no longer close its child."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    _serve(sys.argv[1])
