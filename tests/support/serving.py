"""`ponder serve` on a free port: within the test's own loop, or as the real command."""

import asyncio
import re
import socket
import subprocess
from contextlib import AsyncExitStack, ExitStack

import openai
import pytest
import uvicorn

from ponder.server.openai_api.app import make_app
from ponder.server.openai_api.guard import Guard
from tests.support.paths import PONDER
from tests.support.waiting import until

KEY = "a-key-for-tests-1"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
AS_CITY = {"type": "json_schema", "json_schema": {"name": "City", "schema": CITY}}
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": CITY}}


def client_for(url, key=KEY):
    return openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0)


def said(*texts):
    """A conversation that the user opens."""
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


@pytest.fixture
async def serve(start):
    """Gives OpenAI's own client."""
    async with AsyncExitStack() as stack:

        async def serve(saves=True):
            app = Guard(make_app(start(), saves, lambda served: None), KEY, is_on_loopback=True)
            server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
            listener = socket.create_server(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            stack.push_async_callback(
                asyncio.wait_for, asyncio.create_task(server.serve([listener])), 30
            )
            stack.callback(setattr, server, "should_exit", True)
            await until(lambda: server.started)
            return await stack.enter_async_context(client_for(url))

        yield serve


@pytest.fixture
def serve_command(configure):
    """Gives the process, with its `url` and the line that says where its key is."""
    with ExitStack() as stack:

        def serve_command(*flags):
            command = [PONDER, "serve", "--port", "0", *flags]
            process = stack.enter_context(
                subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(process.terminate)
            process.url = re.search(r"http\S+", process.stderr.readline())[0]
            process.key_line = process.stderr.readline()
            return process

        yield serve_command
