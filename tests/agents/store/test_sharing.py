"""Two ponders on one store."""

import asyncio
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from ponder.agents.errors import BadInput
from ponder.agents.runtime.variables import Edit
from tests.support.paths import PONDER, ROOT
from tests.support.provider import Say, asking, considered
from tests.support.waiting import until


async def test_two_messages_at_once_become_two_branches(provider, session, start):
    provider.otherwise = lambda request: f"Re: {request['messages'][-1]['content']}"
    await session.send("first", "chat")
    other = start().session(session.id)
    await asyncio.gather(session.send("mine", "chat"), other.send("yours", "chat"))
    await session.send("again", "chat")
    assert "mine" in provider.told() and "yours" not in provider.told()
    assert [turn.answer for turn in other.turns] == ["Re: first", "Re: yours"]
    assert len(session.versions(session.turns[0].id)) == 2


async def test_a_turn_that_runs_elsewhere_is_left_alone(provider, session, start):
    provider.script(middle=[held := Say("One two", hold_at=" two"), "Three"])
    running = asyncio.create_task(session.send("Count", "chat"))
    await until(lambda: provider.requests)
    other = start().session(session.id)
    assert other.last.answer != "One two"
    for work in (other.resume(), other.send("More")):
        with pytest.raises(BadInput, match="running in another ponder"):
            await work
    held.release.set()
    await running

    with pytest.raises(BadInput, match="has gone on"):
        other.edit(Edit(target="variables", key="a", value=1))
    assert other.last.answer == start().latest_session().last.answer == "One two"
    assert (await other.send("More", "chat")).answer == "Three"


async def test_a_question_is_answered_only_once(provider, session, start):
    provider.script(small=[asking("Where?"), considered("Far", 9)])
    await session.send("How far?")
    other = start().session(session.id)
    await session.answer("Oslo")
    with pytest.raises(BadInput, match="has gone on"):
        await other.answer("Rome")
    assert (other.last.answer, other.last.exchanges[0].answer) == ("Far", "Oslo")


def test_several_ponders_can_create_the_store_together(tmp_path, ponder):
    for name in "abcd":
        (tmp_path / name).write_text(f'[{{"role": "user", "content": "{name}"}}]')
    processes = [subprocess.Popen([PONDER, "import", name]) for name in "abcd"]
    assert [process.wait() for process in processes] == [0] * 4
    assert len(ponder("sessions", "--json").json) == 4


def test_an_open_window_of_format_3_finds_its_columns_unchanged(home, ponder):
    shutil.copytree(ROOT / "tests/data/released/format-3", home, dirs_exist_ok=True)
    columns = """SELECT tables.name, group_concat(columns.name) FROM sqlite_schema AS tables,
        pragma_table_info(tables.name) AS columns GROUP BY 1"""
    with closing(sqlite3.connect(home / "sessions.db")) as window:
        before = set(window.execute(columns))
        assert ponder("sessions").code == 0
        assert before < set(window.execute(columns))
