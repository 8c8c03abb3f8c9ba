"""No key ends the app, and keys that arrive together go where they were meant to."""

import os
import tempfile

import pytest
from textual.events import MouseScrollUp

from tests.support.monkey import Monkey
from tests.support.provider import Refuse
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("echo")


async def test_a_paste_that_fills_the_prompt_can_be_undone_and_redone(app):
    async with app(size=(80, 24)) as user:
        await user.type(text := "\n".join("abcdefg"))
        await user.press("ctrl+z")
        assert user.typed == ""
        user.app.chat.layout.prompt.redo()
        assert user.typed == text


@pytest.mark.parametrize("opening", ["ctrl+g", "f7", "f5", "f1", "f8", "/rename", "/theme"])
async def test_keys_after_the_one_that_closes_a_dialog_reach_the_prompt(app, opening):
    keys = [*opening, "enter"] if opening[0] == "/" else [opening]
    async with app() as user:
        await user.ask("Hi")
        for key in ("escape", "enter"):
            await user.burst(*keys, key, key, *"next")
            assert user.typed == "next", key
            user.app.chat.prompt.clear()


async def test_keys_after_the_one_that_opens_a_dialog_reach_it(app):
    async with app() as user:
        await user.ask("Hi")
        await user.burst(*"/rename", "enter", *"Tea", "enter", "ctrl+p", *"theme", "enter")
        await user.see("ponder · Tea", "ember")


@pytest.fixture
async def secrets(echo, app, start):
    """A stored session that is longer than the screen."""
    session = start().session()
    for number in range(7):
        await session.send(f"Secret {number}")


async def test_deleting_the_open_session_in_the_browser_leaves_it(app, secrets):
    async with app(size=(80, 24), reopen=True) as user:
        await user.ask("Secret 7")
        await user.say("/find Secret")
        await user.press("escape", "f7", "ctrl+d", "down", "enter")
        await user.pilot.resize_terminal(160, 80)
        await user.press("escape", "ctrl+z", "up")
        assert "Secret" not in user.screen and not user.app.session.turns


@pytest.mark.parametrize("then", ["wheel", "f3", "enter", "ctrl+s", "!"])
async def test_a_session_that_another_ponder_deletes_gives_way_to_a_new_one(
    app, start, secrets, then
):
    async with app(size=(80, 24), reopen=True) as user:
        await user.ask("Secret 7")
        await user.type("unsent")
        store = start().store
        await until(lambda: store.read("SELECT 1 FROM drafts"))
        store.delete(user.app.session.id)
        if then == "wheel":
            for _ in range(20):
                user.app.post_message(MouseScrollUp(None, 5, 5, 0, 0, 0, False, False, False))
        else:
            await user.press(then)
        await user.see("deleted", "unsent")
        await user.press("enter")
        await user.see("Re: unsent")
        await user.idle()
        await user.press("up", "up", "up")
        assert "Secret" not in user.screen


async def test_the_editor_with_no_room_for_its_file_is_a_message(app, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    async with app() as user:
        await user.type("draft")
        await user.press("f9")
        await user.see("temporary file cannot be written")
        assert user.typed == "draft"


async def test_saving_once_the_starting_folder_is_gone_is_a_message(app, tmp_path):
    (folder := tmp_path / "work").mkdir()
    os.chdir(folder)
    async with app() as user:
        await user.ask("Hi")
        folder.rmdir()
        await user.press("ctrl+s")
        await user.see("is gone")
        await user.say(f"/save {tmp_path}/out.md")
    assert "Re: Hi" in (tmp_path / "out.md").read_text()


@pytest.mark.parametrize(
    ("broken", "keys"),
    [
        ("actions.general.help_page", ["f1"]),  # An action.
        ("widgets.prompt.Prompt._suggest", ["tab", "x", "backspace"]),  # A widget's handler.
        ("widgets.bars.at_both_ends", ["shift+tab"]),  # Drawing a widget.
        ("rendering.turn.TurnLines.render", ["ctrl+o"]),  # Drawing a turn.
        ("drafts.Drafts._current", ["x", "backspace"]),  # A timer.
        ("editor.Editor.edit", ["f9"]),  # A worker.
    ],
)
async def test_a_bug_becomes_a_message_and_still_fails_a_test(app, monkeypatch, broken, keys):
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        async with app() as user:
            await user.ask("One")
            await user.type("draft")
            with monkeypatch.context() as patch:
                patch.setattr(f"ponder.tui.{broken}", lambda *_, **__: 1 / 0)
                await user.press(*keys)
                await user.see("hit a bug")
            user.app.session.switch_agent("chat")
            await user.press("enter")
            await user.see("Re: One", "Re: draft")


async def test_the_error_card_names_a_remapped_key(app, provider, configure):
    configure('default_agent = "chat"\n[keys]\nhand = "f12"')
    provider.script(middle=Refuse(401))
    async with app() as user:
        await user.ask("Hi")
        await user.see("f12    Hand it")


async def test_other_chats_names_for_commands_work(app):
    async with app() as user:
        await user.ask("Hi")
        await user.say("/cost")
        await user.see("Budget of a turn")
        await user.press("escape")
        await user.say("/clear")
        assert not user.app.session.turns


async def test_a_monkey_breaks_nothing_and_loses_no_draft(
    app, start, provider, configure, monkeypatch
):
    """For a long run: MONKEY_STEPS=20000 MONKEY_SEED=7 make test ARGS="-k monkey"."""
    monkeypatch.setenv("VISUAL", "true")
    # At random, a source of models would lead to an address that is not this test's.
    monkeypatch.setattr("ponder.tui.screens.models.SOURCES", {})
    monkeypatch.delattr("ponder.tui.screens.models.ModelsMenu.on_paste")
    monkeypatch.setenv("HF_ENDPOINT", provider.url)
    monkey = Monkey(int(os.environ.get("MONKEY_SEED", "0")), provider, configure, start().store)
    await monkey.run(app, int(os.environ.get("MONKEY_STEPS", "400")))
    assert monkey.steps_during_turns > monkey.steps // 4


@pytest.mark.parametrize(("wide", "presses", "narrow"), [(120, 0, 44), (120, 0, 3), (200, 10, 62)])
async def test_the_window_shrinks_and_widens_again(app, wide, presses, narrow):
    async with app((wide, 30)) as user:
        await user.press(*["ctrl+left"] * presses)
        before = user.screen
        for width in (narrow, wide):
            await user.pilot.resize_terminal(width, 30)
            await user.settle()
        await user.see(before)
