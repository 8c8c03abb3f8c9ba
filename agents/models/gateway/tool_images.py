"""Images in tool results. OpenAI's form takes images from the user alone, so they are moved."""

from collections.abc import Callable, Sequence
from itertools import groupby

from ponder.agents import limits
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import Image, Message, Part, Text, ToolOutput, assistant
from ponder.agents.models.settings import Model


def with_tool_images_placed(
    request: Request, model: Model, sees: bool, notice: Callable[[str], object]
) -> Request:
    """Each round's images follow its results. Where one cannot be sent, its result says so."""
    room = limits.HISTORY_IMAGE_BYTES
    if not sees:
        cure = "" if model.vision is False else " If it can, set vision = true."
        notice(f"{model.label} is not known to see, so a tool's image was left out.{cure}")
    messages = []
    for message in reversed(request.messages):  # The newest images have first call on the room.
        if message.role == "tool" and (images := message.all(Image)):
            room -= sum(len(image.url) for image in images)
            if room < 0 or not sees:
                [output] = message.all(ToolOutput)
                text = f"{output.text}\n(You are not shown the image.)"
                message = message.with_parts(output.model_copy(update={"text": text}))
        messages.append(message)
    placed: list[Message] = []
    for is_round, run in groupby(reversed(messages), lambda each: each.role == "tool"):
        together = list(run)
        placed += _results_then_images(together) if is_round else together
    return request.model_copy(update={"messages": placed})


def _results_then_images(results: Sequence[Message]) -> list[Message]:
    shown: list[Part] = []
    for result in results:
        if images := result.all(Image):
            call = result.all(ToolOutput)[0].call
            shown += [*images, Text(text=f"(Images from {call.name}: {len(images)}.)")]
    texts = [result.with_parts(*result.all(ToolOutput)) for result in results]
    if not shown:
        return texts
    # Strict servers want the assistant to speak between a result and the user.
    return [
        *texts,
        assistant("(Waiting for the images.)"),
        Message(role="user", parts=tuple(shown)),
    ]
