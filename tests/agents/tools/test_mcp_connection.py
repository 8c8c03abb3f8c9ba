"""Reaching an MCP server: its surroundings, its keys, and how long it may take."""

import asyncio
import sys

import pytest

from ponder.agents import BadInput
from tests.support.mcp_listening import listening
from tests.support.paths import VARIED_SERVER
from tests.support.provider import calling
from tests.support.waiting import listen, until

STDIO = (
    f"command = '{sys.executable}'\nargs = ['{VARIED_SERVER}', '${{env:ARG:-none}}', '${{X}}']\n"
)


@pytest.fixture
def served(team):
    return lambda server: team("chat", f"tools = ['a']\n[mcp.a]\nallow = ['*']\n{server}")


@pytest.fixture(scope="module")
def addresses():
    """The lines of a table that reach the server, by transport."""
    with listening("http") as http, listening("sse") as sse:
        yield {"http": http, "sse": sse}


def result(provider):
    return provider.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_a_header_takes_its_key_from_the_environment(
    provider, served, addresses, monkeypatch, transport
):
    monkeypatch.setenv("MINE", "good")
    provider.script(middle=[calling("a_numbers"), "Done"])
    await served(addresses[transport] + "headers = { X-Key = '${env:MINE}' }").send("Go")
    assert result(provider) == "1\n2"


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize(
    ("lines", "cure"),
    [
        ("", "Give it a token with api_key_env in [mcp.a]"),
        ("api_key_env = 'MINE'", "the key in MINE is valid"),
        ("headers = { X-Key = '${env:MINE}' }", "the headers of [mcp.a]"),
    ],
)
async def test_a_401_says_so_without_the_key(
    provider, served, addresses, monkeypatch, transport, lines, cure
):
    monkeypatch.setenv("MINE", "an-old-password")
    provider.script(middle="Sorry")
    [notice] = (await served(addresses[transport] + lines).send("Go")).notices
    assert "HTTP 401 Unauthorized" in notice and "has expired" in notice and cure in notice
    assert "an-old-password" not in notice + provider.told()


async def test_a_403_on_a_call_names_the_scope(provider, served, addresses):
    provider.script(middle=[calling("a_numbers"), "Sorry"])
    await served(addresses["http"] + "headers = { X-Key = 'reader' }").send("Go")
    assert "HTTP 403 Forbidden" in result(provider) and "files:write" in result(provider)


async def test_any_other_status_is_named(provider, served, addresses):
    provider.script(middle="Sorry")
    turn = await served(addresses["http"] + "headers = { X-Key = 'broken' }").send("Go")
    assert "HTTP 503" in turn.notices[0]


async def test_a_server_gets_its_folder_variables_and_arguments(
    provider, served, home, monkeypatch
):
    monkeypatch.setenv("MINE", "mine")
    (home / "sub").mkdir()
    (home / "sub/.env").write_text("A='from file'\nB=overruled\n")
    session = served(STDIO + "cwd = 'sub'\nenv_file = '.env'\nenv = { B = 'is ${env:MINE}' }")
    for name, value in (("A", "from file"), ("B", "is mine")):
        provider.script(middle=[calling("a_surroundings", name=name), "Done"])
        await session.send("Go")
        assert result(provider) == f"sub {value} ['none', '${{X}}']"


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        (STDIO + "cwd = 'gone'", "gone, is not a folder"),
        (STDIO + "env_file = 'gone'", "gone: cannot be read"),
        ("url = '${env:NOT_SET}'", "NOT_SET is not set"),
        ("url = '${env:NOT_SET:-ftp://h}'", "url must start with http"),
    ],
)
async def test_what_a_server_lacks_is_named(provider, served, lines, complaint):
    provider.script(middle="Sorry")
    assert complaint in (await served(lines).send("Go")).notices[0]


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        (STDIO + "headers = { A = 'b' }", "go with a url"),
        ("url = 'http://h.test'\ncwd = '.'", "go with a command"),
        ("url = 'h.test'", "must start with http"),
        ("url = 'http://h.test'\napi_key_env = 'K'\nheaders = { authorization = 'b' }", "not both"),
    ],
)
async def test_settings_that_do_not_fit_are_refused(served, lines, complaint):
    with pytest.raises(BadInput, match=complaint):
        served(lines)


@pytest.mark.parametrize(
    ("max_time", "silence", "outcome"),
    [
        (3600, None, "Finished"),
        (3600, 700, "did not answer within 600 s"),
        (1500, 400, "still working after its max_time, 1500 s"),
    ],
)
async def test_progress_is_shown_and_extends_the_timeout(
    provider, served, monkeypatch, max_time, silence, outcome
):
    loop, skipped = asyncio.get_running_loop(), [0]
    monkeypatch.setattr(loop, "time", lambda real=loop.time: real() + sum(skipped))
    writers = asyncio.Queue()
    async with await asyncio.start_server(
        lambda _, writer: writers.put_nowait(writer), "127.0.0.1", 0
    ) as pacer:
        provider.script(middle=[calling("a_work", port=pacer.sockets[0].getsockname()[1]), "Done"])
        session = served(STDIO + f"timeout = 600\nmax_time = {max_time}")
        events, turn = listen(session), asyncio.create_task(session.send("Go"))
        writer = await asyncio.wait_for(writers.get(), 30)
        for number in (1, 2, 3):
            skipped.append(400)
            writer.write(b"%d\n" % number)
            await until(lambda shown=f"Working ({number} of 9)": shown in str(events))
        if silence:
            skipped.append(silence)
            await turn
        writer.close()
        await turn
    assert outcome in result(provider)
