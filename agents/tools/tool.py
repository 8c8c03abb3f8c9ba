"""A tool, whether it is a Python function, the sandbox or an MCP server's."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import JsonValue

from ponder.agents.models.calls import ToolSpec

Values = dict[str, JsonValue]


@dataclass(frozen=True)
class ToolResult:
    """What a tool tells the model. In a group, it may also name who speaks next."""

    text: str
    next_agent: str | None = None


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[Values, Values], Awaitable[ToolResult]]
    """Takes the arguments, and a copy of the variables to change. Raises `Failure`."""
    is_repeatable: bool = False
    grant: str | None = None
    """Set if a call needs the human's approval: what they allow by approving for the session."""
