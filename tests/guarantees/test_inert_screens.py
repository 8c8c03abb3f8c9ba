import pytest
from rich.style import Style

from ponder.agents.runtime.variables import Edit
from tests.support import hostile
from tests.support.hostile import MARKUP, NAME, OBEYED, TEXT

DIALOGS = ["/agent", "/hand", "/usage", "/history", "/sessions", "/rename", "/delete", "/system"]
DIALOGS += ["/machine", "/models", "/theme"]


def check(user):
    """Nothing on the screen commands the terminal, and nothing on it can be clicked open."""
    for strip in user.app.screen._compositor.render_strips():
        assert not OBEYED.search(strip.text), user.screen
        for style in (segment.style or Style() for segment in strip):
            assert not style.link and "@click" not in style.meta, strip.text


@pytest.fixture
async def user(app, provider, configure, start, tmp_path, home):
    hostile.set_up(provider, configure)
    (home / "themes").mkdir()
    (home / "themes" / f"{hostile.FILE_NAME}.toml").write_text("")
    session = start().session()
    await hostile.converse(session, tmp_path)
    session.edit(Edit(target="beliefs", key=TEXT, value=TEXT))
    session.switch_agent(NAME)
    return app((160, 70), reopen=True)


async def test_outside_text_is_text_on_every_screen(user):
    async with user as user:
        chat = user.app.chat
        await user.see(MARKUP)
        check(user)
        await user.press("f4")
        check(user)
        await user.press("f4", "ctrl+o")
        for turn in chat.session.turns:
            chat.layout.select(turn.number - 1)
            await user.pilot.pause()
            check(user)
            await user.press("f4")
            for _ in turn.steps:
                check(user)
                await user.press("down")
            await user.press("f4")
        await user.press("escape")

        for command in DIALOGS:
            await user.say(command)
            assert user.app.screen is not chat, command
            check(user)
            await user.type(TEXT)
            check(user)
            while len(user.app.screen_stack) > 1:
                await user.press("escape")
            chat.layout.prompt.clear()
        for start in ("@", "/agent ", "/theme ", "/attach "):
            await user.type(start)
            check(user)
            chat.layout.prompt.clear()
        for command in ("/attach", "/import", "/agent", '/set x="\\ud800"', "/forget", "/find"):
            await user.type(f"{command} " + TEXT * ("=" not in command))
            await user.press("enter")
            check(user)
            chat.layout.prompt.clear()


async def test_a_crash_report_has_no_locals_keys_or_commands(app, monkeypatch, capsys):
    monkeypatch.setenv("SOME_API_KEY", key := "sk-0123456789abcdef")

    def crash():
        private = "said in " + "confidence"  # noqa: F841
        raise RuntimeError(key + TEXT)

    async with app() as user:
        user.app.call_next(crash)
        await user.see("hit a bug")
        _, report = user.app.bugs.popitem()
        report += user.screen
    monkeypatch.setattr("ponder.tui.screens.chat.ChatScreen.on_mount", lambda self: crash())
    with pytest.raises(RuntimeError):  # Before the first frame, there is nothing to go on with.
        async with app():
            pass
    report += capsys.readouterr().err
    assert report.count("RuntimeError: [key:SOME_API_KEY]") >= 2 and not OBEYED.search(report)
    assert key not in report and "said in confidence" not in report
