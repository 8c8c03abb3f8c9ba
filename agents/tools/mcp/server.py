"""An MCP server as ponder uses it: listing its tools, and calling them within time limits."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ponder.agents.errors import Failure
from ponder.agents.models.calls import ToolSpec
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.env_references import expanded
from ponder.agents.tools.mcp.settings import McpSettings
from ponder.agents.tools.tool import Tool, ToolContext, ToolResult, Values

if TYPE_CHECKING:
    from ponder.agents.tools.mcp.connection import Connection

T = TypeVar("T")

_TIME_TO_CLOSE = 5.0
_LONGEST_INSTRUCTIONS = 10_000  # In characters.


class McpServer:
    """Connects when it is first needed, and again once its connection has broken."""

    def __init__(self, name: str, settings: McpSettings, folder: Path) -> None:
        self.name = name
        self._settings = settings
        self._folder = folder
        self._connections: list[Connection] = []

    @property
    def is_started(self) -> bool:
        return any(not (each.is_retired or each.holder.done()) for each in self._connections)

    async def describe(self) -> dict[str, Any]:
        """The server's `instructions`, and its `tools`, each as the JSON that `tool` takes."""

        async def list_all(client: Any) -> dict[str, Any]:
            tools = [
                {
                    "name": t.name,
                    "description": t.description or "",
                    "parameters": t.input_schema,
                    "reads_only": bool(t.annotations and t.annotations.read_only_hint),
                }
                for t in await _all_tools(client)
            ]
            instructions = without_keys(client.instructions or "").strip()
            if len(instructions) > _LONGEST_INSTRUCTIONS:
                cut = f"(cut at {_LONGEST_INSTRUCTIONS:,} characters)"
                instructions = f"{instructions[:_LONGEST_INSTRUCTIONS]}\n{cut}"
            return {"instructions": instructions, "tools": tools}

        return await self._ask(list_all, asyncio.timeout(None))

    def tool(self, listed: dict[str, Any]) -> Tool:
        settings, spec = self._settings, ToolSpec.model_validate(listed)
        is_allowed = spec.name in settings.allow or "*" in settings.allow
        grant = f"{self.name}.{spec.name} {self._place()}"
        name = re.sub(r"[^\w-]", "_", f"{self.name}_{spec.name}", flags=re.ASCII)[-64:]
        run = partial(self._call, spec.name)
        return Tool(
            spec.model_copy(update={"name": name}),
            run,
            reads_only=listed.get("reads_only", False),
            needs_approval=lambda arguments: not is_allowed,
            grant=None if is_allowed else grant,
            source=f"{self.name}.{spec.name}",
        )

    async def close(self) -> None:
        for connection in self._connections:
            connection.close()
        if holders := [connection.holder for connection in self._connections]:
            await asyncio.wait(holders, timeout=_TIME_TO_CLOSE)

    def _place(self) -> str:
        """A digest of where the server is. A grant ends if its name comes to mean another."""
        settings = self._settings
        place = repr((settings.command, settings.args, settings.url)) + (settings.cwd or "")
        with suppress(LookupError):  # Such a server cannot start, and its call will say why.
            place = expanded(place)
        return hashlib.sha256(place.encode(errors="replace")).hexdigest()[:12]

    async def _call(self, name: str, arguments: Values, context: ToolContext) -> ToolResult:
        from ponder.agents.tools.mcp.results import read_result  # A launch has no need.

        settings, now = self._settings, asyncio.get_running_loop().time
        limit = max(settings.max_time, settings.timeout)
        latest = now() + limit
        timer, is_running = asyncio.timeout(None), True

        async def on_progress(done: float, total: float | None, message: str | None) -> None:
            if is_running and not timer.expired():
                timer.reschedule(min(now() + settings.timeout, latest))
                count = f"{done:g} of {total:g}" if total else f"{done:g}"
                context.progress(without_keys(f"{message} ({count})" if message else count))

        try:
            result = await self._ask(
                lambda client: client.call_tool(name, arguments, progress_callback=on_progress),
                timer,
            )
        except Failure:
            if timer.expired() and timer.when() == latest:
                cause = (
                    f"The MCP server {self.name} was still working after its max_time, {limit:g} s."
                )
                raise Failure(cause) from None
            raise
        finally:
            is_running = False
        return read_result(result)

    async def _ask(self, request: Callable[[Any], Awaitable[T]], timer: asyncio.Timeout) -> T:
        """Starts the `timer`, which the caller may put back while the request runs."""
        from ponder.agents.tools.mcp.connection import sdk  # A launch has no need.
        from ponder.agents.tools.mcp.faults import explain, is_broken

        mcp = await asyncio.to_thread(sdk)
        connection = self._connection()
        try:
            async with timer:
                timer.reschedule(asyncio.get_running_loop().time() + self._settings.timeout)
                with suppress(mcp.SessionNotFoundError):
                    return await connection.send(request)
                # Its session has expired, so the request was not carried out.
                connection.retire()
                connection = self._connection()
                return await connection.send(request)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if is_broken(connection, error):
                connection.retire()
            raise Failure(explain(self.name, self._settings, connection, error)) from None

    def _connection(self) -> "Connection":
        from ponder.agents.tools.mcp.connection import Connection

        self._connections = [each for each in self._connections if not each.holder.done()]
        if not self._connections or self._connections[-1].is_retired:
            self._connections.append(Connection(self._settings, self._folder))
        return self._connections[-1]


async def _all_tools(client: Any) -> list[Any]:
    """An empty cursor counts. A server that means "no more" by it repeats its first page."""
    pages: list[tuple[list[Any], str | None]] = []
    cursor = None
    while not pages or cursor is not None:
        listed = await client.list_tools(cursor=cursor)
        cursor = listed.next_cursor
        if (listed.tools, cursor) in pages:
            break
        pages.append((listed.tools, cursor))
    return [tool for tools, _ in pages for tool in tools]
