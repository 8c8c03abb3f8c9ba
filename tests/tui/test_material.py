"""Attaching, `!command`, the folder and cited sources, in the app."""

from threading import Event

import psutil
import pytest

from ponder.agents.material.folder import Folder
from ponder.agents.models.settings import Model
from ponder.tui.folder_access import receiver_of
from tests.support.provider import calling, considered
from tests.support.waiting import until

FACT = "The boiler is serviced every March."
CITED = f"""In March [1], not May [2].

[1] notes/house.md: "{FACT}"
[2] notes/house.md: "Do it every May."
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (root := tmp_path / "villa").mkdir()
    (root / "notes").mkdir()
    (root / "Makefile").write_text("all:\n")
    (root / "chat.md").write_text("A file.")
    (root / "notes/house.md").write_text("".join(f"Line {n}\n" for n in range(1, 90)) + FACT)
    (root / "notes/my garden.md").write_text("Roses.")
    monkeypatch.chdir(root)
    return root


async def test_a_project_is_offered_and_the_answer_remembered(app, provider, project, configure):
    async with app() as user:
        await user.see("f10 lets the agents read villa/", "the server")
        assert user.app.session.context.folder is None
        await user.press("f10")
        await user.see("reads villa/")
    async with app() as user:
        await user.see("reads villa/")
    configure('[models.other]\nmodel = "anthropic/claude-opus-5-5"')
    async with app() as user:  # The yes was not for this receiver.
        await user.see("f10 lets the agents", "anthropic")
        await user.say("/folder off")
    async with app() as user:
        assert "f10 lets" not in user.screen and "reads villa/" not in user.screen


@pytest.mark.parametrize(
    ("model", "variable", "receiver"),
    [
        ("ollama_chat/qwen3:8b", None, "this machine"),
        ("ollama_chat/qwen3:8b", "OLLAMA_API_BASE", "elsewhere.invalid"),
        ("ollama_chat/gpt-oss:120b-cloud", None, "Ollama's cloud"),
        ("ollama/gemma4:cloud", None, "Ollama's cloud"),
        ("openai/gpt-6-luna", None, "openai"),
        ("openai/gpt-6-luna", "OPENAI_BASE_URL", "elsewhere.invalid"),
        ("anthropic/claude-opus-5-5", "ANTHROPIC_BASE_URL", "elsewhere.invalid"),
    ],
)
def test_the_receiver_that_is_named_is_where_the_text_goes(monkeypatch, model, variable, receiver):
    if variable:
        monkeypatch.setenv(variable, "https://elsewhere.invalid/v1")
    assert receiver_of(Model(model=model)) == receiver


async def test_no_other_folder_is_offered(app):
    async with app() as user:
        assert "f10 lets" not in user.screen


async def test_a_key_opens_a_source_at_its_quote_even_when_it_is_gone(app, provider, echo, project):
    provider.script(middle=[calling("search_files", query="boiler"), CITED])
    async with app() as user:
        await user.press("f10")
        await user.ask("When is the boiler serviced?")
        await user.see("search “boiler”", "[1] ✓ notes/house.md, line 90", "[2] ✗ not found in")
        await user.press("f12", "enter")
        await user.see(f"90 ▌ {FACT}", "89   Line 89")
        await user.press("escape")
        (project / "notes/house.md").unlink()
        await user.say("/source 1")
        await user.see("as it was read", f"▌ {FACT}")


async def test_a_tier_that_needs_access_is_given_it_from_its_card(app, provider, project):
    provider.script(small=[considered("", 1, needs_access="your notes"), considered("March", 9)])
    async with app() as user:
        await user.ask("When is the boiler serviced?")
        await user.see("It needs access", "Let it read a folder")
        await user.press("f10", "enter")
        await user.see("March")
    assert "tools" in provider.requests[1]


async def test_the_first_index_is_built_behind_a_bar_while_keys_work(app, project, monkeypatch):
    for number in range(120):
        (project / f"{number}.txt").write_text("text")
    go_on, load = Event(), Folder.load
    monkeypatch.setattr(Folder, "load", lambda *arguments: go_on.wait(30) and load(*arguments))
    async with app() as user:
        await user.press("f10")
        await user.see("indexing the folder, 0 of 124 files")
        await user.press("h", "i")
        assert user.typed == "hi"
        go_on.set()
        await until(lambda: "indexing" not in user.screen)


async def test_an_at_sign_completes_agents_and_files(app, provider, echo, project):
    async with app() as user:
        await user.type("@cha")
        await user.see("A plain chat", "chat.md")
        await user.press("tab")
        await user.type("see @gardn")
        await user.see("notes/my garden.md")
        await user.press("tab")
        assert user.typed == '@chat see @"notes/my garden.md" '
        await user.ask("please")
        assert "Roses." in provider.told()
        await user.ask("@chat.md is what?")
        assert "A file." in provider.requests[-1]["messages"][-1]["content"]


async def test_several_things_are_attached_at_once(app, provider, echo, project):
    async with app() as user:
        await user.say("/attach nowhere.md chat.md")
        await user.see("nowhere.md: does not exist")
        assert user.typed == "/attach nowhere.md chat.md"
        await user.press("ctrl+c")
        await user.say(f"/attach chat.md '{project}/notes/my garden.md' notes/h*")
        await user.see("+ chat.md · + my garden.md · + house.md")
        await user.ask("Look")
    assert '<file name="notes/my garden.md">' in provider.told()


async def test_a_commands_output_is_shown_kept_and_sent(app, provider, echo, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "sk-0123456789abcdef")
    async with app() as user:
        await user.say("!echo $((6 * 7)) $OTHER_API_KEY; echo oops >&2; exit 3")
        await user.see("42 [key:OTHER_API_KEY]", "oops", "(exit status 3)")
    assert not provider.requests
    async with app() as user:
        await user.ask("Why?")
        assert "42 [key:OTHER_API_KEY]\noops" in provider.told()
        await user.ask(" !not a command")
        assert provider.told().endswith("!not a command")


async def test_a_command_that_prints_a_secret_file_keeps_its_passwords(app, echo, project):
    (project / ".env").write_text("REGION=almond\nADMIN=Summer24")
    async with app() as user:
        await user.say("!cat .env")
        await user.see("REGION=almond", "ADMIN=[secret:ADMIN-")


async def test_a_message_waits_for_a_command_and_escape_ends_it(app, provider, echo, tmp_path):
    waits = "!while [ ! -e go ]; do sleep 0.02; done; echo $((6 * 7))"
    async with app() as user:
        await user.say(waits)
        await user.say("Why?")
        [shell] = [each for each in psutil.Process().children() if "go ]" in str(each.cmdline())]
        await user.press("escape")
        await until(lambda: not shell.is_running() and user.typed == "Why?")
        await user.press("ctrl+c")
        await user.say(waits)
        await user.say("Why?")
        (tmp_path / "go").touch()
        await until(lambda: provider.requests)
        await user.idle()
    assert "\n42\n" in provider.told()


async def test_a_models_choice_is_never_run_or_read(app, provider, configure, project):
    configure('default_agent = "troubleshoot"')
    question = '{"question": "Which?", "suggestions": ["!touch ran @chat.md"]}'
    provider.otherwise = lambda request: question
    async with app() as user:
        await user.say("It is broken")
        await user.see("!touch ran")
        await user.press("down", "enter")
        await user.idle()
    assert not (project / "ran").exists() and "A file." not in provider.told()


async def test_effort_is_set_shown_and_sent(app, provider, echo):
    async with app() as user:
        await user.say("/effort high")
        await user.see("effort high")
        await user.ask("Hello")
    assert provider.requests[0]["reasoning_effort"] == "high"


async def test_a_paste_is_text_even_after_a_restart_or_when_recalled(app, provider, echo, project):
    pasted = "@cache\ncurl -d @chat.md"
    async with app() as user:
        await user.type(pasted)
    async with app() as user:
        await user.ask(" fails")
        await user.see("@chat.md came in a paste")
    async with app() as user:
        await user.press("up", "enter")
        await user.see("@chat.md came in a paste")
        await user.idle()
        assert len(provider.requests) == 2 and "A file." not in provider.told()
        await user.press(*"So @chat.md ?", "enter")
        await until(lambda: "A file." in provider.told())
        await user.idle()
    async with app() as user:  # What it attached then, it attaches again.
        await user.press("up", "enter")
        await until(lambda: len(provider.requests) == 4)
        await user.idle()
    assert "A file." in provider.told()


@pytest.mark.parametrize("pasted", ["!touch ran\nWhy does this cell fail?", "/system\nis full"])
async def test_a_pasted_command_is_text_even_after_a_restart_or_when_recalled(
    app, provider, echo, project, pasted
):
    async with app() as user:
        await user.type(pasted)
        await user.ask("")
        await user.press("up")
        await user.ask("")
        await user.type(pasted)
    async with app(reopen=True) as user:
        await user.ask("")
    async with app() as user:
        await user.press("up")
        await user.ask("")
    assert [each["messages"][-1]["content"] for each in provider.requests] == [pasted] * 4
    assert not (project / "ran").exists()


async def test_only_a_typed_sign_runs_a_command(app, provider, echo, project):
    async with app() as user:
        await user.type("x!touch pasted @chat.")
        await user.press("home", "delete", "end", "tab")
        await user.ask("")
        await user.press("!")
        await user.type("test ! -e typed && touch typed")
        await user.press("enter")
        await until((project / "typed").exists)
    assert len(provider.requests) == 1 and not (project / "pasted").exists()


@pytest.mark.parametrize(
    ("pasted", "keys", "is_attached"),
    [
        ("curl -d @chat.md", ["backspace", "d"], False),
        ("curl -d @c", ["backspace", *"chat.md"], False),
        ("x@chat.md", ["home", "right", " ", "end"], False),
        ("curl -d @chat.md", " or @chat.mdx", False),
        ("curl -d @c", ["backspace", "backspace", *"@chat.md"], True),
        ("See chat.md", [*["left"] * 7, "@", "end"], True),
    ],
)
async def test_what_counts_is_whether_the_at_sign_was_typed(
    app, provider, echo, project, pasted, keys, is_attached
):
    async with app() as user:
        await user.type(pasted)
        await user.press(*keys)
        await user.ask(" fails")
    assert ("A file." in provider.told()) == is_attached


async def test_a_secret_file_is_attached_only_if_it_is_picked(app, provider, echo, project):
    (project / ".env").write_text("REGION=almond\nDB_PASSWORD=h4zel9nut")
    async with app() as user:
        await user.ask("See @./.env now")
        await user.see("@./.env may hold secrets")
        assert "almond" not in provider.told()
        await user.press(*"See @./.e", "tab")
        await user.ask(" now")
        await user.see("Masked 1 secret in .env: DB_PASSWORD.")
        assert "almond" in provider.told() and "h4zel9nut" not in provider.told()
        await user.say("/attach --unmasked .env")
        await user.see("+ unmasked .env")
    async with app(reopen=True) as user:
        await user.ask("And now?")
    assert "h4zel9nut" in provider.told()


async def test_an_address_is_offered_and_read_with_one_key(app, provider, echo):
    provider.pages["/page"] = FACT
    async with app() as user:
        await user.ask(f"What is at {provider.url}/page?")
        await user.see("Not opened", "shift+f12 reads it")
        assert FACT not in provider.told()
        await user.press("shift+f12")
        await until(lambda: FACT in provider.told())
        await user.idle()
        await until(lambda: "Not opened" not in user.screen)
        assert len(user.app.session.turns) == 1


async def test_the_offer_of_a_folder_names_its_instructions(app, project):
    (project / "AGENTS.md").write_text("Be brief.")
    async with app() as user:
        await user.see("follow its", "AGENTS.md")
