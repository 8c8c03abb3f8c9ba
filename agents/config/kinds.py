"""The kinds of agent that a config can name. Only this module imports the built-in patterns."""

from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TypeVar

from ponder.agents.config.lazy import LazyMapping
from ponder.agents.errors import BadInput
from ponder.agents.patterns.reasoning.commands import COMMANDS as SEARCH_COMMANDS
from ponder.agents.runtime.commands import Command
from ponder.agents.runtime.registry import Registry, register

if TYPE_CHECKING:
    from ponder.agents.patterns.pattern import Pattern

_CLASSES = {
    "chat": "chat:Chat",
    "escalation": "escalation.ladder:Escalation",
    "state_machine": "state_machine.agent:StateMachine",
    "reasoning": "reasoning.agent:Reasoning",
    "reflection": "reflection.agent:Reflection",
    "nested": "nested.agent:Nested",
    "group": "group.agent:Group",
}
BUILT_IN_KINDS: Mapping[str, type["Pattern"]] = LazyMapping(
    list(_CLASSES), lambda kind: resolve_name(f"ponder.agents.patterns.{_CLASSES[kind]}")
)

KindT = TypeVar("KindT", bound="type[Pattern]")


def kinds_in(registry: Registry) -> Mapping[str, type["Pattern"]]:
    own = dict(registry.kinds)
    return LazyMapping([*BUILT_IN_KINDS, *own], lambda kind: own.get(kind) or BUILT_IN_KINDS[kind])


def commands_by_kind(registry: Registry) -> dict[str, Sequence[Command]]:
    """The app needs these at launch, for its keys, so the built-in kinds are not asked for them."""
    own = {name: kind.slash_commands() for name, kind in registry.kinds.items()}
    return {"reasoning": SEARCH_COMMANDS, **own}


def register_pattern(kind: str) -> Callable[[KindT], KindT]:
    """Let a config make agents of the decorated class, with `kind = "…"`."""
    if not isinstance(kind, str) or kind in BUILT_IN_KINDS:
        raise BadInput('register_pattern needs a kind of its own, as in @register_pattern("vote").')

    def add(pattern: KindT) -> KindT:
        register("kinds", kind, pattern, pattern.__module__)
        return pattern

    return add
