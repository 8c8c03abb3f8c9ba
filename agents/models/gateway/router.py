"""Finds where a model is served, leaves out what it must not be sent, and hands the request on."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from ponder.agents.errors import Failure
from ponder.agents.models import collector
from ponder.agents.models.calls import Completion, Request, Usage, Watcher
from ponder.agents.models.fitting import Fitting
from ponder.agents.models.gateway import cost, litellm_loader
from ponder.agents.models.gateway.caching import with_late_texts_placed
from ponder.agents.models.gateway.endpoint import Endpoint, local_endpoint, remote_endpoint
from ponder.agents.models.gateway.ollama import OllamaModels, overflow_notices
from ponder.agents.models.gateway.retry import Retrier
from ponder.agents.models.gateway.tool_images import with_tool_images_placed
from ponder.agents.models.history import without_turns_refused_by
from ponder.agents.models.local.downloads import Downloads
from ponder.agents.models.local.engine import reply_tokens
from ponder.agents.models.local.servers import Servers
from ponder.agents.models.messages import Image, Message, Text, assistant, system
from ponder.agents.models.profile import profile_of
from ponder.agents.models.settings import Model
from ponder.agents.models.simpler_messages import without_earlier_images
from ponder.agents.models.tokens import size_of_request


class Router:
    def __init__(self, downloads: Downloads) -> None:
        self._servers = Servers(downloads)
        self._ollama = OllamaModels()
        self._retrier = Retrier(self._serve)

    def preload(self) -> None:
        litellm_loader.start_loading(rehearse=True)

    async def warm_up(self, model: Model, briefings: Sequence[str]) -> None:
        engine = await self._servers.serve(model, lambda reason: None)
        for briefing in briefings if _keeps_its_briefing(model) else ():
            async with self._servers.processor(model):
                await engine.keep(briefing, lambda reason: None)

    async def complete(self, model: Model, request: Request, watcher: Watcher) -> Completion:
        litellm_loader.start_loading()
        local = await self._serve(model, watcher) if model.is_local else None
        litellm = await litellm_loader.load()
        endpoint = local or await self._remote(model, size_of_request(request))
        fitting = Fitting(_prepared(request, endpoint, watcher.notice))
        await fitting.fit(endpoint.prompt_budget())
        tokens = size_of_request(fitting.request) + reply_tokens(request, model) if local else 0
        async with self._servers.processor(model, tokens) if local else nullcontext():
            if endpoint.engine and request.briefing and _keeps_its_briefing(model):
                await endpoint.engine.keep(request.briefing, watcher.waits)
            try:
                completion = await self._retrier.complete(litellm, endpoint, fitting, watcher)
            finally:
                collector.note_request(sum(map(_bytes_of, fitting.request.messages)))
        for notice in [*fitting.notices(model.label), *overflow_notices(endpoint, fitting.request)]:
            watcher.notice(notice)
        if completion.cut_off and request.max_tokens is None:
            watcher.notice(f"The reply from {model.label} was cut off at its token limit.")
        if request.opening and endpoint.engine:
            text = request.opening + completion.text.removeprefix(request.opening)
            return completion.model_copy(update={"text": text})
        return completion

    async def as_sent(
        self, model: Model, request: Request, notice: Callable[[str], object]
    ) -> tuple[Request, int | None]:
        if model.is_local:
            window, sees = model.context_window, bool(model.vision)
            endpoint = Endpoint(model, model.model, None, None, window, vision=sees)
        else:
            endpoint = await self._remote(model, None)
        fitting = Fitting(_prepared(request, endpoint, notice))
        await fitting.fit(endpoint.prompt_budget())
        return fitting.request, endpoint.window

    async def estimate(self, model: Model, usage: Usage) -> float | None:
        return cost.estimate(await litellm_loader.load(), model, usage)

    async def prompt_budget(self, model: Model, prompt_tokens: int | None) -> int | None:
        if model.context_window:
            endpoint = Endpoint(model, model.model, None, None, model.context_window)
        else:
            endpoint = await self._remote(model, prompt_tokens)
        return endpoint.prompt_budget()

    async def close(self) -> None:
        await self._servers.close()

    async def _remote(self, model: Model, prompt_tokens: int | None) -> Endpoint:
        litellm = await litellm_loader.load()
        if model.is_ollama:
            return await self._ollama.endpoint(litellm, model, prompt_tokens)
        return remote_endpoint(litellm, model)

    async def _serve(self, model: Model, watcher: Watcher) -> Endpoint:
        return local_endpoint(model, await self._servers.serve(model, watcher.waits))


def _keeps_its_briefing(model: Model) -> bool:
    """A capable model's briefing has the date in it. One that thinks is told so before all else."""
    return profile_of(model).terse and model.reasoning_effort in (None, "off")


def _bytes_of(message: Message) -> int:
    return len(message.content) + sum(len(image.url) for image in message.all(Image))


def _briefed(messages: list[Message], briefing: str) -> list[Message]:
    if briefing and messages[0].role == "system":
        return [messages[0].with_parts(Text(text=briefing), *messages[0].parts), *messages[1:]]
    return [*system(briefing), *messages]


def _prepared(request: Request, endpoint: Endpoint, notice: Callable[[str], object]) -> Request:
    model = endpoint.model
    messages = without_turns_refused_by(model.label, with_late_texts_placed(request.messages))
    if request.opening and endpoint.engine:
        messages = [*messages, assistant(request.opening)]
    request = request.model_copy(update={"messages": _briefed(messages, request.briefing)})
    if any(each.role == "tool" and each.all(Image) for each in messages):
        # The user did not choose to send these, so they must not get the request refused.
        request = with_tool_images_placed(request, model, bool(endpoint.vision), notice)
    with_images = [each for each in request.messages if each.all(Image)]
    if endpoint.vision is not False or not with_images:
        return request
    # An earlier turn's image can be left out. This turn's is what the question is about.
    if any(each.earlier_turn is None for each in with_images):
        cure = "Use a model that sees, or set vision = true if this one does."
        raise Failure(f"{model.label} cannot see images.", cure)
    notice(f"{model.label} cannot see images, so the earlier ones were left out.")
    return request.model_copy(update={"messages": without_earlier_images(request.messages)})
