"""A served turn as a response of `/v1/responses`, whole or in events."""

import itertools
import json
import secrets
import time

from ponder.agents.models.messages import ToolCall
from ponder.agents.store.database import Store
from ponder.agents.store.served_responses import keep_response
from ponder.server.openai_api.chat_completion import Json, assistant_message
from ponder.server.openai_api.chat_request import ChatRequest
from ponder.server.openai_api.errors import ApiError
from ponder.server.openai_api.response_request import ResponseRequest
from ponder.server.openai_api.served_turn import ServedTurn
from ponder.server.openai_api.turn_text import Piece


class Response:
    """Its items are the reasoning, the message and the calls, each closed before the next."""

    def __init__(
        self,
        asked: ResponseRequest,
        request: ChatRequest,
        conversation: list[Json],
        store: Store | None,
    ) -> None:
        self.request, self._conversation = request, conversation
        self._store = None if asked.store is False else store
        self._token = secrets.token_hex(16)
        self._items: list[Json] = []
        self._texts: list[str] = []
        """The pieces of the last item, while that is open."""
        self._events: list[str] = []
        self._numbers = itertools.count()
        self._fields = asked.model_dump(
            exclude={"input", "messages", "include", *(asked.model_extra or ())}
        )
        self._fields |= request.model_dump(include={"model", "temperature", "top_p", "truncation"})
        self._fields |= {
            "id": f"resp_{self._token}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": self._items,
            "store": self._store is not None,
            "tools": asked.tools or [],
            "tool_choice": asked.tool_choice or "auto",
            "parallel_tool_calls": request.parallel_tool_calls is not False,
        }
        self._emit("response.created", response=self._fields)
        self._emit("response.in_progress", response=self._fields)

    def whole(self, served: ServedTurn, reasoning: str) -> Json:
        self.events_for(Piece(reasoning))
        self.events_for(Piece(served.content, is_content=True))
        self.last_events(served)
        return self._fields

    def events_for(self, piece: Piece) -> str:
        kind = "message" if piece.is_content else "reasoning"
        last = self._items[-1]["type"] if self._items else None
        # What is late for the reasoning is a notice or a retry, and no reason to end the message.
        if piece.text and (piece.is_content or last != "message"):
            if last != kind:
                self._end_text("completed")
                self._begin_text(piece.is_content)
            self._texts.append(piece.text)
            self._emit_of_text("delta", delta=piece.text)
        return self._taken()

    def last_events(self, served: ServedTurn) -> str:
        is_cut_off = served.turn.reply and served.turn.reply.cut_off
        status = "incomplete" if is_cut_off else "completed"
        self._end_text(status)
        for number, call in enumerate(served.message.all(ToolCall)):
            self._add_call(f"fc_{self._token}_{number}", call, status)
        self._fields |= {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut_off else None,
            "usage": _usage(served),
            "ponder": served.provenance.model_dump(),
        }
        if self._store:
            messages = [*self._conversation, assistant_message(served)]
            keep_response(self._store, self._fields["id"], served.session.id, messages)
        self._emit(f"response.{status}", response=self._fields)
        return self._taken()

    def events_of_failure(self, error: ApiError) -> str:
        """Clients differ in which of the two they heed, and OpenAI's own wants `error` within."""
        told = error.body["error"]
        self._emit("error", **{k: told[k] for k in ("code", "message", "param")}, error=told)
        failed = {"code": "server_error" if error.status >= 500 else error.code}
        self._fields |= {"status": "failed", "error": failed | {"message": str(error)}}
        self._emit("response.failed", response=self._fields)
        return self._taken()

    def _begin_text(self, is_content: bool) -> None:
        if is_content:
            self._begin(f"msg_{self._token}", "message", role="assistant", content=[])
        else:
            self._begin(f"rs_{self._token}", "reasoning", summary=[])
        self._emit_of_text("added", part=self._part())

    def _end_text(self, status: str) -> None:
        if self._texts:
            part = self._part()
            self._emit_of_text("done", text=part["text"])
            self._emit_of_text("done", part=part)
            self._end(status, **{"content" if self._is_in_message else "summary": [part]})
            self._texts = []

    @property
    def _is_in_message(self) -> bool:
        return bool(self._items[-1]["type"] == "message")

    def _part(self) -> Json:
        if self._is_in_message:
            return {"type": "output_text", "text": "".join(self._texts), "annotations": []}
        return {"type": "summary_text", "text": "".join(self._texts)}

    def _emit_of_text(self, change: str, **fields: object) -> None:
        """An event is of the item's part if it holds that, and otherwise of the part's text."""
        if not self._is_in_message:
            name = "reasoning_summary_part" if "part" in fields else "reasoning_summary_text"
            self._emit_of_item(f"{name}.{change}", summary_index=0, **fields)
        elif "part" in fields:
            self._emit_of_item(f"content_part.{change}", content_index=0, **fields)
        else:
            self._emit_of_item(f"output_text.{change}", content_index=0, logprobs=[], **fields)

    def _add_call(self, id: str, call: ToolCall, status: str) -> None:
        self._begin(id, "function_call", call_id=call.id, name=call.name, arguments="")
        self._emit_of_item("function_call_arguments.delta", delta=call.arguments)
        self._emit_of_item("function_call_arguments.done", arguments=call.arguments, name=call.name)
        self._end(status, arguments=call.arguments)

    def _begin(self, id: str, kind: str, **fields: object) -> None:
        self._items.append({"id": id, "type": kind, "status": "in_progress"} | fields)
        self._emit_of_item("output_item.added", item=self._items[-1])

    def _end(self, status: str, **fields: object) -> None:
        self._items[-1] |= {"status": status} | fields
        self._emit_of_item("output_item.done", item=self._items[-1])

    def _emit_of_item(self, kind: str, **fields: object) -> None:
        id = {} if "item" in fields else {"item_id": self._items[-1]["id"]}
        self._emit(f"response.{kind}", output_index=len(self._items) - 1, **id, **fields)

    def _emit(self, kind: str, **fields: object) -> None:
        if self.request.stream:
            data = json.dumps({"type": kind, "sequence_number": next(self._numbers)} | fields)
            self._events.append(f"event: {kind}\ndata: {data}\n\n")

    def _taken(self) -> str:
        events, self._events = self._events, []
        return "".join(events)


def _usage(served: ServedTurn) -> Json:
    usage = served.usage
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        # Writes to a cache are in the cost, but their tokens are not counted apart.
        "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": usage.thinking_tokens},
    }
