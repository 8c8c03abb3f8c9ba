"""Runs the document libraries in a child process, with limits on its time and memory.

PDFium is not thread-safe, and a small workbook with two far corners filled makes calamine abort
its process. In a child, neither can harm ponder, and no conversion holds up the event loop.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event, Thread
from typing import IO, Any, Self, TypeVar, cast

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.extraction import EXTRACTORS

ResultT = TypeVar("ResultT")

_TOO_LARGE = "could not be read within the limit on memory. It is too large, or damaged."


class Cancelled(Exception):
    """The caller set its `cancel` event."""


async def in_a_thread(work: Callable[[Event], ResultT]) -> ResultT:
    """`work` is given an event, which is set if the caller is cancelled."""
    cancel = Event()
    try:
        return await asyncio.to_thread(work, cancel)
    finally:
        cancel.set()


class Converter:
    """Starts its child when first needed, and keeps it until closed. For one thread at a time."""

    def __init__(self, cancel: Event | None = None) -> None:
        self._cancel = cancel or Event()
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            with suppress(OSError), child:
                child.kill()

    def convert(self, kind: str, data: bytes, source: str) -> list[str]:
        """The text of each page. `kind` is a key of `EXTRACTORS`."""
        child = self._child = self._child or _start_child()
        deadline = time.monotonic() + limits.CONVERSION_SECONDS
        with ThreadPoolExecutor(1) as thread:
            exchange = thread.submit(_exchange, child, kind, data)
            try:
                while not wait([exchange], timeout=0.05).done:
                    if self._cancel.is_set():
                        raise Cancelled
                    if time.monotonic() > deadline:
                        limit = f"{limits.CONVERSION_SECONDS} seconds"
                        raise BadInput(f"{source}: was not read within {limit}, the limit.")
            except BaseException:
                child.kill()
                wait([exchange])
                self.close()
                raise
        reply = exchange.result()
        if reply is None:
            self.close()
            raise BadInput(f"{source}: {_TOO_LARGE}")
        if "refusal" in reply:
            raise BadInput(f"{source}: {reply['refusal']}")
        return list(reply["pages"])


def _start_child() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps the working folder, which may be anyone's project, off the import path.
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _exchange(child: subprocess.Popen[bytes], kind: str, data: bytes) -> Any:
    """Send one document, and return the reply, or None if the child has died."""
    requests, replies = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
    try:
        requests.write(f"{kind} {len(data)}\n".encode())
        requests.write(data)
        requests.flush()
        return json.loads(replies.readline())
    except (OSError, ValueError):
        return None


def _serve() -> None:
    """The child's loop, which ends when the parent closes the pipe or dies."""
    with suppress(ImportError, ValueError, OSError):  # Not every system has this limit.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (limits.CONVERSION_MEMORY_BYTES,) * 2)
    Thread(target=_end_with_the_parent, args=[os.getppid()], daemon=True).start()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not be taken for a reply.
    while header := sys.stdin.buffer.readline():
        kind, size = header.decode().split()
        reply = _reply(kind, sys.stdin.buffer.read(int(size)))
        print(json.dumps(reply), file=replies, flush=True)


def _end_with_the_parent(parent: int) -> None:
    """A parent that was killed can no longer keep the limit on time."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _reply(kind: str, data: bytes) -> dict[str, object]:
    try:
        pages = EXTRACTORS[kind](data)
    except BadInput as error:
        return {"refusal": str(error)}
    except MemoryError:
        return {"refusal": _TOO_LARGE}
    except RecursionError:
        return {"refusal": "is nested too deeply to read."}
    except ImportError as error:
        return {"refusal": f"needs the package {error.name}. Install ponder again."}
    except Exception:  # A damaged file makes these libraries raise errors of every type.
        return {"refusal": f"is damaged, and cannot be read as {kind}."}
    if sum(map(len, pages)) > limits.DOCUMENT_CHARACTERS:
        return {"refusal": f"has more than {limits.DOCUMENT_CHARACTERS:,} characters, the limit."}
    return {"pages": pages}


if __name__ == "__main__":
    _serve()
