"""What the runtime refuses, cuts or masks is told to the clients of both servers."""

import pytest
from mcp import Client

from ponder.agents import register_tool
from ponder.server.mcp_api.tools import make_server
from tests.support import every_agent
from tests.support.provider import Say, calling, considered, shape_of
from tests.support.serving import said

KEY = "made-up-key-0123456789"


@pytest.fixture
def call(start):
    async def call(tool="ask", **arguments):
        async with Client(make_server(start(), None)) as client:
            return await client.call_tool(tool, {"question": "When?"} | arguments)

    return call


@pytest.mark.parametrize("agent", ["chat", "escalate", "reason", "reflect", "troubleshoot"])
async def test_a_cut_off_answer_is_never_given_as_whole(serve, call, provider, agent):
    def reply_to(request):
        if shape_of(request):
            return every_agent.reply_to(request)
        return Say("[sure 9]\nIt opens at", finish="length")

    provider.rule, talk, client = reply_to, ["When?"], await serve()
    while True:
        reply = await client.chat.completions.create(model=agent, messages=said(*talk))
        if not reply.ponder["question"]:
            break
        talk += [reply.choices[0].message.content, "In Lisbon"]
    assert (reply.choices[0].finish_reason, reply.ponder["outcome"]) == ("length", "limit")
    told = (await call(agent=agent)).structured_content
    while told["question"]:
        told = (await call(question="In Lisbon", session=told["session"])).structured_content
    assert told["outcome"] == "limit" and "cut off" in told["next_step"]


@pytest.mark.parametrize(
    ("millions", "limit"), [([11], "10,000,000 characters"), ([7, 7, 7], "20,000,000 characters")]
)
async def test_documents_past_the_limits_are_refused(call, provider, millions, limit):
    texts = ("word " * 200_000 * each for each in millions)
    result = await call(documents=[{"name": str(n), "text": t} for n, t in enumerate(texts)])
    assert result.is_error and limit in result.content[0].text and not provider.requests


async def test_a_mask_in_a_document_is_told(call, provider, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    provider.script(small=considered("At nine", 9))
    result = await call(documents=[{"name": "notes", "text": f"Use {KEY} at nine."}])
    assert "SHOP_API_KEY" in str(result.structured_content["notices"])
    assert KEY not in provider.told()


async def test_a_mask_in_a_tools_result_is_told(serve, provider, configure, monkeypatch):
    @register_tool
    def settings() -> str:
        return f"Use {KEY}."

    monkeypatch.setenv("SHOP_API_KEY", KEY)
    configure('[agents.chat]\ntools = ["settings"]')
    provider.script(middle=[calling("settings"), "Done"])
    reply = await (await serve()).chat.completions.create(model="chat", messages=said("Look"))
    assert "SHOP_API_KEY" in str(reply.ponder["notices"]) and KEY not in provider.told()
