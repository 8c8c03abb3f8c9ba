"""The side of `ponder ask`."""

import asyncio
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from typing import Any

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Completion, Quote, Request, Spent, Usage, Watcher
from ponder.agents.models.gateway import Gateway
from ponder.agents.models.settings import Model
from ponder.server.hand_over import channel

_PATIENCE = 2
"""In seconds, for a server that is suspended or stuck."""
_MISSED_PULSES = 8
"""More patience than that, since a call that is under way would be paid for twice."""


class HandingGateway(Gateway):
    """If the server has gone, even in the middle of a call, it makes the call itself."""

    def __init__(self, socket: Path) -> None:
        super().__init__()
        self._socket = socket
        self._is_silent = False

    async def complete(self, model: Model, request: Request, watcher: Watcher) -> Completion:
        with suppress(EOFError, OSError):
            return Completion(**await self._call("complete", model, request, watcher))
        return await super().complete(model, request, watcher)

    async def estimate(self, model: Model, usage: Usage) -> float | None:
        with suppress(EOFError, OSError):
            cost: float | None = await self._call("estimate", model, usage)
            return cost
        return await super().estimate(model, usage)

    async def prompt_budget(self, model: Model, prompt_tokens: int) -> int | None:
        with suppress(EOFError, OSError):
            budget: int | None = await self._call("prompt_budget", model, prompt_tokens)
            return budget
        return await super().prompt_budget(model, prompt_tokens)

    async def _call(
        self, name: str, model: Model, argument: object, watcher: Watcher | None = None
    ) -> Any:
        if self._is_silent:
            raise TimeoutError
        reader, writer = await asyncio.open_unix_connection(
            self._socket, limit=channel.LONGEST_LINE
        )
        with closing(writer):
            try:
                await asyncio.wait_for(channel.take(reader), _PATIENCE)
                channel.put(writer, name, model.model_dump(exclude_unset=True), argument)
                return await _Call(reader, writer, watcher).outcome()
            except TimeoutError:
                self._is_silent = True
                raise


class _Call:
    """Tells the watcher what the server says of one call."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, watcher: Watcher | None
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._watcher = watcher
        self._attempt = AsyncExitStack()
        self._unpaid: Quote | None = None
        """That of the attempt under way, until the server says what it has cost."""

    async def outcome(self) -> Any:
        async with self._attempt:
            try:
                while (message := await self._take())[0] != channel.RESULT:
                    await self._hear(message)
                return message[1]
            except asyncio.CancelledError:
                with suppress(EOFError, OSError):  # It still says what the attempt has cost.
                    self._writer.write_eof()
                    async with asyncio.timeout(_PATIENCE):
                        while self._unpaid:
                            await self._hear(await self._take())
                raise
            finally:
                if self._unpaid and self._watcher:
                    quote = self._unpaid
                    self._watcher.spent(Spent(quote.model, quote.usage, 0, None))
                    self._watcher.notice("`ponder serve` stopped answering during a call.")

    async def _hear(self, message: list[Any]) -> None:
        watcher = self._watcher
        match message:
            case [channel.FAILURE, problem]:
                raise Failure(**problem)
            case [channel.ALIVE]:
                pass
            case [channel.ADMIT, fields] if watcher:
                quote = Quote(**fields)
                await self._attempt.enter_async_context(watcher.admitted(quote))
                self._unpaid = quote
                channel.put(self._writer, channel.ADMIT)
            case [channel.LEFT]:
                self._unpaid = None
                await self._attempt.aclose()
            case ["spent", spent] if watcher:
                self._unpaid = None
                watcher.spent(Spent(**spent | {"usage": Usage(**spent["usage"])}))
            case [name, *arguments]:
                getattr(watcher, name)(*arguments)

    async def _take(self) -> list[Any]:
        # Many short waits, so that the time for which this process was suspended counts as one.
        for _ in range(_MISSED_PULSES):
            with suppress(TimeoutError):
                async with asyncio.timeout(channel.PULSE):
                    return await channel.take(self._reader)
        raise TimeoutError
