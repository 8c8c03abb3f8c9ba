"""One streamed request to one endpoint."""

import time
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from ponder.agents.models.calls import Completion, Request, Spent, Usage, Watcher
from ponder.agents.models.gateway.arguments import Arguments
from ponder.agents.models.gateway.cost import usage_of
from ponder.agents.models.gateway.diagnosis import diagnose
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.gateway.faults import Fault, Remedy, Stall, ThoughtTooLong
from ponder.agents.models.gateway.litellm_internals import read_first_by
from ponder.agents.models.gateway.raw_reply import RawReply
from ponder.agents.models.gateway.silence import Silence
from ponder.agents.models.gateway.stream import ReplyStream
from ponder.agents.models.gateway.stream_reader import paced
from ponder.agents.models.tokens import size_of_request
from ponder.agents.text.format import elapsed_text

MAX_REPLY_CHARACTERS = 1_000_000
# A reply that keeps trickling in is ended after an hour, or after 30 times the model's timeout if
# that is longer.
_LONGEST_REPLY = 3600.0
_MOST_TIMEOUTS = 30
_WAIT_WORTH_SHOWING = 3  # In seconds.


class StreamedRequest:
    def __init__(
        self,
        litellm: Any,
        endpoint: Endpoint,
        request: Request,
        arguments: Arguments,
        watcher: Watcher,
    ) -> None:
        self._litellm = litellm
        self._endpoint = endpoint
        self._label = endpoint.model.label
        self._request = request
        self._arguments = arguments
        self._watcher = watcher
        self._raw = RawReply()
        self._reply = ReplyStream(request, endpoint, self._raw, watcher)
        self._silence = Silence(self._patience, self._show_the_wait)
        self._seconds_shown = 0
        self._on_accepted: Callable[[], None] = lambda: None

    async def run(self, on_accepted: Callable[[], None]) -> Completion:
        """Stream the reply, or raise a `Fault`. What was spent is reported either way."""
        self._watcher.began(self._label)
        self._on_accepted = on_accepted
        reply, started, thought_too_long = self._reply, time.monotonic(), False
        try:
            await self._stream()
        except Fault:
            raise
        except TimeoutError:
            thought_too_long = self._may_be_thinking
            kind = ThoughtTooLong if thought_too_long else Stall
            raise kind(self._label, self._patience()) from None
        except Exception as error:
            if not (self._raw.error and reply.is_cut_off):  # OpenRouter says that twice.
                # Not chained: litellm's errors can quote the request's headers.
                raise diagnose(error, self._endpoint, self._raw, reply.has_text) from None
        finally:
            # Timers that litellm has started hold on to `_raw`, and the body may be large.
            body, self._raw.request = self._raw.request, b""
            reply.close()
            if self._raw.is_accepted or reply.characters or thought_too_long:
                seconds = time.monotonic() - started
                spent = Spent(self._label, self.usage(), seconds, self._endpoint.window)
                self._watcher.spent(spent)
        completion = reply.completion()
        for notice in self._arguments.settings_lost_in(body):
            self._watcher.notice(notice)
        return completion

    async def _stream(self) -> None:
        reply, silence = self._reply, self._silence
        longest = max(_LONGEST_REPLY, _MOST_TIMEOUTS * self._endpoint.timeout)
        with read_first_by(self._raw):
            async with silence:
                stream = await self._litellm.acompletion(**self._arguments.values)
                async with aclosing(paced(stream)) as chunks:
                    async for chunk in chunks:
                        self._on_accepted()
                        if reply.take(chunk):
                            silence.end()
                        if reply.characters > MAX_REPLY_CHARACTERS or silence.seconds > longest:
                            cure = "Set max_tokens for this model."
                            raise Fault(f"The reply from {self._label} did not end.", cure)
                        if reply.is_finished and self._raw.has_ended_plainly:
                            break  # litellm would build the whole reply again, and price it.
        if not reply.characters and self._raw.is_web_page:
            cure = "Check its api_base in the config."
            raise Fault(f"{self._label} sent a page, and not a reply.", cure, Remedy.RELOCATE)

    @property
    def _may_be_thinking(self) -> bool:
        """A `timeout` that the user has set holds only for a server that shows no sign of life."""
        is_alive = self._raw.has_data or bool(self._reply.characters)
        return not self._reply.has_answer and (is_alive or self._endpoint.model.timeout is None)

    def _patience(self) -> float:
        timeout, model = self._endpoint.timeout, self._endpoint.model
        return model.thinking_timeout or max(600, timeout) if self._may_be_thinking else timeout

    def _show_the_wait(self) -> None:
        seconds = int(self._silence.seconds)
        if self._raw.has_data:
            self._on_accepted()
        if self._reply.has_answer:
            if self._seconds_shown:
                self._seconds_shown = 0
                self._watcher.waits("")
        elif seconds >= _WAIT_WORTH_SHOWING and seconds != self._seconds_shown:
            self._seconds_shown = seconds
            self._watcher.waits(f"{self._label} is thinking · {elapsed_text(seconds)}")

    def usage(self) -> Usage:
        """The server's token counts, or estimates if it sent none or the reply broke off."""
        reported, raw = self._reply.usage, self._raw
        if reported is None and isinstance(raw.usage.get("prompt_tokens"), int):
            reported = self._litellm.Usage(**raw.usage)
        if not (reported and reported.prompt_tokens and reported.completion_tokens):
            was_turned_away = raw.error is not None and not self._reply.characters
            read = 0 if was_turned_away else size_of_request(self._request)
            reported = self._litellm.Usage(
                prompt_tokens=(reported and reported.prompt_tokens) or read,
                completion_tokens=self._reply.estimate_tokens(),
                prompt_tokens_details=reported and reported.prompt_tokens_details,
            )
        return usage_of(self._litellm, self._endpoint.model, reported, raw.cost)
