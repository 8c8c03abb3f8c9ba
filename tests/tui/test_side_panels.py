"""Both side panels, for each built-in agent, and opening what the reasoning panel shows."""

import os
import re
import zlib
from pathlib import Path

import pytest

from tests.support.checks import program, sure, verdicts
from tests.support.decision import Decision
from tests.support.machine_replies import ASK, FINISH, fact, question
from tests.support.provider import Say, calling, considered, shape_of
from tests.support.research import QUESTION, diligent, worker_of, write_files
from tests.support.team_replies import APPROVED, obliging, review

WINDOWS = dict.fromkeys(("basic", "intermediate", "advanced"), "context_window = 200000")
TO_THE_TREE = ["tab"] * 2
REPORT = "The boiler is serviced every March.\n" * 2500


async def escalate(user, provider):
    provider.script(small=considered("About 4", 3, "needs order statistics"))
    # These two end in either order. Billed nothing beyond their input, they give one forecast.
    at_once = [sure("119/24", kind="calculation"), program("print(119 / 24)")]
    usage = {"prompt_tokens": 60, "completion_tokens": 1}
    provider.script(middle=[Say(each, usage=usage) for each in at_once])
    await user.ask("What is the expected maximum of three dice?")


async def chat(user, provider):
    Path("house.md").write_text(REPORT)
    provider.script(middle='In March [1].\n\n[1] house.md: "The boiler is serviced every March."')
    await user.say("/remember shell = fish")
    await user.ask("When is the boiler in @house.md serviced?")


async def clarify(user, provider):
    asks = [ASK, question("What is your budget?", "budget")]
    provider.script(middle=[*asks, fact("900 euros"), FINISH, "A used ThinkPad."])
    await user.ask("Which laptop should I buy?")
    await user.ask("900 euros")


async def reflect(user, provider):
    provider.script(middle=["No, thanks.", "Thank you, but I must decline."])
    provider.script(large=[review("Too curt."), APPROVED])
    await user.ask("Decline a job offer.")


async def troubleshoot(user, provider):
    provider.otherwise = obliging
    await user.ask("My ssh connections drop.")


async def reason(user, provider):
    provider.rule = Decision()
    await user.ask("Which job queue for billing?")


async def research(user, provider):
    def rule(request):
        is_missing = worker_of(request) == "tower" and not shape_of(request)
        return "It is not in the folder." if is_missing else diligent(request)

    provider.rule = rule
    user.app.session.set_folder(write_files(Path("village").resolve()))
    await user.ask(QUESTION)


def colours(user):
    """A checksum of the colours of all that is drawn."""
    strips = user.app.screen._compositor.render_strips()
    drawn = (f"{s.style.color} {s.style.bgcolor}" * len(s.text) for strip in strips for s in strip)
    return zlib.crc32("".join(drawn).encode())


@pytest.mark.parametrize("talk", [escalate, chat, clarify, reflect, troubleshoot, reason, research])
async def test_both_panels(app, provider, configure, snapshot, talk):
    """With PICTURES set to a folder, each screen is also saved there."""
    configure(f'default_agent = "{talk.__name__}"', rising_prices=True, **WINDOWS)
    async with app((140, 40)) as user:
        await talk(user, provider)
        user.app.clear_notifications()
        for size in [(140, 40), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            seen = {}
            for theme in ("dark", "light") if size[0] == 140 else ("light", "dark"):
                if user.app.chat.state.styles.theme.name != theme:
                    await user.say(f"/theme {theme}")
                await user.settle()
                seen[theme] = colours(user)
                if folder := os.environ.get("PICTURES"):
                    user.app.save_screenshot(f"{talk.__name__}-{size[0]}-{theme}.svg", folder)
            assert not re.search(r'{"|[A-Z][a-z]+_[a-z]', user.screen)
            assert f"{user.screen}\n{seen}" == snapshot(name="{}x{}".format(*size))


async def test_a_check_shows_as_it_runs_and_opens_at_its_evidence(app, provider, configure):
    configure(rising_prices=True)
    provider.script(small=sure("Canberra"), middle=(held := Say(sure("Canberra"), hold_at="Canb")))
    async with app() as user:
        await user.say("What is the capital of Australia?")
        await user.see("● second opinion by")
        held.release.set()
        await user.see("Kept: A check passed it", "Checked", "✓ 2 models agree.")
        await user.press(*TO_THE_TREE, "down", "enter")
        await user.see("Evidence", "middle answered", "Sent to middle")


async def test_a_small_screen_says_why_an_answer_is_trusted(app, provider):
    Path("house.md").write_text("The boiler is serviced every March.")
    cited = 'In March [1].\n\n[1] house.md: "The boiler is serviced every March."'
    provider.script(small=[f"[sure 9, long]\n{cited}", verdicts("supported", is_cited=True)])
    async with app((80, 24)) as user:
        await user.ask("When is the boiler in @house.md serviced?")
        await user.see("│ Checked", "│ ✓ Its claim is in the")
        await user.press("ctrl+w")
        await user.see("This answer is checked")
        assert "Its quotes" not in user.screen


async def test_a_call_opens_at_what_was_sent_and_received_even_after_a_restart(
    app, provider, configure
):
    configure('default_agent = "chat"\n[agents.chat]\ntools = ["run_python"]')
    provider.script(middle=[calling("run_python", code="print(6 * 7)"), "It is 42."])
    async with app() as user:
        await user.ask("Six times seven?")
        await user.see("· run python")
    async with app((120, 90), reopen=True) as user:
        await user.press(*TO_THE_TREE, "enter")
        await user.see("Sent to middle · user", "Six times seven?", "code: print(6 * 7)")
        assert user.screen.count("Received") == 2 and '{"' not in user.screen
        assert "Sent to middle · tools" in user.screen and "properties:" not in user.screen
    configure('default_agent = "chat"\n[agents.chat]\nsystem_message = "Be new."')
    async with app(reopen=True) as user:
        await user.press(*TO_THE_TREE, "enter")
        await user.see("What was sent cannot be shown")
    assert len(provider.requests) == 2


async def test_a_summary_in_json_is_shown_in_words(app, provider, configure):
    chats = 'name = "a", summary_method = "reflection_with_llm", summary_shape = { signs = [] }'
    configure(f'default_agent = "own"\n[agents.own]\nkind = "nested"\nchats = [{{ {chats} }}]')
    provider.script(middle=["It drops.", '{"signs": ["drops", "at night"]}', "Fix it."])
    async with app() as user:
        await user.ask("Help")
        await user.press("ctrl+o")
        assert "signs: drops; at night" in user.screen and '{"' not in user.screen


async def test_the_side_is_narrow_until_there_is_more_to_say(app, provider):
    provider.script(small=["[open]\nHello!", considered("4", 3)], middle=considered("5", 9))
    async with app((140, 40)) as user:
        await user.ask("Hi")
        assert user.app.chat.layout.side.size.width == 32
        await user.ask("How many?")
        assert user.app.chat.layout.side.size.width == 42
