import subprocess
import sys

from ponder.agents.config.kinds import BUILT_IN_KINDS, commands_by_kind
from ponder.agents.config.load import load_config
from ponder.agents.config.validate import check_cycles, check_names
from ponder.agents.runtime.registry import Registry


def test_the_commands_known_at_launch_are_those_of_the_built_in_kinds():
    own = {name: kind.slash_commands() for name, kind in BUILT_IN_KINDS.items()}
    assert commands_by_kind(Registry()) == {name: each for name, each in own.items() if each}


def test_the_built_in_agents_pass_the_checks_that_a_launch_skips():
    config = load_config(model="openai/mock")
    team = config.team
    agents = {name: team.agent(name) for name in team.agent_names}
    check_names(team.models, list(agents), agents, config.path)
    check_cycles(agents, agents, config.path)
    assert {name: team.introductions[name].greeting for name in agents} == {
        name: agent.greeting for name, agent in agents.items()
    }


def test_opening_a_session_imports_no_agent_and_no_runtime():
    code = (
        "import sys; from ponder.cli.chat import PonderApp, Workspace;"
        "workspace = Workspace(model='openai/mock'); PonderApp(workspace, workspace.session());"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ponder.tui.app" in loaded
    late = (".agent", ".ladder", ".pattern", ".runner", ".runtime.turn", ".tools.tool", ".events")
    assert not [name for name in loaded if name.startswith("ponder") and name.endswith(late)]
