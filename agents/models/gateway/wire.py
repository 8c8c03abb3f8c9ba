"""Messages and tools in OpenAI's form, which litellm takes and gives for every provider."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ponder.agents.models.calls import ToolSpec
from ponder.agents.models.gateway.caching import Position
from ponder.agents.models.gateway.thinking_state import returned_with
from ponder.agents.models.messages import Image, Message, ToolCall, ToolOutput
from ponder.agents.models.simpler_messages import alternating
from ponder.agents.text.clean import well_formed

_SIGNATURE_IN_ID = "__thought__"  # litellm appends Gemini's, which is kept in the state instead.


def wire_messages(
    messages: Sequence[Message], breakpoints: Mapping[Position, dict[str, Any]]
) -> list[dict[str, Any]]:
    """`breakpoints` has the fields to add to the parts that end a prefix to be cached."""
    blocks = {id(messages[index].parts[part]): own for (index, part), own in breakpoints.items()}
    # Servers refuse two calls with one id, and some give every reply's first call the same.
    sent, used, ids = [], set[str](), dict[str, list[str]]()
    for message in alternating(messages):
        returned, of_calls = returned_with(message)
        sent.append(
            fields := {"role": message.role, "content": _content(message, blocks)} | returned
        )
        for call, own in zip(message.all(ToolCall), of_calls, strict=True):
            name = f"again{len(used):04}" if call.id in used else call.id
            used.add(name)
            ids.setdefault(call.id, []).append(name)
            function = {"name": call.name, "arguments": _as_object(call.arguments)}
            fields.setdefault("tool_calls", []).append(
                {"id": name, "type": "function", "function": function} | own
            )
        if message.role == "tool":
            fields["tool_call_id"] = ids[message.all(ToolOutput)[0].call.id].pop(0)
    return sent


def _content(message: Message, breakpoints: Mapping[int, dict[str, Any]]) -> Any:
    """With breakpoints, each part is a block, so that the next request divides them alike."""
    images = [{"type": "image_url", "image_url": {"url": each.url}} for each in message.all(Image)]
    if breakpoints and message.role != "assistant":
        texts = ((message.with_parts(part).content, part) for part in message.parts)
        blocks = [
            {"type": "text", "text": text} | breakpoints.get(id(part), {})
            for text, part in texts
            if text.strip()
        ]
        return [*images, *blocks] or message.content
    if images:
        return [*images, {"type": "text", "text": message.content}]
    return message.content or None if message.all(ToolCall) else message.content


def wire_tool(tool: ToolSpec, lenient: bool) -> dict[str, Any]:
    # OpenAI refuses a schema of an object that lists no properties.
    parameters = {"type": "object", "properties": {}} | tool.parameters
    function = tool.model_dump() | {"parameters": parameters}
    return {"type": "function", "function": ({"strict": False} if lenient else {}) | function}


class ToolCallStream:
    """Puts tool calls together from the pieces in which they arrive."""

    def __init__(self, first_number: int) -> None:
        self._first_number = first_number
        self._calls: list[dict[str, str]] = []
        self._by_index: dict[int, dict[str, str]] = {}
        self.own_fields: list[dict[str, Any]] = []
        """For each call, what the provider added to it and wants back."""

    def feed(self, pieces: Iterable[Any]) -> int:
        """Returns the number of characters taken."""
        taken = 0
        for piece in pieces:
            call, name = self._by_index.get(piece.index), piece.function.name or ""
            id = (piece.id or "").partition(_SIGNATURE_IN_ID)[0]
            if call is None or (name and _starts_another(call, id, piece.function.arguments)):
                call = self._by_index[piece.index] = {"id": id, "name": "", "arguments": ""}
                self._calls.append(call)
                own = getattr(piece, "provider_specific_fields", None)
                self.own_fields.append({"provider_specific_fields": own} if own else {})
            call["name"] = call["name"] or name
            call["arguments"] += piece.function.arguments or ""
            taken += len(name) + len(piece.function.arguments or "")
        return taken

    def calls(self, clean: Callable[[str], str]) -> tuple[ToolCall, ...]:
        return tuple(
            ToolCall(
                id=call["id"] or f"call{number:05}",
                name=clean(well_formed(call["name"])),
                arguments=clean(well_formed(call["arguments"])).strip() or "{}",
            )
            for number, call in enumerate(self._calls, self._first_number)
        )


def _starts_another(call: dict[str, str], id: str, arguments: str | None) -> bool:
    """For a piece with a name. Some servers give every call the index 0, and some no id either."""
    if id:
        return id != call["id"]
    so_far = call["arguments"].strip()
    is_whole = bool(so_far) and _as_object(so_far) == so_far
    return is_whole and (arguments or "{").lstrip().startswith("{")


def _as_object(arguments: str) -> str:
    """Servers refuse a conversation that holds broken arguments, even their own model's."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"
