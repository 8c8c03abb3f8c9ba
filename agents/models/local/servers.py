"""Keeps one engine running for each local model in use."""

import asyncio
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
        self._models_in_calls: list[str] = []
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
    async def processor(self, model: Model) -> AsyncIterator[None]:
        """Wait until no other model is running. Each takes every core, so two would crawl."""
        async with self._call_ended:
            await self._call_ended.wait_for(lambda: set(self._models_in_calls) <= {model.model})
            self._models_in_calls.append(model.model)
        try:
            yield
        finally:
            self._models_in_calls.remove(model.model)
            async with self._call_ended:
                self._call_ended.notify_all()

    async def close(self) -> None:
        while self._running:
            _, server = self._running.popitem()
            await server.stop()
