"""While another process holds the write lock, the event loop goes on, and nothing is lost."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager

import pytest

from ponder.agents import Pattern, Reply
from ponder.agents.runtime.variables import Edit
from tests.support.provider import Say
from tests.support.waiting import stopped, until

pytestmark = pytest.mark.usefixtures("echo")


@contextmanager
def locked(home):
    """A write that waited on the event loop would keep this from ever being released."""
    with closing(sqlite3.connect(home / "sessions.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


async def test_a_turn_streams_on_and_is_stored_afterwards(provider, session, start, home):
    provider.script(middle=(held := Say("One two", hold_at=" two")))
    work = asyncio.create_task(session.send("Count"))
    await until(lambda: session.last and session.last.written)
    with locked(home):
        session.rename("Numbers")
        held.release.set()
        await until(lambda: session.last.status == "finished")
        assert not work.done()
    await work
    again = start().latest_session()
    assert (again.title, again.last.answer) == ("Numbers", "One two")
    assert (await session.send("More")).answer == "Re: More"


async def test_a_message_that_is_given_up_is_never_stored(provider, session, home, start):
    with locked(home):
        await stopped(session.send("Never"), lambda: session.waits_for_the_store)
    await session.send("Later")
    assert [each.title for each in start().store.sessions()] == ["Later"]
    assert len(provider.requests) == 1


async def test_the_app_takes_keys_and_gives_a_waiting_message_back(app, home):
    async with app() as user:
        await user.ask("One")
        user.settle = user.input_handled  # Context's list waits for the store too.
        with locked(home):
            await user.press("shift+tab", *["shift+tab"] * 5)
            await user.say("Two")
            await user.see("Waiting for the store")
            await user.press("escape")
            await until(lambda: user.typed == "Two")
            await user.press("!", "enter")
        await user.see("Re: Two!")


class Wide(Pattern):
    async def reply(self, turn):
        for number in range(500):
            with turn.step(f"step {number}", "part") as step:
                step.report(text="word " * 400)
        return Reply(text=(await turn.call("intermediate", turn.conversation())).text)


async def test_a_save_costs_what_has_changed(provider, start, home):
    provider.script(middle=(held := Say("One two", hold_at=" two")))
    workspace = start(agents={"wide": Wide()})
    session, store = workspace.session(), workspace.store
    work = asyncio.create_task(session.send("Go", "wide"))
    await until(lambda: session.last and store.turn(session.last.id).written == "One")
    stored = store.turn(session.last.id)
    assert list(stored.steps) == list(session.last.steps) and stored.status == "stopped"
    assert store.history(stored.id).messages[-1].content == "One"

    store.read("PRAGMA wal_checkpoint(TRUNCATE)")
    session.edit(Edit(target="beliefs", key="city", value="Lima"))
    assert 0 < (home / "sessions.db-wal").stat().st_size < 60_000  # The turn is over 1 MB.
    held.release.set()
    assert (await work).model_dump() == store.turn(stored.id).model_dump()
    assert not store.read("SELECT 1 FROM turn_pieces")
