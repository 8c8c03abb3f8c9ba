"""The runtime: agents, the models behind them, and the sessions they leave.

The names below are its public interface. They load on first use, so that a command which needs
only the store does not pay for the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ponder.agents.checks.check import Answer as Answer
    from ponder.agents.checks.check import register_check as register_check
    from ponder.agents.config.kinds import register_pattern as register_pattern
    from ponder.agents.errors import BadInput as BadInput
    from ponder.agents.errors import Failure as Failure
    from ponder.agents.models.messages import assistant as assistant
    from ponder.agents.models.messages import user as user
    from ponder.agents.models.structured import Shape as Shape
    from ponder.agents.patterns.actions import Situation as Situation
    from ponder.agents.patterns.actions import register_action as register_action
    from ponder.agents.patterns.chat import Chat as Chat
    from ponder.agents.patterns.escalation.ladder import Escalation as Escalation
    from ponder.agents.patterns.group.agent import Group as Group
    from ponder.agents.patterns.nested.agent import Nested as Nested
    from ponder.agents.patterns.pattern import Pattern as Pattern
    from ponder.agents.patterns.reasoning.agent import Reasoning as Reasoning
    from ponder.agents.patterns.reasoning.options import Line as Line
    from ponder.agents.patterns.reflection.agent import Reflection as Reflection
    from ponder.agents.patterns.state_machine.agent import StateMachine as StateMachine
    from ponder.agents.runtime.check_result import CheckResult as CheckResult
    from ponder.agents.runtime.commands import Command as Command
    from ponder.agents.runtime.commands import Rerun as Rerun
    from ponder.agents.runtime.parallel import side_by_side as side_by_side
    from ponder.agents.runtime.register_tool import register_tool as register_tool
    from ponder.agents.runtime.replies import Reply as Reply
    from ponder.agents.runtime.replies import Steer as Steer
    from ponder.agents.runtime.turn import Turn as Turn
    from ponder.agents.runtime.views import StepView as StepView
    from ponder.agents.runtime.views import TurnView as TurnView
    from ponder.agents.sessions.session import Session as Session
    from ponder.agents.sessions.workspace import Workspace as Workspace
    from ponder.agents.tools.tool import ToolContext as ToolContext
    from ponder.agents.tools.tool import ToolResult as ToolResult

_HOMES = {
    "Answer": "checks.check",
    "BadInput": "errors",
    "Chat": "patterns.chat",
    "CheckResult": "runtime.check_result",
    "Command": "runtime.commands",
    "Escalation": "patterns.escalation.ladder",
    "Failure": "errors",
    "Group": "patterns.group.agent",
    "Line": "patterns.reasoning.options",
    "Nested": "patterns.nested.agent",
    "Pattern": "patterns.pattern",
    "Reasoning": "patterns.reasoning.agent",
    "Reflection": "patterns.reflection.agent",
    "Reply": "runtime.replies",
    "Rerun": "runtime.commands",
    "Session": "sessions.session",
    "Shape": "models.structured",
    "Situation": "patterns.actions",
    "StateMachine": "patterns.state_machine.agent",
    "Steer": "runtime.replies",
    "StepView": "runtime.views",
    "ToolContext": "tools.tool",
    "ToolResult": "tools.tool",
    "Turn": "runtime.turn",
    "TurnView": "runtime.views",
    "Workspace": "sessions.workspace",
    "assistant": "models.messages",
    "register_action": "patterns.actions",
    "register_check": "checks.check",
    "register_pattern": "config.kinds",
    "register_tool": "runtime.register_tool",
    "side_by_side": "runtime.parallel",
    "user": "models.messages",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
