"""`ponder keys`: lists, adds and removes saved keys."""

import asyncio
import re
import sys
from argparse import Namespace
from getpass import getpass

from ponder.agents.errors import BadInput, Failure
from ponder.agents.files.saved_keys import key_in_environment, read_keys, save_key, take_pasted
from ponder.agents.models.providers import PROVIDERS, variable_for, variables_with_keys
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.setup.doctor import try_key
from ponder.cli.main import FAILED
from ponder.cli.output import say, write


def run(options: Namespace) -> int:
    saved = read_keys()
    if options.action == "add":
        return _add(options)
    if options.action == "remove":
        if options.name not in saved:
            raise BadInput(f"Name the key to remove. Saved are: {', '.join(saved) or 'none'}.")
        say(save_key(options.name, None))
        return 0
    variables = list(dict.fromkeys([*variables_with_keys(), *saved]))
    if not variables:
        say("There are no keys. `ponder keys add` saves one.")
    for variable in variables:
        place = "environment" if key_in_environment(variable) else "saved"
        unused = ", which wins over the saved one" * (place != "saved" and variable in saved)
        write(f"{variable:<{max(map(len, variables))}}  {place}{unused}\n")
    return 0


def _add(options: Namespace) -> int:
    if options.name and not re.fullmatch(r"[A-Z][A-Z\d_]*", options.name):
        raise BadInput("NAME is a variable such as OPENAI_API_KEY. The key is asked for, unseen.")
    try:
        key = take_pasted(getpass("Paste the key: ") if sys.stdin.isatty() else sys.stdin.read())
    except (EOFError, UnicodeDecodeError):
        raise BadInput("No key was given.") from None
    if (variable := options.name or variable_for(key)) is None:
        raise BadInput("The key does not show whose it is. Name it: ponder keys add OPENAI_API_KEY")
    if variable in PROVIDERS and not options.untried:
        try:
            asyncio.run(_try(variable, options))
        except Failure as failure:
            say(f"{failure}\nIt was not saved. To save it all the same, add --untried.")
            return FAILED
        say(f"{PROVIDERS[variable].name} accepts the key.")
    say(save_key(variable, key))
    return 0


async def _try(variable: str, options: Namespace) -> None:
    async with Workspace(options.config) as workspace:
        limits = workspace.config.team.limits
        await try_key(workspace.gateway, limits, workspace.store.ledger, variable)
