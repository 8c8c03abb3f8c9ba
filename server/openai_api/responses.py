"""A served turn as a chat completion, whole or in chunks."""

import asyncio
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

from ponder.agents.formats.byline import chief_facts_of, signature_of
from ponder.agents.models.messages import ToolCall
from ponder.server.openai_api.served_turn import ServedTurn
from ponder.server.openai_api.turn_text import TurnText

KEEP_ALIVE_SECONDS = 5.0

Json = dict[str, Any]


async def completion(served: ServedTurn) -> Json:
    text = TurnText(served.session, streams=False)
    served.session.subscribe(text.note)
    await served.run()
    calls = _calls(served)
    message: Json = {
        "role": "assistant",
        "content": served.message.content or (None if calls else ""),
    }
    more = {"reasoning_content": text.new_reasoning(), "tool_calls": calls}
    message |= {key: value for key, value in more.items() if value}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(served)}
    whole = {"choices": [choice], "usage": _usage(served), "ponder": served.provenance.model_dump()}
    return _head(served, "chat.completion") | whole


async def chunks(served: ServedTurn) -> AsyncGenerator[Json | None]:
    """None calls for a keep-alive. Closing it stops the turn.

    Nothing comes until a model writes or a keep-alive is due, so an early fault gets its status.
    """
    head, opening = _head(served, "chat.completion.chunk"), {"role": "assistant"}
    text, changed = TurnText(served.session, streams=True), asyncio.Event()

    def chunk(finish_reason: str | None = None, **delta: object) -> Json:
        delta |= opening
        opening.clear()
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    served.session.subscribe(text.note)
    served.session.subscribe(lambda event: changed.set())
    work = asyncio.create_task(served.run())
    work.add_done_callback(lambda work: changed.set())
    try:
        due = time.monotonic() + KEEP_ALIVE_SECONDS
        while not work.done():
            with suppress(TimeoutError):
                async with asyncio.timeout(due - time.monotonic()):
                    await changed.wait()
            changed.clear()
            if time.monotonic() >= due:
                yield chunk(content="") if opening else None
                due = time.monotonic() + KEEP_ALIVE_SECONDS
            if text.has_words_of_a_model or not opening:
                if reasoning := text.new_reasoning():
                    yield chunk(reasoning_content=reasoning)
                if content := text.new_content():
                    yield chunk(content=content)
        work.result()
    finally:
        work.cancel()
        await asyncio.wait([work])

    if reasoning := text.new_reasoning() + _verdict(served):
        yield chunk(reasoning_content=reasoning)
    if content := text.rest_of(served.message.content):
        yield chunk(content=content)
    if calls := _calls(served):
        yield chunk(tool_calls=[{"index": index} | call for index, call in enumerate(calls)])
    yield chunk(_finish_reason(served)) | {"ponder": served.provenance.model_dump()}
    if served.request.stream_options and served.request.stream_options.include_usage:
        yield head | {"choices": [], "usage": _usage(served)}


def _verdict(served: ServedTurn) -> str:
    """Few clients show the `ponder` object, so a doubt is also said where they do look."""
    if not (turn := served.turn).is_unsure:
        return ""
    return "\n\n" + " · ".join(
        ["Not sure of this answer", signature_of(turn), *chief_facts_of(turn)]
    )


def _head(served: ServedTurn, kind: str) -> Json:
    id = f"chatcmpl-{secrets.token_hex(12)}"
    return {"id": id, "object": kind, "created": int(time.time()), "model": served.request.model}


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
