import pytest

from tests.support.provider import Say, considered
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("echo")


@pytest.fixture
def held(provider):
    provider.script(middle=(reply := Say("Slow words", hold_at="words")))
    return reply


async def leave_running(user, *queued):
    await user.say("First")
    await user.see("Slow")
    for text in queued:
        await user.say(text)
    await user.press("ctrl+n")
    await user.see("f7: 1 running")


async def test_a_turn_goes_on_behind_a_new_session_and_says_when_it_is_done(app, held):
    async with app() as user:
        await leave_running(user)
        await user.ask("Second")
        held.release.set()
        await user.see("“First” is answered", "f7: 1 done", "Re: Second")
        await user.say("/sessions First")
        await user.see("done")
        await user.press("enter")
        await user.see("Slow words", "Chat")
        assert "f7: 1" not in user.screen


async def test_an_open_browser_shows_that_it_is_done_and_keeps_its_place(app, held):
    async with app() as user:
        await leave_running(user)
        await user.ask("Second")
        await user.press("f7", "down")
        await user.see("Slow")
        held.release.set()
        await user.see("Slow words")
        assert "running" not in user.screen
        await user.press("enter")
        assert user.app.session.title == "First"


async def test_its_session_opens_while_it_runs_with_what_was_queued(app, held):
    async with app() as user:
        await leave_running(user, "Later")
        assert user.typed == ""
        await user.press("f7", "enter")
        await user.see("Slow", "esc stop")
        held.release.set()
        await user.see("Slow words", "enter send")
        assert user.typed == "Later"


async def test_it_says_when_it_needs_the_user(app, provider, configure):
    configure('[agents.escalate]\nconfidence = "stated"')
    asks = considered("Slow", 1, question_for_user="Which one?")
    provider.script(small=(held := Say(asks, hold_at="}")))
    async with app() as user:
        await leave_running(user)
        held.release.set()
        await user.see("“First” needs you", "f7: 1 waiting")


async def test_quitting_stops_it_and_keeps_its_text(app, held, start):
    async with app() as user:
        await leave_running(user)
    turn = start().latest_session().last
    assert (turn.status, turn.written) == ("stopped", "Slow ")


async def test_deleting_its_session_stops_it(app, held):
    async with app() as user:
        await leave_running(user)
        await user.press("f7", "ctrl+d", "down", "enter")
        await user.see("There are no sessions yet")
        await user.press("escape")
        await until(lambda: "f7: 1" not in user.screen)
