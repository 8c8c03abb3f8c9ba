"""Actions: functions of the user's that a machine or an inner chat names in its file."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from pydantic import JsonValue

from ponder.agents.models.simpler_messages import with_tools_as_text
from ponder.agents.runtime.registry import register
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.variables import Context, changes
from ponder.agents.text.clean import well_formed
from ponder.agents.tools.functions import call_function


@dataclass
class Situation:
    """What an action is given. Its changes to `variables` and `beliefs` are kept."""

    prompt: str
    variables: dict[str, JsonValue]
    beliefs: dict[str, JsonValue]
    messages: list[dict[str, str]]
    """The conversation so far, each with a `role` and its `content`."""


ActionFunction = Callable[[Situation], Any]
FunctionT = TypeVar("FunctionT", bound=ActionFunction)


def register_action(function: FunctionT) -> FunctionT:
    """Let files name this function, plain or async. Text that it returns goes to the model.

    Its docstring describes it to the model. It runs once: a resumed turn reads its result.
    """
    register("actions", function.__name__, function, function.__module__)
    return function


async def run_action(function: ActionFunction, step: Turn) -> str | None:
    name = f"The action {getattr(function, '__name__', 'given')}"
    messages = [
        {"role": each.role, "content": each.content} for each in with_tools_as_text(step.scope.talk)
    ]
    before = Situation(step.prompt, dict(step.variables), dict(step.beliefs), messages)

    async def run() -> list[Any]:
        after = deepcopy(before)
        found = await call_function(
            name,
            partial(function, after),
            check=lambda _: Context(variables=after.variables, beliefs=after.beliefs),
        )
        return [found if found is None else well_formed(str(found)), after.variables, after.beliefs]

    found, variables, beliefs = await step.effects.run(
        (name, before), run, once=name, keeps_its_place=True
    )
    for key, value in changes(before.variables, variables).items():
        step.set(key, value)
    for key, value in changes(before.beliefs, beliefs).items():
        step.believe(key, value)
    return None if found is None else str(found)
