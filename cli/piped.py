"""Text that is piped to standard input."""

import select
import sys
from contextlib import suppress
from io import BufferedReader
from typing import cast

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import text_of
from ponder.cli.output import say

HINT_SECONDS, PATIENCE_SECONDS = 2, 600
_ENOUGH_BYTES = 4 * (limits.MESSAGE_CHARACTERS + 2)  # To be too long in any encoding.


def piped_text(waits_for_ever: bool = False) -> str:
    """All of it, however slowly it comes. A pipe that stays silent for too long is an error."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    piped, has_hinted = bytearray(), False
    while len(piped) < _ENOUGH_BYTES:
        if not _is_readable_within(HINT_SECONDS):
            if not has_hinted:
                say("Waiting for piped input to end. With --no-stdin, `ask` reads none.")
                has_hinted = True
            if not (waits_for_ever or _is_readable_within(PATIENCE_SECONDS - HINT_SECONDS)):
                raise BadInput(
                    f"The pipe has been silent for {PATIENCE_SECONDS / 60:g} minutes, so nothing "
                    "was asked. --stdin waits as long as it takes, and --no-stdin reads none."
                )
        if not (piece := cast(BufferedReader, sys.stdin.buffer).read1(_ENOUGH_BYTES)):
            break
        piped += piece
    if len(piped) >= _ENOUGH_BYTES:  # Its last character may be cut in two.
        limits.check_length(piped.decode("latin-1"), "The piped input")
    limits.check_length(text := text_of(bytes(piped), "The piped input"), "The piped input")
    return text


def _is_readable_within(seconds: float) -> bool:
    with suppress(OSError):  # Windows cannot wait on a pipe, and so reads it.
        return bool(select.select([sys.stdin], [], [], seconds)[0])
    return True
