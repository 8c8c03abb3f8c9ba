import json

import pytest

pytestmark = pytest.mark.usefixtures("echo")


@pytest.fixture
async def three(echo, start):
    workspace = start()
    for prompt in ("Plan the garden", "寿司の作り方", "Fix the [/boiler]"):
        await workspace.session().send(prompt)
    return lambda: [session.title for session in workspace.store.sessions()]


@pytest.mark.parametrize("size", [(120, 40), (80, 24)], ids=["120x40", "80x24"])
async def test_the_browser_searches_previews_and_opens(app, three, size, snapshot):
    async with app(size) as user:
        await user.press("f7")
        assert user.screen == snapshot
        await user.type("寿司")
        await user.see("Re: 寿司の作り方")
        assert "garden" not in user.screen
        await user.press("enter")
        await user.ask("More")
        assert len(user.app.session.turns) == 2


async def test_the_browser_renames_and_deletes_only_once_confirmed(app, three):
    async with app(reopen=True) as user:
        await user.press("f7", "down", "ctrl+r", *"Food", "enter")
        await user.press("up", "ctrl+d", "enter")
        assert three() == ["Fix the [/boiler]", "Food", "Plan the garden"]
        await user.press("ctrl+d", "down", "enter", "escape")
        await user.see("The agents")
        assert three() == ["Food", "Plan the garden"]


async def test_editing_an_earlier_message_branches_and_both_branches_stay(app, provider):
    async with app() as user:
        await user.ask("One")
        await user.ask("Two")
        await user.press("ctrl+up", "alt+up")
        await user.see("editing turn 1")
        await user.ask(" more")
        await user.see("Re: One more", "version 2 of 2")
        assert provider.talk() == "One more" and "Two" not in user.screen
        await user.press("f3")
        await user.see("Re: Two", "version 1 of 2")
        await user.press("f3")
        await user.see("Re: One more")


async def test_escape_leaves_an_edit(app, provider):
    async with app() as user:
        await user.ask("One")
        await user.press("alt+up", "escape")
        await user.ask("Two")
        assert [turn.prompt for turn in user.app.session.turns] == ["One", "Two"]


async def test_regenerating_and_another_agent_each_make_a_version(app, provider):
    provider.script(middle=["First try", "Second try"], large="Big try")
    async with app() as user:
        await user.ask("Go")
        await user.press("ctrl+r")
        await user.see("Second try", "enter send")
        await user.ask("/hand advanced")
        await user.see("Big try", "version 3 of 3")
        await user.press("shift+f3")
        await user.see("Second try")


async def test_a_session_opens_though_its_agent_and_model_are_gone(app, configure, start, provider):
    configure(
        f'default_agent = "old"\n[models.old]\nmodel = "openai/x"\napi_base = "{provider.url}"'
    )
    await start().session().send("Hello")
    configure('default_agent = "chat"')
    async with app(reopen=True) as user:
        await user.see("Re: Hello", "The agent old is gone")
        await user.press("ctrl+r")
        await user.see("version 2 of 2", "enter send")
        assert provider.models_called == ["x", "middle"]


async def test_a_file_is_imported_and_saved_in_the_format_of_its_ending(app, tmp_path):
    (tmp_path / "in.json").write_text(json.dumps([{"role": "user", "content": "From afar"}]))
    async with app() as user:
        await user.ask("/import in.json")
        await user.ask("/rename Near")
        await user.ask("/save .html")
        assert "<title>Near</title>" in (tmp_path / "ponder-near.html").read_text()


async def test_an_earlier_answer_is_marked_and_unmarked(app, echo):
    async with app() as user:
        await user.ask("One")
        await user.ask("Two")
        await user.press("ctrl+up", "ctrl+up")
        await user.say("/wrong")
        await user.see("marked wrong")
        assert [turn.mark for turn in user.app.session.turns] == [False, None]
        await user.say("/wrong")
        assert "marked wrong" not in user.screen
