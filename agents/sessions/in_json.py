"""Any agent's answer as JSON that fits the user's schema."""

from dataclasses import replace

from ponder.agents.models.calls import Request
from ponder.agents.models.messages import assistant, user
from ponder.agents.models.response_format import ResponseFormat
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.json_fields import json_in
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn

_MEND = "That does not fit ({}). Send the same answer as JSON that does."


async def in_json(reply: Reply, format: ResponseFormat, root: Turn, writer: str) -> Reply:
    """If it does not fit, its writer gets one more call. One that is cut off is left so."""
    text = json_in(reply.text) or reply.text
    if reply.cut_off or not (fault := format.fault_in(text)):
        return reply.model_copy(update={"text": text})
    with root.step("rewrite as JSON", CALL, aside=True) as step:
        messages = [*step.conversation(), assistant(reply.text), user(_MEND.format(fault))]
        request = Request(messages=messages, response_format=format)
        said = (await generate(step, writer, request, use_tools=False)).completion
        text = json_in(said.text) or said.text
        if not said.cut_off and (fault := format.fault_in(text)):
            cause = f"The answer does not fit the schema ({fault})."
            raise step.effects.failure(cause, "Retry, or use a model that can write JSON.")
    checks = [
        replace(each, verdict="unknown", detail=f"{each.detail} It was then rewritten as JSON.")
        if each.verdict == "passed"
        else each
        for each in reply.checks
    ]
    return reply.model_copy(update={"text": text, "checks": checks, "cut_off": said.cut_off})
