import pytest

from tests.support.provider import Refuse, Say
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("echo")


async def chosen(user, *keys):
    await user.press(*keys)
    await user.see("Chat")
    await user.idle()


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["80x24", "140x42"])
async def test_a_new_question_is_answered_side_by_side(app, provider, size, snapshot):
    provider.script(small="Use `sort`.", large="# Sorting\n\n```sh\nsort -u names.txt\n```")
    async with app(size) as user:
        await user.say("/compare basic advanced How do I sort a file?")
        await user.see("Use sort.", "sort -u")
        await until(lambda: user.screen.count("0.0 s") == 2)
        assert user.screen == snapshot


async def test_the_chat_goes_on_from_the_chosen_answer_and_keeps_the_other(app, provider):
    provider.script(small="Short", large="Long")
    async with app() as user:
        await user.say("/compare basic advanced Why?")
        await user.see("Short", "Long")
        await chosen(user, "right", "enter")
        await user.see("Long", "version 2 of 2", "ponder · Why?")
        await user.ask("And then?")
        assert "Long" in provider.told() and "Short" not in provider.told()
        await user.press("ctrl+up", "f3")
        await user.see("Short", "version 1 of 2")


async def test_they_run_at_once_and_choosing_stops_the_rest(app, provider):
    provider.script(small=Say("Slow words", hold_at="words"), large="Quick")
    async with app() as user:
        await user.ask("Why?")
        await user.say("/compare basic advanced chat")
        await user.see("Slow", "Quick", "Re: Why?", "working")
        assert provider.models_called.count("middle") == 1  # Its answer is not paid for again.
        await chosen(user, "right", "enter")
        await user.see("Quick", "version 3 of 3")
        await user.press("shift+f3")
        await user.see("Slow", "Stopped")


async def test_leaving_keeps_the_answer_that_was_there(app, provider):
    provider.script(small=Refuse(404), large="Other")
    async with app() as user:
        await user.ask("Why?")
        await user.say("/compare basic advanced")
        await user.see("✗", "Other")
        await chosen(user, "escape")
        await user.see("Re: Why?", "version 1 of 3")


async def test_a_litellm_name_needs_no_config(app, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    provider.script(small="One", other="Two")
    async with app() as user:
        await user.say("/compare basic openai/other -- chat or mail?")
        await user.see("One", "Two", "chat or mail?")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("/compare", "Name from 2 to 6"),
        ("/compare basic basic", "Name from 2 to 6"),
        ("/compare basic advancd Why?", "Did you mean"),
        ("/compare basic advanced", "add a question"),
    ],
)
async def test_a_slip_is_explained_and_comes_back(app, provider, typed, said):
    async with app() as user:
        await user.say(typed + " ")
        await user.see(said, "Chat")
        await until(lambda: user.typed.strip() == typed)
        assert not provider.requests
