"""Makes a tool that reads the user's material from a model of its arguments."""

from collections.abc import Awaitable, Callable
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from ponder.agents.errors import BadInput, Failure
from ponder.agents.models.calls import ToolSpec
from ponder.agents.tools.tool import MATERIAL, Tool, ToolResult, Values


class Arguments(BaseModel):
    """A subclass's docstring is its tool's description."""

    @classmethod
    def checked(cls, values: Values) -> Self:
        """A null stands for an argument that is left out, as some models send them all."""
        try:
            return cls.model_validate({k: v for k, v in values.items() if v is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise Failure(f'The argument "{first["loc"][0]}" is wrong: {first["msg"]}.') from None

    def label(self) -> str:
        """That of the call in the tree."""
        raise NotImplementedError


ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


def material_tool(
    name: str,
    arguments: type[ArgumentsT],
    work: Callable[[ArgumentsT, Any], Awaitable[ToolResult]],
    kind: type[Tool] = Tool,
    **options: Any,
) -> Tool:
    """`work` is the tool's `run`, but gets checked arguments and may raise `BadInput`."""

    async def run(values: Values, context: Any) -> ToolResult:
        try:
            return await work(arguments.checked(values), context)
        except BadInput as error:
            raise Failure(str(error)) from None

    schema = arguments.model_json_schema()
    description = " ".join(schema.pop("description").split())
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
        part.pop("default", None)
    return kind(
        ToolSpec(name=name, description=description, parameters=schema),
        run=run,
        reads_only=True,
        source=MATERIAL,
        label=lambda values: arguments.checked(values).label(),
        **options,
    )
