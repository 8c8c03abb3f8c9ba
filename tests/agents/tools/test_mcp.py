import asyncio
import socket
import subprocess
import sys

import psutil
import pytest

from ponder.agents import BadInput, Workspace
from tests.support.paths import SERVER
from tests.support.provider import calling, told
from tests.support.waiting import until

STDIO = f"command = '{sys.executable}'\nargs = ['{SERVER}']\n"
ALLOWED = STDIO + 'allow = ["*"]\n'


@pytest.fixture
def served(team):
    return lambda server, tools="notes": team("chat", f'tools = ["{tools}"]\n[mcp.notes]\n{server}')


@pytest.fixture
def notes(home):
    return lambda: (home / "notes.txt").read_text().split() if (home / "notes.txt").exists() else []


def results(provider):
    return [each["content"] for each in provider.requests[-1]["messages"] if each["role"] == "tool"]


async def test_a_call_waits_for_approval_across_a_restart(provider, served, start, notes):
    provider.script(middle=[*(calling("notes_write", text=text) for text in "ab"), "Done"])
    turn = await served(STDIO).send("Go")
    assert (turn.question.kind, turn.question.options) == (
        "tool",
        ["yes", "for this session", "no"],
    )
    assert "text: a" in turn.question.text and notes() == []

    session = start().latest_session()
    with pytest.raises(BadInput, match="Answer yes or"):
        await session.answer("perhaps")
    assert "text: b" in (await session.answer("y")).question.text
    turn = await session.answer("no")
    assert (turn.answer, notes(), len(provider.requests)) == ("Done", ["a"], 3)
    assert results(provider) == ["Wrote a", "Error: The user did not allow this call."]


async def test_approval_for_the_session_covers_that_tool_in_that_session(
    provider, served, start, notes
):
    write = calling("notes_write", text="a")
    provider.script(middle=[write, write, "Done", write, calling("notes_pid"), write])
    session = served(STDIO)
    await session.send("Go")
    assert (await session.answer("for this session")).answer == "Done"
    workspace = start()
    turn = await workspace.latest_session().send("Again")
    assert "notes_pid" in turn.question.text and notes() == ["a"] * 3
    assert (await workspace.session().send("Anew")).question is not None


async def test_the_config_allows_a_tool_and_the_server_ends_with_ponder(provider, served):
    served(STDIO + 'allow = ["pid"]', "notes.pid")
    provider.script(middle=[calling("notes_pid"), "Done"])
    async with Workspace() as workspace:
        assert (await workspace.session().send("Go")).answer == "Done"
        assert len(provider.requests[0]["tools"]) == 1
        server = psutil.Process(int(results(provider)[0]))
    await until(lambda: not server.is_running())


@pytest.mark.parametrize(
    ("tool", "complaint"),
    [("fail", "Error executing tool"), ("die", "out of cheese"), ("hang", "did not answer within")],
)
async def test_a_fault_is_seen_by_model_and_user_and_the_next_call_works(
    provider, served, capfd, home, monkeypatch, tool, complaint
):
    loop, skipped = asyncio.get_running_loop(), []
    monkeypatch.setattr(loop, "time", lambda real=loop.time: real() + sum(skipped))
    provider.script(middle=[calling(f"notes_{tool}"), calling("notes_write", text="a"), "Done"])
    sending = asyncio.create_task(served(ALLOWED).send("Go"))
    if tool == "hang":
        await until((home / "hanging").exists)
        skipped.append(61)
    turn = await sending
    assert complaint in results(provider)[0] and results(provider)[1] == "Wrote a"
    assert turn.asides[0].status == "failed" and complaint in turn.asides[0].note
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("server", "complaint"),
    [
        ('command = "no-such-program"', "no-such-program"),
        (STDIO + 'pass_env = ["NOT_SET"]', "NOT_SET is not set"),
    ],
)
async def test_a_server_that_cannot_start_is_told_to_both(provider, served, server, complaint):
    provider.script(middle="Sorry")
    turn = await served(server).send("Go")
    assert turn.answer == "Sorry" and complaint in turn.notices[0] and complaint in provider.told()


async def test_a_server_over_http(provider, served, home, notes):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = psutil.Popen([sys.executable, SERVER, str(port)], cwd=home, stderr=subprocess.DEVNULL)
    provider.script(middle=[calling("notes_write", text="a"), "Done", "Sorry"])
    session = served(f'url = "http://127.0.0.1:{port}/mcp"\nallow = ["write"]')
    try:
        await until(lambda: any(each.status == "LISTEN" for each in server.net_connections()))
        assert (await session.send("Go")).answer == "Done" and notes() == ["a"]
    finally:
        server.kill()
        server.wait()
    assert "The MCP server notes failed" in (await session.send("Again")).notices[0]


async def test_a_grant_never_overrules_a_no_in_a_chat_beside_it(provider, team, notes):
    def rule(request):
        if "tools" not in request or request["messages"][-1]["role"] == "tool":
            return "Done"
        return calling("notes_write", text="refused" if "FIRST" in told(request) else "allowed")

    provider.rule = rule
    session = team(
        "nested",
        """chats = [
    { name = "a", recipient = "deeper", message = "FIRST" },
    { name = "b", recipient = "chat", prerequisites = [] },
]
[agents.deeper]
kind = "nested"
chats = [{ name = "x", recipient = "chat" }]
[agents.chat]
tools = ["notes"]
[mcp.notes]
"""
        + STDIO,
    )
    assert "refused" in (await session.send("Go")).question.text
    await session.answer("no")
    turn = await session.answer("for this session")
    assert (turn.answer, turn.notices, notes()) == ("Done", [], ["allowed"])
