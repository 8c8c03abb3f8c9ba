"""A tool, whether it is a Python function, the sandbox or an MCP server's."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from ponder.agents.models.calls import ToolSpec

Values = dict[str, JsonValue]
NamedTool = str | Callable[..., Any]
"""As an agent lists it: by its name, or in a program as the function itself."""

MATERIAL = "material"
"""The `source` of the tools that read the user's files and the web. A server's has a dot in it."""


@dataclass(frozen=True)
class ToolResult:
    """What a tool tells the model. In a group, it may also name who speaks next."""

    text: str
    next_agent: str | None = None


@dataclass(frozen=True)
class ResultWithImages(ToolResult):
    images: tuple[str, ...] = ()
    """Each a `data:` address."""


@dataclass(frozen=True)
class ToolContext:
    """What a tool may know of the turn that calls it."""

    prompt: str
    variables: Values
    """Changes to these are kept, unless the tool fails."""
    beliefs: Values
    session: str
    folder: Path
    """The session's folder, or else the one that ponder works in."""
    progress: Callable[[str], object]
    """Shows a line on how the call is going. Any thread may call it."""
    notice: Callable[[str], object] = lambda text: None
    """Tells the user of what the result leaves out."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[Values, ToolContext], Awaitable[ToolResult]]
    """Takes the arguments. Raises `Failure`."""
    reads_only: bool = False
    """Whether it changes nothing, so that it may be repeated, or used in work that is dropped."""
    needs_approval: Callable[[Values], bool] = lambda arguments: False
    """Raises `Failure` to refuse the call outright."""
    grant: str | Callable[[Values], str] | None = None
    """What the human allows by approving for the session, if not just the tool's name."""
    takes_variables: bool = False
    gives_findings: bool = True
    masks_for_itself: bool = False
    """Whether its results are parts of documents that have passed the secrets filter whole."""
    source: str = ""
    """For a server's tool, `SERVER.TOOL`. Unlike its name, this is the same in every step."""
    label: Callable[[Values], str] | None = None
    """Gives a call's label in the tree, if that is not just the tool's name."""
