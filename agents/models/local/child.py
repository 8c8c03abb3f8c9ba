"""Child processes that cannot outlive ponder, and the JSON lines that they exchange with it.

A child watches its standard input. The pipe closes when ponder ends, however it ends, and the
child then exits.
"""

import asyncio
import contextlib
import json
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any

from ponder.agents.text.clean import one_line

Report = Callable[..., None]


class Child:
    """A child process, as ponder sees it."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `stop`

    async def start(self, module: str, **order: object) -> None:
        self._process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",  # Import nothing from the current folder.
            "-m",
            module,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl+C is for ponder to handle.
        )
        assert self._process.stdin is not None
        # The order may hold a key, so it is piped: other users can read a process's arguments.
        self._process.stdin.write(json.dumps(order).encode() + b"\n")

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def next_report(self) -> dict[str, Any]:
        """Return the child's next report. If it has died, the `error` is its log's last line."""
        assert self._process is not None and self._process.stdout is not None
        if line := await self._process.stdout.readline():
            return dict(json.loads(line))
        code = await self._process.wait()
        self._log.seek(0)
        last_lines = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return {"error": one_line("".join(last_lines)) or f"its process ended with code {code}"}

    async def stop(self) -> None:
        if self._process is not None:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()
        self._log.close()


def run_as_child(work: Callable[[dict[str, Any], Report], None]) -> None:
    """In the child: read the order that `Child.start` sent, run `work`, and exit with ponder."""
    order = json.loads(sys.stdin.readline())
    # On Windows, loading a library such as numpy waits for any read of standard input to end, so
    # the pipe is watched under another descriptor.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a library prints goes to the log, not among the reports.

    def report(**fields: object) -> None:
        reports.write(json.dumps(fields) + "\n")

    def exit_with_parent() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    watcher = threading.Thread(target=exit_with_parent)
    watcher.start()
    try:
        work(order, report)
    except Exception as error:
        report(error=one_line(str(error), 300) or type(error).__name__)
    watcher.join()
