"""One connection to an MCP server, through the official SDK."""

import asyncio
import contextlib
import io
import os
import re
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO, Any, TypeVar

from ponder.agents import limits
from ponder.agents.files.contents import read_text
from ponder.agents.files.saved_keys import key_named
from ponder.agents.text.api_keys import is_key, without_keys
from ponder.agents.text.clean import one_line
from ponder.agents.text.env_references import REFERENCE, expanded, variable
from ponder.agents.tools.mcp.settings import McpSettings

T = TypeVar("T")


class Connection:
    def __init__(self, settings: McpSettings, folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._log: IO[str] | None = None
        self._users = 0
        self._secrets = _secrets_in(settings)
        self._client: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.is_retired = False
        self.refusal: Any = None
        """The HTTP response that refused a request. The SDK's own error leaves its status out."""
        self.holder = asyncio.create_task(self._hold())

    @property
    def was_denied(self) -> bool:
        return self.refusal is not None and self.refusal.status_code in (401, 403)

    async def send(self, request: Callable[[Any], Awaitable[T]]) -> T:
        self._users += 1
        try:
            return await request(await asyncio.shield(self._client))
        finally:
            self._users -= 1
            if self.is_retired:
                self.retire()

    def retire(self) -> None:
        """Take no more calls, and close as soon as the last is over."""
        self.is_retired = True
        if not self._users:
            self.close()

    def close(self) -> None:
        self.is_retired = True
        if not self.holder.cancelling():
            self.holder.cancel()

    async def _hold(self) -> None:
        """The SDK's client must be entered and left in one task, which is this one."""
        failure: Exception = ConnectionError("the connection was closed")
        try:
            async with contextlib.AsyncExitStack() as stack:
                transport = await self._http(stack) if self._settings.url else self._stdio()
                client = sdk().Client(transport)
                self._client.set_result(await stack.enter_async_context(client))
                self.refusal = None  # Older servers refuse the SDK's probe of their version.
                await asyncio.Event().wait()
        except Exception as error:
            failure = error
        finally:
            self.is_retired = True
            if not self._client.done():
                self._client.set_exception(failure)
                self._client.exception()  # No one may be waiting for it any more.

    async def _http(self, stack: contextlib.AsyncExitStack) -> Any:
        import httpx2
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        settings, url = self._settings, expanded(self._settings.url or "")
        if not url.startswith(("http://", "https://")):
            raise ValueError("its url must start with http:// or https://")
        headers = {name: expanded(value).strip() for name, value in settings.headers.items()}
        if key := (name := settings.api_key_env) and (key_named(name) or variable(name).strip()):
            headers["Authorization"] = f"Bearer {key}"
        hooks = {"response": [self._note_response]}
        http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks)
        if settings.transport == "sse":
            return sse_client(url, httpx_client_factory=lambda *_, **__: http)
        return streamable_http_client(url, http_client=await stack.enter_async_context(http))

    async def _note_response(self, response: Any) -> None:
        # Over streamable HTTP, a server that works may still refuse a GET or a DELETE.
        if response.request.method != "POST" and self._settings.transport != "sse":
            return
        if response.status_code >= 400:
            self.refusal = response
        elif not self.was_denied:
            self.refusal = None

    def _stdio(self) -> Any:
        mcp, settings = sdk(), self._settings
        folder = self._folder / Path(expanded(settings.cwd or "")).expanduser()
        if not folder.is_dir():
            raise NotADirectoryError(f"its cwd, {folder}, is not a folder")
        env = self._read_env_file(folder)
        env |= {name: expanded(value) for name, value in settings.env.items()}
        env |= {name: variable(name) for name in settings.pass_env}
        process = mcp.StdioServerParameters(
            command=expanded(settings.command or ""),
            args=list(map(expanded, settings.args)),
            env=env,
            cwd=folder,
        )
        # Left alone, the server's standard error would land on the screen.
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 - read after it dies
        return mcp.stdio_client(process, errlog=self._log)

    def _read_env_file(self, folder: Path) -> dict[str, str]:
        if not self._settings.env_file:
            return {}
        from dotenv import dotenv_values

        path = folder / Path(expanded(self._settings.env_file)).expanduser()
        values = dotenv_values(stream=io.StringIO(read_text(path, limits.SETTINGS_BYTES)))
        env = {name: value for name, value in values.items() if value is not None}
        self._secrets += [value for name, value in env.items() if is_key(name, value)]
        return env

    def last_words(self) -> list[str]:
        if self._log is None:
            return []
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 2000, 0))
        return [f"it said: {self.plain(line)}" for line in self._log.read().splitlines()[-1:]]

    def plain(self, said: object) -> str:
        return one_line(without_keys(str(said) or type(said).__name__, self._secrets)).rstrip(".")


def sdk() -> Any:
    import logging

    import mcp.types  # It takes a second, which only those who use it should pay.

    for name in ("mcp", "dotenv"):  # Their warnings would land on the screen.
        logging.getLogger(name).propagate = False
        logging.getLogger(name).handlers = [logging.NullHandler()]
    return mcp


def _secrets_in(settings: McpSettings) -> list[str]:
    """The values that a server is given and that an error must not show."""
    values = [*settings.env.values(), *settings.headers.values()]
    texts = "\n".join([*values, *settings.args, settings.url or ""])
    names = [name for name, _ in re.findall(REFERENCE, texts)]
    names += [*settings.pass_env, settings.api_key_env or ""]
    return [*values, *(os.environ.get(name, "").strip() for name in names)]
