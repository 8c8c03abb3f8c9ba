"""The one rule for whether the text that streams is the answer, for the app, `ask` and `serve`.

A pattern speaks through its steps' `PROVISIONAL`: true while the text may yet be replaced, and
false once only a fault can do that.
"""

from ponder.agents.runtime.step import AGENT, PROVISIONAL, Step
from ponder.agents.runtime.step_paths import parent_of
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord


def is_provisional(turn: TurnRecord) -> bool:
    """Whether the text is a draft, as another agent's in an aside is unless it is marked."""
    return turn.status == "running" and any(
        step.data.get(PROVISIONAL, step.aside and step.kind == AGENT) for step in _writers(turn)
    )


def is_final(turn: TurnRecord, team: Team) -> bool:
    """Whether the text can go where it cannot be taken back."""
    agent = team.agent(turn.agent)
    # What a model says before it calls a tool is not its answer.
    may_call_tools = any(agent.named_tools().values()) or team.web.search or turn.initial.folder
    stands = all(not step.data.get(PROVISIONAL, step.aside) for step in _writers(turn))
    return agent.keeps_its_text and stands and not (may_call_tools or turn.response_format)


def _writers(turn: TurnRecord) -> list[Step]:
    """The step that writes the text, and those around it, any of which may replace it."""
    steps, step = [], turn.writer
    while step is not None:
        steps.append(step)
        step = turn.steps.get(parent_of(step.path) or "")
    return steps
