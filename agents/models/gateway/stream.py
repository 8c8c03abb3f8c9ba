"""Puts a reply together from litellm's chunks, and judges it once they end."""

import json
from typing import Any

from ponder.agents.models.calls import Completion, Request, Source, Watcher
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.gateway.faults import EmptyReply, Fault, OutOfTokens, Remedy, declined
from ponder.agents.models.gateway.inline_thinking import (
    ThinkingSplitter,
    split_at_lone_close,
    thinking_tags,
)
from ponder.agents.models.gateway.key_filter import KeyFilter, keys_sent
from ponder.agents.models.gateway.raw_reply import RawReply
from ponder.agents.models.gateway.thinking_state import StateCollector
from ponder.agents.models.gateway.wire import ToolCallStream
from ponder.agents.models.messages import ThinkingState, ToolCall
from ponder.agents.models.tokens import estimate_tokens
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.clean import one_line, well_formed

# Each provider's words for the ways in which a reply ends, in lower case.
_AS_USUAL = {"stop", "end_turn", "stop_sequence", "eos", "tool_calls", "tool_use", "function_call"}
_AT_THE_LIMIT = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_NO_CATEGORY = {"", "content_filter", "refusal", "stop"}
_PIECES_OF_A_CLOSE = 16  # Enough for </think>, a gap and the answer's start, a character at a time.


def _fields_of(part: Any) -> dict[str, Any]:
    """Most fields of litellm's chunks are pydantic's extras, which are slow to read one by one."""
    return {**vars(part), **(getattr(part, "model_extra", None) or {})}


def _is_commentary(chunk: Any) -> bool:
    """A reply of OpenAI's Responses API may hold such a message before its answer."""
    return (_fields_of(chunk).get("provider_specific_fields") or {}).get("phase") == "commentary"


class ReplyStream:
    def __init__(
        self, request: Request, endpoint: Endpoint, raw: RawReply, watcher: Watcher
    ) -> None:
        self._request = request
        self._endpoint = endpoint
        self._raw = raw
        self._watcher = watcher
        self._tags = thinking_tags(request.messages, endpoint)
        self._splitter = ThinkingSplitter(self._tags)
        keys = tuple(key for secret in endpoint.secrets for key in keys_sent(secret))
        self._thinking_filter, self._text_filter = KeyFilter(keys), KeyFilter(keys)
        self._thinking: list[str] = []
        self._pieces: list[str] = []
        self._commentary: list[str] = []
        self._tool_calls = ToolCallStream(sum(len(each.all(ToolCall)) for each in request.messages))
        self._state = StateCollector()
        self._tokens: list[tuple[str, float]] = []
        self._finish_reason: str | None = None
        self.has_answer = False
        """Whether it has got past its thinking, to text or a tool call."""
        self.characters = 0
        self.usage: Any = None

    @property
    def has_text(self) -> bool:
        return bool(self._pieces)

    @property
    def is_finished(self) -> bool:
        return self._finish_reason is not None

    @property
    def is_cut_off(self) -> bool:
        return self._finish_reason == "length" or self._own_reason in _AT_THE_LIMIT

    @property
    def _own_reason(self) -> str:
        return str(self._raw.finish_reason or "").lower()

    def take(self, chunk: Any) -> bool:
        """Whether it brought anything. Blanks do not count: a model can write those for ever."""
        self.usage = _fields_of(chunk).get("usage") or self.usage
        if not chunk.choices:
            return False
        choice = _fields_of(chunk.choices[0])
        delta, finish_reason = _fields_of(choice["delta"]), choice.get("finish_reason")
        ends = bool(finish_reason and not self._finish_reason)
        self._finish_reason = finish_reason or self._finish_reason
        reasoning, content = delta.get("reasoning_content") or "", delta.get("content") or ""
        called = self._tool_calls.feed(calls) if (calls := delta.get("tool_calls")) else 0
        if self._request.tools:
            self._state.feed(choice["delta"])
        self.characters += len(reasoning) + len(content) + called
        if content and _is_commentary(chunk):
            self._commentary.append(content)
            reasoning, content = content, ""
        thinking, text = self._splitter.feed(content)
        self._add(self._thinking_filter.feed(reasoning + thinking), self._text_filter.feed(text))
        self.has_answer |= bool(called or text.strip())
        if text or self._pieces:  # How sure it was of its thinking says nothing of the answer.
            for token in getattr(choice.get("logprobs"), "content", None) or ():
                self._tokens.append((well_formed(token.token), token.logprob))
        if text and not self._thinking and "<think>" in self._tags:
            self._take_back_thinking()
        return bool(content.strip() or reasoning.strip() or called or ends)

    def close(self) -> None:
        """Show what was held back."""
        thinking, text = self._splitter.finish()
        self._add(
            self._thinking_filter.feed(thinking) + self._thinking_filter.finish(),
            self._text_filter.feed(text) + self._text_filter.finish(),
        )

    def estimate_tokens(self) -> int:
        return estimate_tokens("".join(self._thinking + self._pieces))

    def completion(self) -> Completion:
        """Raises a `Fault` if what came is no answer."""
        blank = self._text_filter.blank
        calls = self._tool_calls.calls(blank) if self._request.tools else ()
        if not (self._pieces or calls or self.is_cut_off):  # Any commentary is then all it said.
            self._add("", blank("".join(self._commentary)))
        text = "".join(self._pieces)
        self._check(is_empty=not (text.strip() or calls))
        tokens = self._tokens or self._ollama_tokens(text)
        if tokens and (self._text_filter.has_blanked or without_keys(text) != text):
            tokens = []  # They would spell the key out again.
        sources = (each.model_dump_json() for each in self._raw.sources.values())
        return Completion(
            text=text,
            model=self._endpoint.model.label,
            thinking="".join(self._thinking),
            state=self._thinking_state() if calls else None,
            cut_off=self.is_cut_off,
            tool_calls=calls,
            tokens=tokens or None,
            sources=tuple(Source.model_validate_json(blank(each)) for each in sources),
        )

    def _check(self, is_empty: bool) -> None:
        label, reason = self._endpoint.model.label, self._own_reason
        if not (self.is_finished or self.is_cut_off):
            raise Fault(f"The reply from {label} broke off.", "Retry.", Remedy.WAIT)
        if is_empty and self.is_cut_off:
            cure = "Raise its max_tokens, or lower its reasoning_effort."
            raise OutOfTokens(f"{label} used up its tokens before it answered.", cure)
        is_filtered = self._finish_reason == "content_filter" and reason != "other"  # Gemini's
        if is_filtered or (is_empty and self._raw.refusal):
            said = self._raw.refusal or ("" if reason in _NO_CATEGORY else reason)
            raise declined(label, one_line(self._text_filter.blank(said), 240).rstrip("."))
        if is_empty and "malformed" in reason:  # Gemini drops such a call. The next may be sound.
            raise Fault(f"{label} wrote a malformed tool call or reply.", "Retry.", Remedy.WAIT)
        is_unusual = reason and reason not in _AS_USUAL | _AT_THE_LIMIT
        if is_empty and is_unusual:
            cause = f"{label} stopped before it answered ({one_line(reason, 60)})."
            raise Fault(cause, "Retry, or use another model.", Remedy.WAIT)
        if is_empty:
            raise EmptyReply(label)
        if is_unusual:
            ending = f"{label} gave an unusual reason for stopping ({one_line(reason, 60)})"
            self._watcher.notice(f"{ending}, so its reply may be incomplete.")

    def _thinking_state(self) -> ThinkingState:
        state = self._state.state(self._endpoint.model, self._raw, self._tool_calls.own_fields)
        if self._commentary:  # It was shown as thinking, but goes back as the words that it was.
            state.fields["content"] = "".join(self._commentary + self._pieces)
        cleaned = self._text_filter.blank(json.dumps(state.model_dump(), ensure_ascii=False))
        return ThinkingState.model_validate_json(well_formed(cleaned))

    def _ollama_tokens(self, text: str) -> list[tuple[str, float]]:
        """Those of the answer, which follow those of any thinking."""
        tokens, length = self._raw.tokens, 0
        start = len(tokens)
        while start and length < len(text.strip()):
            start -= 1
            length += len(tokens[start][0])
        return [(well_formed(token), logprob) for token, logprob in tokens[start:]]

    def _take_back_thinking(self) -> None:
        """What has been shown as the answer may turn out to have been thinking."""
        if "</think>" not in "".join(self._pieces[-_PIECES_OF_A_CLOSE:]):
            return
        if (parts := split_at_lone_close("".join(self._pieces))) is not None:
            self._pieces, self._tokens = [], []
            self._watcher.began(self._endpoint.model.label)
            self._add(parts[0] or " ", parts[1])

    def _add(self, thinking: str, text: str) -> None:
        if thinking:
            self._thinking.append(thinking := well_formed(thinking))
            self._watcher.thought(thinking)
        if text:
            self._pieces.append(text := well_formed(text))
            self._watcher.wrote(text)
