"""What a thinking model must be given back with its tool calls, and what no other model may get."""

from collections.abc import Iterable, Sequence
from typing import Any

from ponder.agents.models.gateway.raw_reply import RawReply
from ponder.agents.models.messages import Message, Thinking, ThinkingState, ToolCall
from ponder.agents.models.settings import Model
from ponder.agents.models.simpler_messages import with_tools_as_text

_RESPONSES_FIELDS = ("phase", "openai_responses_replay")


class StateCollector:
    """Gathers the state from litellm's deltas and from the raw reply."""

    def __init__(self) -> None:
        self._blocks: list[dict[str, Any]] = []
        self._fields: dict[str, Any] = {}

    def feed(self, delta: Any) -> None:
        self._blocks += getattr(delta, "thinking_blocks", None) or ()
        if items := getattr(delta, "reasoning_items", None):
            self._fields["reasoning_items"] = list(map(dict, items))
        own = getattr(delta, "provider_specific_fields", None) or {}
        if kept := {name: own[name] for name in _RESPONSES_FIELDS if name in own}:
            self._fields["provider_specific_fields"] = kept

    def state(self, model: Model, raw: RawReply, calls: Sequence[dict[str, Any]]) -> ThinkingState:
        """`calls` has the fields that litellm gave with each tool call."""
        fields = dict(self._fields)
        if blocks := _joined_blocks(self._blocks):
            fields["thinking_blocks"] = blocks
        if raw.reasoning_details:
            fields["reasoning_details"] = _joined_details(raw.reasoning_details)
        extras = raw.call_extras if len(raw.call_extras) == len(calls) else [None] * len(calls)
        usual_field = None if fields else raw.thinking_field
        return ThinkingState(
            served_as=model.model,
            text_field="reasoning_content" if model.is_ollama else usual_field,
            fields=fields,
            calls=[
                call | ({"extra_content": extra} if extra else {})
                for call, extra in zip(calls, extras, strict=True)
            ],
        )


def for_model(messages: Iterable[Message], served_as: str) -> list[Message]:
    """Another model's thinking is left out, and its tool calls of this turn are quoted as text.

    Gemini, DeepSeek and Claude may each refuse to go on from a call that lacks their own thinking.
    """
    sent, is_foreign = [], False
    for message in messages:
        if message.role != "tool":
            states = [part.state for part in message.all(Thinking) if part.state]
            is_foreign = any(state.served_as != served_as for state in states)
            if is_foreign:
                message = without_thinking(message)
        is_quoted = is_foreign and message.earlier_turn is None
        sent += with_tools_as_text([message]) if is_quoted else [message]
    return sent


def has_thinking(message: Message) -> bool:
    """Whether anything of the provider's own goes back with it."""
    fields, calls = returned_with(message)
    return bool(fields) or any(calls)


def without_thinking(message: Message) -> Message:
    return message.with_parts(*(part for part in message.parts if part.type != "thinking"))


def with_phases(sent: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """The Responses API wants to be told which of the assistant's words were answers."""
    return [
        each | {"phase": "commentary" if "tool_calls" in each else "final_answer"}
        if each["role"] == "assistant" and "provider_specific_fields" not in each
        else each
        for each in sent
    ]


def returned_with(message: Message) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields to add to an assistant's message, and those to add to each of its calls."""
    calls: list[dict[str, Any]] = [{} for _ in message.all(ToolCall)]
    thinking = next((part for part in message.all(Thinking) if part.state), None)
    if thinking is None or thinking.state is None or not calls:
        return {}, calls
    state = thinking.state
    text = {state.text_field: thinking.text} if state.text_field and thinking.text else {}
    return state.fields | text, state.calls if len(state.calls) == len(calls) else calls


def _joined_blocks(pieces: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Anthropic's blocks. Each comes as pieces of text, and ends with its signature."""
    blocks: list[dict[str, Any]] = []
    text = ""
    for piece in pieces:
        if piece.get("type") == "redacted_thinking":
            blocks.append({"type": "redacted_thinking", "data": piece.get("data")})
            continue
        added = piece.get("thinking") or ""
        # Some releases of litellm repeat the whole text beside the signature.
        text = added if piece.get("signature") and added == text else text + added
        if signature := piece.get("signature"):
            blocks.append({"type": "thinking", "thinking": text, "signature": signature})
            text = ""
    return blocks


def _joined_details(pieces: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenRouter's details. The pieces of one text or summary share its type and index."""
    details: list[dict[str, Any]] = []
    for piece in pieces:
        last = details[-1] if details else {}
        is_same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
        if not is_same or not details or "data" in piece:
            details.append(dict(piece))
            continue
        for key, value in piece.items():
            if key in ("text", "summary"):
                last[key] = (last.get(key) or "") + (value or "")
            elif value:
                last[key] = value
    return details
