"""Runs a command that the user typed after `!`. Nothing that a model writes ever comes here."""

import asyncio
import os
import re
import signal
import sys
from contextlib import suppress

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.masking import masked
from ponder.agents.material.secret_files import is_secret_file
from ponder.agents.store.drafts import CommandOutput
from ponder.agents.text.clean import decode, printable, with_plain_newlines


async def run_command(command: str) -> CommandOutput:
    """It gets no input and no terminal. Cancelling ends it, and all that it has started."""
    try:
        process = await asyncio.create_subprocess_shell(
            command,
            executable=os.environ.get("SHELL"),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise BadInput(f"The shell could not be started ({error}).") from None
    assert process.stdout is not None
    try:
        data = await process.stdout.readexactly(limits.COMMAND_OUTPUT_BYTES)
        ending = f"(stopped after {limits.COMMAND_OUTPUT_BYTES // limits.MB} MB of output)"
    except asyncio.IncompleteReadError as whole:
        data, code = whole.partial, await process.wait()
        ending = f"(exit status {code})" if code else ""
    finally:
        if process.returncode is None or not process.stdout.at_eof():
            with suppress(OSError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
    text = printable(with_plain_newlines(decode(data, "replace"))).rstrip()
    # It is masked now, since the draft is stored with it.
    names_a_secret_file = any(map(is_secret_file, re.findall(r"[\w~-]*[./][\w./-]+", command)))
    text = await asyncio.to_thread(masked, text, names_a_secret_file)
    return CommandOutput(command, "\n".join(filter(None, [text, ending])))
