"""A request to `/v1/responses`, as the request for a chat completion that means the same."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue

from ponder.agents.models.settings import Positive
from ponder.agents.store.database import Store
from ponder.agents.store.served_responses import messages_of_response
from ponder.server.openai_api.chat_completion import Json
from ponder.server.openai_api.chat_messages import as_parts
from ponder.server.openai_api.errors import ApiError, invalid


def _as_items(input: object) -> object:
    return [{"role": "user", "content": input}] if isinstance(input, str) else input


class Reasoning(BaseModel, extra="forbid"):
    effort: str | None = None
    summary: JsonValue = None
    generate_summary: JsonValue = None
    context: JsonValue = None


class TextOptions(BaseModel, extra="forbid"):
    format: Json | None = None
    verbosity: str | None = None


class ResponseRequest(BaseModel):
    """A field that is not named here has the name and the meaning of a chat completion's."""

    model_config = ConfigDict(extra="allow")

    input: Annotated[list[Json], BeforeValidator(_as_items)] = []
    messages: None = None
    instructions: str | None = None
    previous_response_id: str | None = None
    store: bool | None = None
    metadata: JsonValue = None
    include: list[str] | None = None
    max_output_tokens: Positive | None = None
    reasoning: Reasoning | None = None
    text: TextOptions | None = None
    tools: list[Json] | None = None
    tool_choice: Literal["none", "auto", "required"] | Json | None = None

    def conversation(self, store: Store | None) -> list[Json]:
        """Without `instructions`, which hold for this response alone."""
        id = self.previous_response_id
        messages = _recalled(store, id, "previous_response_id") if id else []
        for item in self.input:
            for message in _messages_of(item, store):
                # A reply's words and each of its calls are items, but all are one message.
                if "tool_calls" in message and messages and messages[-1]["role"] == "assistant":
                    calls = [*messages[-1].get("tool_calls", ()), *message["tool_calls"]]
                    message = messages.pop() | {"tool_calls": calls}
                messages.append(message)
        if not messages:
            raise invalid("input: there is no message.", "input")
        return messages

    def chat_fields(self, conversation: list[Json]) -> Json:
        if "message.output_text.logprobs" in (self.include or ()):
            raise ApiError(400, "unsupported_parameter", "ponder gives no logprobs.", "include")
        told = [{"role": "system", "content": self.instructions}] if self.instructions else []
        text, choice = self.text or TextOptions(), self.tool_choice
        if isinstance(choice, dict) and choice.get("type") != "function":
            raise invalid("tool_choice: must be a word, or name one function.", "tool_choice")
        same = {
            "messages": [*told, *conversation],
            "max_tokens": self.max_output_tokens,
            "reasoning_effort": self.reasoning and self.reasoning.effort,
            "response_format": text.format and _nested(text.format),
            "verbosity": text.verbosity,
            "tools": list(map(_nested, self.tools or ())),
            "tool_choice": _nested(choice) if isinstance(choice, dict) else choice,
        }
        given = {name: value for name, value in same.items() if value}
        return (self.model_extra or {}) | given


def _nested(flat: Json) -> Json:
    """A chat completion has the fields of a tool or a format under the name of its type."""
    fields = dict(flat)
    kind = str(fields.pop("type", None))
    return {"type": kind, kind: fields}


def _messages_of(item: Json, store: Store | None) -> list[Json]:
    match item:
        case {"role": role, "content": content}:
            return [{"role": role, "content": _content(content)}]
        case {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}:
            call = {"id": id, "function": {"name": name, "arguments": arguments}}
            return [{"role": "assistant", "tool_calls": [call]}]
        case {"type": "function_call_output", "call_id": id, "output": output}:
            return [{"role": "tool", "tool_call_id": id, "content": _content(output)}]
        case {"type": "reasoning"}:  # What a provider wants back of it, the server has kept.
            return []
        case {"id": str(id)} if item.get("type") in (None, "item_reference"):
            return _referred_to(id, store)
    kinds = "a message, a function_call, a function_call_output or an item_reference"
    raise invalid(f"input: each item must be {kinds}, with all its fields.", "input")


def _referred_to(id: str, store: Store | None) -> list[Json]:
    """An item's id holds that of its response, and a call's its number too."""
    kind, token, number, *_ = *id.split("_"), "", ""
    said = _recalled(store, f"resp_{token}", "input")[-1]
    if kind == "fc":
        calls = [call for n, call in enumerate(said.get("tool_calls", ())) if str(n) == number]
        return [{"role": "assistant", "tool_calls": calls}]
    return [{"role": "assistant", "content": said["content"]}] if kind == "msg" else []


def _recalled(store: Store | None, id: str, param: str) -> list[Json]:
    """The messages of a response, from the first of its conversation to its own."""
    if not (messages := messages_of_response(store, id) if store else []):
        message = f'There is no response "{id}". None is kept with store = false, or --no-save.'
        raise ApiError(400, "previous_response_not_found", message, param)
    return messages


def _content(content: object) -> object:
    return list(map(_part, parts)) if isinstance(parts := as_parts(content), list) else parts


def _part(part: Any) -> object:
    match part:
        case {"type": "input_text" | "output_text", "text": text}:
            return {"type": "text", "text": text}
        case {"type": "input_image"}:
            image = {"url": part.get("image_url") or "", "detail": part.get("detail")}
            return {"type": "image_url", "image_url": image}
        case {"type": "input_file"}:
            return {"type": "file", "file": part}
    return part
