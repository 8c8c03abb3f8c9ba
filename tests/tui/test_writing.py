import sys

import pytest
from textual.events import Key

from tests.support.provider import Say, asking

pytestmark = pytest.mark.usefixtures("echo")


async def test_earlier_messages_are_recalled_across_sessions(app):
    async with app() as user:
        await user.ask("first\nof two lines")
        await user.ask("second")
    async with app() as user:
        await user.press("up", "up")
        assert user.typed == "first\nof two lines"
        await user.press("down", "down")
        assert user.typed == ""
        await user.say("/history")
        await user.press("t", "w", "enter")
        assert user.typed == "first\nof two lines"


async def test_a_draft_survives_a_quit_and_stays_with_its_session(app, tmp_path):
    (tmp_path / "a.txt").write_text("x")
    async with app() as user:
        await user.type("never sent")
    async with app() as user:
        assert user.typed == "never sent"
        await user.ask("")
        await user.ask("/attach a.txt")
        await user.type("half a thought")
        await user.press("ctrl+n")
        assert user.typed == ""
    async with app(reopen=True) as user:
        await user.see("half a thought", "+ a.txt")


async def test_a_paste_of_several_lines_is_not_sent_wherever_the_focus_is(app, provider):
    async with app() as user:
        await user.press("tab")
        await user.type("one\r\ntwo\x1b[31m\r")
        await user.see("two")
        assert user.typed == "one\ntwo\n" and not provider.requests


@pytest.mark.parametrize(("code", "typed"), [(0, "draft, edited"), (1, "draft")])
async def test_the_editor_gets_the_prompt_and_gives_it_back(
    app, monkeypatch, tmp_path, code, typed
):
    script = f"import sys; print(', edited', file=open(sys.argv[1], 'a')); sys.exit({code})"
    (tmp_path / "editor.py").write_text(script)
    monkeypatch.setenv("VISUAL", f"{sys.executable} editor.py")
    async with app() as user:
        await user.type("draft")
        await user.press("f9")
        await user.app.workers.wait_for_complete()
        assert user.typed == typed


async def test_commands_agents_and_paths_complete(app, tmp_path, snapshot):
    (tmp_path / "notes").mkdir()
    for name in ("plan a.md", "plan b.md"):
        (tmp_path / "notes" / name).touch()
    async with app((80, 24)) as user:
        await user.press("/", "a")
        assert user.screen == snapshot
        await user.press("t", "tab", "n", "tab", "tab")
        assert user.typed == "/attach notes/plan "
        await user.press("down", "enter")
        await user.see("+ plan b.md")
        await user.press("@", "t", "tab", ".", "/", "n", "tab")
        assert user.typed == "@troubleshoot ./notes/"
        await user.press("ctrl+c", "/", "u", "s", "enter")
        await user.see("Budget of a turn")


async def test_an_attached_file_goes_with_the_message(app, provider, tmp_path):
    (tmp_path / "a.py").write_text("print(42)")
    (tmp_path / "b.bin").write_bytes(b"\0\1")
    async with app() as user:
        await user.say("/attach b.bin")
        await user.see("is not UTF-8")
        await user.press("ctrl+c")
        await user.ask("/attach 'a.py'")
        await user.ask("Explain")
        await user.see("you · a.py")
        assert "print(42)" in provider.told() and "+ a.py" not in user.screen


async def test_messages_typed_during_a_reply_are_queued_and_can_be_taken_back(app, provider):
    provider.script(middle=(held := Say("One two", hold_at=" two")))
    async with app() as user:
        for text in ("first", "second", "third", "fourth"):
            await user.say(text)
        await user.see("3 queued")
        await user.press("up")
        held.release.set()
        await user.see("Re: second", "Re: third")
        assert user.typed == "fourth" and len(provider.requests) == 3


async def test_a_queued_message_is_not_taken_for_the_answer_to_a_question(app, provider):
    provider.script(small=(held := Say(asking("Which city?"), hold_at="[ask]")))
    async with app() as user:
        await user.say("@escalate How far?")
        await user.say("And another thing")
        held.release.set()
        await user.see("Which city?")
        await user.idle()
        assert user.typed == "And another thing" and len(provider.requests) == 1


async def test_the_sessions_system_message_reaches_the_model(app, provider):
    async with app() as user:
        await user.ask("/system Be terse")
        await user.ask("Hi")
        await user.ask("Again")
        assert provider.requests[1]["messages"][0]["content"].endswith("\n\nBe terse")


async def test_keys_that_pile_up_act_in_the_order_typed(app):
    async with app() as user:
        for key in ("a", "x", "backspace", "c", "left", "b"):
            user.app.post_message(Key(key, key if len(key) == 1 else None))
        await user.see("abc")
