"""Gets a request answered: under the cap, through retries and refusals."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial
from typing import Any

from ponder.agents.models.address import with_version
from ponder.agents.models.calls import Completion, Watcher
from ponder.agents.models.fitting import Fitting
from ponder.agents.models.gateway import cost
from ponder.agents.models.gateway.arguments import Arguments
from ponder.agents.models.gateway.caching import ColdCaches
from ponder.agents.models.gateway.capabilities import JSON_MODE, SCHEMA, TOOLS, option_to_drop
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.gateway.faults import EmptyReply, Fault, Remedy, Stall
from ponder.agents.models.gateway.silent_cut import SilentCut, was_cut
from ponder.agents.models.gateway.streamed_request import StreamedRequest
from ponder.agents.models.messages import Message
from ponder.agents.models.settings import Identity, Model
from ponder.agents.models.tokens import size_of

_FIRST_BACK_OFF = 0.5
_LONGEST_WAIT = 60.0
_MANY_MESSAGES = 1000  # Putting more in a provider's form would hold up the event loop.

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
        self, litellm: Any, endpoint: Endpoint, fitting: Fitting, watcher: Watcher
    ) -> Completion:
        model, identity = endpoint.model, endpoint.model.identity
        if found_at := self._found_at.get(identity.served_as):
            endpoint = replace(endpoint, api_base=found_at)
        configured_at = endpoint.api_base
        dropped, retries = set(self._refused.get(identity, ())), 0
        while True:
            request = fitting.request
            build = partial(Arguments, endpoint, request, dropped)
            is_long = len(request.messages) > _MANY_MESSAGES
            arguments = await asyncio.to_thread(build) if is_long else build()
            streamed = StreamedRequest(litellm, endpoint, request, arguments, watcher)
            admission = watcher.admitted(await cost.quote(litellm, model, request))
            try:
                completion = await self._run(streamed, endpoint, request.messages, admission)
                if endpoint.window is None and was_cut(request.messages, usage := streamed.usage()):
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
                    too_long = size_of(request.messages)
                    if isinstance(fault, SilentCut):
                        too_long = fault.tokens
                        watcher.notice(fault.notice)
                    watcher.overflowed(too_long + fitting.beside)
                    if not await fitting.halve(too_long):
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
        if TOOLS in dropped:
            return completion.model_copy(update={"lacked_tools": True})
        return completion

    async def _run(
        self,
        streamed: StreamedRequest,
        endpoint: Endpoint,
        messages: list[Message],
        admission: AbstractAsyncContextManager[None],
    ) -> Completion:
        identity = endpoint.model.identity
        if (cap := self._caps.get(identity.served_as)) is None:
            cap = self._caps[identity.served_as] = asyncio.Semaphore(endpoint.model.max_concurrency)
        if not endpoint.cache_style:
            async with cap, admission:
                return await streamed.run(lambda: None)
        async with self._cold_caches.in_turn(identity, messages) as on_accepted, cap, admission:
            return await streamed.run(on_accepted)


def _wait_before_retry(fault: Fault, retries: int, max_retries: int) -> float | None:
    # A stall has already cost a whole timeout, so it gets one more chance and no more.
    allowed = min(max_retries, 1) if isinstance(fault, Stall) else max_retries
    if fault.remedy is not Remedy.WAIT or retries >= allowed:
        return None
    if fault.retry_after is not None:
        return fault.retry_after if fault.retry_after <= _LONGEST_WAIT else None
    return min(_FIRST_BACK_OFF * 2.0**retries * random.uniform(1, 1.25), _LONGEST_WAIT)
