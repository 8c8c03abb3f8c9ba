"""The commands and their flags. It imports little, so that `--help` is quick."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ponder.cli import flag_values as values

_FORMATS = ["md", "html", "json", "tree", "dot", "svg", "png", "sft", "dpo"]
_EFFORTS = ["off", "low", "medium", "high"]  # As in the models' settings, which are slow to import.
_SESSION_FLAGS: dict[str, dict[str, Any]] = {
    "--config": {"type": Path, "metavar": "FILE", "help": "use this config file"},
    "--agent": {"metavar": "NAME", "help": "the agent that answers"},
    "-m --model": {"metavar": "NAME", "help": "one model for all three roles"},
    "--effort": {"choices": _EFFORTS, "help": "how hard the models think"},
    "--folder": {"type": Path, "metavar": "DIR", "help": "let the agents read this folder"},
    "-a --attach": {
        "action": "append",
        "metavar": "PATH",
        "help": "a file, folder, glob or web page",
    },
    "-s --system": {"metavar": "TEXT", "help": "the session's system message"},
    "--spend": {
        "type": values.share,
        "metavar": "SHARE",
        "help": "aim for this share of the top tier's cost: 0.5 or 50%%",
    },
}
_YES = "allow model downloads, and nothing else"

Add = Callable[..., object]
"""A parser's `add_argument`."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """It quotes the arguments, which may be the names of anyone's files."""
        from ponder.agents.text.clean import printable

        if message.startswith("argument COMMAND"):
            message += '\nTo ask a question, put it in quotes: ponder "why is ice slippery"'
        super().error(printable(message))


class _OpenChoices(list[str]):
    """Listed in the help and completed, but a plugin may add others, so the command checks."""

    def __contains__(self, choice: object) -> bool:
        return True


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"ponder {version('ponder')}")
        parser.exit()


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """A text in the place of a command is a question, unless it could be a misspelt command."""
    opening = _root_parser(add_help=False)
    opening.add_argument("prompt", nargs="*")
    options, unknown = opening.parse_known_args(arguments)
    if unknown or (options.prompt and re.fullmatch("[a-z-]*", options.prompt[0])):
        return parser().parse_args(arguments)
    return options


def _root_parser(add_help: bool = True) -> argparse.ArgumentParser:
    root = _Parser(
        prog="ponder",
        description="The terminal chat that checks its answers. With no "
        'command, it opens the app, and asks any question in quotes: ponder "Why is ice slippery?"',
        allow_abbrev=False,
        add_help=add_help,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="print the version")
    _add_session_flags(root, default=None)
    root.set_defaults(save=True, command=None)
    return root


def parser() -> argparse.ArgumentParser:
    root = _root_parser()
    commands = root.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> Add:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        ).add_argument

    add = command(
        "ask",
        "answer one prompt and exit",
        "Exits 0 when answered, 1 on failure, 2 on bad input, 3 when it needs you, 130 if stopped.",
    )
    add("prompt", nargs="*", metavar="PROMPT", help="piped input is added to it")
    _add_session_flags(commands.choices["ask"], default=argparse.SUPPRESS)
    output = commands.choices["ask"].add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the result as one JSON object")
    output.add_argument("--events", action="store_true", help="print each event as a JSON line")
    add("--yes", action="store_true", help=_YES)
    add("-q", "--quiet", action="store_true", help="print no progress and no footer")
    add("--no-save", dest="save", action="store_false", help="keep no session")
    add(
        "--stdin",
        action=argparse.BooleanOptionalAction,
        help="wait for piped input however late it starts, or read none",
    )
    add("--unmasked", action="store_true", help="send material with its secrets")
    add("--check", action="store_true", help="check the answer in every way")
    form = commands.choices["ask"].add_mutually_exclusive_group().add_argument
    form("--schema", type=Path, metavar="FILE", help="answer in JSON that fits this JSON schema")
    form("--code", action="store_true", help="print only the answer's first code block")
    add("--each", metavar="FILE", help="ask for each line, and print JSON lines; - reads the pipe")

    add = command(
        "check",
        "check the claims of any text",
        "Exits 0 if all are supported, 1 on failure, 2 on bad input, otherwise 3, 130 if stopped.",
    )
    add("file", nargs="?", metavar="FILE", help="without one, or with -, piped text")
    _share(add, "--config", "-m --model", "--folder", "-a --attach")
    add("--json", action="store_true", help="print the claims as one JSON object")
    add("--yes", action="store_true", help=_YES)

    add = command("serve", "offer the agents to any OpenAI client")
    _share(add, "--config", "-m --model")
    add("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
    add("--port", type=values.port, default=4747, metavar="N", help="4747; 0 picks one")
    add("--no-save", dest="save", action="store_false", help="keep no state")

    add = command("mcp", "offer the agents to another assistant, as an MCP server on stdio")
    _share(add, "--config", "-m --model", "--folder")

    add = command("sessions", "list saved sessions, newest first")
    add("--search", default="", metavar="TEXT", help="only those with these words")
    add("--json", action="store_true", help="print a JSON list")
    add("--delete", metavar="ID", help="delete this session for good")

    add = command("keys", "list the API keys, save one that is typed or piped, or remove one")
    add("action", nargs="?", choices=["list", "add", "remove"], default="list")
    add("name", nargs="?", metavar="NAME", help="such as OPENAI_API_KEY")
    add("--untried", action="store_true", help="save it without trying it")

    add = command("usage", "show what has been spent, and what the ladder has saved")
    add(
        "--since",
        type=values.since,
        metavar="7d|DATE",
        help="the last so many days, or from 2026-01-31",
    )
    add("--json", action="store_true", help="print one JSON object")

    add = command("export", "write a session out")
    add("id", metavar="ID", help="a session's id, or the start of it")
    add("--format", choices=_OpenChoices(_FORMATS), default="md", help="md by default")
    add("--turn", type=int, metavar="N", help="counted from 1; trees default to the last")
    add("--style", choices=["trl", "ag2"], default="trl", help="the shape of sft and dpo records")
    add(
        "--contrastive-threshold",
        type=float,
        default=0.2,
        metavar="X",
        help="how far apart two thoughts must be for dpo (0.2)",
    )
    add("-o", "--output", type=Path, metavar="FILE", help="write to this file")
    add("--force", action="store_true", help="replace FILE if it exists")
    _share(add, "--config", help="mask the keys that this config names")

    add = command("agents", "list the agents, or draw one")
    add("name", nargs="?", metavar="NAME")
    add("--format", choices=["text", "dot", "svg", "mermaid"], default="text")
    _share(add, "--config")

    add = command(
        "import",
        "add sessions from a file",
        "It takes an export of ChatGPT, Claude or ponder, zipped too; ShareGPT; `llm logs --json`; "
        "{role, content} messages; or a tree in AG2's JSON.",
    )
    add("file", type=Path, metavar="FILE")
    _share(add, "--config", help="mask the keys that this config names")

    add = command(
        "eval",
        "measure an agent on questions with known answers",
        "Exits 0 when done, 1 on failure, 2 on bad input, 3 over budget, 130 if stopped.",
    )
    _add_eval_flags(add)
    layout = commands.choices["eval"].add_argument_group("how to read the files")
    _add_layout_flags(layout.add_argument)

    add = command("init", "write a config from the keys and models that it finds")
    _share(add, "--config", help="write this file")
    add(
        "--from",
        dest="source",
        type=Path,
        metavar="FILE",
        help="an mcpServers file or an AG2 OAI_CONFIG_LIST to read",
    )
    add("--force", action="store_true", help="replace the config, and keep a backup")

    add = command(
        "doctor",
        "check the config, and try each model and MCP server",
        "Exits 0 if all is well, 1 if not, 2 for a bad config.",
    )
    _share(add, "--config", help="check this file")
    _share(add, "-m --model", help="try only this model")

    add = command("completion", "print a script that completes commands in your shell")
    add("shell", choices=["bash", "zsh", "fish"])
    return root


def _share(add: Add, *flags: str, **changes: object) -> None:
    """With no default of its own, a command's flag works before the command as well as after it."""
    for flag in flags:
        add(*flag.split(), **_SESSION_FLAGS[flag] | {"default": argparse.SUPPRESS} | changes)


def _add_session_flags(parser: argparse.ArgumentParser, default: object) -> None:
    flags = parser.add_argument_group("session")
    _share(flags.add_argument, *_SESSION_FLAGS, default=default)
    add = flags.add_mutually_exclusive_group().add_argument
    add("--session", default=default, metavar="ID", help="reopen this session")
    add(
        "-c",
        "--continue",
        default=default,
        dest="latest",
        action="store_true",
        help="reopen the latest one",
    )


def _add_eval_flags(add: Add) -> None:
    count = values.at_least(1)
    add("files", type=Path, nargs="+", metavar="FILE", help="JSON, CSV, Excel, Parquet, a folder")
    _share(add, "--config", "-m --model", "--folder", "--spend")
    add("--agent", dest="agents", action="append", metavar="NAME", help="repeat it to compare")
    add("--limit", type=count, metavar="N", help="only N questions of each file")
    add("--skip", type=values.at_least(0), default=0, metavar="N", help="leave out the first N")
    add("--judge", metavar="MODEL", help="scores what rules cannot (intermediate), or off")
    add("--calibrate", action="store_true", help="fit a ladder's confidence, and save the result")
    add(
        "--target",
        type=values.target,
        metavar="X",
        help="the accuracy to meet: 0.9, 90%%, top or off",
    )
    add("--json", action="store_true", help="print the figures as one JSON object")
    add("--at-once", type=count, default=8, metavar="N", help="questions in flight (8)")
    add("--max-calls", type=count, metavar="N", help="stop after N new calls")
    add("--max-usd", type=values.dollars, metavar="X", help="stop after X dollars")
    add("--yes", action="store_true", help=_YES)
    add("--approve-tiers", action="store_true", help="also try tiers that are set to ask first")


def _add_layout_flags(add: Add) -> None:
    repeated = {"action": "append", "default": [], "metavar": "NAME"}
    add("--question-column", **repeated, help="a column to send; repeat it for several")
    add("--choices-column", **repeated, help="the column with the choices, or one for each")
    add("--answer-column", metavar="NAME", help="the column with the right answer")
    references = ["letter", "text", "from-0", "from-1"]
    add("--answer-is", choices=references, help="how an answer names one of the choices")
    add("--list-is", choices=["one", "alternatives"], help="what an answer that is a list means")
    add("--decimal", choices=["comma", "point"], help="the decimal mark of the answers")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
