"""Parses the command line and hands over to a subcommand."""

import argparse
import contextlib
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ponder.agents.models import collector
from ponder.cli.flags import parse, parser

ANSWERED, FAILED, BAD_INPUT, NEEDS_HUMAN, STOPPED = 0, 1, 2, 3, 130
_CLOSED_PIPE = 141


def main() -> NoReturn:
    if "_ARGCOMPLETE" in os.environ:  # A shell is asking what may come next.
        from ponder.cli.completion import complete

        complete(parser())
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them slows each launch.
    os.environ.setdefault("TEXTUAL_FPS", "120")  # A key waits for the next frame to show.
    collector.take_over()
    code = run(sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    # All is saved and closed by now, and tearing litellm down would take over a second more.
    os._exit(code)


def run(argv: Sequence[str]) -> int:
    options = parse(argv)
    try:
        return _dispatch(options)
    except KeyboardInterrupt:
        return STOPPED
    except OSError:  # Nothing can be said, since the output is closed.
        return _CLOSED_PIPE


def _dispatch(options: argparse.Namespace) -> int:
    from ponder.agents.errors import BadInput, StoreError, crash_report
    from ponder.cli.output import say

    try:
        with collector.paused():
            command = importlib.import_module(f"ponder.cli.{options.command or 'chat'}")
        code = command.run(options)
        sys.stdout.flush()
        return int(code)
    except BrokenPipeError:
        raise
    except (BadInput, StoreError, OSError) as error:
        say(f"ponder: {error}")
        return BAD_INPUT if isinstance(error, BadInput) else FAILED
    except Exception as error:
        say(crash_report(error))
        return FAILED
