"""What works, on every protocol."""

import asyncio
import json
import threading

import pytest

from ponder.agents import register_tool
from tests.support.config import STATED
from tests.support.protocols.anthropic import Anthropic
from tests.support.protocols.each import KEY, chat, only
from tests.support.protocols.gemini import SIGNATURE, Gemini
from tests.support.protocols.ollama import Ollama
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Refuse, Say, considered
from tests.support.waiting import listen, until

# litellm asks for JSON and log-probabilities in other ways when it knows the model.
KNOWN = {
    OpenAI: "gpt-4o",
    Anthropic: "claude-haiku-5-5",
    Gemini: "gemini-flash-latest",
    Ollama: "llama3.2",
}
LOGPROBS = '[agents.escalate]\nconfidence = "logprobs"'


async def test_a_reply_streams_and_is_counted(provider, connect):
    provider.script(m=Say("One three é", reasoning="Let me count"))
    session = connect(max_tokens=50)
    events = listen(session)
    turn = await chat(session)
    assert "".join(event.text for event in events if event.type == "delta") == "One three é"
    assert turn.steps["1"].thinking == "Let me count"
    assert turn.usage.model_dump() == {
        "calls": 1,
        "input_tokens": 100,
        "output_tokens": 20,
        "cost_usd": pytest.approx(0.0003),
    }
    [sent] = provider.requests
    assert (sent["key"].removeprefix("Bearer "), sent["max_tokens"]) == (KEY, 50)


@pytest.mark.parametrize("is_known", [True, False])
async def test_a_structured_reply_is_asked_for_by_its_schema(provider, connect, protocol, is_known):
    provider.rule = lambda request: considered("Paris", 9)
    turn = await connect(STATED, name=KNOWN[protocol] if is_known else "m").send(
        "Capital of France?"
    )
    assert (turn.answer, turn.reply.confidence, turn.usage.calls) == ("Paris", 9, 1)
    shape = provider.requests[0]["response_format"]
    if protocol is Gemini and not is_known:  # litellm moves the schema into the prompt.
        assert shape == {"type": "json_object"} and "confidence" in provider.told()
    else:
        assert "confidence" in shape["json_schema"]["schema"]["properties"]


async def test_tools_are_called_and_their_results_go_back(provider, connect, protocol):
    @register_tool
    def double(number: int = 50):
        """Doubles it."""
        return number * 2

    calls = [("double", '{"number": 21}'), ("double", "{}")]
    provider.rule = lambda request: (
        "Done" if len(provider.requests) > 1 else Say("Let me see.", calls=calls)
    )
    turn = await chat(connect('[agents.chat]\ntools = ["double"]', name=KNOWN[protocol]))
    first, second = provider.requests
    assert turn.answer == "Done" and "Doubles it." in json.dumps(first["tools"])
    *_, asked, one, other = second["messages"]
    assert json.loads(asked["tool_calls"][0]["function"]["arguments"]) == {"number": 21}
    assert "42" in one["content"] and "100" in other["content"]
    if protocol is Gemini:  # It refuses a call that comes back without this.
        assert SIGNATURE in json.dumps(second["contents"])


async def test_a_reply_cut_off_at_its_limit_stands_with_a_notice(provider, connect):
    provider.script(m=Say("One two", finish="length"))
    turn = await chat(connect())
    assert (turn.status, turn.answer) == ("finished", "One two")
    assert turn.notices == ["The reply from m was cut off at its token limit."]


async def test_stopping_closes_the_connection_and_keeps_the_text(provider, connect):
    provider.script(m=Say("One two three", hold_at=" three"))
    session = connect()
    task = asyncio.create_task(chat(session))
    await until(lambda: session.last and "tw" in session.last.answer)
    task.cancel()
    await until(provider.hung_up.is_set)
    await asyncio.wait([task])
    assert (session.last.status, session.last.answer) == ("stopped", "One two")


async def test_stopping_before_the_headers_closes_the_connection(provider, connect):
    has_stopped = threading.Event()
    provider.rule = lambda request: has_stopped.wait(30) and Say("One two", hold_at=" two")
    task = asyncio.create_task(chat(connect()))
    await until(lambda: provider.requests)
    task.cancel()
    await asyncio.wait([task])
    has_stopped.set()
    await until(provider.hung_up.is_set)
    assert len(provider.requests) == 1


async def test_a_server_without_json_gets_plainer_requests_and_is_remembered(
    provider, connect, protocol
):
    refusal, reply = Refuse(400, protocol.no_schema), f"Sure!\n```\n{considered('Paris', 9)}\n```"
    provider.rule = lambda request: refusal if "response_format" in request else reply
    session = connect(STATED, name=KNOWN[protocol])
    assert (await session.send("Capital of France?")).answer == "Paris"
    first = len(provider.requests)
    assert (await session.send("Again?")).answer == "Paris"
    assert 1 < first <= 3 and len(provider.requests) == first + 1
    assert '"confidence"' in provider.told()
    if protocol is OpenAI:
        assert provider.requests[1]["response_format"] == {"type": "json_object"}


async def test_a_server_without_logprobs_is_asked_once_and_rates_itself(provider, connect):
    def rule(request):
        if request.get("logprobs"):
            return Refuse(400, "Logprobs is not enabled for this model")
        return '{"confidence": 9}' if "response_format" in request else "Paris"

    provider.rule = rule
    session = connect(LOGPROBS)
    for _ in range(2):
        turn = await session.send("Capital of France?")
        assert (turn.answer, turn.reply.confidence) == ("Paris", 9)
    assert sum(bool(request.get("logprobs")) for request in provider.requests) <= 1


@only(OpenAI)
async def test_a_server_without_stream_options_still_answers(provider, connect):
    refusal = Refuse(422, "Unknown field: stream_options")
    provider.rule = lambda request: refusal if "stream_options" in request else "Hi"
    turn = await chat(connect())
    assert turn.answer == "Hi" and turn.usage.output_tokens > 0


@only(Ollama)
async def test_a_prompt_that_ollama_would_cut_in_silence_gets_a_notice(provider, connect):
    provider.script(m="Hi")
    turn = await chat(connect(context_window=100), "word " * 200)
    assert provider.requests[0]["options"]["num_ctx"] == 100
    assert "may have read only part" in turn.notices[0]
