"""The real SmolLM2-135M, fetched from the hub, converted and served."""

import asyncio
import json
import os
import subprocess
import urllib.error
import urllib.request

import psutil
import pytest

from ponder.agents import register_tool
from ponder.agents.files.paths import models_folder
from ponder.agents.models.local.catalog import SMOLLM2, SMOLLM3, file_of
from ponder.agents.models.local.downloads import Downloads
from ponder.agents.models.local.servers import Servers
from ponder.agents.models.settings import Model
from tests.support.hub import LoopbackHub
from tests.support.paths import PONDER
from tests.support.waiting import listen, until

QUESTION = "What is the capital of Japan?"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """What `ponder ask --yes` gives someone whose config names the smallest SmolLM2."""
    folder = tmp_path_factory.mktemp("first-run")
    (folder / "config.toml").write_text(f'[models.basic]\nmodel = "{SMOLLM2[0].model.model}"')
    keyless = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    homes = {"HOME": str(folder), "PONDER_HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
    done = subprocess.run(
        [PONDER, "ask", "--yes", "--json", QUESTION],
        env=keyless | homes | {"OLLAMA_HOST": "", "PATH": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if "could not be fetched" in done.stderr and not os.environ.get("CI"):
        pytest.skip("the model hub cannot be reached")
    return done, folder


@pytest.fixture
def gguf(first_run):
    [path] = first_run[1].rglob("*.gguf")
    return path


def test_the_smallest_model_is_fetched_and_answers(first_run, gguf):
    done, _ = first_run
    result = json.loads(done.stdout)
    assert result["answered_by"] == "basic" and "Tokyo" in result["answer"]
    assert "downloading SmolLM2-135M" in done.stderr
    assert gguf.stat().st_size == pytest.approx(SMOLLM2[0].disk_bytes, rel=0.01)
    assert not list(gguf.parent.glob("*.partial"))


async def test_a_structured_reply_works_on_llama_cpp(gguf, configure, home, start):
    (home / "config.toml").write_text(
        f'[models.basic]\nmodel = "local/{gguf}"\ntemperature = 0\nmax_tokens = 400\n'
        '[agents.escalate]\nconfidence = "stated"'
    )
    turn = await start().session().send(QUESTION)
    # So small a model may fill the fields with anything, but the server makes it write them.
    entry = start().store.journal(turn.id)[0]
    assert entry.result["text"].replace(" ", "").replace("\n", "").startswith('{"answer":"')


async def test_a_program_keeps_the_line_that_was_written_for_it(gguf, home, start, tmp_path):
    (home / "config.toml").write_text(f'[models.basic]\nmodel = "local/{gguf}"\nmax_tokens = 20')
    (table := tmp_path / "sales.csv").write_text("region,amount\n" + "North,20\n" * 1000)
    turn = await start().session().send("What is the sum of 1000 amounts?", attach=[table])
    calls = [each.message for step in turn.steps.values() for each in step.rounds]
    assert json.loads(calls[0].parts[-1].arguments)["code"].startswith("import csv, json\n")


def servers_of(process):
    return [each for each in process.children() if "local.server_child" in " ".join(each.cmdline())]


async def test_the_server_is_on_loopback_needs_its_key_and_is_restarted(gguf, start):
    session = start(model=f"local/{gguf}").session()
    await session.send(QUESTION, "chat")
    [server] = servers_of(psutil.Process())
    [address] = [each.laddr for each in server.net_connections() if each.status == "LISTEN"]
    assert address.ip == "127.0.0.1"
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"http://127.0.0.1:{address.port}/v1/chat/completions", b"{}")  # noqa: ASYNC210

    server.kill()
    await until(lambda: not server.is_running())
    assert (await session.send(QUESTION, "chat")).status == "finished"


async def test_llama_cpp_names_its_limits_and_is_restarted_within_a_call(gguf, home, start):
    (home / "config.toml").write_text(
        f'[models.basic]\nmodel = "local/{gguf}"\n'
        "temperature = 0\nmax_tokens = 24\ncontext_window = 256"
    )
    session = start().session()
    cause = (await session.send("word " * 400, "chat")).problem.cause
    assert cause.startswith("The message is too long for") and not set(cause) & set("{}\\")

    story = "Tell me a long story."
    whole = await session.send(story, "chat")
    assert whole.usage.output_tokens == 24 and "cut off" in whole.notices[-1]

    [server] = servers_of(psutil.Process())
    events = listen(session)
    server.suspend()  # So that it cannot finish before it is killed.
    again = asyncio.create_task(session.ask_again(whole))
    await until(lambda: any(event.type == "call_started" for event in events))
    server.kill()
    assert (await again).status == "finished"
    assert any(event.type == "retrying" for event in events)


async def test_calls_that_do_not_fit_the_window_together_take_turns(gguf, home, start):
    (home / "config.toml").write_text(
        f'[models.basic]\nmodel = "local/{gguf}"\n'
        "max_tokens = 8\ncontext_window = 1024\nmax_retries = 0"
    )
    workspace = start()
    story = "The cat sat on the mat and the dog ran to the park. " * 30 + "Who sat on the mat?"
    asked = [workspace.session().send(f"Story {n}. {story}", "chat") for n in range(4)]
    assert [turn.problem for turn in await asyncio.gather(*asked)] == [None] * 4


async def test_llama_cpp_works_as_any_other_server(gguf, home, start, monkeypatch):
    servers = Servers(Downloads())
    server = await servers.serve(Model(model=f"local/{gguf}", context_window=512), print)
    (home / "config.toml").write_text(
        f'[models.basic]\nmodel = "openai/tiny"\napi_base = "{server.address}/"\n'
        'api_key_env = "OWN"\nmax_tokens = 4\n[agents.chat]\ntools = ["double"]'
    )

    @register_tool
    def double(number: int):
        """Doubles it."""

    try:
        session = start().session()
        monkeypatch.setenv("OWN", "the-wrong-key")
        cause = (await session.send("Hi", "chat")).problem.cause
        assert cause == "tiny did not accept the API key (Invalid API Key)."
        monkeypatch.setenv("OWN", server.key)
        assert (await session.resume()).status == "finished"
    finally:
        await servers.close()


async def test_a_small_models_instructions_are_not_read_again_after_a_launch(gguf, start):
    async def first_call():
        async with start(model=f"local/{gguf}") as workspace:
            return next(iter((await workspace.session().send(QUESTION)).charges.values())).usage

    await first_call()
    kept = {path: path.stat().st_mtime_ns for path in (models_folder() / "starts").iterdir()}
    sorting = await first_call()
    assert sorting.cached_tokens > 0.8 * sorting.input_tokens
    assert kept and kept == {path: path.stat().st_mtime_ns for path in kept}


async def test_a_kept_start_that_is_damaged_is_read_anew(gguf, start):
    async with start(model=f"local/{gguf}") as workspace:
        await workspace.session().send(QUESTION)
    for path in (kept := list((models_folder() / "starts").iterdir())):
        path.write_bytes(path.read_bytes()[:5000])
    assert "Tokyo" in (await start(model=f"local/{gguf}").session().send(QUESTION)).answer
    assert all(path.stat().st_size > 5000 for path in kept)


async def test_the_app_loads_the_model_before_the_first_question(gguf, home, app):
    (home / "config.toml").write_text(f'[models.basic]\nmodel = "local/{gguf}"')
    async with app() as user:
        await until(lambda: len(list(models_folder().glob("starts/*"))) == 2)
        assert servers_of(psutil.Process()) and not user.app.session.turns


async def test_the_server_does_not_outlive_a_killed_ponder(gguf):
    command = [PONDER, "ask", "--events", "--agent", "chat", "--model", f"local/{gguf}", "Sing"]
    with psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as ponder:
        next(line for line in ponder.stdout if b"call_started" in line)
        [server] = servers_of(ponder)
        ponder.kill()

    def is_gone():
        try:
            return server.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    await until(is_gone)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no model file"), ("junk", "could not load")]
)
async def test_a_bad_model_file_is_named(start, tmp_path, content, cause):
    if content:
        (tmp_path / "bad.gguf").write_text(content)
    turn = await start(model="local/bad.gguf").session().send("Hi", "chat")
    assert cause in turn.problem.cause and "bad.gguf" in turn.problem.cause


@pytest.fixture
def hub(gguf, monkeypatch):
    with LoopbackHub(gguf.read_bytes()) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.address)
        yield hub


@pytest.mark.parametrize("name", ["local/someone/tiny", "local/someone/tiny:tiny-Q8_0.gguf"])
async def test_a_broken_download_goes_on_where_it_stopped(hub, start, tmp_path, name):
    hub.flowing.clear()
    workspace = start(model=name)
    downloads = workspace.gateway.downloads
    downloads.start(workspace.config.team.models["basic"])
    await until(lambda: any(part.stat().st_size for part in tmp_path.rglob("*.part")))
    await downloads.close()
    assert not list(tmp_path.rglob("*.gguf"))
    [kept] = [part.stat().st_size for part in tmp_path.rglob("*.part")]

    hub.flowing.set()
    session = workspace.session()
    assert (await session.send(QUESTION, "chat")).question.kind == "download"
    assert (await session.answer("yes")).status == "finished"
    assert [start for _, start in hub.sent] == [0, kept]
    assert not list(tmp_path.rglob("*.partial"))


async def test_a_ready_file_is_taken_as_it_is(hub, gguf):
    downloads = Downloads()
    await downloads.start(SMOLLM3.model)
    assert [path for path, _ in hub.sent] == ["/{}/resolve/main/{}".format(*SMOLLM3.ready)]
    assert file_of(SMOLLM3.model).path.read_bytes() == gguf.read_bytes()


async def test_where_the_ready_file_is_refused_the_checkpoint_is_asked_for(hub, start):
    hub.refuses = True
    session = start(model=SMOLLM3.model.model).session()
    session.allow_downloads = True
    assert (await session.send(QUESTION, "chat")).status == "failed"
    assert hub.asked[-1] == f"/api/models/{SMOLLM3.repository}"


async def test_a_file_that_arrives_damaged_is_not_kept(hub, start, tmp_path):
    hub.weights = hub.weights[::-1]
    session = start(model=SMOLLM3.model.model).session()
    session.allow_downloads = True
    assert "arrived damaged" in (await session.send(QUESTION, "chat")).problem.cause
    assert not [*tmp_path.rglob("*.gguf"), *tmp_path.rglob("*.part")]
