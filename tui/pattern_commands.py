"""The slash commands of a team's kinds of agent."""

from dataclasses import replace
from functools import partial

from ponder.agents.runtime.commands import Command
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord


def commands_in(team: Team) -> list[Command]:
    """Those of every kind of agent, each with its rule for the turns that it applies to."""

    def unless_it_took_part(kind: str, turn: TurnRecord) -> str | None:
        authors = {turn.agent, *(step.author for step in turn.steps.values())}
        pattern = team.kinds.classes[kind]
        took_part = any(isinstance(team.agents.get(each), pattern) for each in authors)
        return None if took_part else f"That is for a turn by an agent of the kind {kind}."

    commands: dict[str, Command] = {}
    for kind, own in team.kinds.commands.items():
        for command in own:  # A subclass gives its parent's again.
            why_not = command.why_not or partial(unless_it_took_part, kind)
            commands.setdefault(
                command.name, replace(command, id=command.id or command.name, why_not=why_not)
            )
    return list(commands.values())
