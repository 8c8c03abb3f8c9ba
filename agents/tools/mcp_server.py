"""An `[mcp.NAME]` table, and the connection to that server through the official SDK."""

import asyncio
import contextlib
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from pydantic import Field, model_validator

from ponder.agents.errors import Failure
from ponder.agents.models.calls import ToolSpec
from ponder.agents.models.settings import Address, Settings, VariableName
from ponder.agents.text import one_line, without_keys
from ponder.agents.tools.tool import Tool, ToolResult, Values

T = TypeVar("T")

_TIME_TO_CLOSE = 5.0


class McpSettings(Settings):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    pass_env: list[VariableName] = []
    url: Address | None = None
    api_key_env: VariableName | None = None
    allow: list[str] = []
    timeout: float = Field(default=60, gt=0)

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either a command or a url")
        return self


class McpServer:
    """Connects when it is first needed, and again after a fault."""

    def __init__(self, name: str, settings: McpSettings, folder: Path) -> None:
        self.name = name
        self._settings = settings
        self._folder = folder
        self._client: asyncio.Future[Any] | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._log: IO[str] | None = None

    async def list_tools(self) -> list[Any]:
        """Each tool's `ToolSpec`, as JSON."""

        async def list_all(client: Any) -> list[Any]:
            pages = [await client.list_tools()]
            while pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
            return [
                {"name": t.name, "description": t.description or "", "parameters": t.input_schema}
                for page in pages
                for t in page.tools
            ]

        return await self._ask(list_all)

    def tool(self, spec: ToolSpec) -> Tool:
        settings = self._settings
        is_allowed = spec.name in settings.allow or "*" in settings.allow
        # A grant ends if the name comes to mean another server.
        place = repr((settings.command, settings.args, settings.url)).encode()
        grant = f"{self.name}.{spec.name} {hashlib.sha256(place).hexdigest()[:12]}"
        name = re.sub(r"[^\w-]", "_", f"{self.name}_{spec.name}", flags=re.ASCII)[-64:]
        run = partial(self._call, spec.name)
        return Tool(
            spec.model_copy(update={"name": name}), run, grant=None if is_allowed else grant
        )

    async def close(self) -> None:
        self._disconnect()
        if self._holders:
            await asyncio.wait(self._holders, timeout=_TIME_TO_CLOSE)

    async def _call(self, name: str, arguments: Values, variables: Values) -> ToolResult:
        result = await self._ask(lambda client: client.call_tool(name, arguments))
        text = "\n".join(map(_text_of, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise Failure(text or "The tool failed, and gave no reason.")
        return ToolResult(text or "Done.")

    async def _ask(self, request: Callable[[Any], Awaitable[T]]) -> T:
        mcp = await asyncio.to_thread(_sdk)
        try:
            async with asyncio.timeout(self._settings.timeout):
                return await request(await asyncio.shield(self._connect()))
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if isinstance(error, mcp.MCPError) and error.code == mcp.types.INVALID_PARAMS:
                raise Failure(f"{self.name} refused the call ({self._plain(error)}).") from None
            if isinstance(error, TimeoutError):
                fault = f"did not answer within {self._settings.timeout:g} s"
            else:
                fault = f"failed ({'; '.join([self._plain(error), *self._last_words()])})"
            self._disconnect()
            raise Failure(f"The MCP server {self.name} {fault}.") from None

    def _connect(self) -> asyncio.Future[Any]:
        if self._client is None:
            self._client = asyncio.get_running_loop().create_future()
            holder = asyncio.create_task(self._hold(self._client))
            self._holders.add(holder)
            holder.add_done_callback(self._holders.discard)
        return self._client

    def _disconnect(self) -> None:
        self._client = None
        for holder in self._holders:
            if not holder.cancelling():
                holder.cancel()

    async def _hold(self, connected: asyncio.Future[Any]) -> None:
        """The SDK's client must be entered and left in one task, which is this one."""
        failure: Exception = ConnectionError("the connection was closed")
        try:
            async with contextlib.AsyncExitStack() as stack:
                transport = await self._transport(stack)
                connected.set_result(await stack.enter_async_context(_sdk().Client(transport)))
                await asyncio.Event().wait()
        except Exception as error:
            failure = error
        finally:
            if self._client is connected:
                self._client = None
            if not connected.done():
                connected.set_exception(failure)
                connected.exception()  # No one may be waiting for it any more.

    async def _transport(self, stack: contextlib.AsyncExitStack) -> Any:
        mcp, settings = _sdk(), self._settings
        if settings.url is not None:
            import httpx2
            from mcp.client.streamable_http import streamable_http_client

            key = settings.api_key_env and _variable(settings.api_key_env)
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            http = await stack.enter_async_context(
                httpx2.AsyncClient(headers=headers, timeout=None)
            )
            return streamable_http_client(settings.url, http_client=http)
        # Left alone, the server's standard error would land on the screen.
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 - read after it dies
        process = mcp.StdioServerParameters(
            command=settings.command,
            args=settings.args,
            env=settings.env | {name: _variable(name) for name in settings.pass_env},
            cwd=self._folder,
        )
        return mcp.stdio_client(process, errlog=self._log)

    def _last_words(self) -> list[str]:
        if self._log is None:
            return []
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 2000, 0))
        return [f"it said: {self._plain(line)}" for line in self._log.read().splitlines()[-1:]]

    def _plain(self, said: object) -> str:
        names = [*self._settings.pass_env, self._settings.api_key_env or ""]
        keys = [*map(os.environ.get, names), *self._settings.env.values()]
        return one_line(without_keys(str(said) or type(said).__name__, keys)).rstrip(".")


def _sdk() -> Any:
    import logging

    import mcp.types  # It takes a second, which only those who use it should pay.

    logging.getLogger("mcp").propagate = False
    logging.getLogger("mcp").handlers = [logging.NullHandler()]
    return mcp


def _variable(name: str) -> str:
    if name not in os.environ:
        raise LookupError(f"the environment variable {name} is not set")
    return os.environ[name]


def _text_of(block: Any) -> str:
    text = getattr(block, "text", None) or getattr(getattr(block, "resource", None), "text", None)
    return str(text or getattr(block, "uri", None) or f"({block.type}, which cannot be shown)")
