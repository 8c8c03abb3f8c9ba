"""The tools, actions, checks and kinds of agent that have been registered by name."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

if TYPE_CHECKING:
    from ponder.agents.tools.tool import Tool


Table = Literal["tools", "actions", "checks", "kinds"]


@dataclass
class Registry:
    """Each workspace has one, for its plugins. It also sees what the program itself registers."""

    tools: ChainMap[str, "Tool"] = field(default_factory=ChainMap)
    actions: ChainMap[str, Callable[..., Any]] = field(default_factory=ChainMap)
    checks: ChainMap[str, Callable[..., Any]] = field(default_factory=ChainMap)
    kinds: ChainMap[str, type[Any]] = field(default_factory=ChainMap)
    plugins: dict[str, str] = field(default_factory=dict)
    """The module name of each plugin that has been run, by its file."""

    @staticmethod
    def for_workspace() -> "Registry":
        return Registry(**{table: getattr(PROGRAM, table).new_child() for table in get_args(Table)})

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Within this block, decorators register here, and settings look names up here."""
        token = _in_use.set(self)
        try:
            yield
        finally:
            _in_use.reset(token)


PROGRAM = Registry()
"""What a program registers outside any plugin, as it may before it opens a workspace."""

_in_use = ContextVar("registry", default=PROGRAM)


def registry_in_use() -> Registry:
    return _in_use.get()


def register(table: Table, name: str, item: Any, module: str) -> None:
    """A module that a plugin imports runs only once, so what it defines is the program's too."""
    registry = registry_in_use()
    getattr(registry, table)[name] = item
    if module not in registry.plugins.values():
        getattr(PROGRAM, table)[name] = item
