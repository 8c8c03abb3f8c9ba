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
            command = replace(command, id=command.id or command.name, why_not=why_not)
            first = commands.get(command.name)
            commands[command.name] = _either(first, command) if first else command
    return list(commands.values())


def _either(first: Command, second: Command) -> Command:
    """Kinds may share a command. On each turn, it is that of the first to which it applies."""

    def applying(turn: TurnRecord) -> Command:
        return second if _why_not(first, turn) and not _why_not(second, turn) else first

    return replace(
        first,
        run=lambda call: applying(call.turn).run(call),
        why_not=lambda turn: _why_not(applying(turn), turn),
    )


def _why_not(command: Command, turn: TurnRecord) -> str | None:
    return command.why_not(turn) if command.why_not else None
