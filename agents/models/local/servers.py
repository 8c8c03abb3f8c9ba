"""Keeps one engine running for each local model in use."""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from ponder.agents.models.local.downloads import Downloads
from ponder.agents.models.local.engine import Engine
from ponder.agents.models.settings import Model


class Servers:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._running: dict[Path, Engine] = {}
        self._calls: list[tuple[str, int]] = []
        self._call_ended = asyncio.Condition()
        self._starting: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def serve(self, model: Model, waits: Callable[[str], None]) -> Engine:
        """The model's server, started now if it is not running or has died."""
        path = await self._downloads.wait_for(model, waits)
        async with self._starting[path]:
            server = self._running.get(path)
            if server is None or not server.child.alive:
                if server is not None:
                    await self._running.pop(path).stop()
                waits(f"loading {model.label}")
                server = self._running[path] = await Engine.start(model, path)
        return server

    @asynccontextmanager
    async def processor(self, model: Model, tokens: int = 0) -> AsyncIterator[None]:
        """Wait until no other model is running. Each takes every core, so two would crawl.

        One model's calls share its window, so they also wait until these `tokens` fit in it.
        """

        def is_free() -> bool:
            taken = sum(tokens for _, tokens in self._calls)
            has_room = not taken or taken + tokens <= (model.context_window or math.inf)
            return has_room and all(name == model.model for name, _ in self._calls)

        async with self._call_ended:
            await self._call_ended.wait_for(is_free)
            self._calls.append((model.model, tokens))
        try:
            yield
        finally:
            self._calls.remove((model.model, tokens))
            async with self._call_ended:
                self._call_ended.notify_all()

    async def close(self) -> None:
        while self._running:
            _, server = self._running.popitem()
            await server.stop()
