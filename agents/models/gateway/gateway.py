"""Gets a request answered: within the window, under the cap, through retries and refusals."""

import asyncio
import random
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Completion, Message, Request, Usage, Watcher
from ponder.agents.models.gateway import library
from ponder.agents.models.gateway.address import with_version
from ponder.agents.models.gateway.attempt import Attempt
from ponder.agents.models.gateway.dialect import Dialect, names_an_option
from ponder.agents.models.gateway.endpoint import Endpoint, local_endpoint, remote_endpoint
from ponder.agents.models.gateway.faults import Fault, Remedy, Stall
from ponder.agents.models.local.downloads import Downloads
from ponder.agents.models.local.servers import Servers
from ponder.agents.models.settings import Model
from ponder.agents.models.window import alternate, size_of, trim
from ponder.agents.text import plural

_FIRST_BACK_OFF = 0.5
_LONGEST_WAIT = 60.0

_Key = tuple[str, str | None]


class Gateway:
    def __init__(self) -> None:
        self.downloads = Downloads()
        self._servers = Servers(self.downloads)
        self._caps: dict[_Key, asyncio.Semaphore] = {}
        self._dialects: defaultdict[_Key, Dialect] = defaultdict(Dialect)
        self._found_at: dict[_Key, str] = {}

    def warm_up(self) -> None:
        """Get litellm ready in the background, so that the first call need not wait for it."""
        library.start_loading(rehearse=True)

    async def complete(self, model: Model, request: Request, watcher: Watcher) -> Completion:
        """Stream one reply to `watcher` and return it whole, or raise a `Failure`."""
        library.start_loading()
        if model.is_local:
            endpoint = await self._serve(model, watcher)
            litellm = await library.load()
        else:
            litellm = await library.load()
            endpoint = remote_endpoint(litellm, model)
        if any(message.images for message in request.messages) and not endpoint.sees(litellm):
            request = _without_images(request, model, watcher)
        async with self._servers.processor(model) if model.is_local else nullcontext():
            return await self._persist(litellm, endpoint, request, watcher)

    async def estimate(self, model: Model, usage: Usage) -> float | None:
        """What these tokens would cost on this model, if it has a price."""
        litellm = await library.load()
        endpoint = Endpoint(model, model.model, None, None, None, model.price, 0)
        return endpoint.cost(litellm, usage.input_tokens, usage.output_tokens)

    async def close(self) -> None:
        await self.downloads.close()
        await self._servers.close()

    async def _serve(self, model: Model, watcher: Watcher) -> Endpoint:
        server = await self._servers.serve(model, watcher.waits)
        return local_endpoint(model, server.address, server.key, server.window)

    async def _persist(
        self, litellm: Any, endpoint: Endpoint, request: Request, watcher: Watcher
    ) -> Completion:
        model = endpoint.model
        key = (model.model, model.api_base)
        cap = self._caps.setdefault(key, asyncio.Semaphore(model.max_concurrency))
        dialect, budget, retries = self._dialects[key], endpoint.prompt_budget(), 0
        if key in self._found_at:
            endpoint = replace(endpoint, api_base=self._found_at[key])
        moved_to = None
        while True:
            messages = request.messages if budget is None else trim(request, budget)
            fitted = request.model_copy(update={"messages": alternate(messages)})
            attempt = Attempt(litellm, endpoint, dialect, fitted, watcher)
            try:
                async with cap:
                    completion = await attempt.run()
                break
            except Fault as fault:
                if fault.remedy is Remedy.SIMPLIFY:
                    plainer = dialect.plainer(request, fault.said)
                    if plainer is None:
                        raise
                    dialect = plainer
                    if names_an_option(fault.said):  # Any other refusal may be passing.
                        self._dialects[key] = dialect
                elif fault.remedy is Remedy.SHORTEN:
                    budget = size_of(messages) // 2
                    if size_of(trim(request, budget)) >= size_of(messages):
                        raise
                elif fault.remedy is Remedy.RELOCATE:
                    if (moved_to := with_version(model, endpoint.api_base)) is None:
                        raise
                    endpoint = replace(endpoint, api_base=moved_to)
                else:
                    wait = _wait_before_retry(fault, retries, model.max_retries)
                    if wait is None:
                        raise
                    retries += 1
                    watcher.retries(fault.problem.cause, wait)
                    await asyncio.sleep(wait)
                    if model.is_local:  # If its server has died, another starts on a new port.
                        endpoint = await self._serve(model, watcher)

        if moved_to:
            self._found_at[key] = moved_to
        _tell_what_did_not_fit(request, messages, endpoint, watcher)
        if completion.cut_off and request.max_tokens is None:
            watcher.notice(f"The reply from {model.label} was cut off at its token limit.")
        return completion


def _tell_what_did_not_fit(
    request: Request, sent: list[Message], endpoint: Endpoint, watcher: Watcher
) -> None:
    window = f"{endpoint.model.label}'s window"
    if dropped := len(request.messages) - len(sent):
        oldest = plural(dropped, "oldest message")
        watcher.notice(f"The {oldest} did not fit {window} and were left out.")
    if any(each.role == "tool" and each not in request.messages for each in sent):
        watcher.notice(f"A tool's result was cut to fit {window}.")
    # Where other servers refuse a prompt that is too long, Ollama cuts it and says nothing.
    if endpoint.model.is_ollama and endpoint.window and size_of(sent) > endpoint.window:
        watcher.notice(
            f"The message seems longer than {window}, so Ollama may have read only part of it. "
            "Raise its context_window."
        )


def _without_images(request: Request, model: Model, watcher: Watcher) -> Request:
    """An earlier turn's image can be left out. This turn's is what the question is about."""
    talk = [message for message in request.messages if message.role != "system"]
    if any(message.images for message in talk[request.history :]):
        cure = "Use a model that sees, or set vision = true if this one does."
        raise Failure(f"{model.label} cannot see images.", cure)
    watcher.notice(f"{model.label} cannot see images, so the earlier ones were left out.")
    blind = [message.model_copy(update={"images": ()}) for message in request.messages]
    return request.model_copy(update={"messages": blind})


def _wait_before_retry(fault: Fault, retries: int, max_retries: int) -> float | None:
    # A stall has already cost a whole timeout, so it gets one more chance and no more.
    allowed = min(max_retries, 1) if isinstance(fault, Stall) else max_retries
    if fault.remedy is not Remedy.WAIT or retries >= allowed:
        return None
    if fault.retry_after is not None:
        return fault.retry_after if fault.retry_after <= _LONGEST_WAIT else None
    return min(_FIRST_BACK_OFF * 2.0**retries * random.uniform(1, 1.25), _LONGEST_WAIT)
