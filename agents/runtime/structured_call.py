"""Asking a model for a shape, and once more if its reply is unusable."""

from ponder.agents.errors import Failure
from ponder.agents.models import structured
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import Message, Volatile, assistant, system, user
from ponder.agents.models.structured import ShapeT, Unusable
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.model_call import Show
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.scope import findings_message


async def call_for_shape(
    step: OpenStep,
    shape: type[ShapeT],
    model: str,
    messages: list[Message],
    show: Show,
    use_tools: bool,
    shares_its_start: bool,
) -> ShapeT:
    instructions = [message for message in messages if message.role == "system"]
    talk = messages[len(instructions) :]
    # A provider puts the schema before all else, so calls that share a cached start can have none.
    asked = structured.instructions(shape)
    messages = [*instructions, *system(Volatile(asked) if shares_its_start else asked), *talk]
    places = []
    for is_first in (True, False):
        schema = None if shares_its_start and is_first else structured.schema_of(shape)
        request = Request(messages=messages, json_schema=schema)
        said = await generate(step, model, request, show=show, use_tools=use_tools and is_first)
        completion = said.completion
        places.append(step.effects.last_place)
        try:
            return structured.parse(completion, shape)
        except Unusable as unusable:
            fault = unusable
        step.report(text="", details={"Unusable reply": f"{fault}\n\n{completion.text}"})
        found = findings_message([use.finding for use in said.uses])
        correction = user(structured.correction(fault))
        messages = [*messages, *found, assistant(completion.text), correction]
    raise Failure(
        f"{completion.model} gave an unusable reply twice ({fault}).",
        "Retry, or use a model that can write JSON.",
        places,
    )
