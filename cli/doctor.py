"""`ponder doctor`: tries the config, the store, each model and each MCP server."""

import asyncio
import os
import re
from argparse import Namespace
from collections.abc import Iterable

from ponder.agents.config.load import Config, load_as_chosen
from ponder.agents.config.preferences import Preferences
from ponder.agents.errors import BadInput, StoreError
from ponder.agents.models.gateway import Gateway
from ponder.agents.models.settings import Model
from ponder.agents.runtime.budget import Budget
from ponder.agents.runtime.parallel import cancel_all
from ponder.agents.sessions.preview import first_request
from ponder.agents.setup.doctor import (
    QUESTION,
    Finding,
    budget_for_trials,
    check_graphviz,
    check_model,
    check_server,
    distinct,
)
from ponder.agents.store.database import Store
from ponder.agents.text.api_keys import could_be_secret, without_keys
from ponder.agents.text.format import plural
from ponder.cli.main import FAILED, STOPPED
from ponder.cli.output import write
from ponder.cli.termination import unless_terminated
from ponder.tui.actions import all_actions
from ponder.tui.keymap import Keymap
from ponder.tui.theming import theme_named


def run(options: Namespace) -> int:
    config = load_as_chosen(options.config, options.model)
    return asyncio.run(_until_stopped(config))


async def _until_stopped(config: Config) -> int:
    gateway = Gateway()
    store, of_store = _open_store()
    budget = budget_for_trials(config.team.limits, store.ledger)
    try:
        code = await unless_terminated(_examine(config, gateway, budget, of_store))
    finally:
        await asyncio.gather(gateway.close(), *(s.close() for s in config.team.servers.values()))
        store.close()
    return STOPPED if code is None else code


async def _examine(config: Config, gateway: Gateway, budget: Budget, of_store: Finding) -> int:
    models = config.lineup.all_roles() if config.lineup.origin == "flag" else config.team.models
    secrets = _secrets(models.values())
    findings: list[Finding] = []

    def show(finding: Finding) -> None:
        findings.append(finding)
        lines = f"{finding.verdict:<4}  {finding.subject}: {finding.text}\n"
        if finding.cure:
            lines += f"      {finding.cure}\n"
        write(without_keys(lines, secrets))

    show(_config_finding(config))
    show(of_store)
    show(_check_app(config))

    async def check(names: str, model: Model) -> Finding:
        usual = await first_request(config.team, gateway, model, QUESTION)
        return await check_model(gateway, budget, names, model, usual)

    checks = [check(names, model) for names, model in distinct(models).items()]
    checks += map(check_server, config.team.servers.values())
    tasks = list(map(asyncio.create_task, checks))
    try:
        for task in tasks:  # All run at once, and are shown in the config's order.
            show(await task)
    finally:
        await cancel_all(tasks)
    show(check_graphviz())

    faults = sum(finding.verdict == "FAIL" for finding in findings)
    write(f"\n{plural(faults, 'problem')} found.\n" if faults else "\nAll is well.\n")
    return FAILED if faults else 0


def _config_finding(config: Config) -> Finding:
    absent = f"none at {config.path}. `ponder init` writes one."
    text = str(config.path) if config.path.exists() else absent
    return Finding("ok", "config", text, config.lineup.note)


def _open_store() -> tuple[Store, Finding]:
    """If it cannot be used, one in memory stands in, so that the models are still tried."""
    try:
        store = Store()
        sessions = plural(len(store.sessions()), "session")
    except (StoreError, BadInput) as error:
        return Store(in_memory=True), Finding("FAIL", "store", str(error))
    if not (os.access(store.path, os.W_OK) and os.access(store.path.parent, os.W_OK)):
        cure = "Check its permissions, or set PONDER_HOME to another folder."
        store.close()
        unwritable = Finding("FAIL", "store", f"{store.path} cannot be written.", cure)
        return Store(in_memory=True), unwritable
    return store, Finding("ok", "store", f"{sessions} in {store.path}")


def _check_app(config: Config) -> Finding:
    try:
        Keymap(all_actions(config.team), config.keys, config.path)
        theme = theme_named(config.ui.theme or Preferences.read().theme or "dark")
    except BadInput as error:
        return Finding("FAIL", "app", str(error))
    return Finding(
        "ok", "app", f"theme {theme.name}, {plural(len(config.keys), 'action')} remapped"
    )


def _secrets(models: Iterable[Model]) -> list[str]:
    """Return the secrets in the config itself: passwords in addresses, and keys pasted there."""
    secrets = []
    for model in models:
        name = model.api_key_env
        # Variables are written in capitals, so an unset one that is not may be the key itself.
        if name and name not in os.environ and not name.isupper() and could_be_secret(name):
            secrets.append(name)
        if password := re.match(r"\w+://[^/:]*:([^/]+)@", model.api_base or ""):
            secrets.append(password[1])
    return secrets
