"""A plugin can do what a built-in pattern does, through the public API alone."""

import ast
import json

import pytest

from ponder.agents import BadInput
from tests.support.paths import ROOT

VOTE = ROOT / "examples/vote.py"
CONFIG = VOTE.with_suffix(".toml").read_text().replace('"vote.py"', f'"{VOTE}"')


def test_the_example_uses_only_public_names():
    imports = [n for n in ast.walk(ast.parse(VOTE.read_text())) if isinstance(n, ast.ImportFrom)]
    assert {each.module for each in imports if "ponder" in each.module} == {"ponder.agents"}


async def test_its_view_command_options_and_export_work(app, provider, configure, ponder):
    configure(CONFIG.replace("[agents.vote]", '[keys]\nveto = "x"\n[agents.vote]'))
    answers = {"small": "Cusco", "middle": "Lima", "large": "Lima"}
    provider.otherwise = lambda request: json.dumps({"answer": answers[request["model"]]})
    async with app() as user:
        await user.ask("Capital of Peru?")
        await user.see("○ basic: Cusco", "★ advanced: Lima", "2 of 3 votes")
        await user.press("f4", "end")
        await user.see("x veto")
        await user.press("x")
        await user.see("⊘ advanced: Lima")
        await user.press("f4")
        await user.see("1 of 2 votes", "Not sure", "version 2 of 2")
        await user.press("f5")
        await user.see("quorum")
        await user.press("escape", "f1")
        assert "veto" in user.app.chat.keymap.commands and len(provider.requests) == 3
    async with app(reopen=True) as user:
        await user.see("⊘ advanced: Lima")
        await user.press("ctrl+n")
        await user.ask("@chat Hi")
        await user.say("/veto")
        await user.see("kind vote")
    exported = ponder("export", "0000000001", "--format", "ballots").out
    assert exported == "basic\tCusco\nintermediate\tLima\nadvanced\tLima\n"
    assert 'mean "ballots"' in ponder("export", "0000000001", "--format", "ballot").err


async def test_what_a_plugin_registers_stays_in_its_workspace(configure, start, home):
    configure(CONFIG)
    assert "vote" in start().config.team.kinds.classes
    configure('[agents.mine]\nkind = "vote"\nvoters = []')
    with pytest.raises(BadInput, match="not a kind"):
        start()
