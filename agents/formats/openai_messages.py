"""A conversation of `{role, content}` messages, as in a request to OpenAI or Anthropic."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ponder.agents.errors import BadInput
from ponder.agents.formats.imports.content_parts import add_content
from ponder.agents.formats.imports.conversation import Conversation, ImportedMessage, chained
from ponder.agents.formats.imports.fields import as_json, as_text
from ponder.agents.formats.imports.turns import to_session
from ponder.agents.store.rows import WholeSession

ROLES = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "model", "ai"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function"], "tool"),
}


def from_messages(messages: Sequence[Any], agent: str) -> WholeSession:
    """As a session that this agent has had."""
    whole = to_session(from_request({"messages": messages}))
    for turn in whole.turns:
        turn.agent = agent
    return replace(whole, agent=agent)


def from_request(request: dict[str, Any]) -> Conversation:
    """Read an object with `messages`, and perhaps a `system`, a `model` and a `title`."""
    model, messages = as_text(request.get("model")), []
    for number, data in enumerate(request["messages"], 1):
        message = _message(data, number, model)
        if message.role == "user" and message.tool_steps:
            # Anthropic has the user send the results of tools. They belong to the answer before.
            messages.append(ImportedMessage("assistant", tool_steps=message.tool_steps))
            message.tool_steps = []
        messages.append(message)
    add_content(system := ImportedMessage("system"), request.get("system"))
    messages = chained(messages if system.is_blank else [system, *messages])
    return Conversation(messages, title=as_text(request.get("title")))


def _message(data: Any, number: int, model: str) -> ImportedMessage:
    role = ROLES.get(str(data.get("role")).strip().lower()) if isinstance(data, dict) else None
    if role is None or not data.keys() & {"content", "tool_calls"}:
        raise BadInput(
            f'message {number} needs a "content", and a "role" such as user or assistant.'
        )
    if not isinstance(calls := data.get("tool_calls") or [], list):
        raise BadInput(f'message {number} has "tool_calls" that are not a list.')
    message = ImportedMessage(
        "user" if role == "user" else "system" if role == "system" else "assistant",
        model=as_text(data.get("model")) or model,
        speaker=as_text(data.get("name")),
        thoughts=[as_text(data.get("reasoning_content"))],
        tool_steps=[("tool call", as_text(call) or as_json(call)) for call in calls],
    )
    add_content(message, data.get("content"))
    if role == "tool":
        message.add_tool_result(message.text)
        message.texts = []
    return message
