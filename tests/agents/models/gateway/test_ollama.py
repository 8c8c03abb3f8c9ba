import asyncio

import pytest

from ponder.agents import register_tool
from ponder.agents.models.discovery import ollama
from ponder.agents.models.settings import Model
from ponder.agents.models.weights import identity_of, needs_swap, same_weights
from tests.support.protocols.each import chat
from tests.support.protocols.ollama import Ollama
from tests.support.provider import Refuse, Say


@pytest.fixture
def protocol():
    return Ollama


@pytest.fixture(autouse=True)
def says_hi(provider):
    provider.otherwise = lambda request: "Hi"


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        ({"/api/show": {"parameters": 'stop   "x"\nnum_ctx    32768'}}, 32768),
        ({"/api/ps": {"models": [{"name": "m:latest", "context_length": 16384}]}}, 16384),
        ({}, 4096),
    ],
)
async def test_the_users_own_window_is_found_and_not_overruled(provider, connect, pages, window):
    provider.pages |= pages
    turn = await chat(connect())
    assert [each.window for each in turn.charges.values()] == [window]
    assert "num_ctx" not in provider.requests[0]["options"]
    assert provider.requests[0]["truncate"] is False


async def test_tools_count_toward_the_window(provider, connect):
    def wordy():
        return "Done"

    wordy.__doc__ = "word " * 400
    register_tool(wordy)
    session = connect('[agents.chat]\ntools = ["wordy"]', context_window=1200)
    await chat(session, "old " * 400)
    assert "did not fit" in (await chat(session)).notices[0] and "old" not in provider.told()


async def test_a_text_model_is_not_sent_an_image_to_ignore(provider, connect, tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    provider.pages["/api/show"] = {"capabilities": ["completion"]}
    turn = await connect().send("What is it?", "chat", attach=["a.png"])
    assert (turn.problem.cause, provider.requests) == ("m cannot see images.", [])


async def test_a_model_without_tools_answers_without_them(provider, connect):
    provider.rule = lambda sent: (
        Refuse(400, "m does not support tools") if "tools" in sent else None
    )
    turn = await chat(connect('[agents.chat]\ntools = ["run_python"]'))
    assert turn.answer == "Hi" and "could not call tools" in turn.notices[0]


async def test_the_answers_token_probabilities_are_used(provider, connect):
    provider.script(m=Say("It is Lima", {"Lima": 0.2, "Hm": 0.01}, reasoning="Hm"))
    turn = await connect('[agents.escalate]\nconfidence = "logprobs"').send("Where is the zoo?")
    assert (
        turn.reply.confidence_method == "logprobs"
        and "20.0000%" in turn.steps["1.1"].details["Confidence"]
    )


def tag(name, digest, size, **more):
    return {"name": name, "digest": digest, "details": {"parameter_size": size}} | more


TAGS = [
    tag("llama3.2:latest", "a", "3.2B"),
    tag("llama3.2:3b", "a", "3.2B"),
    tag("speck:latest", "b", "134.52M"),
    tag("misnamed:1b", "c", "8.0B"),
    tag("far:cloud", "d", "", remote_host="https://ollama.com:443"),
]


@pytest.fixture
def at_ollama(provider, monkeypatch):
    provider.pages["/api/tags"] = {"models": TAGS}
    monkeypatch.setattr(ollama, "_listings", {})
    monkeypatch.setattr(ollama, "_silent_until", {})
    return lambda name, **more: Model(model=f"ollama_chat/{name}", api_base=provider.url, **more)


@pytest.mark.parametrize(
    ("name", "is_terse", "calls_tools"),
    [
        ("llama3.2", True, True),
        ("llama3.2:latest", True, True),
        ("speck", True, False),
        ("misnamed:1b", False, True),
        ("unlisted:1b", True, True),
    ],
)
async def test_the_size_comes_from_the_listing(at_ollama, connect, name, is_terse, calls_tools):
    await chat(session := connect(name=name))
    profile = session.team.profiles["basic"]
    assert (profile.terse, profile.calls_tools) == (is_terse, calls_tools)


async def test_two_names_of_one_model_need_no_swap(at_ollama):
    short, tagged = at_ollama("llama3.2"), at_ollama("llama3.2:3b", reasoning_effort="high")
    other, cloud, hosted = at_ollama("speck"), at_ollama("far:cloud"), Model(model="openai/a")
    built_in, file = Model(model="local/HuggingFaceTB/SmolLM3-3B"), Model(model="local/a.gguf")
    await ollama.look_up([short])
    assert same_weights(short, tagged) and not same_weights(short, other)
    assert identity_of(short) == identity_of(at_ollama("llama3.2:3b")) != identity_of(tagged)
    assert needs_swap(short, other) and needs_swap(built_in, file)
    assert not any(needs_swap(short, each) for each in (tagged, cloud, hosted, built_in))
    assert not needs_swap(built_in, built_in.at_effort("medium"))
    assert not needs_swap(hosted, Model(model="openai/b"))


@pytest.mark.parametrize("page", [None, {}, {"models": 3}, {"models": [3]}, {"models": [{}]}])
async def test_without_a_sound_listing_the_name_will_do(provider, at_ollama, connect, page):
    provider.pages["/api/tags"] = page
    assert (await chat(session := connect(name="llama3.2:3b"))).answer == "Hi"
    assert session.team.profiles["basic"].terse


async def test_a_launch_asks_no_server_and_a_silent_one_is_waited_for_once(
    at_ollama, connect, monkeypatch
):
    monkeypatch.setattr(ollama, "LISTING_PATIENCE", 0.2)
    callers = []
    async with await asyncio.start_server(lambda _, out: callers.append(out), "127.0.0.1") as mute:
        address = f"http://127.0.0.1:{mute.sockets[0].getsockname()[1]}"
        session = connect(f'[models.far]\nmodel = "ollama_chat/x"\napi_base = "{address}"')
        await asyncio.sleep(0.01)
        assert not callers
        assert [(await chat(session)).answer for _ in range(2)] == ["Hi", "Hi"]
        [caller] = callers
        caller.close()


async def test_two_names_of_one_model_are_one_tier(provider, at_ollama, connect):
    table = f'model = "ollama_chat/llama3.2:3b"\napi_base = "{provider.url}"'
    session = connect(f"[models.advanced]\n{table}", name="llama3.2:latest")
    told = "basic, intermediate and advanced are the same model, so they count as one tier."
    assert told in (await session.send("Hello")).notices
