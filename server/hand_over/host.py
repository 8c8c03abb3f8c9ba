"""The side of `ponder serve`."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Quote, Usage
from ponder.agents.models.gateway import GatewayLike
from ponder.agents.models.settings import Model
from ponder.agents.runtime.parallel import cancel_all
from ponder.server.hand_over import channel
from ponder.server.hand_over.address import socket_for, sockets_folder


class Host:
    def __init__(self, gateway: GatewayLike) -> None:
        self._gateway = gateway
        self._listening: tuple[asyncio.Server, Path] | None = None
        self.calls: set[asyncio.Task[Any]] = set()

    async def start(self, config: Path) -> bool:
        """False if there is no private place for a socket, or another server has this one."""
        if sys.platform == "win32":
            return False
        with suppress(OSError):
            sockets_folder().mkdir(0o700, exist_ok=True)
            if (socket := socket_for(config)) and not await _is_served(socket):
                limit = channel.LONGEST_LINE
                server = await asyncio.start_unix_server(self._serve, socket, limit=limit)
                self._listening = server, socket
                socket.chmod(0o600)
        return self._listening is not None

    def stop(self) -> None:
        """Take no more calls. Those under way go on."""
        if self._listening is not None:
            (server, socket), self._listening = self._listening, None
            socket.unlink(missing_ok=True)
            server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(EOFError, OSError):
            channel.put(writer, channel.READY)
            relay = _Relay(writer)
            call = asyncio.create_task(self._answer(writer, relay, *await channel.take(reader)))
            self.calls.add(call)
            call.add_done_callback(self.calls.discard)
            leaving = asyncio.create_task(relay.listen(reader))
            while not (call.done() or leaving.done()):
                channel.put(writer, channel.ALIVE)
                await asyncio.wait(
                    [call, leaving], timeout=channel.PULSE, return_when=asyncio.FIRST_COMPLETED
                )
            await cancel_all([call, leaving])

    async def _answer(
        self,
        writer: asyncio.StreamWriter,
        relay: "_Relay",
        name: str,
        table: dict[str, Any],
        argument: Any,
    ) -> None:
        gateway, model = self._gateway, Model(**table)
        result: object
        try:
            if name == "complete":
                result = await gateway.complete(model, channel.request_of(argument), relay)
            elif name == "estimate":
                result = await gateway.estimate(model, Usage(**argument))
            else:
                result = await gateway.prompt_budget(model, argument)
        except Failure as failure:
            channel.put(writer, channel.FAILURE, failure.problem)
        else:
            channel.put(writer, channel.RESULT, result)
        await writer.drain()


async def _is_served(socket: Path) -> bool:
    try:
        _, writer = await asyncio.open_unix_connection(socket)
    except OSError:
        return False
    writer.close()
    return True


class _Relay:
    """A `Watcher` at the other end of the socket."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._admissions = asyncio.Semaphore(0)

    async def listen(self, reader: asyncio.StreamReader) -> None:
        """Until the client leaves. It says nothing but `ADMIT`."""
        while await reader.readline():
            self._admissions.release()

    @asynccontextmanager
    async def admitted(self, quote: Quote) -> AsyncIterator[None]:
        channel.put(self._writer, channel.ADMIT, quote)
        try:
            await self._admissions.acquire()
            yield
        finally:
            channel.put(self._writer, channel.LEFT)

    def __getattr__(self, name: str) -> Callable[..., None]:
        """Its other calls need no reply, and are sent on as they are."""
        return partial(channel.put, self._writer, name)
