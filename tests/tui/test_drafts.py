"""Nothing that is typed is lost."""

import pytest

from ponder.agents.store.drafts import Draft
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("echo")


def stored_drafts(store):
    return [
        Draft.model_validate_json(row).text for (row,) in store.read("SELECT draft FROM drafts")
    ]


def fill_the_disk(user, full=True):
    store = user.app.chat.workspace.store
    store.read(f"PRAGMA max_page_count = {1 if full else 1_000_000}")
    return store


async def test_a_draft_typed_on_a_full_disk_is_saved_once_there_is_room(app):
    async with app() as user:
        fill_the_disk(user)
        await user.type(text := "word " * 20_000)
        await user.see("draft is not saved yet")
        store = fill_the_disk(user, False)
        await until(lambda: stored_drafts(store) == [text])
    assert user.app.unsaved_draft is None


async def test_a_draft_that_cannot_be_saved_follows_the_user_and_is_handed_out(app):
    async with app() as user:
        await user.ask("Hi")
        fill_the_disk(user)
        await user.type(text := "word " * 20_000)
        await user.press("ctrl+n")
        assert user.typed == text and not user.app.session.turns
    assert user.app.unsaved_draft == text


@pytest.mark.parametrize("reopen", [False, True])
async def test_two_windows_keep_a_draft_each(app, start, reopen):
    store = start().store
    async with app() as user:
        await user.ask("Hi")
    async with app(reopen=reopen) as one:
        await one.type("first")
        await until(lambda: stored_drafts(store) == ["first"])
        async with app(reopen=reopen) as other:
            assert other.typed == ""
            await other.type("second")
    async with app(reopen=reopen) as user:
        assert user.typed == "first\n\nsecond"
    assert stored_drafts(store) == ["first\n\nsecond"]


async def test_an_edit_in_progress_survives_a_quit(app):
    async with app() as user:
        await user.ask("One")
        await user.press("alt+up", "!")
    async with app(reopen=True) as user:
        await user.see("editing turn 1")
        await user.press("enter")
        await user.see("Re: One!", "version 2 of 2")


async def test_what_is_set_before_the_first_turn_survives_a_quit(app, provider):
    async with app() as user:
        await user.say("/system Be brief")
        await user.say("/believe city = Lima")
    async with app() as user:
        await user.ask("Hi")
        assert "Be brief" in provider.told() and "city: Lima" in provider.told()
    async with app() as user:
        assert not user.app.session.context.variables


async def test_keys_that_arrive_with_the_quit_are_kept(app):
    async with app() as user:
        await user.burst(*"last", "ctrl+q")
    async with app() as user:
        assert user.typed == "last"


async def test_a_long_paste_is_folded_and_sent_whole(app, provider):
    text = "start " + "x" * 200_000 + " end"
    provider.otherwise = lambda request: "Fine"
    async with app() as user:
        await user.type(text)
        await user.see("199,810 characters")
        await user.press("!")
    async with app() as user:
        prompt = user.app.chat.layout.prompt
        assert len(prompt.text) < 300 and user.typed == text + "!"
        prompt.move_cursor((0, 105))
        await user.press("backspace")
        assert user.typed == text[:100] + text[-99:] + "!"
        await user.press("ctrl+z", "enter")
        await user.see("Fine")
    assert provider.talk() == text + "!"


async def test_keys_that_arrive_with_the_editors_are_kept(app, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i s/a/A/")
    async with app() as user:
        await user.burst("a", "f9", "f9", "b")
        await until(lambda: user.typed == "Ab")
