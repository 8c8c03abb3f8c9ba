"""Parses the command line and hands over to a subcommand."""

import argparse
import contextlib
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

ANSWERED, FAILED, BAD_INPUT, NEEDS_HUMAN, STOPPED = 0, 1, 2, 3, 130
_CLOSED_PIPE = 141
_FORMATS = ["md", "html", "json", "tree", "dot", "svg", "png", "sft", "dpo"]


def main() -> NoReturn:
    if "_ARGCOMPLETE" in os.environ:  # A shell is asking what may come next.
        from ponder.cli.completion import complete

        complete(parser())
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    # All is saved and closed by now, and tearing litellm down would take over a second more.
    os._exit(code)


def run(argv: Sequence[str]) -> int:
    options = parser().parse_args(argv)
    try:
        return _dispatch(options)
    except KeyboardInterrupt:
        return STOPPED
    except BrokenPipeError:
        return _CLOSED_PIPE


def _dispatch(options: argparse.Namespace) -> int:
    from ponder.agents.errors import BadInput, StoreError
    from ponder.cli.output import say

    try:
        return int(importlib.import_module(f"ponder.cli.{options.command or 'chat'}").run(options))
    except (BadInput, StoreError) as error:
        say(f"ponder: {error}")
        return BAD_INPUT if isinstance(error, BadInput) else FAILED


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"ponder {version('ponder')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="ponder",
        description="A terminal chat in which a team of agents thinks in the open. "
        "With no command, it opens the app.",
        allow_abbrev=False,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="print the version")
    _add_session_flags(root)
    root.set_defaults(config=None, agent=None, model=None, session=None, latest=False)
    commands = root.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        )

    ask = command(
        "ask",
        "answer one prompt and exit",
        "Exits 0 when answered, 1 on failure, 2 on bad input, 3 when it needs you, 130 if stopped.",
    )
    ask.add_argument("prompt", nargs="*", metavar="PROMPT", help="piped input is added to it")
    _add_session_flags(ask)
    output = ask.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the result as one JSON object")
    output.add_argument("--events", action="store_true", help="print each event as a JSON line")
    ask.add_argument(
        "-a",
        "--attach",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="add a text file or an image",
    )
    ask.add_argument("--yes", action="store_true", help="allow model downloads, and nothing else")

    sessions = command("sessions", "list saved sessions, newest first")
    sessions.add_argument(
        "--search", default="", metavar="TEXT", help="only those with these words"
    )
    sessions.add_argument("--json", action="store_true", help="print a JSON list")

    export = command("export", "write a session out")
    export.add_argument("id", metavar="ID", help="a session's id, or the start of it")
    export.add_argument("--format", choices=_FORMATS, default="md", help="md by default")
    export.add_argument(
        "--turn", type=int, metavar="N", help="counted from 1; trees default to the last"
    )
    export.add_argument(
        "--style", choices=["trl", "ag2"], default="trl", help="the shape of sft and dpo records"
    )
    export.add_argument(
        "--contrastive-threshold",
        type=float,
        default=0.2,
        metavar="X",
        help="how far apart two thoughts must be for dpo (0.2)",
    )
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file")
    export.add_argument("--force", action="store_true", help="replace FILE if it exists")

    agents = command("agents", "list the agents, or draw one")
    agents.add_argument("name", nargs="?", metavar="NAME")
    agents.add_argument("--format", choices=["text", "dot", "svg", "mermaid"], default="text")
    agents.add_argument("--config", type=Path, metavar="FILE", default=argparse.SUPPRESS)

    importing = command(
        "import",
        "add sessions from a file",
        "It takes ponder's JSON, {role, content} messages, or a tree in AG2's JSON.",
    )
    importing.add_argument("file", type=Path, metavar="FILE")

    init = command("init", "write a config from the keys and models that it finds")
    init.add_argument(
        "--config", type=Path, metavar="FILE", default=argparse.SUPPRESS, help="write this file"
    )
    init.add_argument(
        "--from", dest="source", type=Path, metavar="FILE", help="an AG2 OAI_CONFIG_LIST to read"
    )
    init.add_argument("--force", action="store_true", help="replace the config, and keep a backup")

    doctor = command(
        "doctor",
        "check the config, and try each model and MCP server",
        "Exits 0 if all is well, 1 if not, 2 for a bad config.",
    )
    doctor.add_argument(
        "--config", type=Path, metavar="FILE", default=argparse.SUPPRESS, help="check this file"
    )
    doctor.add_argument(
        "--model", metavar="NAME", default=argparse.SUPPRESS, help="try only this model"
    )

    completion = command("completion", "print a script that completes commands in your shell")
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])
    return root


def _add_session_flags(parser: argparse.ArgumentParser) -> None:
    # With no defaults of their own, these flags work before the subcommand as well as after it.
    flags = parser.add_argument_group("session", argument_default=argparse.SUPPRESS)
    flags.add_argument("--config", type=Path, metavar="FILE", help="use this config file")
    flags.add_argument("--agent", metavar="NAME", help="the agent that answers")
    flags.add_argument("--model", metavar="NAME", help="one model for all three roles")
    which = flags.add_mutually_exclusive_group()
    unset = argparse.SUPPRESS
    which.add_argument("--session", default=unset, metavar="ID", help="reopen this session")
    which.add_argument(
        "--continue",
        default=unset,
        dest="latest",
        action="store_true",
        help="reopen the latest one",
    )
