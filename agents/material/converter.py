"""Runs the document libraries in a child process, with limits on its time and memory.

PDFium is not thread-safe, and a small workbook with two far corners filled makes calamine abort
its process. In a child, neither can harm ponder, and no conversion holds up the event loop.
"""

import asyncio
import pkgutil
import sys
from collections.abc import Callable, Sequence
from threading import Event
from typing import Any, Self, TypeVar

from ponder.agents import limits
from ponder.agents.child_process import ChildProcess
from ponder.agents.errors import BadInput
from ponder.agents.material.readers import PDF

ResultT = TypeVar("ResultT")

_TOO_LARGE = "could not be read within the limit on memory. It is too large, or damaged."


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
        self._cancel = cancel
        self._child = ChildProcess(f"{__name__}:_reply")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._child.close()

    def convert(self, kind: str, data: bytes, source: str) -> list[str]:
        """The text of each page. `kind` is the name of a format."""
        return list(self.call(source, kind, "ponder.agents.material.readers:read_as", kind, data))

    def page_image(self, pdf: bytes, page: int, source: str) -> str:
        """Its `data:` address."""
        drawing = "ponder.agents.material.readers.pdf:page_image"
        return str(self.call(source, PDF.name, drawing, pdf, page))

    def call(self, source: str, kind: str, function: str, *arguments: object) -> Any:
        """What "module:name" gives, as JSON has it. It reads a file of this kind."""
        seconds = limits.CONVERSION_SECONDS
        try:
            reply = self._child.call(
                kind, function, arguments, seconds=seconds, cancel=self._cancel
            )
        except TimeoutError:
            reply = {"refusal": f"was not read within {seconds} seconds, the limit."}
        except ChildProcessError:
            reply = {"refusal": _TOO_LARGE}
        if "refusal" in reply:
            raise BadInput(f"{source}: {reply['refusal']}")
        return reply["result"]


def _reply(kind: str, function: str, arguments: Sequence[object]) -> dict[str, object]:
    sys.setrecursionlimit(4000)  # An old page may leave hundreds of tags open.
    try:
        return {"result": pkgutil.resolve_name(function)(*arguments)}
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
