"""`ponder completion`: prints a shell's script, which at each Tab asks the parser itself."""

from argparse import Action, ArgumentParser, Namespace
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import argcomplete
from argcomplete.completers import FilesCompleter

if TYPE_CHECKING:
    from ponder.agents.config.file import ConfigFile


def run(options: Namespace) -> int:
    print(argcomplete.shellcode(["ponder"], use_defaults=False, shell=options.shell))
    return 0


def complete(parser: ArgumentParser) -> None:
    """Answer the script's question, and exit."""
    finder: Any = argcomplete.autocomplete
    finder(parser, always_complete_options=False, default_completer=_values)


def _values(
    *, prefix: str, action: Action, parser: ArgumentParser, parsed_args: Namespace
) -> list[str] | dict[str, str]:
    """What may follow a flag, or stand as an argument, where the parser lists no choices."""
    if action.type is Path:
        files: Any = FilesCompleter
        return list(files()(prefix=prefix))
    # A broken config or store offers nothing. The command itself will say what is wrong.
    with suppress(Exception):
        if action.metavar == "ID":
            return _sessions()
        if action.dest == "model":
            return _models(_config(parsed_args))
        is_to_be_drawn = (parser.prog, action.dest) == ("ponder agents", "name")
        if "--agent" in action.option_strings or is_to_be_drawn:
            return _agents(_config(parsed_args))
    return []


def _config(options: Namespace) -> "ConfigFile":
    """The file alone: loading it in full would run its plugins and look for Ollama."""
    from ponder.agents.config.file import ConfigFile, read_config
    from ponder.agents.files.paths import config_file

    path = (getattr(options, "config", None) or config_file()).expanduser()
    return read_config(path) if path.is_file() else ConfigFile()


def _agents(config: "ConfigFile") -> list[str]:
    from ponder.agents.config.file import built_in_agents

    return _showable([*built_in_agents(), *config.agents])


def _models(config: "ConfigFile") -> list[str]:
    from ponder.agents.config.roles import ROLES

    return _showable([*ROLES, *config.models])


def _showable(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name.isprintable()]


def _sessions() -> dict[str, str]:
    """Ids, with the titles that zsh and fish show beside them."""
    from ponder.agents.files.paths import data_folder
    from ponder.agents.store.database import Store
    from ponder.agents.text.clean import one_line

    if not (data_folder() / "sessions.db").exists():  # A Tab must not create it.
        return {}
    with closing(Store()) as store:
        return {session.id: one_line(session.title) for session in store.sessions()}
