"""`ponder keys`, and where a saved key does and does not go."""

import json
import os

import pytest

from ponder.agents.files.paths import keys_file, own_files
from ponder.agents.files.saved_keys import read_keys, save_key
from ponder.agents.models.discovery.offered import offered_beside
from ponder.agents.models.providers import VARIABLES, ladder_of
from ponder.agents.text import api_keys
from tests.support.keys import KEYS, MADE_UP, files_with_a_key, key_sent
from tests.support.provider import Refuse, Say


@pytest.mark.parametrize("name", KEYS)
def test_a_key_is_told_by_its_form_tried_once_and_then_used(hosted, ponder, home, name):
    assert ponder("keys", "add", stdin=f"{KEYS[name]}\n".encode()).code == 0
    assert {each: len(server.requests) for each, server in hosted.items() if server.requests} == {
        name: 1
    }
    assert keys_file().stat().st_mode & 0o777 == 0o600
    assert ponder("keys").out == f"{VARIABLES[name]}  saved\n"
    assert ponder("ask", "What is the capital of Japan?").out == "Tokyo\n"
    assert set(map(key_sent, hosted[name].requests)) == {KEYS[name]}
    assert files_with_a_key(home) == ["keys.json"] and MADE_UP not in str(os.environ)
    assert ponder("keys", "remove", VARIABLES[name]).code == 0
    assert files_with_a_key(home) == [] and ponder("ask", "Hi").code == 3


@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        (Refuse(401, f"Incorrect API key: {KEYS['OpenAI']}"), "afresh from OpenAI"),
        (Refuse(429, "No credit", code="insufficient_quota"), "billing"),
    ],
)
def test_a_key_that_fails_is_saved_only_on_request(hosted, ponder, refusal, said):
    hosted["OpenAI"].otherwise = lambda request: refusal
    result = ponder("keys", "add", stdin=KEYS["OpenAI"].encode())
    assert result.code == 1 and said in result.err and MADE_UP not in result.err
    assert not read_keys()
    assert ponder("keys", "add", "--untried", stdin=KEYS["OpenAI"].encode()).code == 0
    assert read_keys() and len(hosted["OpenAI"].requests) == 1


def test_a_model_that_only_thinks_in_the_trial_has_accepted_the_key(hosted, ponder):
    hosted["OpenAI"].otherwise = lambda request: Say("", finish="length")
    assert ponder("keys", "add", stdin=KEYS["OpenAI"].encode()).code == 0


@pytest.mark.parametrize(
    ("arguments", "given"),
    [
        (["add"], f"sk-{MADE_UP}"),
        (["add"], ""),
        (["add"], f"{KEYS['OpenAI']}\nand more"),
        (["add", KEYS["OpenAI"]], ""),
        (["remove", KEYS["OpenAI"]], ""),
        (["remove"], ""),
    ],
)
def test_bad_input_is_neither_sent_nor_saved_nor_shown(hosted, ponder, arguments, given):
    result = ponder("keys", *arguments, stdin=given.encode())
    assert result.code == 2 and MADE_UP not in result.err
    assert not read_keys() and not any(server.requests for server in hosted.values())


def test_the_environment_wins(hosted, ponder, monkeypatch):
    save_key("OPENAI_API_KEY", KEYS["OpenAI"])
    save_key("ANTHROPIC_API_KEY", KEYS["Anthropic"])
    monkeypatch.setenv("ANTHROPIC_API_KEY", "from-the-environment")
    assert "environment, which wins" in ponder("keys").out
    assert ponder("ask", "Hi").code == 0
    assert set(map(key_sent, hosted["Anthropic"].requests)) == {"from-the-environment"}


@pytest.mark.parametrize("model", ["anthropic/claude-haiku-5-5", "claude-haiku-5-5"])
def test_a_model_that_names_no_variable_gets_its_own_providers_key(hosted, ponder, model):
    for name, key in KEYS.items():
        save_key(VARIABLES[name], key)
    assert ponder("ask", "--model", model, "Hi").code == 0
    assert set(map(key_sent, hosted["Anthropic"].requests)) == {KEYS["Anthropic"]}


def test_another_server_is_not_sent_a_providers_key(provider, configure, ponder, echo):
    save_key("OPENAI_API_KEY", KEYS["OpenAI"])
    assert ponder("ask", "Hi").code == 0
    assert MADE_UP not in key_sent(provider.requests[0])


def test_a_saved_key_is_masked_from_a_commands_start(provider, ponder, echo, home, tmp_path):
    keys_file().write_text(json.dumps({"MINE": MADE_UP}))
    (tmp_path / "notes.txt").write_text(f"It is {MADE_UP}.")
    (tmp_path / "chat.json").write_text(json.dumps([{"role": "user", "content": MADE_UP}]))
    for command in (["import", "chat.json"], ["ask", "-a", "notes.txt", "Hi"]):
        api_keys._REGISTERED.clear()
        assert ponder(*command).code == 0
    assert "It is [key:MINE]." in provider.told()
    assert files_with_a_key(home) == ["keys.json"] and str(keys_file()) in own_files()


@pytest.mark.parametrize("text", [f'{{"A": "{MADE_UP}"', "[]", '{"A": 1}'])
def test_a_damaged_file_is_named_and_left_alone(ponder, text):
    keys_file().write_text(text)
    result = ponder("keys", "add", "MINE", stdin=b"another")
    assert result.code == 2 and "keys.json" in result.err and MADE_UP not in result.err
    assert keys_file().read_text() == text


@pytest.mark.parametrize("name", KEYS)
async def test_each_provider_lists_its_own_models(hosted, name):
    save_key(VARIABLES[name], KEYS[name])
    server, ways = hosted[name], {"new": "generateContent", "vectors": "embedContent"}
    models = [{"name": f"models/{n}", "supportedGenerationMethods": [w]} for n, w in ways.items()]
    server.pages = {"/v1/models": {"data": [{"id": "new"}]}, "/v1beta/models": {"models": models}}
    [found] = await offered_beside(ladder_of(VARIABLES[name])[0])
    assert (found.model, found.api_key_env) == (f"{name.lower()}/new", VARIABLES[name])
    assert key_sent(server.listings[0]) == KEYS[name]
