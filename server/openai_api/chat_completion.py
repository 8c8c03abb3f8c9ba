"""A served turn as a chat completion, whole or in chunks."""

import json
import secrets
import time
from typing import Any

from ponder.agents.models.messages import ToolCall
from ponder.server.openai_api.chat_request import ChatRequest
from ponder.server.openai_api.errors import ApiError
from ponder.server.openai_api.served_turn import ServedTurn
from ponder.server.openai_api.turn_text import Piece

Json = dict[str, Any]


class ChatCompletion:
    def __init__(self, request: ChatRequest) -> None:
        self.request = request
        self._head = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "object": "chat.completion.chunk" if request.stream else "chat.completion",
            "created": int(time.time()),
            "model": request.model,
        }
        self._opening = {"role": "assistant"}

    def whole(self, served: ServedTurn, reasoning: str) -> Json:
        message = assistant_message(served) | (
            {"reasoning_content": reasoning} if reasoning else {}
        )
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(served)}
        told = served.provenance.model_dump()
        return self._head | {"choices": [choice], "usage": _usage(served), "ponder": told}

    def events_for(self, piece: Piece) -> str:
        field = "content" if piece.is_content or not piece.text else "reasoning_content"
        return _event(self._chunk({field: piece.text}))

    def last_events(self, served: ServedTurn) -> str:
        calls = [{"index": index} | call for index, call in enumerate(_calls(served))]
        chunks = [self._chunk({"tool_calls": calls})] if calls else []
        told = served.provenance.model_dump()
        chunks.append(self._chunk({}, _finish_reason(served)) | {"ponder": told})
        if self.request.stream_options and self.request.stream_options.include_usage:
            chunks.append(self._head | {"choices": [], "usage": _usage(served)})
        return "".join(map(_event, chunks)) + "data: [DONE]\n\n"

    def events_of_failure(self, error: ApiError) -> str:
        return _event(error.body)

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        delta, self._opening = self._opening | delta, {}
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._head | {"choices": [choice]}


def assistant_message(served: ServedTurn) -> Json:
    if calls := _calls(served):
        return {"role": "assistant", "content": served.content or None, "tool_calls": calls}
    return {"role": "assistant", "content": served.content}


def _event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"


def _calls(served: ServedTurn) -> list[Json]:
    return [
        {
            "id": call.id,
            "type": "function",
            "function": call.model_dump(include={"name", "arguments"}),
        }
        for call in served.message.all(ToolCall)
    ]


def _finish_reason(served: ServedTurn) -> str:
    if served.turn.reply and served.turn.reply.cut_off:
        return "length"
    return "tool_calls" if served.message.all(ToolCall) else "stop"


def _usage(served: ServedTurn) -> Json:
    usage = served.usage
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.thinking_tokens},
    }
