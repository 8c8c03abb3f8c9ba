"""The commands and their flags. It imports little, so that `--help` is quick."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from ponder.cli import flag_values as values

_FORMATS = ["md", "html", "json", "tree", "dot", "svg", "png", "sft", "dpo"]
_SPEND = "aim for this share of the top tier's cost: 0.5 or 50%%"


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
    _add_session_flags(root)
    root.set_defaults(
        config=None,
        agent=None,
        model=None,
        effort=None,
        folder=None,
        attach=None,
        system=None,
        spend=None,
        session=None,
        latest=False,
        save=True,
        command=None,
    )
    return root


def parser() -> argparse.ArgumentParser:
    root = _root_parser()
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
    ask.add_argument("--yes", action="store_true", help="allow model downloads, and nothing else")
    ask.add_argument("-q", "--quiet", action="store_true", help="print no progress and no footer")
    ask.add_argument("--no-save", dest="save", action="store_false", help="keep no session")
    ask.add_argument(
        "--stdin",
        action=argparse.BooleanOptionalAction,
        help="wait for piped input however late it starts, or read none",
    )
    ask.add_argument("--unmasked", action="store_true", help="send material with its secrets")
    ask.add_argument("--check", action="store_true", help="check the answer in every way")

    check = command(
        "check",
        "check the claims of any text",
        "Exits 0 if all are supported, 1 on failure, 2 on bad input, otherwise 3, 130 if stopped.",
    )
    check.add_argument("file", nargs="?", metavar="FILE", help="without one, or with -, piped text")
    _add_config_flags(check)
    _add_material_flags(check.add_argument)
    check.add_argument("--json", action="store_true", help="print the claims as one JSON object")
    check.add_argument("--yes", action="store_true", help="allow model downloads, and nothing else")

    serve = command("serve", "offer the agents to any OpenAI client")
    _add_config_flags(serve)
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
    serve.add_argument(
        "--port", type=values.port, default=4747, metavar="N", help="4747; 0 picks one"
    )
    serve.add_argument("--no-save", dest="save", action="store_false", help="keep no state")

    mcp = command("mcp", "offer the agents to another assistant, as an MCP server on stdio")
    _add_config_flags(mcp)
    mcp.add_argument(
        "--folder", type=Path, metavar="DIR", default=argparse.SUPPRESS, help="let them read this"
    )

    sessions = command("sessions", "list saved sessions, newest first")
    sessions.add_argument(
        "--search", default="", metavar="TEXT", help="only those with these words"
    )
    sessions.add_argument("--json", action="store_true", help="print a JSON list")
    sessions.add_argument("--delete", metavar="ID", help="delete this session for good")

    keys = command("keys", "list the API keys, save one that is typed or piped, or remove one")
    keys.add_argument("action", nargs="?", choices=["list", "add", "remove"], default="list")
    keys.add_argument("name", nargs="?", metavar="NAME", help="such as OPENAI_API_KEY")
    keys.add_argument("--untried", action="store_true", help="save it without trying it")

    usage = command("usage", "show what has been spent, and what the ladder has saved")
    usage.add_argument(
        "--since",
        type=values.since,
        metavar="7d|DATE",
        help="the last so many days, or from 2026-01-31",
    )
    usage.add_argument("--json", action="store_true", help="print one JSON object")

    export = command("export", "write a session out")
    export.add_argument("id", metavar="ID", help="a session's id, or the start of it")
    export.add_argument(
        "--format", choices=_OpenChoices(_FORMATS), default="md", help="md by default"
    )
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
        "It takes an export of ChatGPT, Claude or ponder, zipped too; ShareGPT; `llm logs --json`; "
        "{role, content} messages; or a tree in AG2's JSON.",
    )
    importing.add_argument("file", type=Path, metavar="FILE")
    for each in (export, importing):
        each.add_argument(
            "--config",
            type=Path,
            metavar="FILE",
            default=argparse.SUPPRESS,
            help="mask the keys that this config names",
        )

    _add_eval_flags(
        command(
            "eval",
            "measure an agent on questions with known answers",
            "Exits 0 when done, 1 on failure, 2 on bad input, 3 over budget, 130 if stopped.",
        )
    )

    init = command("init", "write a config from the keys and models that it finds")
    init.add_argument(
        "--config", type=Path, metavar="FILE", default=argparse.SUPPRESS, help="write this file"
    )
    init.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="FILE",
        help="an mcpServers file or an AG2 OAI_CONFIG_LIST to read",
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


def _add_config_flags(parser: argparse.ArgumentParser) -> None:
    add, unset = parser.add_argument, argparse.SUPPRESS
    add("--config", type=Path, metavar="FILE", default=unset, help="use this config file")
    add("--model", metavar="NAME", default=unset, help="one model for all three roles")


def _add_material_flags(add: Callable[..., object]) -> None:
    unset, what = argparse.SUPPRESS, "a file, folder, glob or web page"
    add("--folder", type=Path, metavar="DIR", default=unset, help="let the agents read this folder")
    add("-a", "--attach", action="append", metavar="PATH", default=unset, help=what)


def _add_session_flags(parser: argparse.ArgumentParser) -> None:
    # With no defaults of their own, these flags work before the subcommand as well as after it.
    flags = parser.add_argument_group("session", argument_default=argparse.SUPPRESS)
    flags.add_argument("--config", type=Path, metavar="FILE", help="use this config file")
    flags.add_argument("--agent", metavar="NAME", help="the agent that answers")
    flags.add_argument("--model", metavar="NAME", help="one model for all three roles")
    levels = (
        "off",
        "low",
        "medium",
        "high",
    )  # As in the models' settings, which are slow to import.
    flags.add_argument("--effort", choices=levels, help="how hard the models think")
    _add_material_flags(flags.add_argument)
    flags.add_argument("--system", metavar="TEXT", help="the session's system message")
    flags.add_argument("--spend", type=values.share, metavar="SHARE", help=_SPEND)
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


def _add_eval_flags(parser: argparse.ArgumentParser) -> None:
    add, unset = parser.add_argument, argparse.SUPPRESS
    add("files", type=Path, nargs="+", metavar="FILE", help="JSON, CSV, Excel, Parquet, a folder")
    _add_config_flags(parser)
    add("--agent", dest="agents", action="append", metavar="NAME", help="repeat it to compare")
    add("--folder", type=Path, metavar="DIR", default=unset, help="let the agent read this folder")
    add("--limit", type=values.at_least(1), metavar="N", help="only N questions of each file")
    add("--skip", type=values.at_least(0), default=0, metavar="N", help="leave out the first N")
    add("--judge", metavar="MODEL", help="scores what rules cannot (intermediate), or off")
    add("--calibrate", action="store_true", help="fit a ladder's confidence, and save the result")
    add(
        "--target",
        type=values.target,
        metavar="X",
        help="the accuracy to meet: 0.9, 90%%, top or off",
    )
    add("--spend", type=values.share, metavar="SHARE", default=unset, help=_SPEND)
    add("--json", action="store_true", help="print the figures as one JSON object")
    add(
        "--at-once", type=values.at_least(1), default=8, metavar="N", help="questions in flight (8)"
    )
    add("--max-calls", type=values.at_least(1), metavar="N", help="stop after N new calls")
    add("--max-usd", type=values.dollars, metavar="X", help="stop after X dollars")
    add("--yes", action="store_true", help="allow model downloads, and nothing else")
    add("--approve-tiers", action="store_true", help="also try tiers that are set to ask first")
    _add_layout_flags(parser.add_argument_group("how to read the files").add_argument)


def _add_layout_flags(add: Callable[..., object]) -> None:
    repeated = {"action": "append", "default": [], "metavar": "NAME"}
    add("--question-column", **repeated, help="a column to send; repeat it for several")
    add("--choices-column", **repeated, help="the column with the choices, or one for each")
    add("--answer-column", metavar="NAME", help="the column with the right answer")
    references = ["letter", "text", "from-0", "from-1"]
    add("--answer-is", choices=references, help="how an answer names one of the choices")
    add("--list-is", choices=["one", "alternatives"], help="what an answer that is a list means")
    add("--decimal", choices=["comma", "point"], help="the decimal mark of the answers")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
