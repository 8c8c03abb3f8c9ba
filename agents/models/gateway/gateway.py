"""The door to the models. What lies behind it is imported at the first call, not at launch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Completion, Request, Usage, Watcher
from ponder.agents.models.local.downloads import Downloads
from ponder.agents.models.settings import Model

if TYPE_CHECKING:
    from ponder.agents.models.gateway.router import Router


class Gateway:
    def __init__(self) -> None:
        self.downloads = Downloads()

    @cached_property
    def _router(self) -> "Router":
        from ponder.agents.models.gateway.router import Router

        return Router(self.downloads)

    def preload(self) -> None:
        """Get litellm ready in the background, so that the first call need not wait for it."""
        self._router.preload()

    async def warm_up(self, model: Model, briefings: Sequence[str]) -> None:
        """Load a `local/` model that is here or on its way, and have it read these."""
        if model.is_local and not self.downloads.needs_consent(model):
            with suppress(Failure):  # Its first call will say what is wrong.
                await self._router.warm_up(model, briefings)

    async def complete(self, model: Model, request: Request, watcher: Watcher) -> Completion:
        """Stream one reply to `watcher` and return it whole, or raise a `Failure`."""
        return await self._router.complete(model, request, watcher)

    async def as_sent(
        self, model: Model, request: Request, notice: Callable[[str], object]
    ) -> tuple[Request, int | None]:
        """The request as `complete` would send it, and the window. No model is loaded for that."""
        return await self._router.as_sent(model, request, notice)

    async def estimate(self, model: Model, usage: Usage) -> float | None:
        """What these tokens would cost on this model, if it has a price."""
        return await self._router.estimate(model, usage)

    async def prompt_budget(self, model: Model, prompt_tokens: int) -> int | None:
        """The tokens that a prompt may take, if known. Ollama is asked only about a long one."""
        return await self._router.prompt_budget(model, prompt_tokens)

    async def known_prompt_budget(self, model: Model) -> int | None:
        """The same, if it is known without loading the model."""
        return await self._router.prompt_budget(model, None)

    async def close(self) -> None:
        await self.downloads.close()
        if "_router" in vars(self):
            await self._router.close()
