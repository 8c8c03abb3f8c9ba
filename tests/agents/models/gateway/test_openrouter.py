"""OpenRouter is asked for hosts that collect no prompts, and is told which app asks."""

import pytest

from ponder.agents.models.gateway.openrouter import is_openrouter
from ponder.agents.models.settings import Model
from tests.support.protocols.each import chat
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Refuse

DENY, ALLOW = {"data_collection": "deny"}, {"data_collection": "allow"}


@pytest.fixture
def protocol():
    return OpenAI


@pytest.mark.parametrize(
    ("params", "sent"),
    [
        ({}, DENY),
        ({"provider": ALLOW}, ALLOW),
        ({"extra_body": {"provider": ALLOW}}, ALLOW),
        ({"provider": {"zdr": True}}, DENY | {"zdr": True}),
        ({"extra_body": {"transforms": []}}, DENY),
    ],
)
async def test_hosts_that_collect_prompts_are_denied_unless_allowed(
    provider, connect, params, sent
):
    provider.script(m="Hi")
    turn = await chat(connect(model="openrouter/m", params=params))
    assert provider.requests[0]["provider"] == sent and not turn.notices


async def test_no_refusal_takes_the_choice_of_hosts_away(provider, connect):
    provider.script(m=[Refuse(400, "Provider returned error"), "Hi"])
    await chat(connect(model="openrouter/m", params={"provider": {"zdr": True}}))
    assert [each["provider"] for each in provider.requests] == [DENY | {"zdr": True}]


@pytest.mark.parametrize(
    "said",
    [
        "No endpoints found matching your data policy (Free model training).",
        "No endpoints available matching your guardrail restrictions and data policy.",
    ],
)
async def test_a_model_with_no_such_host_comes_with_the_setting_to_change(provider, connect, said):
    provider.script(m=Refuse(404, said))
    problem = (await chat(connect(model="openrouter/m"))).problem
    assert "no host for m" in problem.cause and 'data_collection = "allow"' in problem.cure
    assert len(provider.requests) == 1


@pytest.mark.parametrize(("headers", "title"), [({}, "ponder"), ({"X-Title": "mine"}, "mine")])
async def test_the_app_is_named(provider, connect, headers, title):
    provider.script(m="Hi")
    await chat(connect(model="openrouter/m", headers=headers))
    sent = provider.requests[0]["headers"]
    assert sent.get_all("X-Title") == [title] and "litellm" not in sent["HTTP-Referer"]


async def test_no_other_server_is_told_any_of_it(provider, connect):
    provider.script(m="Hi")
    await chat(connect())
    assert "provider" not in provider.requests[0] and "ponder" not in str(
        provider.requests[0]["headers"]
    )


@pytest.mark.parametrize(
    ("host", "is_it"),
    [("openrouter.ai", True), ("eu.openrouter.ai", True), ("myopenrouter.ai", False)],
)
def test_it_is_known_by_its_address_too(host, is_it):
    assert is_openrouter(Model(model="openai/m", api_base=f"https://{host}/api/v1")) is is_it
