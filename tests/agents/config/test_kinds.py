import shutil
import subprocess
import sys

from ponder.agents.config.kinds import BUILT_IN_KINDS
from ponder.agents.config.load import load_config
from ponder.agents.config.validate import check_cycles, check_names
from tests.support.paths import ROOT


def test_the_state_variables_known_at_launch_are_those_of_the_built_in_kinds():
    kinds = BUILT_IN_KINDS.classes.values()
    variables = [each.state_variable for each in kinds if each.state_variable]
    assert BUILT_IN_KINDS.state_variables == variables


def test_the_built_in_agents_pass_the_checks_that_a_launch_skips():
    config = load_config(model="openai/mock")
    team = config.team
    agents = {name: team.agent(name) for name in team.agent_names}
    check_names(team.models, list(agents), agents, config.path)
    check_cycles(agents, agents, config.path)
    assert {name: team.introductions[name].greeting for name in agents} == {
        name: agent.greeting for name, agent in agents.items()
    }


SHOW_EVERY_SESSION = """
import asyncio, sys
import ponder.tui.app
from ponder.cli.chat import PonderApp, Workspace

async def show():
    ponder.tui.app.preload = lambda *_: asyncio.Event().wait()
    workspace = Workspace(model="openai/mock")
    for session in [None, *(each.id for each in workspace.store.sessions())]:
        async with PonderApp(workspace, workspace.session(session)).run_test():
            pass

asyncio.run(show())
print(*sys.modules)
"""


def test_showing_a_session_imports_no_agent_and_no_runtime(home):
    shutil.copy(ROOT / "tests/data/released/format-3/sessions.db", home)
    loaded = subprocess.check_output([sys.executable, "-c", SHOW_EVERY_SESSION], text=True).split()
    assert "ponder.tui.rendering.turn" in loaded
    late = (".agent", ".ladder", ".pattern", ".runner", ".runtime.turn", ".tools.tool", ".events")
    assert not [name for name in loaded if name.startswith("ponder") and name.endswith(late)]
