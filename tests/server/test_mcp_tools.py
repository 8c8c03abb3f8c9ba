"""`ponder mcp`, through the MCP SDK's own client."""

import asyncio
import os
import time

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult

from ponder.server.mcp_api.tools import make_server
from tests.support.checks import claims, program, verdicts
from tests.support.paths import PONDER
from tests.support.provider import Refuse, Say, asking, considered, told
from tests.support.waiting import until

ASKS_FIRST = '[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]'


async def result_of(client, tool="ask", **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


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


@pytest.mark.parametrize(
    ("judged", "verdict"),
    [("supported", "right"), ("contradicted", "wrong"), ("unknown", "undecided")],
)
async def test_an_answer_is_checked_against_documents(provider, start, judged, verdict):
    provider.script(large=[claims("It opens at ten."), verdicts(judged)])
    documents = [{"name": "hours.txt", "text": "It opens at nine on weekdays."}]
    async with Client(make_server(start(), None)) as client:
        told = await result_of(
            client, "check", question="When?", answer="At ten", documents=documents
        )
    assert (told["verdict"], told["claims"][0]["verdict"]) == (verdict, judged)
    assert "At ten" in provider.told(0) and "nine on weekdays" in provider.told(1)


@pytest.mark.parametrize("agent", ["escalate", "chat", "reason", "basic"])
async def test_a_sum_is_checked_blind_by_the_agents_ablest_model(provider, start, agent):
    provider.rule = lambda request: (
        program("print(17 * 23)") if "Python" in told(request) else "391"
    )
    async with Client(make_server(start(), None)) as client:
        result = await result_of(
            client, "check", question="17 times 23?", answer="381", agent=agent
        )
    assert (result["verdict"], result["standing"]) == ("wrong", "disputed")
    assert [each["check"] for each in result["checks"]] == ["program", "second_opinion"]
    assert not any("381" in told(request) for request in provider.requests)
    assert set(provider.models_called) == {{"chat": "middle", "basic": "small"}.get(agent, "large")}


async def test_a_question_goes_on_after_a_reply_that_took_a_day(provider, start, monkeypatch):
    provider.script(small=[asking("In what base?"), considered("10", 9)])

    async def user(context, params):
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 24 * 3600)
        return ElicitResult(action="accept", content={"answer": "Two"})

    async with Client(make_server(start(), None), elicitation_callback=user) as client:
        assert (await result_of(client, question="1+1?"))["answer"] == "10"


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
