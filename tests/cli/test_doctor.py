import asyncio
import sys
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from ponder.agents import Workspace
from ponder.agents.config.load import load_as_chosen
from ponder.agents.errors import Failure
from ponder.agents.models.discovery import offered
from ponder.agents.models.discovery.offered import offered_beside
from ponder.agents.models.settings import Model
from tests.support.paths import ROOT
from tests.support.provider import Refuse, Say, considered
from tests.support.waiting import until

KEY = "gsk_0123456789abcdefghij"
WORKS = ["[sure 9] 42", considered("42", 9), "42"]


@pytest.fixture
def one_model(home, provider):
    def one_model(more=""):
        table = f'[models.basic]\nmodel = "openai/smal"\napi_base = "{provider.url}/v1"\n'
        (home / "config.toml").write_text(table + more)

    one_model()
    return one_model


def test_all_models_are_tried_at_once(ponder, provider, configure):
    together = threading.Barrier(3, timeout=15)
    provider.rule = lambda request: considered(together.wait(), 9)
    result = ponder("doctor")
    assert result.code == 0 and result.out.count("price known") == 3
    assert sorted(set(provider.models_called)) == ["large", "middle", "small"]


def test_a_model_with_three_roles_is_tried_once(ponder, provider, one_model):
    provider.script(smal=WORKS)
    result = ponder("doctor")
    assert result.code == 0 and provider.models_called == ["smal"] * 3
    assert "ok    basic, intermediate, advanced (openai/smal)" in result.out
    assert "price unknown" in result.out


def test_the_flag_chooses_one_model(ponder, provider, configure):
    provider.script(large=WORKS)
    assert ponder("doctor", "--model", "advanced").code == 0
    assert set(provider.models_called) == {"large"}


def test_it_sends_what_the_default_agent_sends_a_schema_and_a_tool(ponder, provider, one_model):
    provider.otherwise = lambda request: considered("42", 9)
    ponder("doctor")
    ponder("ask", "What is 6 times 7?")
    tried, with_schema, with_tool, asked = (request["raw"] for request in provider.requests)
    assert tried == asked and "response_format" in with_schema and "tools" in with_tool


def test_a_fault_that_only_tools_bring_out_is_found(ponder, provider, one_model):
    provider.script(smal=[*WORKS[:2], Refuse(500, "bad template")])
    result = ponder("doctor")
    assert result.code == 1 and "with a tool: smal had a server error (bad template)" in result.out


def test_a_model_that_writes_no_json_gets_a_note(ponder, provider, one_model):
    provider.otherwise = lambda request: "42"
    result = ponder("doctor")
    assert result.code == 0 and "Asked for JSON, it wrote none" in result.out


def test_a_failure_is_not_retried_and_hides_no_other(ponder, provider, configure):
    configure(advanced="timeout = 0.2")
    provider.script(small=Refuse(503, "busy"), middle=WORKS, large=Say("OK", hold_at="OK"))
    result = ponder("doctor")
    assert result.code == 1 and provider.models_called.count("small") == 1
    for text in ("busy", "ok    intermediate", "did not answer within 0.2 s", "2 problems"):
        assert text in result.out


@pytest.mark.parametrize(
    ("status", "listed", "advice"),
    [
        (404, ["large", "small"], 'Did you mean "openai/small"?'),
        (400, ["qwen"], "The server offers openai/qwen."),
        (404, None, "Check the model's name"),
    ],
)
def test_a_wrong_name_gets_the_nearest(ponder, provider, one_model, status, listed, advice):
    if listed:
        provider.pages["/v1/models"] = {"data": [{"id": id} for id in listed]}
    provider.rule = lambda request: Refuse(status)
    result = ponder("doctor")
    assert result.code == 1 and advice in result.out


def test_a_servers_wording_does_not_change_the_diagnosis(ponder, provider, one_model):
    provider.pages["/v1/models"] = {"data": [{"id": "small"}]}
    provider.script(smal=Refuse(500, "the GPU was not found"))
    result = ponder("doctor")
    assert "Retry in a moment" in result.out and "Did you mean" not in result.out


@pytest.mark.parametrize("variable", ["MINE", KEY])
def test_no_key_is_printed(ponder, provider, one_model, monkeypatch, variable):
    monkeypatch.setenv("MINE", KEY)
    one_model(f'api_key_env = "{variable}"')
    provider.script(smal=Refuse(401, f"{KEY} is wrong"))
    result = ponder("doctor")
    assert result.code == 1 and "[key" in result.out and KEY not in result.out + result.err


def test_missing_downloads_and_graphviz_are_only_notes(ponder, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = ponder("doctor")
    assert result.code == 0 and result.out.count("not downloaded yet") == 2
    assert "`dot` is missing" in result.out and not (tmp_path / "cache").exists()


def test_a_broken_store_exits_1_and_a_bad_config_2(ponder, home):
    (home / "sessions.db").write_text("not a database" * 20)
    result = ponder("doctor")
    assert result.code == 1 and "FAIL  store" in result.out and "basic" in result.out
    (home / "config.toml").write_text("modls = 1")
    assert ponder("doctor").code == 2


def test_each_mcp_server_lists_its_tools(ponder, home):
    server = ROOT / "tests/support/mcp_server.py"
    (home / "config.toml").write_text(
        f"[mcp.notes]\ncommand = '{sys.executable}'\nargs = ['{server}']\n"
        "[mcp.gone]\ncommand = './not-there'"
    )
    result = ponder("doctor")
    assert result.code == 1
    assert "ok    mcp.notes: listed" in result.out and "FAIL  mcp.gone" in result.out


@pytest.fixture
def answer_with(provider):
    """Has the provider answer each GET by a function of the handler."""

    def answer_with(respond):
        members = {"do_GET": respond, "log_message": lambda *_: None}
        provider.RequestHandlerClass = type("Handler", (BaseHTTPRequestHandler,), members)

    return answer_with


async def test_offered_models_are_reached_as_the_first_is(provider, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    ids = ["org/b", "a", "text-embedding-3", None]
    provider.pages["/v1/models"] = {"data": [{"id": id} for id in ids]}
    shared = {"api_base": f"{provider.url}/v1", "api_key_env": "MINE", "max_concurrency": 2}
    found = await offered_beside(Model(model="hosted_vllm/a", max_tokens=5, **shared))
    assert found == [Model(model=f"hosted_vllm/{id}", **shared) for id in ("a", "org/b")]


async def test_ollama_offers_its_chat_models_by_size(provider, monkeypatch):
    sizes = {"big": 9, "nomic-embed-text": 1, "tiny": 2}
    provider.pages["/api/tags"] = {"models": [{"name": n, "size": s} for n, s in sizes.items()]}
    monkeypatch.setenv("OLLAMA_API_BASE", provider.url)
    found = await offered_beside(Model(model="ollama/big"))
    assert [each.model for each in found] == ["ollama_chat/tiny", "ollama_chat/big"]


@pytest.mark.parametrize("name", ["local/a/b", "openai/gpt-6-luna"])
async def test_a_model_with_no_endpoint_of_its_own_offers_none(name):
    assert await offered_beside(Model(model=name)) == []


@pytest.mark.parametrize(
    ("status", "variable", "cause"),
    [
        (302, "MINE", "redirects elsewhere"),
        (401, None, "did not accept the API key"),
        (404, None, "HTTP 404"),
        (200, "MINE", "did not send a list"),
    ],
)
async def test_a_listing_asks_once_with_only_its_own_key(
    provider, answer_with, monkeypatch, status, variable, cause
):
    monkeypatch.setenv("MINE", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "for OpenAI alone")
    keys = []

    def respond(handler):
        keys.append(handler.headers["Authorization"])
        handler.send_response(status)
        handler.send_header("Location", f"{provider.url}/elsewhere")
        handler.end_headers()

    answer_with(respond)
    with pytest.raises(Failure, match=cause):
        await offered_beside(Model(model="openai/a", api_base=provider.url, api_key_env=variable))
    assert keys == [variable and f"Bearer {KEY}"]


async def test_a_silent_server_holds_up_nothing(provider, answer_with, monkeypatch):
    monkeypatch.setattr(offered, "_PATIENCE", 1.0)
    asked, release = threading.Event(), threading.Event()
    answer_with(lambda handler: (asked.set(), release.wait(30)))
    listing = asyncio.create_task(offered_beside(Model(model="openai/a", api_base=provider.url)))
    await until(asked.is_set)
    with pytest.raises(Failure, match="did not answer within"):
        await listing
    release.set()


@pytest.mark.parametrize(
    ("table", "said"),
    [('[ui]\ntheme = "papr"', '"paper"'), ('[keys]\nhelp = "enter"', "also the key")],
)
def test_what_would_keep_the_app_from_opening_is_found(provider, configure, ponder, table, said):
    configure(table)
    provider.otherwise = lambda request: "Hi"
    result = ponder("doctor")
    assert result.code == 1 and said in result.out


def test_doctor_and_agents_use_the_models_picked_in_the_app(provider, configure, ponder):
    workspace = Workspace()
    workspace.pick_model("basic", Model(model="openai/picked", api_base=f"{provider.url}/v1"))
    workspace.store.close()
    provider.otherwise = lambda request: Refuse(401) if request["model"] == "picked" else "OK"
    result = ponder("doctor")
    assert result.code == 1 and "FAIL  basic (openai/picked)" in result.out
    assert "small" not in provider.models_called
    assert load_as_chosen(None, None).team.models["basic"].model == "openai/picked"


async def test_a_plugin_runs_once_however_many_models_are_picked(configure, start, home, capsys):
    (home / "mine.py").write_text("print('ran')")
    configure('plugins = ["mine.py"]')
    start().pick_model("basic", Model(model="openai/picked"))
    assert capsys.readouterr().out == "ran\n"
