"""Gets a request answered: within the window, under the cap, through retries and refusals."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any

from ponder.agents.models.address import with_version
from ponder.agents.models.calls import Completion, Request, Watcher
from ponder.agents.models.gateway import cost
from ponder.agents.models.gateway.arguments import Arguments
from ponder.agents.models.gateway.attempt import StreamedRequest
from ponder.agents.models.gateway.caching import ColdCaches
from ponder.agents.models.gateway.capabilities import JSON_MODE, SCHEMA, TOOLS, option_to_drop
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.gateway.faults import EmptyReply, Fault, Remedy, Stall
from ponder.agents.models.gateway.silent_cut import SilentCut, was_cut
from ponder.agents.models.messages import Message, Text, ToolOutput
from ponder.agents.models.passages import with_passages
from ponder.agents.models.settings import Identity, Model
from ponder.agents.models.tokens import size_of, size_of_tools
from ponder.agents.models.window import fitted, lost_from, with_a_word_on_the_gap
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural

_FIRST_BACK_OFF = 0.5
_LONGEST_WAIT = 60.0
_UNKNOWN_WINDOW = 300_000  # In tokens: a megabyte of text is tried, and no more.

_Server = tuple[str, str | None]


class Retrier:
    """It remembers what each server takes, and where it was found."""

    def __init__(self, serve: Callable[[Model, Watcher], Awaitable[Endpoint]]) -> None:
        self._serve = serve
        self._caps: dict[_Server, asyncio.Semaphore] = {}
        self._found_at: dict[_Server, str] = {}
        self._refused: dict[Identity, set[str]] = {}
        self._cold_caches = ColdCaches()

    async def complete(
        self, litellm: Any, endpoint: Endpoint, request: Request, watcher: Watcher
    ) -> Completion:
        model, identity = endpoint.model, endpoint.model.identity
        if found_at := self._found_at.get(identity.served_as):
            endpoint = replace(endpoint, api_base=found_at)
        configured_at = endpoint.api_base
        dropped, retries = set(self._refused.get(identity, ())), 0
        budget, tools = endpoint.prompt_budget(), size_of_tools(request.tools)
        if budget is not None:
            budget -= tools
        beside = tools + (request.max_tokens or 0)  # What a server counts beside the messages.
        messages, searched = await _fitted(request.messages, budget)
        if request.too_long and size_of(messages) + beside >= request.too_long > beside:
            messages, searched = await _fitted(request.messages, (request.too_long - beside) // 2)
        while True:
            arguments = Arguments(endpoint, request, messages, dropped)
            sent = request.model_copy(update={"messages": messages})
            attempt = StreamedRequest(litellm, endpoint, sent, arguments, watcher)
            admission = watcher.admitted(await cost.quote(litellm, model, sent))
            try:
                completion = await self._run(attempt, endpoint, messages, admission)
                if endpoint.window is None and was_cut(messages, usage := attempt.usage()):
                    raise SilentCut(model.label, usage.input_tokens)
                break
            except Fault as fault:
                if isinstance(fault, EmptyReply) and arguments.used & {SCHEMA, JSON_MODE}:
                    dropped |= {SCHEMA, JSON_MODE}  # Some servers put that JSON among the thinking.
                elif isinstance(fault, EmptyReply) and TOOLS in arguments.used:
                    dropped.add(TOOLS)  # Some servers swallow a call that they cannot read.
                elif fault.remedy is Remedy.SIMPLIFY:
                    if (drop := option_to_drop(arguments.used, fault.said)) is None:
                        raise
                    dropped.add(drop.option)
                    if drop.is_certain:
                        self._refused.setdefault(identity, set()).add(drop.option)
                elif fault.remedy is Remedy.SHORTEN:
                    too_long = size = size_of(messages)
                    if isinstance(fault, SilentCut):
                        too_long = fault.tokens
                        watcher.notice(fault.notice)
                    watcher.overflowed(too_long + beside)
                    messages, searched = await _fitted(request.messages, too_long // 2)
                    if size_of(messages) >= size:
                        raise
                elif fault.remedy is Remedy.RELOCATE:
                    if (moved_to := with_version(model, endpoint.api_base)) is None:
                        raise
                    endpoint = replace(endpoint, api_base=moved_to)
                else:
                    if (wait := _wait_before_retry(fault, retries, model.max_retries)) is None:
                        raise
                    retries += 1
                    watcher.retries(fault.problem.cause, wait)
                    await asyncio.sleep(wait)
                    if model.is_local:  # If its server has died, another starts on a new port.
                        endpoint = await self._serve(model, watcher)

        if endpoint.api_base and endpoint.api_base != configured_at and not model.is_local:
            self._found_at[identity.served_as] = endpoint.api_base
        for notice in arguments.notices:
            watcher.notice(notice)
        if searched:
            names = one_line(", ".join(searched), 200)
            watcher.notice(
                f"Too long for {model.label} to read whole: {names}. "
                "It got the passages that best match your message."
            )
        _tell_what_did_not_fit(request, messages, endpoint, watcher)
        if completion.cut_off and request.max_tokens is None:
            watcher.notice(f"The reply from {model.label} was cut off at its token limit.")
        if TOOLS in dropped:
            return completion.model_copy(update={"lacked_tools": True})
        return completion

    async def _run(
        self,
        attempt: StreamedRequest,
        endpoint: Endpoint,
        messages: list[Message],
        admission: AbstractAsyncContextManager[None],
    ) -> Completion:
        identity = endpoint.model.identity
        if (cap := self._caps.get(identity.served_as)) is None:
            cap = self._caps[identity.served_as] = asyncio.Semaphore(endpoint.model.max_concurrency)
        if not endpoint.cache_style:
            async with cap, admission:
                return await attempt.run(lambda: None)
        async with self._cold_caches.in_turn(identity, messages) as on_accepted, cap, admission:
            return await attempt.run(on_accepted)


async def _fitted(messages: list[Message], budget: int | None) -> tuple[list[Message], list[str]]:
    """The messages within the budget, and the names of the attachments that were searched."""
    searched: list[str] = []
    if any(part.documents for message in messages for part in message.all(Text)):
        room = _UNKNOWN_WINDOW if budget is None else budget
        messages, searched = await asyncio.to_thread(with_passages, messages, room)
    sent = messages if budget is None else fitted(messages, budget)
    return with_a_word_on_the_gap(sent) if lost_from(messages, sent) else sent, searched


def _tell_what_did_not_fit(
    request: Request, sent: list[Message], endpoint: Endpoint, watcher: Watcher
) -> None:
    window = f"{endpoint.model.label}'s window"
    if dropped := lost_from(request.messages, sent):
        oldest = plural(dropped, "oldest message")
        watcher.notice(f"The {oldest} did not fit {window} and were left out.")
    if any(each.all(ToolOutput) and each not in request.messages for each in sent):
        watcher.notice(f"A tool's result was cut to fit {window}.")
    # An old Ollama cuts a prompt that is too long, even if told not to, and says nothing.
    size = size_of(sent) + size_of_tools(request.tools)
    if endpoint.model.is_ollama and endpoint.window and size > endpoint.window:
        watcher.notice(
            f"The message seems longer than {window}, so Ollama may have read only part of it. "
            "Raise its context_window."
        )


def _wait_before_retry(fault: Fault, retries: int, max_retries: int) -> float | None:
    # A stall has already cost a whole timeout, so it gets one more chance and no more.
    allowed = min(max_retries, 1) if isinstance(fault, Stall) else max_retries
    if fault.remedy is not Remedy.WAIT or retries >= allowed:
        return None
    if fault.retry_after is not None:
        return fault.retry_after if fault.retry_after <= _LONGEST_WAIT else None
    return min(_FIRST_BACK_OFF * 2.0**retries * random.uniform(1, 1.25), _LONGEST_WAIT)
