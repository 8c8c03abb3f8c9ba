import json
import os
import subprocess
import sys

import pytest

from ponder.agents import BadInput, Chat, Failure, Pattern, Reply
from ponder.agents.formats.export import Export
from ponder.agents.setup.init_template import write_config
from ponder.agents.store.drafts import Draft, DraftSlot
from ponder.agents.text.api_keys import KEY_VARIABLES, is_key, without_keys
from ponder.agents.text.clean import one_line
from tests.support.paths import ROOT
from tests.support.provider import Provider, Refuse, Say, calling
from tests.support.team_replies import obliging

KEY = "sk-test-0123456789abcdefghijklmnopqrstuvwxyz"


@pytest.fixture
def keyed(configure, monkeypatch):
    """The key is in a variable whose name does not give it away."""
    monkeypatch.setenv("WORK_LOGIN", KEY)
    configure(intermediate='api_key_env = "WORK_LOGIN"')
    yield
    KEY_VARIABLES.clear()


def stored(home):
    return b"".join(path.read_bytes() for path in home.glob("sessions.db*")).decode("latin-1")


def leak():
    return f"WORK_LOGIN={KEY}"


def fail():
    raise ValueError("x" * 170 + KEY)


class Failing(Pattern):
    async def reply(self, turn):
        raise Failure(f"{KEY} was refused.")


async def test_a_key_in_an_error_or_a_tools_result_goes_no_further(keyed, start, provider, home):
    workspace = start(agents={"tools": Chat(tools=[leak, fail]), "failing": Failing()})
    provider.script(middle=[Refuse(401, f"Bad key {KEY}"), calling("leak"), calling("fail"), "Ok"])
    session = workspace.session()
    turns = [await session.send("Go", agent) for agent in ("chat", "tools", "failing")]
    assert provider.requests[0]["key"] == f"Bearer {KEY}"
    exported = Export("json").of(workspace.store, workspace.store.session(session.id)).decode()
    sent = str(provider.requests[-1]["messages"])
    for text in (stored(home), exported, sent, *map(repr, turns), str(BadInput(KEY))):
        assert KEY[:12] not in text and "[key:WORK_LOGIN]" in text


async def test_a_key_that_is_pasted_attached_or_echoed_is_not_stored(keyed, start, provider, home):
    provider.script(middle=Say(f"You sent {KEY}", reasoning=KEY))
    (home / "env").write_text(KEY)
    workspace = start()
    session = workspace.session()
    await session.send(f"Is this the one that I use at work: {KEY}", "chat", [home / "env"])
    DraftSlot(workspace.store, session.id).save(session.id, Draft(text=KEY))
    assert KEY[:12] not in stored(home)
    assert workspace.session(session.id).last.answer == "You sent [key:WORK_LOGIN]"


class Halved(Pattern):
    async def reply(self, turn):
        return Reply(text="Half \ud83c")


async def test_a_lone_surrogate_from_the_users_own_agent_is_stored_mended(start):
    workspace = start(agents={"mine": Halved()})
    await (session := workspace.session()).send("Go", "mine")
    assert workspace.session(session.id).last.answer == "Half \ufffd"


def test_only_what_looks_like_a_key_is_blanked_even_if_it_is_cut_short(monkeypatch):
    for number, value in enumerate([KEY, "not-needed-here", "123456789012", "/home/me2/id_rsa"]):
        monkeypatch.setenv(f"A{number}_KEY", value)
        assert without_keys(f"{value}.") == ("[key:A0_KEY]." if value == KEY else f"{value}.")
    assert without_keys(one_line(f"Is {KEY} mine?", 30)) == "Is [key:A0_KEY]…"


async def test_all_that_ponder_writes_is_private(provider, start, home, tmp_path, monkeypatch):
    monkeypatch.setenv("PONDER_HOME", str(data := tmp_path / "new"))
    provider.script(middle="Hello")
    (home / "config.toml").chmod(0o644)
    mask = os.umask(0)
    try:
        workspace = start(config=home / "config.toml")
        await workspace.session().send("Hi", "chat")
        workspace.preferences.write()
        backup = write_config(home / "config.toml", "", replace=True)
    finally:
        os.umask(mask)
    assert {"sessions.db-wal", "sessions.db-shm", "preferences.json"} < {
        path.name for path in data.iterdir()
    }
    for path in (data, *data.iterdir(), backup, home / "config.toml"):
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_whole_chat_connects_only_to_its_endpoint(provider, configure):
    provider.otherwise = obliging
    provider.script(middle=[Say("Cut", finish=None), Refuse(500), "See ![a](http://a.invalid/a)"])
    other = Provider()  # The guard must notice this one, or it would prove nothing.
    try:
        ports = map(str, [provider.server_port, other.server_port])
        command = [sys.executable, "-P", ROOT / "tests/support/guarded_chat.py", *ports]
        direct = {name: v for name, v in os.environ.items() if not name.lower().endswith("_proxy")}
        done = subprocess.run(command, capture_output=True, text=True, env=direct, timeout=300)
    finally:
        other.close()
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["statuses"] == ["finished"] * 5 and report["allowed"]
    # The OpenAI client has Python ask `uname` for the platform's name.
    refused = [each for each in report["refused"] if "'uname'" not in each]
    assert refused == [f"socket.connect ('127.0.0.1', {other.server_port})"]


@pytest.mark.parametrize(
    ("name", "value", "is_one"),
    [
        ("CACHE_KEY", "build-cache-v12", False),
        ("SORT_KEY", "created_at_2024_desc", False),
        ("OBJECT_KEY", "backups/2026/db.sql", False),
        ("SSH_PRIVATE_KEY", "/home/me2/id_rsa", False),
        ("GROQ_API_KEY", "plain-words-key-1", True),
        ("DB_PASSWORD", "hunter2hunter2", True),
        ("MAPS_KEY", "AIzaSyD4x8k2LmQ9", True),
        ("SECRET_KEY_BASE", "9f86d081884c7d659a2f", True),
    ],
)
def test_what_counts_as_a_key(name, value, is_one):
    assert is_key(name, value) is is_one


class Careful(Pattern):
    async def reply(self, turn):
        said = await turn.call("basic", turn.conversation())
        await turn.ask(f"Run {said.text}?")
        return Reply(text=said.text)


@pytest.mark.parametrize(("name", "value"), [("CACHE_KEY", "build-cache-v12"), ("GH_TOKEN", KEY)])
async def test_a_replay_gives_what_the_first_run_gave(
    provider, start, home, monkeypatch, name, value
):
    monkeypatch.setenv(name, value)
    provider.script(small=f"rm -r [key] {value}")
    await start(agents={"mine": Careful()}).session().send(f"Remove {value}", "mine")
    turn = await start(agents={"mine": Careful()}).latest_session().answer("yes")
    assert (turn.answer, len(provider.requests)) == (f"rm -r [key] {value}", 1)
    assert (value in stored(home)) is (name == "CACHE_KEY")
