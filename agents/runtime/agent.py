"""What the runtime, the config and other agents need of an agent. `Pattern` adds the rest."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator

from ponder.agents.models.settings import Effort, Positive, Settings
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.scope import Scope
from ponder.agents.tools.functions import function_tool
from ponder.agents.tools.tool import NamedTool


def _name_or_function(tool: object) -> object:
    if callable(tool):
        function_tool(tool)
    elif not isinstance(tool, str):
        raise ValueError("should be the name of a tool")
    return tool


ToolList = list[Annotated[NamedTool, PlainValidator(_name_or_function)]]


class Agent(Settings):
    has_own_variables: ClassVar[bool] = True
    """Whether what it sets stays in its own step when another agent calls on it."""
    grades: ClassVar[bool] = False
    """Whether it has a grader, which can use a message's ground truth."""
    briefs: ClassVar[bool] = False
    """Whether its models are told the date and the setting."""
    keeps_its_text: ClassVar[bool] = False
    """Whether `reply` returns what streams outside its asides, unchanged."""

    description: str = ""
    example: str | None = None
    greeting: str | None = None
    system_message: str | None = None
    tools: ToolList = []
    max_tool_rounds: Positive = 10
    reasoning_effort: Effort | None = None

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "reply" in vars(cls):  # A parent's promise does not hold for another way to reply.
            cls.keeps_its_text = vars(cls).get("keeps_its_text", False)

    @abstractmethod
    async def reply(self, turn: Any) -> Reply:
        """`turn` is a `Turn`, which is built on this module and so cannot be named here."""

    def equipped(self, scope: Scope) -> Scope:
        """The scope in which it works: its caller's, with its own tools and effort."""
        if self.briefs:
            scope = replace(scope, is_briefed=True)
        # A folder gives tools that it does not list.
        if "max_tool_rounds" in self.model_fields_set:
            scope = replace(scope, max_tool_rounds=self.max_tool_rounds)
        return scope.with_effort(self.reasoning_effort).with_tools(self.tools, self.max_tool_rounds)

    def plain_model(self) -> str | None:
        """Its model, if it is no more than that. Other patterns can then call it directly."""
        return None

    def load_saved(self, name: str) -> Any:
        """Read what is kept on disk for the agent of this name. A turn finds it in `team.saved`."""
        return None

    # What it names, which the config checks

    def named_models(self) -> dict[str, str]:
        """The keys that must name a model, with their values."""
        return {}

    def slots(self) -> dict[str, str]:
        """The keys that may name a model or an agent, with their values."""
        return {}

    def named_tools(self) -> dict[str, Sequence[NamedTool]]:
        """The keys that list tools, with their values."""
        return {"tools": self.tools}
