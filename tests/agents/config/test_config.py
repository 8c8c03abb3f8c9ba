import json

import pytest

from ponder.agents.config.load import load_config
from ponder.agents.config.preferences import Preferences
from ponder.agents.config.roles import ROLES
from ponder.agents.errors import BadInput
from ponder.agents.models.gateway import litellm_loader
from ponder.agents.models.providers import PROVIDERS


@pytest.fixture
def load(home):
    def load(text="", encoding="utf-8", **flags):
        (home / "config.toml").write_text(text, encoding)
        return load_config(**flags)

    return load


def roles(config):
    return [config.team.models[role].model for role in ROLES]


def tables(**models):
    return "".join(f'[models.{name}]\nmodel = "{model}"\n' for name, model in models.items())


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ({"basic": "a", "advanced": "c"}, ["a", "a", "c"]),
        ({"intermediate": "b", "advanced": "c"}, ["b", "b", "c"]),
        ({"basic": "a", "intermediate": "b"}, ["a", "b", "b"]),
        ({"mine": "m", "other": "o"}, ["m", "m", "m"]),
    ],
)
def test_an_unset_role_takes_the_nearest_and_the_cheaper_on_a_tie(load, models, expected):
    assert roles(load(tables(**models))) == expected


@pytest.mark.parametrize(
    ("text", "branching", "writer"),
    [
        ("", 2, "advanced"),
        ('[agents.reason]\nanswer_model = "basic"\nbranching = 3', 3, "basic"),
        (tables(basic="local/HuggingFaceTB/SmolLM3-3B", advanced="a"), 2, "advanced"),
        (tables(basic="b", advanced="a"), 4, "advanced"),
        (tables(basic="b", advanced="a") + '\n[agents.reason]\nmodel = "basic"', 4, "basic"),
        (tables(basic="b", advanced="a") + '\n[agents.reason]\nmethod = "dfs"', 4, "intermediate"),
        ('[agents.reason]\nmethod = "dfs"', 2, "advanced"),
    ],
)
def test_a_slow_model_searches_less_and_the_ablest_writes_unless_told(
    load, text, branching, writer
):
    reason = load(text).team.agents["reason"]
    assert (reason.branching, reason.writer) == (branching, writer)


@pytest.mark.parametrize(("flag", "model"), [("mine", "m"), ("advanced", "a"), ("x/y", "x/y")])
def test_the_model_flag_sets_all_three_roles(load, flag, model):
    assert roles(load(tables(basic="a", mine="m"), model=flag)) == [model] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("default_agnet = 'x'", 'default_agnet: unknown key. Did you mean "default_agent"?'),
        ("default_agent = 'chta'", 'Did you mean "chat"?'),
        ("[models.basic]\nmodle = 'x'", 'models.basic.modle: unknown key. Did you mean "model"?'),
        ("[models.a]\nmodel = 'x'\nprice = {input = 1, ouput = 2}", 'Did you mean "output"?'),
        ("[models.a]\nmodel = 'x'\nseed = 'one'", "models.a.seed: should be a valid integer"),
        ("[models.a]\nmodel = 'x'\napi_base = 'host:80'", "api_base: must start with http"),
        ("[models.a]\nmodel = 'x'\nfallbacks = ['basci']", 'Did you mean "basic"?'),
        ("[models.chat]\nmodel = 'x'", "models.chat: names both a model and an agent"),
        ("[agents.a]\nkind = 'escalate'", 'Did you mean "escalation"?'),
        ("[agents.a]\nmodel = 'basic'", "agents.a.kind: this key is required"),
        ("[agents.escalate]\nthreshold = 11", "agents.escalate.threshold: should be less"),
        ("[agents.escalate]\nconfidence = 'logprob'", 'Did you mean "logprobs"?'),
        ("[agents.escalate]\ntiers = ['advnced']", "tiers[0]: there is no model or agent named"),
        ("[agents.escalate]\ntiers = [{name = 'basic', ask = true}]", 'Did you mean "ask_first"?'),
        ("[agents.chat]\nmodel = 'escalate'", 'there is no model named "escalate"'),
        (
            "[agents.escalate]\ntiers = ['b']\n"
            "[agents.b]\nkind = 'escalation'\ntiers = ['escalate']",
            "cycle of agents: escalate → b → escalate",
        ),
        ("[models", "is not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_nearest_choice(load, home, text, message):
    with pytest.raises(BadInput) as error:
        load(text)
    assert str(error.value).startswith(str(home / "config.toml"))
    assert message in str(error.value)


def test_a_key_pasted_in_place_of_its_variable_is_not_echoed(load):
    with pytest.raises(BadInput, match="not the key itself") as error:
        load("[models.a]\nmodel = 'x'\napi_key_env = 'sk-secret'")
    assert "sk-secret" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_loads(load, encoding):
    assert roles(load(tables(basic="a").replace("\n", "\r\n"), encoding)) == ["a"] * 3


def test_a_model_file_is_found_beside_the_config(load, home):
    assert roles(load(tables(basic="local/tiny.gguf")))[0] == f"local/{home / 'tiny.gguf'}"


def tiers_of(team):
    models = (team.models[tier.name] for tier in team.agents["escalate"].tiers)
    return [(model.label, model.reasoning_effort) for model in models]


def test_with_nothing_set_the_ladder_is_one_built_in_model_at_rising_effort(load):
    team = load().team
    assert tiers_of(team) == [("SmolLM3-3B", "off"), ("SmolLM3-3B", "medium")]
    assert team.models[team.agents["chat"].model].reasoning_effort == "off"


@pytest.mark.parametrize(
    "stored", [{"built_in_models": 3}, {"built_in": "small", "has_heard_of_smollm3": True}]
)
def test_whoever_chose_smollm2_is_asked_before_a_download(home, ponder, stored):
    (home / "preferences.json").write_text(json.dumps(stored | {"theme": "paper"}))
    asked = ponder("ask", "Hi")
    assert asked.code == 3 and "Download SmolLM3-3B" in asked.err
    assert Preferences.read().theme == "paper"


@pytest.mark.parametrize("variable", PROVIDERS)
async def test_a_providers_key_brings_three_listed_models_cheapest_first(
    load, monkeypatch, variable
):
    monkeypatch.setenv(variable, "key")
    litellm = await litellm_loader.load()
    names = [name.removeprefix("openai/").removeprefix("anthropic/") for name in roles(load())]
    prices = [litellm.model_cost[name]["input_cost_per_token"] for name in names]
    assert prices == sorted(set(prices))


def test_ollamas_chat_models_are_taken_by_size(load, provider, monkeypatch):
    sizes = {"big": 9, "nomic-embed-text": 1, "tiny": 2, "mid": 5}
    provider.pages["/api/tags"] = {"models": [{"name": n, "size": s} for n, s in sizes.items()]}
    monkeypatch.setenv("OLLAMA_HOST", provider.url.removeprefix("http://"))
    config = load()
    assert roles(config) == ["ollama_chat/tiny", "ollama_chat/mid", "ollama_chat/big"]
    assert config.team.models["basic"].max_concurrency == 1


def test_an_ollama_that_does_not_answer_is_mentioned(load, provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", provider.url)
    lineup = load().lineup
    assert (lineup.origin, lineup.note) == ("built-in", f"Ollama did not answer at {provider.url}.")
