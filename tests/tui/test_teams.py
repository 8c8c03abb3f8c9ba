import sys

from tests.support.paths import SERVER
from tests.support.provider import Say, calling
from tests.support.team_replies import APPROVED, next_question, review


async def test_drafts_critiques_and_their_diff_unfold(app, provider, snapshot):
    provider.script(
        middle=["The cat sat on the mat.", "The cat slept on the warm mat.", "The dog slept."],
        large=[review("Sitting is dull. Let it sleep."), APPROVED, APPROVED],
    )
    async with app() as user:
        await user.ask("@reflect Write a line")
        assert user.screen == snapshot(name="folded")
        await user.press("ctrl+o")
        await user.see("The cat [-sat-] {+slept+} on the {+warm+} mat.")
        assert user.screen == snapshot(name="unfolded")
        await user.press("ctrl+t")
        await user.see("Do you approve draft 2?")
        await user.ask("Make it a dog")
        await user.see("The dog slept.")


async def test_the_coordinator_greets_and_an_inner_agent_asks(app, provider):
    provider.script(middle=next_question("Any error?", "Yes"))
    async with app((80, 24)) as user:
        await user.ask("/agent troubleshoot")
        await user.see("What is going wrong?")
        await user.ask("My wifi drops")
        await user.see("symptoms asks", "Any error?")


async def test_a_tool_call_shows_its_arguments_and_waits(app, provider, configure, snapshot):
    configure(
        f"[agents.chat]\ntools = ['notes']\n[mcp.notes]\ncommand = '{sys.executable}'\n"
        f"args = ['{SERVER}']"
    )
    provider.script(middle=[calling("notes_write", text="[/milk]"), "Noted."])
    async with app((80, 24)) as user:
        await user.ask("@chat Note milk")
        assert user.screen == snapshot
        await user.ask("s")
        await user.see("▸ notes write · Wrote [/milk]", "Noted.")


async def test_what_is_said_before_a_tool_call_stays_on_screen(app, provider, configure):
    configure('default_agent = "chat"\n[agents.chat]\ntools = ["run_python"]')
    first = Say(
        "Let me compute.", reasoning="A product.", calls=[("run_python", '{"code": "6*7"}')]
    )
    provider.script(middle=[first, "It is 42."])
    async with app() as user:
        await user.ask("6 times 7?")
    async with app(reopen=True) as user:
        await user.see("It is 42.")
        shown = ["thinking · A product.", "Let me compute.", "▸ run python · 42", "It is 42."]
        assert sorted(shown, key=user.screen.index) == shown


async def test_one_key_stays_with_an_agent_that_was_sent_one_message(app, provider):
    provider.script(middle=["A long note", "Short"], large=[APPROVED, APPROVED])
    async with app((80, 24)) as user:
        await user.ask("@reflect Write a note")
        await user.see("next: escalate", "shift+tab stay with reflect")
        await user.type("Make it shorter")
        await user.press("shift+tab", "enter")
        await user.see("Short", "reflect ▾", "enter send")
        assert user.app.session.last.agent == "reflect" and "next:" not in user.screen
        await user.press("shift+tab", "shift+tab")
        assert user.app.session.agent != "reflect"
