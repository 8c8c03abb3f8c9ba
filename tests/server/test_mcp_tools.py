"""`ponder mcp`, through the MCP SDK's own client."""

import asyncio
import json
import os
import time

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult

from ponder.server.mcp_api.tools import make_server
from tests.support import every_agent
from tests.support.paths import PONDER
from tests.support.provider import Refuse, Say, asking, considered, shape_of
from tests.support.waiting import until

ASKS_FIRST = '[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]'


async def result_of(client, tool="ask", **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def verdict(word):
    return json.dumps({"verdict": word})


async def test_the_command_answers_with_progress_though_a_plugin_prints(provider, configure, home):
    (home / "noisy.py").write_text("print('loading')")
    configure('plugins = ["noisy.py"]')
    provider.script(small=considered("Lyon", 3, "a guess"), middle=considered("Paris", 9))
    reports = []

    async def note(progress, total, message):
        reports.append(message)

    command = StdioServerParameters(command=str(PONDER), args=["mcp"], env=dict(os.environ))
    async with Client(command) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["ask", "check"]
        result = await client.call_tool("ask", {"question": "Capital?"}, progress_callback=note)
    told = result.structured_content
    assert (told["answer"], told["confidence"], told["answered_by"]) == ("Paris", 9, "intermediate")
    assert "↑ basic 3/10 · a guess" in reports


async def test_an_answer_is_checked_against_documents(provider, start):
    reply = 'No, it opens at nine [1].\n\n[1] hours.txt: "We open at nine on weekdays."'
    provider.script(small=[considered(reply, 9), verdict("wrong")])
    documents = [{"name": "hours.txt", "text": "We open at nine on weekdays."}]
    async with Client(make_server(start(), None)) as client:
        told = await result_of(
            client, "check", question="When?", answer="At ten", documents=documents
        )
    assert (told["verdict"], told["confidence"]) == ("wrong", 9) and "At ten" in provider.told()
    assert [(each["source"], each["verified"]) for each in told["sources"]] == [("hours.txt", True)]


@pytest.mark.parametrize(
    ("review", "concluded", "expected"),
    [
        ('Verdict: wrong. It is 391, so I cannot give the verdict "right".', "wrong", "wrong"),
        ("I cannot give a verdict right now.", "undecided", "undecided"),
        ("Verdict: ~~right~~ wrong", "wrong", "wrong"),
        ("Ja, das stimmt.", "right", "right"),
        ("Verdict: right", "not right", "undecided"),
    ],
)
async def test_the_verdict_is_asked_of_the_model_that_wrote_the_review(
    provider, start, review, concluded, expected
):
    provider.script(small=considered("Hm", 2), middle=considered(review, 9))
    provider.otherwise = lambda request: verdict(concluded)
    async with Client(make_server(start(), None)) as client:
        told = await result_of(client, "check", question="17 times 23?", answer="381")
    assert (told["verdict"], told["answer"]) == (expected, review) and review in provider.told()
    assert set(provider.models_called[1:]) == {"middle"} and told["calls"] == len(provider.requests)
    assert ("There is no verdict" in str(told["notices"])) == (concluded == "not right")


@pytest.mark.parametrize(
    ("agent", "review"),
    [
        ("escalate", considered("Verdict: right", 3)),
        ("escalate", "[open]\nVerdict: right"),
        ("chat", Say("Verdict: right, but", finish="length")),
    ],
)
async def test_an_unsure_open_or_cut_off_review_gives_no_verdict(provider, start, agent, review):
    provider.otherwise = lambda request: verdict("right") if shape_of(request) else review
    async with Client(make_server(start(), None)) as client:
        told = await result_of(client, "check", question="Q", answer="A", agent=agent)
    assert told["verdict"] == "undecided" and not any(map(shape_of, provider.requests))


@pytest.mark.parametrize("agent", ["chat", "reason", "basic"])
async def test_other_agents_give_a_verdict_too(provider, start, agent):
    provider.rule = lambda request: verdict("wrong") if shape_of(request) == "Conclusion" else None
    provider.otherwise = every_agent.reply_to
    async with Client(make_server(start(), None)) as client:
        told = await result_of(client, "check", question="Q", answer="A", agent=agent)
    assert told["verdict"] == "wrong"


async def test_a_check_goes_on_after_a_reply_that_took_a_day(provider, start, monkeypatch):
    provider.script(small=[asking("In what base?"), considered("It is.", 9), verdict("right")])

    async def user(context, params):
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 24 * 3600)
        return ElicitResult(action="accept", content={"answer": "Two"})

    async with Client(make_server(start(), None), elicitation_callback=user) as client:
        assert (await result_of(client, "check", question="1+1?", answer="10"))[
            "verdict"
        ] == "right"


async def test_a_cut_off_answer_says_so(provider, start):
    provider.script(middle=Say("One two", finish="length"))
    async with Client(make_server(start(), None)) as client:
        told = await result_of(client, question="Count", agent="chat")
    assert "cut off" in told["next_step"] and "cut off" in told["notices"][0]


async def test_an_error_comes_with_the_turns_notices(provider, configure, start):
    configure('[agents.chat]\ntools = ["gone"]\n[mcp.gone]\ncommand = "no-such-program"')
    provider.script(middle=Refuse(402))
    async with Client(make_server(start(), None)) as client:
        result = await client.call_tool("ask", {"question": "Hi", "agent": "chat"})
    assert result.is_error and "has to do without gone" in result.content[0].text


async def test_a_session_does_not_keep_the_folder_of_an_earlier_server(provider, start, tmp_path):
    provider.otherwise = lambda request: "Fine"
    async with Client(make_server(start(), str(tmp_path))) as client:
        first = await result_of(client, question="Hi", agent="chat")
    async with Client(make_server(start(), None)) as client:
        await result_of(client, question="Read the files", session=first["session"])
    assert ["tools" in request for request in provider.requests] == [True, False]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_questions_and_approvals_are_put_to_the_user(provider, configure, start, mode):
    configure(ASKS_FIRST)
    provider.script(
        small=[asking("From where?"), considered("Far", 2)], large=considered("9 km", 9)
    )
    asked, answers = [], iter(["Lima", "yes"])

    async def user(context, params):
        asked.append(params.message)
        return ElicitResult(action="accept", content={"answer": next(answers)})

    async with Client(make_server(start(), None), mode=mode, elicitation_callback=user) as client:
        assert (await result_of(client, question="How far?"))["answer"] == "9 km"
    assert asked == ["From where?", "Send this question to advanced (large)?"]
    assert provider.models_called == ["small", "small", "large"]


async def test_an_assistant_can_pass_an_answer_on_but_cannot_approve(provider, configure, start):
    configure(ASKS_FIRST)
    provider.script(small=[asking("From where?"), considered("Far", 2)])
    async with Client(make_server(start(), None)) as client:
        first = await result_of(client, question="How far?")
        second = await result_of(client, question="Lima", session=first["session"])
        refused = await client.call_tool("ask", {"question": "yes", "session": first["session"]})
    assert (first["question"]["text"], second["question"]["kind"]) == ("From where?", "tier")
    assert refused.is_error and provider.models_called == ["small", "small"]


async def test_faults_are_errors_and_the_users_own_sessions_are_out_of_reach(provider, start):
    provider.script(middle=["Private", Refuse(402)])
    await (own := start().session()).send("Hi", "chat")
    async with Client(make_server(start(), None)) as client:
        for arguments, words in [
            ({"session": own.id}, "no served session"),
            ({"agent": "chatt"}, 'Did you mean "chat"'),
            ({"agent": "chat"}, "out of credit"),
        ]:
            result = await client.call_tool("ask", {"question": "Hi"} | arguments)
            assert result.is_error and words in result.content[0].text


async def test_a_cancelled_call_stops_the_spending(provider, start):
    provider.script(middle=Say("One two", hold_at="two", keeps_alive=True))
    async with Client(make_server(start(), None), mode="legacy") as client:
        call = asyncio.create_task(client.call_tool("ask", {"question": "Count", "agent": "chat"}))
        await until(lambda: provider.requests)
        call.cancel()
        await until(provider.hung_up.is_set)
    assert len(provider.requests) == 1
