"""Each fault, on every protocol, ends in a recovery or in plain words."""

import asyncio
import json
import socket

import pytest

from tests.support.protocols.anthropic import Anthropic
from tests.support.protocols.each import PROTOCOLS, chat, only
from tests.support.protocols.gemini import Gemini
from tests.support.protocols.ollama import Ollama
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Provider, Refuse, Say, told
from tests.support.waiting import listen, until

STREAMED = "ponder.agents.models.gateway.streamed_request"
AWKWARD = """it's "odd": é [/x] {y}"""
PAGE = "<!DOCTYPE html>\n<html><head><title>Bad gateway</title></head><body>…</body></html>"
CLOSED = "The reply from m broke off (the connection was closed)."
UNREADABLE = "The reply from m broke off (the server sent something unreadable)."
DECLINED = "m declined to answer."

# The reply, the cause that is shown, and the protocols that have this fault if not all do.
LASTING = {
    "401": (Refuse(401, AWKWARD), f"m did not accept the API key ({AWKWARD})."),
    "402": (Refuse(402, "Pay up"), "The account for m is out of credit (Pay up)."),
    "404": (Refuse(404, "model 'm' not found"), "m was not found (model 'm' not found)."),
    "400": (Refuse(400, "odd"), "m refused the request (odd)."),
    "validation": (
        Refuse(422, json.dumps({"detail": [{"msg": "odd", "input": "x" * 9000}]}), is_page=True),
        "m refused the request (odd).",
        OpenAI,
    ),
    "long wait": (Refuse(429, "later", retry_after="3600"), "m is rate-limited (later)."),
    "empty": (Say(""), "m sent an empty reply."),
    "web page": (
        Refuse(200, PAGE, is_page=True),
        "m sent a page, and not a reply.",
        OpenAI,
        Anthropic,
        Ollama,
    ),
    "all thought": (
        Say("", reasoning="Hm", finish="length"),
        "m used up its tokens before it answered.",
    ),
    "filtered": (Say("Well", finish="content_filter"), DECLINED, OpenAI, Anthropic),
    "unsafe": (Say("Well", finish="content_filter"), "m declined to answer (safety).", Gemini),
    "refusal": (
        Say("I cannot help with that.", finish="refusal"),
        "m declined to answer (I cannot help with that).",
        OpenAI,
    ),
    "blocked": (Say("", finish="blocked"), "m declined to answer (PROHIBITED_CONTENT).", Gemini),
    "bad key as 400": (
        Refuse(400, "API key not valid."),
        "m did not accept the API key (API key not valid).",
        Gemini,
    ),
    "no quota": (
        Refuse(429, "Over quota", code="insufficient_quota"),
        "The account for m is out of credit (Over quota).",
        OpenAI,
    ),
}
PASSING = {
    "429": (Refuse(429, "slow down"), "m is rate-limited (slow down)."),
    "500": (Refuse(500, AWKWARD), f"m had a server error ({AWKWARD})."),
    "504": (Refuse(504, ""), "m had a server error (HTTP 504 Gateway Timeout)."),
    "529": (Refuse(529, "Overloaded"), "m had a server error (Overloaded).", Anthropic),
    "proxy's page": (Refuse(502, PAGE, is_page=True), "m had a server error (Bad gateway)."),
    "proxy's quote": (
        Refuse(500, 'upstream: {"error": {"message": "busy"}}'),
        "m had a server error (busy).",
    ),
    "dropped": (Say("One two", finish=None), CLOSED),
    "dropped at once": (Say("", finish=None), CLOSED),
    "unfinished": (Say("One two", finish="unfinished"), CLOSED),
    "error event": (
        Say("One two", error=Refuse(500, AWKWARD)),
        f"The reply from m broke off ({AWKWARD}).",
    ),
    "error event at once": (Say("", error=Refuse(500, "busy")), "m had a server error (busy)."),
    "not JSON": (Say("One", junk="data: {oops\n\n"), UNREADABLE, OpenAI),
    "odd event": (Say("One", junk="data: [1]\n\n"), UNREADABLE, OpenAI, Gemini),
    "odd line": (Say("One", junk='{"x": 1}\n'), UNREADABLE, Ollama),
    "garbled": (
        Say("", finish="MALFORMED_FUNCTION_CALL"),
        "m wrote a malformed tool call or reply.",
        Gemini,
    ),
    "error as finish": (
        Say("One two", finish="error"),
        "The reply from m broke off (the server reported an error).",
        OpenAI,
    ),
}
SILENCES = {
    "nothing": Say("One two", hold_at=" two"),
    "keep-alives": Say("One", for_ever="keep-alives"),
    "empty chunks": Say("One", for_ever=lambda number: ""),
    "blanks": Say("One", for_ever=lambda number: "\n"),
}


def each_of(faults):
    cases = [
        pytest.param(protocol, reply, cause, id=f"{protocol.__name__}-{name}")
        for name, (reply, cause, *protocols) in faults.items()
        for protocol in protocols or PROTOCOLS
    ]
    return pytest.mark.parametrize(("protocol", "reply", "cause"), cases)


def text_of(reply):
    return reply.text if isinstance(reply, Say) and reply.finish != "refusal" else ""


async def check_that_nothing_is_lost(provider, session, start, text):
    """The failed turn is stored with its text, and the conversation goes on."""
    [stored] = start().session(session.id).turns
    assert (stored.status, stored.prompt, stored.answer.strip()) == ("failed", "Hello", text)
    assert stored.problem.cure
    provider.rule = lambda request: "Hi"
    assert (await chat(session, "Again")).answer == "Hi"
    assert provider.told().count("Hello") <= 1


@each_of(LASTING)
async def test_a_lasting_fault_is_named_at_once(provider, connect, start, reply, cause):
    provider.script(m=reply)
    session = connect()
    turn = await chat(session)
    assert (turn.problem.cause, len(provider.requests)) == (cause, 1)
    assert text_of(reply).startswith(turn.answer) and bool(turn.answer) == bool(text_of(reply))
    await check_that_nothing_is_lost(provider, session, start, turn.answer)


@each_of(PASSING)
async def test_a_passing_fault_is_retried_and_then_named(provider, connect, start, reply, cause):
    provider.script(m=[reply, reply])
    session = connect(max_retries=1)
    events = listen(session)
    assert (await chat(session)).problem.cause == cause
    assert [event.cause for event in events if event.type == "retrying"] == [cause]
    await check_that_nothing_is_lost(provider, session, start, text_of(reply))


async def test_retries_wait_as_told_and_double_nothing(provider, connect):
    limited = Refuse(429, retry_after="0.05")
    provider.script(m=[limited, Say("One two", finish=None), Refuse(500), "One two three"])
    session = connect()
    events = listen(session)
    turn = await chat(session)
    assert turn.answer == turn.steps["1"].text == "One two three"
    assert next(event.seconds for event in events if event.type == "retrying") == 0.05
    assert {provider.told(index) for index in range(4)} == {"Hello"}


async def test_text_outlasts_a_retry_that_brings_none_and_resuming_replaces_it(provider, connect):
    provider.script(m=[Say("One two", finish=None), Refuse(500), "One two three"])
    session = connect(max_retries=1)
    turn = await chat(session)
    assert (turn.status, turn.answer) == ("failed", "One two")
    assert ((await session.resume()).answer, provider.told()) == ("One two three", "Hello")


async def test_an_overflow_drops_old_messages_and_then_is_named(provider, connect, protocol):
    overflow = Refuse(400, protocol.overflow)
    provider.rule = lambda request: overflow if len(provider.told()) > 500 else "Hi"
    session = connect()
    await chat(session, "old " * 100)
    turn = await chat(session, "new " * 100)
    assert turn.answer == "Hi" and "did not fit" in turn.notices[0]
    turn = await chat(session, "long " * 200)
    assert turn.problem.cause == f"The message is too long for m ({protocol.overflow.rstrip('.')})."
    assert (await chat(session)).answer == "Hi"


async def test_a_refused_connection_names_the_address(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}"
        turn = await chat(connect(api_base=address, max_retries=1))
    assert turn.problem.cause == f"m could not be reached at {address}."
    assert "is running" in turn.problem.cure


async def test_https_to_a_plain_server_is_named(provider, connect):
    turn = await chat(connect(api_base=provider.url.replace("http", "https")))
    assert turn.problem.cause.startswith("No secure connection to m could be made at https://")


async def test_a_stall_ends_whatever_fills_it(provider, connect):
    provider.script(m="Warm")
    await chat(connect())  # A protocol's first call loads code, which the timeout would count.
    provider.rule = lambda request: SILENCES.get(told(request), "Hi")
    sessions = {silence: connect(timeout=1, max_retries=0) for silence in SILENCES}
    turns = await asyncio.gather(*map(chat, sessions.values(), sessions))
    for turn in turns:
        ending = (turn.problem.cause, turn.answer.strip())
        assert ending == ("m sent nothing for 1 s.", "One"), turn.prompt
    await until(provider.hung_up.is_set)
    assert (await chat(sessions["nothing"], "Again")).answer == "Hi"


@only(OpenAI)
async def test_a_stall_before_any_text_is_retried_once(provider, connect):
    provider.rule = lambda request: Say("Hi", hold_at="Hi")
    session = connect(timeout=0.2)
    events = listen(session)
    assert (await chat(session)).problem.cause == "m sent nothing for 0.2 s."
    assert sum(event.type == "retrying" for event in events) == 1


async def test_an_endless_reply_is_ended_at_a_million_characters(provider, connect, start):
    provider.script(m=Say("", for_ever=lambda number: f"{number} " * 100_000))
    session = connect()
    turn = await chat(session)
    assert turn.problem.cause == "The reply from m did not end."
    await until(provider.hung_up.is_set)
    await check_that_nothing_is_lost(provider, session, start, turn.answer.strip())


async def test_a_long_run_of_equal_pieces_is_no_loop(provider, connect):
    provider.script(m=(zeros := "[0," + " 0," * 255))
    assert (await chat(connect())).answer == zeros


@only(OpenAI)
async def test_a_loop_is_ended_after_thousands_of_characters(provider, connect, start):
    provider.script(m="Go" + " again" * 4100)
    turn = await chat(session := connect())
    assert turn.problem.cause == "m kept repeating itself." and len(turn.answer) > 20_000
    await check_that_nothing_is_lost(provider, session, start, turn.answer)


async def test_an_endless_trickle_is_ended_in_time(provider, connect, monkeypatch):
    monkeypatch.setattr(f"{STREAMED}._LONGEST_REPLY", 0.1)
    monkeypatch.setattr(f"{STREAMED}._MOST_TIMEOUTS", 0)
    provider.script(m=Say("", for_ever=lambda number: f"{number} "))
    assert (await chat(connect())).problem.cause == "The reply from m did not end."
    await until(provider.hung_up.is_set)


@only(Ollama)
async def test_a_model_that_ollama_lacks_comes_with_the_command_to_fetch_it(provider, connect):
    provider.script(m=Refuse(404, "model 'm' not found"))
    assert (await chat(connect())).problem.cure.endswith("ollama pull m")


@pytest.fixture
def other(protocol):
    """A second provider, with another protocol."""
    other = Provider(PROTOCOLS[PROTOCOLS.index(protocol) - 1])
    yield other
    other.close()


async def test_a_fallback_at_another_provider_takes_over(provider, other, connect):
    spare = (
        f'[models.spare]\nmodel = "{other.protocol.model.format("spare")}"\nmax_retries = 0\n'
        f'api_base = "{other.url}{other.protocol.base}"\napi_key_env = "OWN"'
    )
    provider.script(m=[Say("One two", finish=None), Refuse(401)])
    other.script(spare=["Hi", Say("Again", finish=None)])
    session = connect(spare, max_retries=0, fallbacks=["spare"])
    turn = await chat(session)
    assert (turn.answer, turn.reply.model) == ("Hi", "spare")
    assert turn.notices == [f"{CLOSED} Its fallback, spare, takes over."]
    assert (await chat(session)).problem.cause == CLOSED.replace(" m ", " spare ")
