"""The decorator that lets a config name a function as a tool."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from ponder.agents.runtime.registry import register
from ponder.agents.tools.functions import OPTIONS, Approval, ToolOptions, function_tool

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


@overload
def register_tool(function: FunctionT) -> FunctionT: ...
@overload
def register_tool(
    *, reads_only: bool = False, approval: Approval = False
) -> Callable[[FunctionT], FunctionT]: ...
def register_tool(
    function: FunctionT | None = None, *, reads_only: bool = False, approval: Approval = False
) -> FunctionT | Callable[[FunctionT], FunctionT]:
    """Let a config list this function, plain or async, among an agent's `tools`.

    `approval` is True to ask before each call, or a function of the arguments that says whether to.
    """

    def add(function: FunctionT) -> FunctionT:
        if reads_only or approval:  # A method takes no attribute, so its function gets this.
            setattr(
                getattr(function, "__func__", function), OPTIONS, ToolOptions(reads_only, approval)
            )
        tool = function_tool(function)
        register("tools", tool.spec.name, tool, function.__module__)
        return function

    return add if function is None else add(function)
