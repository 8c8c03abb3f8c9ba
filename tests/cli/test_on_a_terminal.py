"""`ask`, and the app's opening text, where the output is a terminal."""

import io
import re

import pytest

from ponder.cli.flags import parse
from ponder.cli.live_markdown import LiveMarkdown
from ponder.tui.opening import Opening
from tests.support.paths import PONDER
from tests.support.provider import Say, considered
from tests.support.terminal import app_on_a_terminal
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("configure")


def rows_left_by(output, height):
    """What a terminal would show and keep above, given the few commands that `ask` sends."""
    rows = [""]
    for up, text in re.findall(r"\x1b\[(\d+)F\x1b\[J|\x1b\[[\d;]*m|(.)", output, re.DOTALL):
        if up:
            assert int(up) < height
            rows[-1 - int(up) :] = [""]
        elif text == "\n":
            rows.append("")
        else:
            rows[-1] += text
    return [row.rstrip() for row in rows]


@pytest.mark.parametrize("height", [6, 50])
def test_markdown_that_streams_ends_as_if_drawn_at_once(monkeypatch, height):
    monkeypatch.setenv("LINES", str(height))
    text = "# Title\n\nSome **bold** words.\n\n| a | b |\n| - | - |\n"
    text += "| 1 | 2 |\n" * 9 + "| 1 | long cell |\n\n"
    text += "```python\n" + "print(1)\n" * 12 + "```\n\n- one\n- two"
    LiveMarkdown(at_once := io.StringIO()).show(text, is_whole=True)
    live = LiveMarkdown(streamed := io.StringIO())
    for end in range(0, len(text), 3):
        live.show(text[:end])
    live.show(text, is_whole=True)
    rows = rows_left_by(streamed.getvalue(), height)
    assert rows == rows_left_by(at_once.getvalue(), height) and "Some bold words." in rows


async def test_an_answer_streams_once_no_tier_can_replace_it(provider):
    reply = Say(considered("It is **Paris** for sure", 9), hold_at="for")
    provider.script(small=considered("**Lyon**", 3, "a guess"), middle=reply)
    with app_on_a_terminal(PONDER, "ask", "Capital?") as (process, _, shows):
        await until(lambda: shows(b"mParis\x1b"), 60)
        reply.release.set()
        await until(lambda: shows(b"9/10"))
        assert process.wait() == 0 and b"mLyon" not in shows.all


async def test_piped_text_goes_with_the_question_and_the_app_still_gets_keys(provider):
    provider.script(middle="Noted")
    command = f'echo "disk full" | {PONDER} --agent chat "What is wrong?"'
    with app_on_a_terminal("sh", "-c", command) as (process, terminal, shows):
        await until(lambda: shows(b"Noted"), 60)
        terminal.write(b"\x11")
        await until(lambda: shows(b"To come back"))
        assert process.wait() == 0
    assert "disk full" in provider.told() and provider.told().endswith("What is wrong?")


async def test_piped_text_alone_waits_in_the_prompt_and_is_no_command(app, provider):
    provider.script(middle="No")
    async with app() as user:
        Opening(piped="!touch made\n").begin(user.app.chat)
        user.app.session.switch_agent("chat")
        await user.see("!touch made")
        await user.press("enter")
        await until(lambda: provider.requests)
    assert provider.talk().strip() == "!touch made"


def test_a_text_is_a_question_unless_it_could_be_a_command(capsys):
    for question in ("ask me anything", "Why?", "为什么"):
        options = parse(["--agent", "chat", question])
        assert (options.command, options.prompt, options.agent) == (None, [question], "chat")
    assert parse(["--agent", "chat", "ask", "Why?"]).command == "ask"
    with pytest.raises(SystemExit):
        parse(["sesions"])
    assert "invalid choice" in capsys.readouterr().err
