"""The context panel: what the next message will carry, and acting on that."""

import base64
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from ponder.agents import Pattern, Reply, register_action, register_pattern
from ponder.agents.text.format import count_text
from tests.support.documents import pdf, write_files
from tests.support.provider import Refuse, told

REPORT = "The boiler is serviced every March. " * 100
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def listed(user):
    return {item.name: item for item in user.app.chat.state.preview.items}


async def go_to(user, name):
    panel = user.app.chat.layout.context_panel
    panel.focus()
    await user.press("home")
    for _ in range(30):
        if name in panel.row.key:
            return
        await user.press("down")
    pytest.fail(f"{name} is not listed:\n{user.screen}")


async def attach(user, names):
    await user.say(f"/attach {names}")
    await user.see(f"+ {names.split()[0]}")


@pytest.mark.parametrize(
    ("agent", "role_lines"),
    [
        ("escalate", ""),
        ("chat", ""),
        ("reflect", ""),
        ("reason", ""),
        ("clarify", ""),
        ("troubleshoot", ""),
        ("research", ""),
        ("chat", "context_window = 2500"),
    ],
)
async def test_the_list_is_what_the_provider_then_receives(
    app, provider, configure, tmp_path, agent, role_lines
):
    configure("summarise = false", intermediate=role_lines)
    provider.script(middle="In March.")
    provider.otherwise = lambda request: "LOOKUP" if "LOOKUP" in told(request) else Refuse(401)
    write_files(tmp_path, {"villa/AGENTS.md": "Use metric units.", "keys.txt": f"token {SECRET}"})
    Path("report.pdf").write_bytes(pdf(*[REPORT[:80]] * 3))
    Path("long.txt").write_text(REPORT * 3)
    async with app() as user:
        await attach(user, "report.pdf")
        await user.ask("@chat When is it serviced?")
        for command in ("/remember shell = fish", "/believe city = Porto", "/folder villa"):
            await user.say(command)
        await user.say("/set system_message = Be brief.")
        await user.say("/set history_summary = We met.")
        await user.say("/set summarised_turns = 1")
        await attach(user, "keys.txt")
        user.app.chat.prompt.insert(f"@{agent} And the pump in @long.txt ?")
        await go_to(user, "long.txt")
        items, preview, before = listed(user), user.app.chat.state.preview, len(provider.requests)
        assert all(name in user.screen for name in items)
        user.app.chat.prompt.focus()
        await user.press("enter")
        await user.idle()

    # A file that does not fit may first be read in calls of its own.
    sent = provider.requests[-1 if role_lines else before]
    tools = items.pop("tools").pieces if "tools" in items else []
    assert [tool.heading for tool in tools] == [
        t["function"]["name"] for t in sent.get("tools", [])
    ]
    assert sent["model"] == preview.receivers[0].model.label
    words = (word for item in items.values() for each in item.pieces for word in each.text.split())
    assert Counter(words) == Counter(told(sent).split())
    assert {"villa/", "AGENTS.md", "report.pdf", "keys.txt", "long.txt"} <= items.keys()
    if agent in ("escalate", "chat"):
        texts = {name: "".join(each.text for each in items[name].pieces) for name in items}
        assert "fish" in texts["kept facts"] and "Porto" in texts["beliefs"]
        assert "Be brief." in texts["system message"] and "We met." in texts["summary"]
        assert items["keys.txt"].note == "masked" and SECRET not in texts["keys.txt"]
        assert items["long.txt"].note == ("in part" if role_lines else "")


async def test_an_attachment_stays_left_out_after_a_restart_and_comes_back(app, provider, echo):
    provider.otherwise = lambda request: "Noted."
    Path("report.txt").write_text(REPORT)
    Path("plan.png").write_bytes(PNG)
    async with app() as user:
        await attach(user, "report.txt plan.png")
        await user.ask("Read these")
        await go_to(user, "report.txt")
        await user.see("x leave out")
        await user.press("x", "escape")
        await user.say("/omit plan.png")
    async with app(reopen=True) as user:
        assert user.screen.count("left out") == 2
        await user.ask("And now?")
        assert "boiler" not in provider.told() and "image_url" not in provider.told()
        assert (
            "report.txt, but took it back" in provider.told()
            and "tools" not in provider.requests[-1]
        )
        await go_to(user, "report.txt")
        await user.see("x bring back")
        await user.press("x", "escape")
        await user.ask("And with it?")
        assert provider.told().count(REPORT) == 1


async def test_a_file_that_only_workers_read_has_its_tokens_and_counts_in_their_price(
    app, configure
):
    configure('default_agent = "research"', rising_prices=True)
    Path("report.txt").write_text(REPORT * 30)
    async with app((140, 40)) as user:
        await user.settle()
        before = user.app.chat.state.preview
        await attach(user, "report.txt")
        await go_to(user, "report.txt")
        after, file = user.app.chat.state.preview, listed(user)["report.txt"]
        await user.see(f"later {count_text(file.tokens)}", "x leave out")
    assert file.tokens > 20_000 and after.tokens < 1000
    planner, worker = (
        new.usd / old.usd
        for old, new in list(zip(before.receivers, after.receivers, strict=True))[:2]
    )
    assert planner < 2 and worker > 10


async def test_a_file_that_is_attached_again_is_sent_without_its_old_copy(session, provider):
    provider.otherwise = lambda request: "Noted."
    Path("notes.txt").write_text("The old text")
    await session.send("Read this", "chat", ["notes.txt"])
    session.leave_out("notes.txt")
    Path("notes.txt").write_text("The new text")
    await session.send("Read it again", "chat", ["notes.txt"])
    await session.compact()
    assert "The new text" in provider.told() and "The old text" not in provider.told()


async def test_it_follows_the_draft_and_sends_nothing(app, provider):
    Path("keys.txt").write_text(f"token {SECRET}")
    Path("notes.txt").write_text("Notes")
    async with app() as user:
        await attach(user, "keys.txt")
        user.app.chat.prompt.insert(f"@chat See @notes.txt and @{provider.url}/page")
        await user.see("to middle", "is fetched and added", "masked")
        await go_to(user, "keys.txt")
        await user.press("enter")
        await user.see('<file name="keys.txt">', "token [")
        await user.press("escape", "x")
        assert not user.app.chat.state.files and "keys.txt" not in user.screen
        await go_to(user, "notes.txt")
        await user.press("x")
        await user.see("Remove its @ there")
    assert not (provider.requests or provider.listings or provider.strays)


async def test_a_summary_that_is_due_is_listed_but_not_written(app, provider, configure):
    configure('default_agent = "chat"', intermediate="context_window = 2000")
    provider.otherwise = lambda request: REPORT[:2400]
    async with app() as user:
        await user.ask("One")
        await user.ask("Two")
        assert listed(user)["summary"].note == "to be written"
        assert len(provider.requests) == 2


async def test_it_runs_none_of_the_users_own_code_or_servers(app, provider, configure):
    ran = []

    @register_pattern("own")
    class Own(Pattern):
        async def reply(self, turn):
            ran.append("reply")
            return Reply(text="Hi")

    @register_action
    def greet(situation):
        ran.append("action")

    configure(f"""
        [agents.own]
        kind = "own"
        [agents.inner]
        kind = "nested"
        chats = [{{ name = "first", message = {{ action = "greet" }} }}]
        [agents.chat]
        tools = ["files"]
        [mcp.files]
        command = "{sys.executable}"
        args = ["-c", "open('started', 'w')"]
    """)
    async with app() as user:
        for agent, said in [("own", "own may"), ("inner", "inner may"), ("chat", "tools of files")]:
            await user.say(f"/agent {agent}")
            assert said in " ".join(user.app.chat.state.preview.warnings)
    assert not (ran or Path("started").exists())


async def test_an_earlier_turn_lists_only_the_facts_that_it_was_sent(app, echo):
    async with app() as user:
        await user.say("/remember shell = fish")
        await user.ask("One")
        await user.say("/remember editor = helix")
        await user.ask("Two")
        user.app.clear_notifications()
        await user.press("ctrl+up", "ctrl+up")
        await user.see("Context · turn 1", "fish")
        assert not re.search(r"editor +helix", user.screen)


async def test_variables_that_say_nothing_are_folded_until_asked_for(app, provider):
    provider.script(small="[open]\nHello!")
    async with app() as user:
        await user.ask("Hi")
        assert "/10" not in user.screen and "confidence" not in user.screen
        await go_to(user, "fold")
        await user.press("enter")
        await user.see("current_question", "basic_agent_confidence")
        assert user.app.session.context.variables["basic_agent_confidence"] == 0


async def test_it_says_why_a_follow_up_skips_the_cheapest_model(app, provider):
    provider.script(small="[sure 3]", middle="[sure 9]\nBy the moon.")
    async with app() as user:
        await user.ask("How do tides work?")
        await user.see("to middle", "The last question needed")
