"""From the flags that `ponder` and `ponder ask` share to the session that they name."""

from argparse import Namespace

from pydantic import JsonValue

from ponder.agents.errors import BadInput
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.variables import SYSTEM_MESSAGE
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace


def open_session(workspace: Workspace, options: Namespace) -> Session:
    if not options.save and (options.latest or options.session):
        raise BadInput("--no-save is for a new session, and goes without --session or --continue.")
    workspace.bills_unsaved_sessions = True
    if options.latest:
        session = workspace.latest_session()
    else:
        session = workspace.session(options.session, save=options.save)
    if options.agent is not None:
        session.switch_agent(options.agent)
    if options.spend is not None:
        session.options[session.agent] = spend_options(session.team, session.agent, options.spend)
    if options.system is not None:
        session.set_text(SYSTEM_MESSAGE, options.system)
    return session


def spend_options(team: Team, agent: str, share: float) -> dict[str, JsonValue]:
    """What `--spend` changes of the agent."""
    if "spend" not in getattr(type(team.agent(agent)), "model_fields", ()):
        raise BadInput(f"--spend needs a ladder, and {agent} is none.")
    return {"spend": share}
