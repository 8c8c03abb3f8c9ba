"""`ponder serve` beside the LiteLLM proxy, and `ask` beside `llm`, on one instant provider."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path

import aiohttp
import psutil
from apps import PONDER, installed

KEY = "sk-benchmark-0123456789"
PROXY = "litellm[proxy]==1.108.22"
CLIENTS, STREAMS, REQUESTS = 16, 200, 10_000
WORDS = 20


def reply_to(message):
    return [f"{message}.{number}" for number in range(WORDS)]


async def echo(reader, writer):
    """An instant provider, unless the message starts with `wait`."""
    with suppress(EOFError, OSError):
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            size = int(head.partition(b"content-length:")[2].split()[0])
            request = json.loads(await reader.readexactly(size))
            words = [f"{word} " for word in reply_to(request["messages"][-1]["content"])]
            fields = {"id": "c", "created": 1, "model": "mock"}
            usage = {"prompt_tokens": 9, "completion_tokens": WORDS, "total_tokens": 9 + WORDS}
            if request.get("stream"):
                choices = [{"delta": {"content": word}} for word in words]
                choices.append({"delta": {}, "finish_reason": "stop"})
                chunks = [fields | {"choices": [{"index": 0} | each]} for each in choices]
                lines = [
                    *map(json.dumps, [*chunks, fields | {"choices": [], "usage": usage}]),
                    "[DONE]",
                ]
                kind, body = "text/event-stream", "".join(f"data: {line}\n\n" for line in lines)
            else:
                message = {"role": "assistant", "content": "".join(words)}
                choice = {"index": 0, "message": message, "finish_reason": "stop"}
                kind = "application/json"
                body = json.dumps(fields | {"choices": [choice], "usage": usage})
            whole = f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\n"
            whole += f"content-length: {len(body)}\r\n\r\n{body}"
            writer.write(whole[: len(whole) // 2].encode())
            await asyncio.sleep(5 if words[0].startswith("wait") else 0)
            writer.write(whole[len(whole) // 2 :].encode())


async def provide(port):
    await (await asyncio.start_server(echo, "127.0.0.1", port, backlog=1024)).serve_forever()


@contextmanager
def listening(command, environment):
    """Starts a server whose command ends where its port goes."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, str(port)], env=environment, **quiet) as process:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert process.poll() is None, f"{command} did not start"
                time.sleep(0.1)
            process.url = f"http://127.0.0.1:{port}/v1"
            yield process
        finally:
            process.terminate()


@contextmanager
def servers(environment, *names):
    """The provider's address, and a warm server of each name: proxy, saving or unsaved."""
    home = Path(environment["PONDER_HOME"])
    environment["PONDER_SERVE_KEY"] = KEY
    with ExitStack() as stack:
        url = stack.enter_context(listening([sys.executable, __file__], os.environ)).url
        model = f'model = "openai/mock"\napi_base = "{url}"\nmax_concurrency = {STREAMS}'
        (home / "config.toml").write_text(f"[models.basic]\n{model}\n")
        # The proxy too is to translate Responses, as the provider has only chat completions.
        own = {"model": "openai/mock", "api_base": url, "use_chat_completions_api": True}
        listed = {"model_name": "chat", "litellm_params": own}
        settings = {"model_list": [listed], "general_settings": {"master_key": KEY}}
        (home / "proxy.yaml").write_text(json.dumps(settings))
        commands = {"saving": [PONDER, "serve"], "unsaved": [PONDER, "serve", "--no-save"]}
        if "proxy" in names:
            flags = ["--config", home / "proxy.yaml", "--host", "127.0.0.1"]
            commands["proxy"] = [installed(PROXY, "litellm"), *flags]
        started = [
            stack.enter_context(listening([*commands[n], "--port"], environment)) for n in names
        ]
        for server in started:
            load(server, 50)
        yield url, *started


def text_of_completion(whole, events):
    parts = [choice["delta"] for chunk in events for choice in chunk["choices"]]
    parts = [whole["choices"][0]["message"]] if whole else parts
    return "".join(part.get("content") or "" for part in parts)


def text_of_response(whole, events):
    if whole:
        return whole["output"][-1]["content"][0]["text"]
    return "".join(each["delta"] for each in events if each["type"] == "response.output_text.delta")


ROUTES = {
    "chat/completions": ("messages", text_of_completion),
    "responses": ("input", text_of_response),
}


def load(server, count, clients=CLIENTS, stream=True, word="word", route="chat/completions"):
    """The seconds that it takes. Each reply must be whole, and that of its own request."""
    field, text_of = ROUTES[route]

    async def client(http, numbers):
        for number in numbers:
            said = {"role": "user", "content": f"{word}{number}"}
            request = {"model": "chat", field: [said], "stream": stream}
            async with http.post(f"{server.url}/{route}", json=request) as response:
                body = await response.text()
            events = [json.loads(x[6:]) for x in body.splitlines() if x.startswith("data: {")]
            text = text_of(None if stream else json.loads(body), events)
            assert text.split() == reply_to(said["content"]), body

    async def run():
        connector, numbers = aiohttp.TCPConnector(limit=0), iter(range(count))
        headers = {"authorization": f"Bearer {KEY}"}
        async with aiohttp.ClientSession(connector=connector, headers=headers) as http:
            start = time.monotonic()
            await asyncio.gather(*(client(http, numbers) for _ in range(clients)))
            return time.monotonic() - start

    return asyncio.run(run())


def requests_a_second(environment, show, in_turn):
    with servers(environment, "proxy", "saving", "unsaved") as (_, *started):
        for route, stream in product(ROUTES, (True, False)):
            kind = "streamed" if stream else "whole"
            loads = (partial(load, server, 400, stream=stream, route=route) for server in started)
            proxy, saving, unsaved = (400 / seconds for seconds in in_turn(*loads, runs=3))
            show(f"serve, /{route}, {kind}", saving, "/s", proxy, "the LiteLLM proxy")
            show("  with --no-save", unsaved, "/s", proxy, "the LiteLLM proxy")


def streams_at_once(environment, show):
    with servers(environment, "proxy", "saving") as (_, *started):
        proxy, ours = (load(server, STREAMS, STREAMS, word="wait") for server in started)
    show(f"{STREAMS} streams of 5 s at once, all whole", ours, "s", proxy, "the LiteLLM proxy")


def memory(environment, show):
    for name in ("saving", "unsaved"):
        with servers(environment, name) as (_, server):
            sizes = []
            for count in (REQUESTS // 5, REQUESTS * 4 // 5):
                load(server, count)
                sizes.append(psutil.Process(server.pid).memory_info().rss / 1e6)
        show(
            f"memory after {REQUESTS:,} requests, {name}",
            sizes[1],
            "MB",
            sizes[0],
            "a fifth of them",
        )


def ask(environment, show, in_turn):
    def timed(*command):
        start = time.monotonic()
        done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
        assert "hi.0 hi.1" in done.stdout, done.stderr
        return time.monotonic() - start

    llm, folder = installed("llm", "llm"), Path(environment["HOME"])
    with servers(environment, "saving") as (url, _):
        listed = [{"model_id": "mock", "model_name": "mock", "api_base": url}]
        (folder / "extra-openai-models.yaml").write_text(json.dumps(listed))
        environment["LLM_USER_PATH"] = str(folder)
        ours, theirs = in_turn(
            partial(timed, PONDER, "ask", "--agent", "chat", "hi"),
            partial(timed, llm, "-m", "mock", "hi"),
        )
    show("ask beside a running serve", ours, "s", theirs, "llm")


if __name__ == "__main__":
    asyncio.run(provide(int(sys.argv[1])))
