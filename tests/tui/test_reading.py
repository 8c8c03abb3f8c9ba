import asyncio
import subprocess

import pytest

from ponder.agents.config.preferences import Preferences
from tests.support.provider import Say, considered

pytestmark = pytest.mark.usefixtures("echo")

LONG = "\n\n".join(f"Paragraph {number}" for number in range(40))
CODE = "x = " + " + ".join(["variable"] * 12)
REPLY = f"Half is $\\frac{{a+b}}{{2}}$ hence.\n\n```python\nif a:\n    {CODE}\n```\n\n```\nls\n```"


async def test_scrolling_up_during_a_stream_stays_put(app, provider):
    provider.script(middle=(held := Say(f"{LONG}\n\nThe end", hold_at="The end")))
    async with app((80, 24)) as user:
        await user.say("Go")
        await user.see("Paragraph 39")
        await user.press("pageup")
        place = user.where("Paragraph 27")
        held.release.set()
        await user.idle()
        assert user.where("Paragraph 27") == place and "The end" not in user.screen
        await user.press("ctrl+end")
        await user.see("The end")


async def test_a_phrase_is_found_match_by_match(app, provider, snapshot):
    provider.script(middle=[f"A NEEDLE\n\n{LONG}\n\nAnother needle", LONG])
    async with app((80, 24)) as user:
        await user.ask("One")
        await user.ask("Two")
        await user.press("ctrl+f", *"needle")
        await user.see("Another needle", "2 of 2 in turn 1")
        await user.press("enter")
        await user.see("A NEEDLE", "1 of 2 in turn 1")
        assert user.screen == snapshot
        await user.press('"')
        await user.see("no match")
        await user.press("escape", "x")
        assert user.typed == "x"


async def test_an_answer_or_one_code_block_is_copied_as_its_source(app, provider):
    provider.script(middle=REPLY)
    async with app() as user:
        await user.ask("Go")
        await user.see("(a + b)/2")
        await user.press("ctrl+y", "enter")
        assert user.app.clipboard == REPLY
        await user.press("ctrl+y", "down", "enter")
        assert user.app.clipboard == f"if a:\n    {CODE}\n"
        await user.say("/copy 2")
        assert user.app.clipboard == "ls\n"


async def test_a_copied_diff_applies(app, provider, tmp_path):
    (readme := tmp_path / "README.md").write_text("```sh\n\tmake\n```\nOld\n")
    diff = "--- a/README.md\n+++ b/README.md\n@@ -2,3 +2,3 @@\n \tmake\n ```\n-Old\n+New\n"
    provider.script(middle=f"Apply this:\n\n```diff\n{diff}```\n\nDone.")
    async with app() as user:
        await user.ask("Go")
        await user.say("/copy 1")
        patch = user.app.clipboard
    await asyncio.to_thread(
        subprocess.run, ["git", "apply"], input=patch, text=True, cwd=tmp_path, check=True
    )
    assert readme.read_text() == "```sh\n\tmake\n```\nNew\n"


async def test_the_mouse_selects_and_what_it_copies_is_the_source(app, provider):
    provider.script(middle=REPLY)
    async with app() as user:
        await user.ask("Go")

        async def drag(start, end):
            await user.pilot.mouse_down(offset=start)
            await user.pilot.hover(offset=end)
            await user.pilot.mouse_up(offset=end)
            await user.pilot.pause()

        await drag(user.where("hence."), user.where("is (a"))
        assert user.app.clipboard == "is $\\frac{a+b}{2}$ h"
        await drag(user.where("if a:"), (75, user.where("↪")[1]))
        assert user.app.clipboard == f"if a:\n    {CODE}"
        await user.press("x")
        assert user.typed == "x"


@pytest.mark.parametrize(
    "reply", [Say("Four", reasoning="Two and\n\ntwo"), "<think>Two and\n\ntwo</think>\n\nFour"]
)
async def test_thinking_is_folded_and_left_out_of_the_history(app, provider, reply):
    provider.script(middle=reply)
    async with app() as user:
        await user.ask("Sum")
        await user.see("▸ thinking · Two and two")
        await user.press("ctrl+o")
        await user.see("│ Two and")
        await user.ask("More")
        assert provider.talk() == "Sum\nFour\nMore"


async def test_the_smallest_screen_and_a_resize(app, provider, snapshot):
    provider.script(middle="| 名前 | n |\n|-|-:|\n| 寿司🍣 | 1 |\n| tea | 22 |\n\n" + "word " * 20)
    async with app((60, 20)) as user:
        await user.ask("Table")
        assert user.screen == snapshot
        await user.pilot.resize_terminal(170, 50)
        await user.see("word " * 20, "Reasoning")


async def test_panels_resize_hide_and_zoom(app):
    async with app() as user:
        await user.ask("Go")
        left = user.where("Context")[0]
        await user.press("ctrl+left", "ctrl+left", "ctrl+right")
        assert user.where("Context")[0] == left - 4 and Preferences.read().side_width == 36
        await user.press("tab", "f4")
        assert "Context" in user.screen and "Reasoning" not in user.screen
        await user.press("f4", "f2")
        assert "Re: Go" in user.screen and "Context" not in user.screen


async def test_usage_by_model_and_agent_with_the_top_tier(app, provider, home, snapshot):
    config = (home / "config.toml").read_text().replace("price =", "context_window = 1000\nprice =")
    (home / "config.toml").write_text("input = 50".join(config.rsplit("input = 1", 1)))
    provider.script(small="[sure 2]", middle=["Hi", "[sure 9, code] b"])
    async with app((80, 24)) as user:
        await user.ask("Hello")
        await user.ask("@escalate Hard")
        await user.press("ctrl+o")
        await user.see("of 1k tokens", "240 tokens", "top tier alone ~$0.0009")
        await user.press("f8")
        assert user.screen == snapshot


@pytest.mark.parametrize(("setting", "rings"), [("", 1), ("[ui]\nbell = false", 0)])
async def test_a_budget_asks_and_the_bell_rings_for_it(
    app, provider, configure, monkeypatch, setting, rings
):
    configure(f"[budget]\nturn_calls = 1\n{setting}")
    provider.script(small=considered("a", 2), middle=considered("Paris", 9))
    async with app() as user:
        rung = []
        monkeypatch.setattr(user.app, "bell", lambda: rung.append(1))
        await user.ask("Hard")
        await user.see("reached its budget of 1 call.")
        await user.ask("y")
        assert "Paris" in user.screen and len(rung) == rings


async def test_hidden_panels_stay_hidden_at_the_next_launch(app):
    async with app() as user:
        await user.see("─ Context")
        await user.press("f2")
    async with app() as user:
        await user.see("The agents")
        assert "─ Context" not in user.screen


async def test_a_click_opens_a_fold_and_one_on_a_table_does_not(app, provider):
    provider.script(middle="<think>Count them.</think>| fruit | n |\n|-|-|\n| pear | 2 |")
    async with app() as user:
        await user.ask("Go")
        await user.pilot.click(offset=user.where("pear"))
        await user.settle()
        assert "▸ thinking" in user.screen
        await user.pilot.click(offset=user.where("▸ thinking"))
        await user.see("▾ thinking")
