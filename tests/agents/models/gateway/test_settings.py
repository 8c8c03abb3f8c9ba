"""A model's effort, params and headers reach it, or a notice says that they do not."""

from unittest.mock import MagicMock

import pytest

from ponder.agents import BadInput, register_tool
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import user
from tests.support.config import STATED
from tests.support.protocols.anthropic import Anthropic
from tests.support.protocols.each import chat, only
from tests.support.protocols.gemini import Gemini
from tests.support.protocols.ollama import Ollama
from tests.support.protocols.openai import OpenAI
from tests.support.protocols.responses import Responses
from tests.support.provider import Refuse, Say, considered


@pytest.fixture(autouse=True)
def says_hi(provider):
    provider.otherwise = lambda request: "Hi"


@pytest.mark.parametrize(
    ("protocol", "name", "effort", "sent"),
    [
        (OpenAI, "m", "high", "'reasoning_effort': 'high'"),
        (OpenAI, "gpt-6-luna", "off", "'reasoning_effort': 'none'"),
        (Responses, "gpt-6-luna", "low", "'effort': 'low'"),
        (Anthropic, "claude-opus-5-5", "medium", "'effort': 'medium'"),
        (Anthropic, "claude-haiku-5-5", "off", "'type': 'disabled'"),
        (Gemini, "gemini-pro-latest", "high", "'thinkingLevel': 'high'"),
        (Ollama, "m", "off", "'think': False"),
    ],
)
async def test_effort_goes_in_each_providers_form(provider, connect, name, effort, sent):
    turn = await chat(connect(name=name, reasoning_effort=effort))
    assert sent in str(provider.requests[0]["raw"]) and not turn.notices


@pytest.mark.parametrize(
    ("protocol", "name", "settings", "notice"),
    [
        (OpenAI, "gpt-4o", {"reasoning_effort": "low"}, 'cannot take reasoning_effort = "low"'),
        (Anthropic, "claude-opus-5-5", {"temperature": 0.2}, "cannot take temperature = 0.2"),
        (Anthropic, "claude-opus-5-5", {"seed": 7}, "cannot take seed = 7"),
        (Anthropic, "claude-opus-5-5", {"reasoning_effort": "off"}, "so it thinks a little"),
        (Gemini, "gemini-pro-latest", {"reasoning_effort": "off"}, "so it thinks a little"),
        (Responses, "gpt-6-luna", {"seed": 7}, "cannot take seed = 7"),
        (Ollama, "m", {"reasoning_effort": "low"}, "has no levels of reasoning_effort"),
    ],
)
async def test_a_setting_that_is_not_sent_is_named(connect, name, settings, notice):
    session = connect(name=name, **settings)
    for _ in range(2):
        turn = await chat(session)
        assert turn.answer == "Hi" and [notice in each for each in turn.notices] == [True]


@only(OpenAI)
async def test_a_setting_that_the_server_refuses_is_named_and_not_tried_again(provider, connect):
    refusal = Refuse(400, "Unsupported parameter: 'top_k' is not supported with this model.")
    provider.rule = lambda request: refusal if "top_k" in request else None
    session = connect(params={"top_k": 5, "top_p": 0.9})
    for _ in range(2):
        assert (await chat(session)).notices == ["m cannot take top_k = 5, so it was left out."]
    assert [request["top_p"] for request in provider.requests] == [0.9] * 3


async def test_params_and_headers_are_passed_on(provider, connect):
    turn = await chat(connect(params={"top_p": 0.9}, headers={"X-Team": "blue"}))
    request = provider.requests[0]
    assert "0.9" in str(request["raw"]) and request["headers"]["X-Team"] == "blue"
    assert not turn.notices


@only(OpenAI)
@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"params": {"stream": False}}, 'cannot hold "stream"'),
        ({"params": {"mock_response": "Hi"}}, 'cannot hold "mock_response"'),
        ({"params": {"temperature": 1}}, "a key of the model's table"),
        ({"headers": {"X-Team": "a\nb"}}, '"X-Team" cannot be sent'),
        ({"reasoning_effort": "extreme"}, "reasoning_effort"),
    ],
)
async def test_a_bad_setting_is_refused_at_the_start(connect, settings, said):
    with pytest.raises(BadInput, match=said):
        connect(**settings)


@only(OpenAI)
async def test_a_model_can_be_spared_the_schema(provider, connect):
    provider.script(m=considered("Lima", 9))
    assert (await connect(json_schema=False).send("Where?")).answer == "Lima"
    assert "response_format" not in provider.requests[0]


@only(OpenAI)
async def test_an_empty_reply_under_a_schema_is_tried_without(provider, connect):
    answer = considered("Lima", 9)
    provider.rule = lambda sent: Say("", reasoning=answer) if "response_format" in sent else answer
    turn = await connect(STATED).send("Where?")
    assert (turn.answer, turn.usage.calls) == ("Lima", 2)


@only(Gemini)
@pytest.mark.parametrize(("name", "asks"), [("gemini-flash-latest", None), ("unlisted", True)])
async def test_a_model_listed_without_logprobs_is_not_asked_for_them(provider, connect, name, asks):
    provider.rule = lambda request: considered("Lima", 9)
    await connect(name=name).send("Where?")
    assert [request["logprobs"] for request in provider.requests] == [asks]


@only(Responses)
async def test_a_tool_keeps_its_optional_arguments_on_the_responses_route(provider, connect):
    @register_tool
    def weather(city: str, unit: str = "C"):
        return f"20 {unit} in {city}"

    provider.script(m=[Say("", calls=[("weather", '{"city": "Lima"}')]), "Warm"])
    turn = await chat(connect('[agents.chat]\ntools = ["weather"]'))
    [tool] = provider.requests[0]["tools"]
    assert (tool["strict"], tool["parameters"]["required"]) == (False, ["city"])
    assert turn.answer == "Warm" and "20 C in Lima" in provider.told()


@only(Ollama)
@pytest.mark.parametrize("is_optional", [False, True])
async def test_only_the_users_own_effort_is_missed(provider, connect, start, is_optional):
    provider.pages["/api/show"] = {"capabilities": ["completion"]}
    provider.script(m="Hi")
    model = connect(reasoning_effort="low").team.models["basic"]
    request, watcher = Request(messages=[user("Hi")], is_effort_optional=is_optional), MagicMock()
    await start().gateway.complete(model, request, watcher)
    assert watcher.notice.called is not is_optional
