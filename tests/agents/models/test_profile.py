import pytest

from ponder.agents.models.profile import Profile, profile_of
from ponder.agents.models.settings import Model
from tests.support.every_agent import finish, reply_to
from tests.support.provider import considered


@pytest.mark.parametrize(
    ("name", "is_small"),
    [
        ("ollama_chat/smollm2:135m", True),
        ("ollama_chat/smollm2", True),
        ("ollama_chat/qwen2.5:0.5b-instruct", True),
        ("openai/Llama-3.2-1B-Instruct", True),
        ("local/HuggingFaceTB/SmolLM2-1.7B-Instruct", True),
        ("local/someone/Llama-3.3-70B-Instruct-GGUF", False),
        ("local/someone/Qwen3-30B-A1B-GGUF", False),
        ("local/someone/nameless", False),
        ("ollama_chat/mixtral:8x1b", False),
        ("anthropic/claude-sonnet-5-5[1m]", False),
        ("minimax/MiniMax-M2", False),
        ("openai/gpt-6-luna", False),
    ],
)
def test_the_profile_follows_the_size_and_not_the_place(name, is_small):
    profile = profile_of(Model(model=name))
    assert (profile.terse, not profile.judges_well) == (is_small, is_small)


def test_a_file_with_no_size_in_its_name_is_weighed(tmp_path):
    (tmp_path / "mine.gguf").write_bytes(b"GGUF")
    assert profile_of(Model(model=f"local/{tmp_path}/mine.gguf")).terse


def test_the_config_overrules_the_guess():
    tiny = {"model": "ollama_chat/smollm2:135m"}
    assert not profile_of(Model(**tiny)).calls_tools
    assert profile_of(Model(**tiny, profile="capable")) == Profile()
    changed = profile_of(Model(**tiny, profile={"terse": False}))
    assert not (changed.judges_well or changed.terse)


def test_the_keys_of_the_tiny_profile_still_load():
    small = profile_of(Model(model="a", profile="small"))
    assert profile_of(Model(model="a", profile={"base": "tiny", "needs_examples": True})) == small


@pytest.mark.parametrize(
    ("line", "has_examples"), [("", False), ('profile = "small"', True), ('profile = "tiny"', True)]
)
async def test_only_a_small_model_gets_examples(provider, configure, start, line, has_examples):
    configure(intermediate=line)
    provider.otherwise = reply_to
    await (session := start().session()).send("How far is it?", "clarify")
    await finish(session)
    assert (len(provider.requests[0]["messages"]) > 20) is has_examples


@pytest.mark.parametrize(("line", "limits"), [("", 0), ('profile = "small"', 3)])
async def test_a_terse_model_cannot_go_on_for_ever_in_its_question(
    provider, configure, start, line, limits
):
    configure(intermediate=line)
    provider.script(
        middle=['{"trigger": "Ask_for_clarification"}', '{"question": "What?", "key": "thing"}']
    )
    await start().session().send("How far is it?", "clarify")
    assert str(provider.requests[-1]["response_format"]).count("maxLength") == limits


@pytest.mark.parametrize(
    "setting", ["max_tokens = 50", "temperature = 0.5", "context_window = 900"]
)
async def test_tiers_that_differ_only_in_a_setting_stay_apart(provider, home, start, setting):
    table = f'model = "openai/m"\napi_base = "{provider.url}/v1"\n'
    roles = f"[models.basic]\n{table}{setting}\n"
    roles += f"[models.intermediate]\n{table}[models.advanced]\n{table}"
    (home / "config.toml").write_text(roles + "timeout = 9")
    provider.otherwise = lambda request: considered("?", 2)
    turn = await start().session().send("Hard")
    assert len(provider.requests) == 2
    assert turn.notices == [
        "intermediate and advanced are the same model, so they count as one tier."
    ]


@pytest.mark.parametrize("profile", ["capable", "small", "tiny"])
async def test_only_a_small_thinker_is_shown_a_worked_step(provider, configure, start, profile):
    configure(intermediate=f'profile = "{profile}"')
    provider.script(middle='{"kind": "puzzle"}')
    provider.otherwise = reply_to
    await start().session().send("How far is it?", "reason")
    assert ("4 * 6 = 24" in provider.told(1)) is (profile != "capable")
