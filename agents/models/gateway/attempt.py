"""One streamed request to one endpoint."""

import asyncio
import time
from typing import Any

from ponder.agents.models.calls import Completion, Request, Spent, Usage, Watcher
from ponder.agents.models.gateway.dialect import Dialect
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.gateway.faults import Fault, Remedy, diagnose
from ponder.agents.models.gateway.library import idle_log
from ponder.agents.models.gateway.thinking import ThinkingSplitter
from ponder.agents.models.gateway.wire import ToolCallStream, wire_message, wire_tool
from ponder.agents.models.window import estimate_tokens, size_of
from ponder.agents.text import well_formed

MAX_REPLY_CHARACTERS = 1_000_000
_SAMPLING_TEMPERATURE = 1.0


class Attempt:
    def __init__(
        self, litellm: Any, endpoint: Endpoint, dialect: Dialect, request: Request, watcher: Watcher
    ) -> None:
        self._litellm = litellm
        self._endpoint = endpoint
        self._dialect = dialect
        self._request = request
        self._watcher = watcher
        self._splitter = ThinkingSplitter()
        self._thinking: list[str] = []
        self._pieces: list[str] = []
        self._tool_calls = ToolCallStream(sum(len(each.tool_calls) for each in request.messages))
        self._characters = 0
        self._tokens: list[tuple[str, float]] = []
        self._finish_reason: str | None = None
        self._usage: Any = None

    async def run(self) -> Completion:
        """Stream the reply, or raise a `Fault`. What was spent is reported either way."""
        label = self._endpoint.model.label
        self._watcher.began(label)
        started = time.monotonic()
        try:
            await self._stream()
        except Fault:
            raise
        except Exception as error:
            # Not chained: litellm's errors can quote the request's headers.
            raise diagnose(error, self._endpoint, mid_reply=bool(self._pieces)) from None
        finally:
            if self._characters or self._finish_reason:
                seconds = time.monotonic() - started
                self._watcher.spent(Spent(label, self._count(), seconds, self._endpoint.window))

        text, calls = "".join(self._pieces), self._tool_calls.calls if self._request.tools else ()
        if self._finish_reason == "content_filter":
            raise Fault(f"{label} declined to answer.", "Rephrase, or use another model.")
        cut_off = self._finish_reason == "length"
        if not (text.strip() or calls) and cut_off:
            raise Fault(f"{label} used up its tokens before it answered.", "Raise its max_tokens.")
        if not (text.strip() or calls):
            raise Fault(f"{label} sent an empty reply.", "Retry, or use another model.")
        return Completion(
            text=text,
            model=label,
            thinking="".join(self._thinking),
            cut_off=cut_off,
            tool_calls=calls,
            tokens=self._tokens or None,
        )

    async def _stream(self) -> None:
        loop, patience = asyncio.get_running_loop(), self._endpoint.timeout
        async with asyncio.timeout(patience) as deadline:
            stream = await self._litellm.acompletion(**self._arguments())
            try:
                async for chunk in stream:
                    deadline.reschedule(loop.time() + patience)
                    self._take(chunk)
                    await asyncio.sleep(0)  # A burst of buffered chunks must not starve the keys.
            finally:
                await stream.aclose()  # Cancelling alone would leave the connection open.
        self._show(*self._splitter.finish())
        if self._finish_reason is None:
            label = self._endpoint.model.label
            raise Fault(f"The reply from {label} broke off.", "Retry.", Remedy.WAIT)

    def _arguments(self) -> dict[str, Any]:
        endpoint, model = self._endpoint, self._endpoint.model
        optional = {
            "api_base": endpoint.api_base,
            "api_key": endpoint.api_key,
            "api_version": model.api_version,
            "temperature": model.temperature,
            "seed": model.seed,
            "max_tokens": self._request.max_tokens or model.max_tokens,
            "tools": list(map(wire_tool, self._request.tools)) or None,
            "num_ctx": endpoint.window if model.is_ollama else None,
        }
        if (sample := self._request.sample) is not None:
            optional |= {"temperature": _SAMPLING_TEMPERATURE, "seed": (model.seed or 0) + sample}
        return {
            "model": endpoint.route,
            "messages": list(map(wire_message, self._request.messages)),
            "stream": True,
            "timeout": endpoint.timeout,
            "max_retries": 0,  # The gateway retries, where the user can see it.
            "drop_params": True,
            "litellm_logging_obj": idle_log(endpoint.route),
            **{name: value for name, value in optional.items() if value is not None},
            **self._dialect.options(self._request),
        }

    def _take(self, chunk: Any) -> None:
        self._usage = getattr(chunk, "usage", None) or self._usage
        if not chunk.choices:
            return
        choice = chunk.choices[0]
        self._finish_reason = choice.finish_reason or self._finish_reason
        reasoning = getattr(choice.delta, "reasoning_content", None) or ""
        content = choice.delta.content or ""
        self._characters += len(reasoning) + len(content)
        self._characters += self._tool_calls.feed(choice.delta.tool_calls or ())
        thinking, text = self._splitter.feed(content)
        self._show(reasoning + thinking, text)
        if self._pieces:  # How sure it was of its thinking says nothing of the answer.
            for token in getattr(getattr(choice, "logprobs", None), "content", None) or ():
                self._tokens.append((well_formed(token.token), token.logprob))
        if self._characters > MAX_REPLY_CHARACTERS:
            label = self._endpoint.model.label
            raise Fault(f"The reply from {label} did not end.", "Set max_tokens for this model.")

    def _show(self, thinking: str, text: str) -> None:
        if thinking := well_formed(thinking):
            self._thinking.append(thinking)
            self._watcher.thought(thinking)
        if text := well_formed(text):
            self._pieces.append(text)
            self._watcher.wrote(text)

    def _count(self) -> Usage:
        if self._usage is not None:
            read, written = self._usage.prompt_tokens, self._usage.completion_tokens
        else:  # A reply that stopped early is still billed, though no count of it arrives.
            read = size_of(self._request.messages)
            written = estimate_tokens("".join(self._thinking + self._pieces))
        cost = self._endpoint.cost(self._litellm, read, written, self._usage)
        return Usage(calls=1, input_tokens=read, output_tokens=written, cost_usd=cost)
