"""Every action, each declared on the function that carries it out.

Keys, slash commands, the palette, the help and the docs' key table are all made from these.
"""

from ponder.agents.runtime.team import Team
from ponder.tui.actions import (
    answers,
    checks,
    compare,
    context,
    files,
    general,
    material,
    memory,
    panels,
    patterns,
    personas,
    reading,
    sessions,
    writing,
)
from ponder.tui.keymap import Action
from ponder.tui.pattern_commands import commands_in


def all_actions(team: Team) -> list[Action]:
    """In the order of the help."""
    return [
        *writing.group.actions,
        *material.group.actions,
        *answers.group.actions,
        *personas.group.actions,
        *checks.group.actions,
        *compare.group.actions,
        *reading.group.actions,
        *files.group.actions,
        *panels.group.actions,
        *patterns.group.actions,
        *map(patterns.action_for, commands_in(team)),
        *context.group.actions,
        *memory.group.actions,
        *sessions.group.actions,
        *general.group.actions,
    ]
