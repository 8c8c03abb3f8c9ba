"""The `serve` command as a process, and `ask` beside it."""

import asyncio
import json
import signal
import socket
import stat
import subprocess
import sys
from unittest.mock import Mock

import openai
import pytest

from ponder.agents.models.calls import Request, ToolSpec
from ponder.agents.models.history import Summary
from ponder.agents.models.messages import Volatile, system
from ponder.agents.runtime.attachments import Attachment, Pages, with_attachments
from ponder.agents.store.receipts import read_receipt
from ponder.server.hand_over import channel
from ponder.server.hand_over.address import socket_for, sockets_folder
from ponder.server.hand_over.client import HandingGateway
from tests.support.paths import PONDER
from tests.support.provider import Refuse, Say, considered
from tests.support.serving import KEY, client_for, said
from tests.support.waiting import until

SAYS_IF_IT_LOADED_LITELLM = """import sys; from ponder.cli.main import run
code = run(sys.argv[1:]); print("litellm" in sys.modules, file=sys.stderr); sys.exit(code)"""


def ask(*arguments):
    command = [sys.executable, "-c", SAYS_IF_IT_LOADED_LITELLM, "ask", *arguments]
    return subprocess.run(command, input="", capture_output=True, text=True)


async def test_it_keeps_a_private_key_and_lets_a_turn_finish_on_sigterm(
    serve_command, provider, home
):
    provider.script(middle=(reply := Say("One two", hold_at="two")))
    server, path = serve_command(), home / "serve.key"
    assert str(path) in server.key_line and stat.S_IMODE(path.stat().st_mode) == 0o600
    async with client_for(server.url, path.read_text().strip()) as client:
        asked = asyncio.create_task(
            client.chat.completions.create(model="chat", messages=said("Hi"))
        )
        await until(lambda: provider.requests)
        server.terminate()
        await asyncio.to_thread(next, (line for line in server.stderr if "finish" in line))
        reply.release.set()
        assert (await asked).choices[0].message.content == "One two"
    assert server.wait() == 0 and not socket_for(home / "config.toml").exists()


async def test_ask_hands_its_calls_over(
    serve_command, provider, start, monkeypatch, tmp_path, tmp_path_factory, home
):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("run")))
    monkeypatch.setenv("PONDER_SERVE_KEY", KEY)
    server = serve_command()
    assert not (home / "serve.key").exists()
    monkeypatch.delenv("PONDER_SERVE_KEY")
    (folder := tmp_path / "elsewhere").mkdir()
    (folder / "notes.txt").write_text("The capital is Paris.")
    monkeypatch.chdir(folder)

    provider.script(
        small=considered("Lyon", 3, "a guess"), middle=[considered("Paris", 9), Refuse(402)]
    )
    answered, failed = ask("Capital? @notes.txt"), ask("--agent", "chat", "--json", "Hi")
    assert (answered.returncode, answered.stdout) == (0, "Paris\n")
    assert "↑ basic 3/10" in answered.stderr and answered.stderr.endswith("False\n")
    assert "The capital is Paris." in provider.told(1)
    assert failed.returncode == 1 and "out of credit" in json.loads(failed.stdout)["error"]

    provider.script(middle=Say("One two", hold_at="two", keeps_alive=True))
    command = [PONDER, "ask", "--agent", "chat", "--events", "--no-stdin", "Count"]
    stopped = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
    while b'"delta"' not in await stopped.stdout.readline():
        pass
    stopped.send_signal(signal.SIGINT)
    assert await stopped.wait() == 130
    await until(provider.hung_up.is_set)
    assert start().latest_session().last.usage.calls == 1

    server.send_signal(signal.SIGSTOP)
    provider.script(middle="Alone")
    alone = ask("--agent", "chat", "Hi")
    server.kill()
    assert alone.stdout == "Alone\n" and alone.stderr.endswith("True\n")


async def test_a_handed_call_keeps_to_the_budget_and_outlasts_a_suspended_server(
    serve_command, provider, configure, start, monkeypatch, tmp_path_factory, home
):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("run")))
    configure("[budget]\nturn_usd = 0.01")
    server, workspace = serve_command(), start()
    workspace.gateway = HandingGateway(socket_for(home / "config.toml"))
    assert (await workspace.session().send("word " * 20_000, "chat")).question.kind == "budget"
    assert not provider.requests

    provider.script(middle=[Say("One two", hold_at="two"), "Alone"])
    session = workspace.session()
    asked = asyncio.create_task(session.send("Count", "chat"))
    await until(lambda: session.last and session.last.written)
    server.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(channel, "PULSE", 0.01)
    try:
        turn = await asyncio.wait_for(asked, 30)
    finally:
        server.kill()
    assert turn.answer == "Alone" and "stopped answering" in turn.notices[0]
    assert turn.usage.calls == read_receipt(workspace.store, None).calls == 2


def test_another_config_key_or_an_open_folder_is_not_served(configure, home, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    sockets_folder().mkdir(0o700)
    sockets = {socket_for(config := home / "config.toml"), socket_for(config)}
    configure("[budget]\nturn_calls = 3")
    sockets.add(socket_for(config))
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    sockets.add(socket_for(config))
    sockets_folder().chmod(0o755)
    assert len(sockets) == 3 and socket_for(config) is None


def test_a_request_crosses_the_socket_whole():
    file = Attachment(name="a.pdf", text="one two", pages=Pages(unit="page", starts=(0, 4)))
    messages = [
        *system(Volatile("Late")),
        Summary("So far", 3).as_message(),
        with_attachments("Hi", [file]),
    ]
    tools = (ToolSpec(name="look", description="Looks."),)
    request = Request(messages=messages, tools=tools, briefing="It is Monday.")
    channel.put(writer := Mock(is_closing=lambda: False), "complete", request)
    _, sent = json.loads(*writer.write.call_args.args)
    assert channel.request_of(sent) == request


@pytest.mark.usefixtures("configure")
def test_a_port_that_is_taken_is_bad_input(ponder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = ponder("serve", "--port", str(taken.getsockname()[1]))
    assert result.code == 2 and "Address already in use" in result.err


async def test_a_second_signal_ends_a_turn_with_an_error_that_clients_can_read(
    serve_command, provider, monkeypatch
):
    monkeypatch.setenv("PONDER_SERVE_KEY", KEY)
    provider.script(middle=Say("One two", hold_at="two"))
    server = serve_command()
    async with client_for(server.url) as client:
        asked = asyncio.create_task(
            client.chat.completions.create(model="chat", messages=said("Hi"))
        )
        await until(lambda: provider.requests)
        server.terminate()
        await asyncio.to_thread(next, (line for line in server.stderr if "finish" in line))
        server.terminate()
        with pytest.raises(openai.InternalServerError, match="server was stopped"):
            await asked
    assert server.wait() == 0 and server.stderr.read() == ""


@pytest.mark.usefixtures("configure")
def test_mcp_ends_on_sigterm_though_its_input_stays_open():
    with subprocess.Popen([PONDER, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate()
        assert server.wait(30) == 0
