"""The runtime: agents, the models behind them, and the sessions they leave.

The names below are its public interface. They load on first use, so that a command which needs
only the store does not pay for the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ponder.agents.patterns.reasoning.agent import Reasoning
    from ponder.agents.patterns.reasoning.options import Line
    from ponder.agents.patterns.state_machine.actions import Situation, register_action
    from ponder.agents.workspace import Workspace

__all__ = ["Line", "Reasoning", "Situation", "Workspace", "register_action"]

_HOMES = {
    "Line": "patterns.reasoning.options",
    "Reasoning": "patterns.reasoning.agent",
    "Situation": "patterns.state_machine.actions",
    "Workspace": "workspace",
    "register_action": "patterns.state_machine.actions",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
