"""What a provider's stream holds that litellm drops, and mending what litellm cannot read."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ponder.agents.models.calls import Source
from ponder.agents.models.gateway.citations import citations_in

_LINE_FORMATS = ("text/event-stream", "application/x-ndjson")
_FINISH = b'data: {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}\n\n'
_THINKING_FIELDS = ("reasoning_content", "reasoning")
_USUAL_FIELDS = {"id", "object", "created", "model", "choices", "provider"}
_USUAL_FIELDS |= {"system_fingerprint", "service_tier", "obfuscation"}
_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")
_PLAIN_USAGE = {*_COUNTS, "prompt_tokens_details", "completion_tokens_details"}

Event = dict[str, Any]


class RawReply:
    """It reads the bytes of one response before litellm does."""

    def __init__(self) -> None:
        self.request = b""
        self.content_type: str | None = None
        """None until the server has accepted the request."""
        self.has_data = False
        """Whether anything has come, if only a keep-alive."""
        self.finish_reason: str | None = None
        """In the provider's own word."""
        self.refusal = ""
        self.error: dict[str, Any] | None = None
        self.usage: dict[str, Any] = {}
        self.sources: dict[str, Source] = {}
        self.tokens: list[tuple[str, float]] = []
        """Ollama's, with their log-probabilities."""
        self.thinking_field: str | None = None
        self.reasoning_details: list[dict[str, Any]] = []
        self.call_extras: list[Any] = []
        """The `extra_content` of each tool call, or None."""
        self._unfinished_line = bytearray()
        self._has_choices = False
        self._is_done = False
        self._went_on_after_its_finish = False
        self._has_own_fields = False

    @property
    def is_accepted(self) -> bool:
        return self.content_type is not None and not self.is_web_page

    @property
    def is_web_page(self) -> bool:
        return (self.content_type or "").startswith("text/html")

    @property
    def has_ended_plainly(self) -> bool:
        """Whether all has come, with nothing after the finish but usage in OpenAI's own form."""
        if not self._is_done or self.error or self._went_on_after_its_finish:
            return False
        if not self.usage:
            return not self._has_own_fields  # litellm may find the usage in those.
        match [self.usage.get(name) for name in _COUNTS]:
            case [int(read), int(written), int(total)] if read and written:
                return read + written == total and set(self.usage) <= _PLAIN_USAGE
        return False

    @property
    def cost(self) -> float | None:
        """The dollars that the provider says it has billed."""
        cost = self.usage.get("cost")
        amounts: list[Any] = [cost.get("total_cost") if isinstance(cost, dict) else cost]
        details = self.usage.get("cost_details")
        if self.usage.get("is_byok") and isinstance(details, dict):  # `cost` is then only a fee.
            amounts.append(details.get("upstream_inference_cost") or 0)
        are_sound = all(isinstance(each, int | float) and 0 <= each < math.inf for each in amounts)
        return float(sum(amounts)) if are_sound else None

    def received(self, data: bytes) -> bytes:
        """Return what litellm is to read in its place. Empty data marks the end."""
        self.has_data |= bool(data)
        if not (self.content_type or "").startswith(_LINE_FORMATS):
            return data
        self._unfinished_line += data
        if data and b"\n" not in data:
            return b""
        end = self._unfinished_line.rfind(b"\n") + 1 if data else len(self._unfinished_line)
        lines = bytes(self._unfinished_line[:end]).splitlines(keepends=True)
        del self._unfinished_line[:end]
        return b"".join(map(_as_line, _with_texts_joined(map(self._read_line, lines))))

    def _read_line(self, line: bytes) -> bytes | Event:
        """An event that was changed, or that is only a piece of text, is given as such."""
        if line.startswith(b":"):  # A keep-alive, which litellm's reader for Gemini trips over.
            return b""
        text = line.removeprefix(b"data:").strip()
        self._is_done |= text == b"[DONE]"
        if text == b"[DONE]" and self._has_choices and not (self.finish_reason or self.error):
            return _FINISH + line  # The reply is whole, though it never said why it ended.
        if text.startswith(b"{"):
            # Whatever is malformed is left for litellm to judge.
            with suppress(ValueError, TypeError, AttributeError, LookupError, RecursionError):
                if self._read_event(event := json.loads(text)) or _is_only_text(event):
                    return dict(event)
                if _ends_commentary(event):  # Under a schema, litellm would read no later message.
                    return b""
        return line

    def _read_event(self, event: Event) -> bool:
        """Return whether the event was changed."""
        self._has_own_fields |= not _held(event) <= _USUAL_FIELDS
        if isinstance(error := event.get("error"), dict):
            self.error = error
        if isinstance(usage := event.get("usage"), dict):
            self.usage |= usage
        for source in citations_in(event):
            numbered = source.model_copy(update={"number": len(self.sources) + 1})
            self.sources.setdefault(source.source, numbered)
        if choices := event.get("choices"):
            return self._read_choice(choices[0])
        if event.get("type") == "message_delta":  # Anthropic
            self.finish_reason = event["delta"].get("stop_reason")
            details = event["delta"].get("stop_details") or {}
            said = (details.get("category"), details.get("explanation"))
            self.refusal = ": ".join(filter(None, said))
        elif event.get("type") == "response.refusal.delta":  # OpenAI's Responses
            self.refusal += event["delta"]
        elif blocked := event.get("promptFeedback", {}).get("blockReason"):  # Gemini
            self.refusal = blocked
        elif candidates := event.get("candidates"):
            self.finish_reason = candidates[0].get("finishReason") or self.finish_reason
        elif "done" in event:  # Ollama
            self.finish_reason = event.get("done_reason")
            self.tokens += [(t["token"], float(t["logprob"])) for t in event.get("logprobs") or ()]
        return False

    def _read_choice(self, choice: dict[str, Any]) -> bool:
        self._has_choices = True
        delta = choice.get("delta") or {}
        self._went_on_after_its_finish |= bool(self.finish_reason and any(delta.values()))
        self.finish_reason = self.finish_reason or choice.get("finish_reason")
        self.refusal += delta.get("refusal") or ""
        self.thinking_field = self.thinking_field or next(filter(delta.get, _THINKING_FIELDS), None)
        self.reasoning_details += delta.get("reasoning_details") or ()
        for call in delta.get("tool_calls") or ():
            if call.get("function", {}).get("name"):
                self.call_extras.append(None)
            if call.get("extra_content") and self.call_extras:
                self.call_extras[-1] = call["extra_content"]
        if not isinstance(parts := delta.get("content"), list):
            return False
        delta["content"] = _text_of(part for part in parts if part.get("type") == "text")
        thoughts = (part["thinking"] for part in parts if part.get("type") == "thinking")
        delta["reasoning_content"] = "".join(map(_text_of, thoughts))
        return True


def _ends_commentary(event: Event) -> bool:
    """In OpenAI's Responses."""
    is_done = event.get("type") == "response.output_item.done"
    return is_done and event["item"].get("phase") == "commentary"


def _is_only_text(event: Event) -> bool:
    """In OpenAI's protocol."""
    match event.get("choices"):
        case [{"delta": {"content": str()} as delta} as choice]:
            only_text = _held(choice) | _held(delta) == {"delta", "content"}
            return only_text and _held(event) <= _USUAL_FIELDS
    return False


def _held(fields: Event) -> set[str]:
    return {name for name, value in fields.items() if value}


def _with_texts_joined(lines: Iterable[bytes | Event]) -> list[bytes | Event]:
    """Pieces that came together go as one, which saves two thirds of the CPU for a burst.

    A repeated piece stays apart, as that is how litellm notices a model that loops.
    """
    joined: list[bytes | Event] = []
    growing: Event | None = None
    last_piece = None
    for line in lines:
        if isinstance(line, dict) and _is_only_text(line):
            delta = line["choices"][0]["delta"]
            is_repeated, last_piece = delta["content"] == last_piece, delta["content"]
            if growing is not None and not is_repeated:
                growing["content"] += last_piece
                continue
            growing = delta
        elif isinstance(line, dict) or not line.isspace():
            growing = None
        joined.append(line)
    return joined


def _as_line(line: bytes | Event) -> bytes:
    return line if isinstance(line, bytes) else b"data: " + json.dumps(line).encode() + b"\n"


def _text_of(parts: Any) -> str:
    return parts if isinstance(parts, str) else "".join(part.get("text", "") for part in parts)
