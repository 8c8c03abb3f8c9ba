"""The kinds of agent. Each is the model of its own config table, with a `reply` method."""

from ponder.agents.patterns.chat import Chat
from ponder.agents.patterns.escalation.ladder import Escalation
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.patterns.reasoning.agent import Reasoning
from ponder.agents.patterns.state_machine.agent import StateMachine

KINDS: dict[str, type[Pattern]] = {
    "chat": Chat,
    "escalation": Escalation,
    "state_machine": StateMachine,
    "reasoning": Reasoning,
}
