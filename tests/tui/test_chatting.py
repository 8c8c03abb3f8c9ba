import pytest

from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.database import Store
from tests.support.checks import sure
from tests.support.provider import Refuse, Say, asking, considered, wants_a_first_line
from tests.support.waiting import until


async def test_ctrl_j_adds_a_line_and_enter_sends(app, provider):
    provider.script(middle="Hello")
    async with app() as user:
        await user.press("shift+tab", "a", "ctrl+j", "b", "shift+enter", "c", "enter")
        await user.see("Hello", "chat ▾")
        assert provider.talk() == "a\nb\nc"


async def test_an_example_is_picked_with_the_arrows(app, provider):
    provider.script(small=considered("119/24", 9))
    async with app() as user:
        await user.press("down", "enter")
        await user.see("119/24")
        assert "three dice" in provider.told()


async def test_agents_switch_and_the_conversation_carries_over(app, provider):
    provider.script(small=[considered("One", 9), considered("Four", 9)], middle=["Two", "Three"])
    async with app() as user:
        await user.ask("First")
        await user.ask("@chat Second")
        await user.see("escalate ▾")
        await user.ask("/agent chat")
        await user.ask("Third")
        assert provider.talk() == "First\nOne\nSecond\nTwo\nThird"
        await user.press("ctrl+g", "up", "enter")
        await user.ask("Fourth")
        await user.see("escalate ▾", "Four")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("/agnet", "mean /agent?"),
        ("/xyzzy", "/help lists them"),
        ("@chta hi", '"chat"'),
        ("/agent chta", '"chat"'),
        ("/retry", "Nothing"),
    ],
)
async def test_a_mistake_is_explained_and_its_text_is_kept(app, provider, text, advice):
    async with app() as user:
        await user.say(text)
        await user.see(advice)
        assert (user.typed, provider.requests) == (text, [])


async def test_escape_stops_and_the_turn_can_be_resumed(app, provider):
    provider.script(middle=[Say("One two", hold_at=" two"), "One two three"])
    async with app() as user:
        await user.say("@chat Count")
        await user.see("One")
        await user.press("escape")
        await user.see("chat · stopped", "One")
        await until(provider.hung_up.is_set)
        await user.press("ctrl+r")
        await user.see("One two three")


async def test_a_retry_is_shown_while_it_waits(app, provider):
    provider.script(middle=Refuse(429, "slow", retry_after="50"))
    async with app() as user:
        await user.say("@chat Hi")
        await user.see("middle is rate-limited (slow). Trying again in 50")


async def test_an_error_offers_a_retry(app, provider):
    provider.script(middle=[Refuse(401), "Back again"])
    async with app() as user:
        await user.ask("@chat Hi")
        await user.see("That failed")
        await user.press("down", "enter")
        await user.see("Back again")
        assert "That failed" not in user.screen


async def test_a_question_is_still_there_after_quitting(app, provider):
    provider.script(small=[asking("Which city is A?"), considered("Quite far", 9)])
    async with app() as user:
        await user.ask("How far is A?")
        await user.press("ctrl+q")
    async with app(reopen=True) as user:
        await user.see("basic asks", "Which city is A?")
        assert len(provider.requests) == 1
        await user.ask("Toronto")
        await user.see("Toronto", "Quite far")
        assert len(provider.requests) == 2


async def test_an_approval_is_not_given_by_a_stray_enter(app, provider, configure):
    configure('[agents.escalate]\ntiers = [{ name = "advanced", ask_first = true }]')
    provider.script(large=considered("Costly answer", 9))
    async with app() as user:
        await user.ask("Why?")
        await user.press("enter")
        await user.see("Send this question to advanced (large)?")
        assert provider.requests == []
        await user.press("y", "enter")
        await user.see("Costly answer")


async def test_one_key_sends_an_answer_up_and_folds_it(app, provider):
    provider.script(small=considered("Lyon, surely", 9), middle=considered("Paris", 9))
    async with app() as user:
        await user.ask("Capital?")
        await user.see("ctrl+t ask intermediate")
        await user.press("ctrl+t")
        await user.see("▸ basic 9/10", "intermediate · unchecked · rates itself 9/10")
        assert user.screen.count("Lyon, surely") == 1 and "where basic said" in user.screen
        await user.press("ctrl+o")
        await user.see("│ Lyon, surely")


@pytest.fixture
def nobody_is_sure(provider):
    provider.rule = lambda request: (
        considered("A guess", 4) if wants_a_first_line(request) else None
    )


@pytest.mark.usefixtures("nobody_is_sure")
class TestWhenNoTierIsSure:
    async def test_the_answer_can_be_kept(self, app):
        async with app() as user:
            await user.ask("Why?")
            await user.press("ctrl+k")
            await user.see("unsure, kept")
            assert "No model is sure" not in user.screen

    async def test_the_human_can_give_the_right_answer(self, app, provider):
        async with app() as user:
            await user.ask("Why?")
            await user.press("ctrl+e")
            await user.say("Because of the Moon")
            await user.see("you · the right answer", "Because of the Moon")
            assert len(provider.requests) == 3

    async def test_another_agent_can_take_it(self, app, provider):
        provider.script(middle="Plain answer")
        async with app() as user:
            await user.ask("Why?")
            await user.press("ctrl+x", "enter")
            await user.see("Plain answer", "version 2 of 2")
            await user.press("f3")
            await user.see("A guess", "version 1 of 2")

    async def test_typing_simply_goes_on(self, app):
        async with app() as user:
            await user.ask("Why?")
            await user.press("n", "o", "home", "ctrl+k")  # Now it edits, as in a shell.
            assert user.typed == ""
            await user.ask("And then?")
            assert [turn.is_unsure for turn in user.app.session.turns] == [True, True]


async def test_an_earlier_turn_shows_its_own_variables_and_tree(app, provider):
    provider.script(small=[considered("Lyon", 3, "first doubt"), considered("Madrid", 9)])
    provider.script(middle=considered("Paris", 9))
    async with app() as user:
        await user.ask("France?")
        await user.ask("Spain?")
        assert "↑ basic" not in user.screen
        await user.press("ctrl+up")
        await user.see("Context · turn 1", "↑ basic", "basic_agent ")
        await user.press("escape")
        assert "↑ basic" not in user.screen


async def test_the_tree_is_walked_folded_and_opened_by_keyboard(app, provider):
    provider.script(small=considered("Lyon", 3), middle=considered("Paris", 9))
    async with app() as user:
        await user.ask("France?")
        await user.press("tab", "tab", "up")
        await user.see("basic ↑ escalated", "Stated by the model")
        await user.press("enter")
        await user.see("Step", "Text")
        await user.press("escape", "left", "left")
        await user.see("+2")
        await user.press("h", "i")
        assert user.typed == "hi"


async def test_saving_never_replaces_a_file(app, provider, tmp_path):
    provider.script(small=considered("Paris", 9))
    async with app() as user:
        await user.ask("Capital of France?")
        await user.press("ctrl+s", "ctrl+s")
        saved = sorted(tmp_path.glob("*.md"))
        assert [path.stem for path in saved] == [
            "ponder-capital-of-france-2",
            "ponder-capital-of-france",
        ]
        assert "Paris" in saved[0].read_text()


async def test_a_theme_is_applied_and_remembered(app):
    async with app() as user:
        assert user.app.screen.background_colors[1].brightness < 0.5
        await user.ask("/theme light")
    async with app() as user:
        assert user.app.screen.background_colors[1].brightness > 0.5


async def test_ascii_mode_draws_with_ascii_alone(app, provider, configure):
    configure("[ui]\nascii = true")
    provider.script(small=considered("Lyon", 3), middle=considered("- Paris", 9))
    async with app() as user:
        await user.ask("France?")
        await user.see("|- ^ basic", "`- . intermediate")
        assert user.screen.isascii()


async def test_outside_text_is_never_markup_or_a_command(app, provider):
    nasty = "[/nope] [bold]x \x1b]2;title\x07 &#27;[31m"
    provider.script(small=considered(nasty, 3, nasty), middle=considered(nasty, 9))
    async with app() as user:
        await user.ask(nasty)
        await user.press("ctrl+o")
        assert user.screen.count("[/nope] [bold]x") >= 6 and "\x1b" not in user.screen


async def test_a_long_session_is_read_only_as_far_as_it_is_seen(app, start, monkeypatch):
    store, parent = start().store, None
    for number in range(1, 501):
        reply = Reply(text=f"Answer {number}.")
        turn = TurnRecord(number=number, parent=parent, agent="chat", prompt="Next", reply=reply)
        turn.status = "finished"
        store.add_turn("long", "Long", "chat", turn, is_first=number == 1)
        parent = turn.id
    read, real = [], Store.turn
    monkeypatch.setattr(
        Store, "turn", lambda store, id, **more: read.append(id) or real(store, id, **more)
    )

    async with app(reopen=True) as user:
        await user.see("Answer 500.")
        await user.press("pageup", "pageup")
        await user.see("Answer 489.", "more below")
        assert "Answer 500." not in user.screen and len(read) < 40
        await user.press("escape")
        await user.see("Answer 500.")


async def test_a_failed_download_is_reported_and_the_choice_is_kept(
    app, home, provider, monkeypatch
):
    monkeypatch.setenv("HF_ENDPOINT", provider.url)
    (home / "config.toml").unlink()
    async with app() as user:
        await user.see("Use the built-in")
        await user.press("up", "enter")
        await user.see("SmolLM3-3B could not be fetched")
    async with app() as user:  # It is tried again, and nothing is asked.
        await user.see("SmolLM3-3B could not be fetched")


async def test_whoever_chose_smollm2_is_asked_and_a_stray_enter_fetches_nothing(
    app, home, provider, monkeypatch
):
    monkeypatch.setenv("HF_ENDPOINT", provider.url)
    (home / "config.toml").unlink()
    (home / "preferences.json").write_text('{"built_in": "small"}')
    async with app() as user:
        await user.see("Use the built-in")
        await user.press("enter")
        await user.see("API key")
    assert not (provider.listings or provider.requests)


async def test_a_key_for_the_last_turn_does_nothing_while_another_is_selected(app, provider):
    provider.rule = lambda request: considered("Sure", 9)
    async with app() as user:
        await user.ask("One?")
        await user.ask("Two?")
        await user.press("ctrl+up", "ctrl+t")
        await user.see("an earlier one is")
        assert len(provider.requests) == 2


@pytest.mark.parametrize("name", ["~nobody-at-all/notes.md", "x" * 300])
async def test_a_file_name_that_cannot_be_saved_is_reported(app, provider, name):
    provider.script(small=considered("Sure", 9))
    async with app() as user:
        await user.ask("One?")
        await user.say(f"/save {name}")
        await user.see("written")


async def test_a_disputed_answer_opens_its_evidence(app, provider, configure, snapshot):
    configure(rising_prices=True)
    provider.script(small=sure(1600), middle=sure(1700), large=sure(1648))
    async with app((100, 30)) as user:
        await user.ask("When was the treaty signed?")
        await user.see("disputed: middle says “1700”", "advanced contradicts basic")
        assert user.screen == snapshot
        await user.press("ctrl+w")
        await user.see("This answer is disputed", "small answered:", "Answer: 1700")


async def test_check_tests_the_last_answer_without_showing_it_to_the_other_model(app, provider):
    provider.script(middle="In 1600.", large="Answer: 1648")
    async with app() as user:
        await user.ask("@chat When was the treaty signed?")
        await user.ask("/check")
        await user.see("disputed: large says “1648”")
    assert "treaty" in provider.told() and "1600" not in provider.told()


async def test_a_check_is_of_the_selected_answer(app, provider):
    provider.script(middle=["In 1600.", "In Paris."], large="Answer: 1648")
    async with app() as user:
        await user.ask("@chat When was the treaty signed?")
        await user.ask("@chat Where is the Louvre?")
        await user.press("ctrl+up")
        await user.ask("/check")
        await user.see("On the answer to “When was the treaty", "disputed: large says “1648”")
    assert "treaty" in provider.told() and "Louvre" not in provider.told()
