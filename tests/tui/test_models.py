"""The first screen and `/models`."""

import json

import pytest
from textual.events import Key, Paste

from ponder.agents.files.saved_keys import read_keys, save_key
from ponder.agents.models.settings import Model
from ponder.tui.app import PonderApp
from ponder.tui.opening import Opening
from tests.support.keys import KEYS, MADE_UP, files_with_a_key, key_sent
from tests.support.provider import Refuse, Say, considered
from tests.support.waiting import until

FIRST_SCREEN, LADDER = "Which models should answer?", "Go on"
QUESTION = "What is the capital of Japan?"


async def paste(user, text):
    await user.type(text)
    await user.press("enter")


async def test_five_keys_lead_to_a_first_answer(app, hosted, home, snapshot):
    async with app((80, 24)) as user:
        await user.see(FIRST_SCREEN)
        assert user.screen == snapshot
        await user.press("enter")
        await user.type(KEYS["Anthropic"])
        assert "m4de" not in user.screen and not hosted["Anthropic"].requests
        await user.press("enter")
        await user.see(LADDER, "anthropic/claude-opus-5-5", "$")
        await user.press("enter")
        await user.ask(QUESTION)
        await user.see("Tokyo")
        await user.say("!env | grep -c m4deU[p]; cat home/keys.json")
        await until(lambda: user.app.chat.state.files)
        assert user.app.chat.state.files[0].text.startswith("0\n")
        await user.ask("And this?")
    assert "[key:ANTHROPIC_API_KEY]" in hosted["Anthropic"].told()
    assert set(map(key_sent, hosted["Anthropic"].requests)) == {KEYS["Anthropic"]}
    assert files_with_a_key(home) == ["keys.json"]
    async with app() as user:
        await user.see("ANTHROPIC_API_KEY is saved")
        assert FIRST_SCREEN not in user.screen


async def test_keys_that_arrive_together_leave_nothing_in_the_prompt(app, hosted):
    async with app() as user:
        await user.see(FIRST_SCREEN)
        for event in (Key("enter", None), Paste(KEYS["OpenAI"]), Key("enter", None)):
            user.app.post_message(event)
        await user.see(LADDER)
        assert user.typed == "" and read_keys() == {"OPENAI_API_KEY": KEYS["OpenAI"]}


@pytest.mark.parametrize("is_an_argument", [True, False])
async def test_a_question_waits_for_the_key(app, hosted, monkeypatch, is_an_argument):
    if is_an_argument:
        monkeypatch.setattr(PonderApp, "opening", Opening(QUESTION))
    async with app() as user:
        await user.see(FIRST_SCREEN)
        if not is_an_argument:
            await user.press("escape")
            await user.say(QUESTION)
            await user.see(FIRST_SCREEN)
            await user.press("escape")
            assert user.typed == QUESTION
            await user.press("enter")
            await user.see(FIRST_SCREEN)
        await paste(user, KEYS["Gemini"])
        await user.see(LADDER)
        assert len(hosted["Gemini"].requests) == 1
        await user.press("enter")
        await user.see("Tokyo")
    assert QUESTION in hosted["Gemini"].told(1)


async def test_a_refused_key_gets_cause_and_cure_and_another_try(app, hosted, home):
    hosted["OpenAI"].script(**{"gpt-6-luna": Refuse(401, f"Wrong: sk-{MADE_UP}")})
    async with app() as user:
        await user.see(FIRST_SCREEN)
        await paste(user, f"sk-{MADE_UP}")
        await user.see("Whose key is it?")
        await user.press("enter")
        await user.see("did not accept the API key", "afresh")
        assert "m4de" not in user.screen and files_with_a_key(home) == []
        await user.press("enter")
        await paste(user, KEYS["OpenAI"])
        await user.see(LADDER)
    assert read_keys() == {"OPENAI_API_KEY": KEYS["OpenAI"]}


async def test_esc_ends_a_trial_and_saves_nothing(app, hosted):
    hosted["OpenAI"].otherwise = lambda request: Say("4 2", hold_at=" 2")
    async with app() as user:
        await user.see(FIRST_SCREEN)
        await paste(user, KEYS["OpenAI"])
        await user.see("Trying the key at OpenAI")
        await user.press("escape")
        await user.see(FIRST_SCREEN)
    assert not read_keys()


async def test_a_second_providers_key_is_offered_as_the_checker(app, hosted, start):
    save_key("ANTHROPIC_API_KEY", KEYS["Anthropic"])
    async with app() as user:
        await user.say("/models")
        await user.see(LADDER)
        await paste(user, KEYS["OpenAI"])
        await user.see("What is OpenAI for?")
        await user.press("enter")
        await user.see(LADDER)
    team = start().config.team
    assert team.models[team.checker].model == "openai/gpt-6.2-sol"
    assert team.models["basic"].model == "anthropic/claude-haiku-5-5"


async def test_two_keys_in_the_environment_mark_the_second_for_the_checker(
    app, hosted, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OpenAI"])
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEYS["Anthropic"])
    hosted["Anthropic"].pages["/v1/models"] = {"data": [{"id": "claude-brand-new"}]}
    async with app() as user:
        await user.see("can make ANTHROPIC_API_KEY")
        assert user.app.session.team.checker is None
        await user.say("/models")
        await user.see("your Anthropic key")
        await user.press(*["down"] * 4, "enter")
        await user.see("anthropic/claude-brand-new")
        await user.press("enter")
        await user.see(LADDER)
        assert user.app.session.team.models["checker"].model == "anthropic/claude-sonnet-5-5"


@pytest.mark.parametrize("key", [None, MADE_UP])
async def test_a_servers_models_are_listed_once_it_is_chosen(app, hosted, provider, home, key):
    provider.pages["/v1/models"] = {"data": [{"id": "one"}, {"id": "two"}]}
    provider.listing_key, provider.otherwise = key, lambda request: considered("Tokyo", 9)
    async with app() as user:
        await user.see(FIRST_SCREEN)
        await user.press("down", "enter")
        await user.see("LM Studio", "llama.cpp", "vLLM")
        await paste(user, provider.url.removeprefix("http://"))
        if key:
            await user.see("wants a key")
            await paste(user, key)
        await user.see("openai/two")
        await user.press("down", "enter")
        await user.see(LADDER, "price unknown")
    async with app() as user:
        await user.ask(QUESTION)
        assert "built-in" not in user.screen
    assert set(provider.models_called) == {"two"}
    assert set(map(key_sent, provider.requests)) == {key or "none"}
    assert files_with_a_key(home) == ["keys.json"] * bool(key)


async def test_ollama_can_be_started_while_the_first_screen_is_open(
    app, hosted, provider, monkeypatch
):
    monkeypatch.setenv("OLLAMA_HOST", provider.url)
    async with app() as user:
        await user.see(FIRST_SCREEN)
        await user.press("down", "down", "enter")
        await user.see("Start it with")
        provider.pages["/api/tags"] = {"models": [{"name": "tiny", "size": 1}]}
        await user.press("down", "down", "enter")
        await user.see(LADDER, "ollama_chat/tiny", "free")


async def test_the_built_in_model_can_be_chosen_over_a_key(
    app, hosted, provider, start, home, monkeypatch
):
    monkeypatch.setenv("HF_ENDPOINT", provider.url)
    save_key("OPENAI_API_KEY", KEYS["OpenAI"])
    async with app() as user:
        await user.say("/models")
        await user.see(LADDER)
        await user.press("up", "enter")
        await user.see("SmolLM3-3B could not be fetched")
    assert start().config.lineup.origin == "built-in"
    assert json.loads((home / "preferences.json").read_text())["built_in"] == "standard"


async def test_one_picked_role_is_enough_to_be_answered(app, hosted, start):
    save_key("MINE", KEYS["Anthropic"])
    start().pick_model("basic", Model(model="anthropic/claude-haiku-5-5", api_key_env="MINE"))
    async with app() as user:
        await user.ask("@basic Hi")
    assert hosted["Anthropic"].requests


async def test_a_key_that_the_config_lacked_is_simply_used(app, hosted, home):
    (home / "config.toml").write_text('[models.basic]\nmodel = "anthropic/claude-opus-5-5"')
    async with app() as user:
        await user.say("/models")
        await user.see(LADDER)
        await paste(user, KEYS["Anthropic"])
        await user.see("ANTHROPIC_API_KEY is saved", LADDER)
        await user.press("enter")
        await user.ask(QUESTION)
    assert hosted["Anthropic"].models_called[-1] == "claude-opus-5-5"
