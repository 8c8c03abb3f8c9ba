"""Standard output and standard error, with outside text made harmless."""

import sys
from typing import TextIO

from ponder.agents.text import printable


def write(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    stream.write(printable(text).encode(encoding, "replace").decode(encoding))
    stream.flush()


def say(text: str) -> None:
    write(text + "\n", sys.stderr)
