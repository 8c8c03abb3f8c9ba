"""Calls, usage and cost stay right when litellm's private parts are gone or have changed."""

import asyncio
import sys
from collections import deque
from contextlib import nullcontext
from subprocess import PIPE

import pytest

from ponder.agents.models.gateway import litellm_loader
from tests.support.protocols.each import chat, only
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Say

LONG_REPLY = " ".join(f"word{number}" for number in range(100))
USAGE = {"calls": 1, "input_tokens": 100, "output_tokens": 20, "cost_usd": pytest.approx(0.0003)}
# What a stream of some later litellm might have in place of today's attributes.
CHANGES = {
    "missing": {},
    "other types": {"chunks": deque(range(100))},
    "methods": {"chunks": lambda: []},
}


class PublicStream:
    """Offers only iteration and closing, and the attributes that it is given."""

    def __init__(self, stream, attributes):
        self._stream = stream
        vars(self).update(attributes)

    def __aiter__(self):
        return aiter(self._stream)

    async def aclose(self):
        await self._stream.aclose()


@pytest.fixture
async def wrap_streams(monkeypatch):
    """Has each of litellm's streams pass through a function on its way to ponder."""
    litellm = await litellm_loader.load()
    acompletion = litellm.acompletion

    def wrap_streams(wrap):
        async def wrapped(**arguments):
            return wrap(await acompletion(**arguments))

        monkeypatch.setattr(litellm, "acompletion", wrapped)

    return wrap_streams


async def test_a_long_reply_is_counted_though_few_chunks_are_kept(provider, connect, wrap_streams):
    streams = []

    def note(stream):
        streams.append(stream)
        return stream

    wrap_streams(note)
    provider.script(m=LONG_REPLY)
    turn = await chat(connect())
    assert (turn.answer, turn.usage.model_dump()) == (LONG_REPLY, USAGE)
    assert 0 < len(streams[0].chunks) < 40


@pytest.mark.parametrize("change", CHANGES)
async def test_a_changed_stream_is_read_and_counted(provider, connect, wrap_streams, change):
    wrap_streams(lambda stream: PublicStream(stream, CHANGES[change]))
    provider.script(m=LONG_REPLY)
    turn = await chat(connect())
    assert (turn.answer, turn.usage.model_dump()) == (LONG_REPLY, USAGE)


async def test_a_call_works_if_its_traffic_cannot_be_heard(provider, connect, monkeypatch):
    monkeypatch.setattr("ponder.agents.models.gateway.streamed_request.read_first_by", nullcontext)
    provider.script(m="Hi")
    turn = await chat(connect(temperature=0.5))
    assert (turn.answer, turn.usage.model_dump(), turn.notices) == ("Hi", USAGE, [])


@only(OpenAI)
async def test_azures_route_is_heard_too(provider, connect):
    provider.minds_paths = False
    provider.script(m=Say("Hi", usage={"cost": 0.25}))
    turn = await chat(connect(model="azure/m", api_version="2024-10-21"))
    assert (turn.answer, turn.usage.cost_usd) == ("Hi", 0.25)


PROGRAM = """
import asyncio, gc, sys, httpx, httpx2

def state():
    classes = (httpx.AsyncClient, httpx.Response, httpx2.AsyncClient, httpx2.Response)
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return [dict(vars(each)) for each in classes], collector, sys.getswitchinterval()

async def main():
    from ponder.agents import Workspace
    async with Workspace() as workspace:
        turn = asyncio.create_task(workspace.session().send("Hello", "chat"))
        while not turn.done():
            assert state() == before
            await asyncio.sleep(0.05)
    assert state() == before
    print(turn.result().answer)

before = state()
asyncio.run(main())
"""


@only(OpenAI)
async def test_a_program_keeps_its_http_clients_and_its_collector(provider, connect):
    provider.script(m="Hi")
    connect()
    program = await asyncio.create_subprocess_exec(sys.executable, "-c", PROGRAM, stdout=PIPE)
    assert await program.communicate() == (b"Hi\n", None)
