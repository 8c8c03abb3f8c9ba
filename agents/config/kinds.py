"""The kinds of agent that a config can name. Only this module imports the built-in patterns."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TypeVar

from ponder.agents.config.lazy import LazyMapping
from ponder.agents.errors import BadInput
from ponder.agents.patterns.escalation import views as ladder
from ponder.agents.patterns.reasoning import views as search
from ponder.agents.patterns.reasoning.commands import COMMANDS as SEARCH_COMMANDS
from ponder.agents.patterns.research import views as research
from ponder.agents.patterns.research.commands import commands_like
from ponder.agents.patterns.state_machine import views as machine
from ponder.agents.runtime.kinds import Kinds
from ponder.agents.runtime.registry import Registry, register

if TYPE_CHECKING:
    from ponder.agents.patterns.pattern import Pattern

_BUILT_IN = {
    "chat": "chat:Chat",
    "escalation": "escalation.ladder:Escalation",
    "state_machine": "state_machine.agent:StateMachine",
    "reasoning": "reasoning.agent:Reasoning",
    "research": "research.agent:Research",
    "reflection": "reflection.agent:Reflection",
    "nested": "nested.agent:Nested",
    "group": "group.agent:Group",
}
_COMMANDS = {"reasoning": SEARCH_COMMANDS, "research": commands_like(SEARCH_COMMANDS)}

KindT = TypeVar("KindT", bound="type[Pattern]")


def kinds_in(registry: Registry) -> Kinds:
    """What the built-in kinds show is listed here, so that a launch need not import them."""
    own = dict(registry.kinds)
    added = own.values()
    commands = {name: kind.slash_commands() for name, kind in own.items()}
    return Kinds(
        classes=LazyMapping([*_BUILT_IN, *own], lambda kind: own.get(kind) or _imported(kind)),
        commands={**_COMMANDS, **commands},
        step_views=[
            ladder.step_view,
            machine.step_view,
            search.step_view,
            research.step_view,
            *(kind.step_view for kind in added),
        ],
        turn_views=[
            ladder.turn_view,
            search.turn_view,
            research.turn_view,
            *(kind.turn_view for kind in added),
        ],
        state_variables=[machine.STATE, *filter(None, (kind.state_variable for kind in added))],
    )


def _imported(kind: str) -> type["Pattern"]:
    pattern: type[Pattern] = resolve_name(f"ponder.agents.patterns.{_BUILT_IN[kind]}")
    return pattern


BUILT_IN_KINDS = kinds_in(Registry())


def register_pattern(kind: str) -> Callable[[KindT], KindT]:
    """Let a config make agents of the decorated class, with `kind = "…"`."""
    if not isinstance(kind, str) or kind in _BUILT_IN:
        raise BadInput('register_pattern needs a kind of its own, as in @register_pattern("vote").')

    def add(pattern: KindT) -> KindT:
        register("kinds", kind, pattern, pattern.__module__)
        return pattern

    return add
