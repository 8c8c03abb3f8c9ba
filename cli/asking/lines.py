"""The lines of a file or a pipe, as they come."""

import asyncio
import codecs
import io
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import cast

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.text.clean import well_formed

STANDARD_INPUT = ("-", "/dev/stdin")
_ENOUGH = limits.MESSAGE_CHARACTERS + 3  # To be too long, whatever ends the line.


class Lines:
    def __init__(self, name: str) -> None:
        if name in STANDARD_INPUT and sys.stdin is None:
            raise BadInput("--each has nothing to read, as standard input is closed.")
        self._name = name
        self.path = Path(name).resolve() if _is_a_file(name) else None
        """None for a pipe."""
        self.total = sum(1 for _ in self._read()) if self.path else None
        self._lines = islice(self._read(), self.total)  # The output may be added to this file.
        self._thread = ThreadPoolExecutor(1)  # Its own, as asyncio would wait for it on Ctrl+C.

    async def next(self) -> str | None:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, next, self._lines, None)

    def _read(self) -> Iterator[str]:
        """Of a line that is too long, only enough to show that."""
        try:
            with self._opened() as text:
                while line := text.readline(_ENOUGH):
                    rest = line
                    while len(rest) == _ENOUGH and not rest.endswith("\n"):
                        rest = text.readline(_ENOUGH)
                    yield line.rstrip("\r\n")
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", error)
            raise BadInput(f"{self._name}: cannot be read ({cause}).") from None

    def _opened(self) -> io.TextIOWrapper:
        is_piped = self._name in STANDARD_INPUT
        data = (
            cast(io.BufferedReader, sys.stdin.buffer)
            if is_piped
            else io.BufferedReader(io.FileIO(self._name))
        )
        is_wide = data.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return io.TextIOWrapper(data, "utf-16" if is_wide else "utf-8-sig", "surrogateescape", "\n")


def check_line(line: str) -> None:
    limits.check_length(line, "The line")
    if "\0" in line or line != well_formed(line):
        raise BadInput("The line is not UTF-8 text.")


def _is_a_file(name: str) -> bool:
    return name not in STANDARD_INPUT and Path(name).is_file()
