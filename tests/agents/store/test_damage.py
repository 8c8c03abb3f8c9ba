import json
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from ponder.agents.errors import StoreError
from tests.support.every_agent import finish
from tests.support.paths import PONDER

LONG = " ".join(map(str, range(4000)))


async def test_a_full_disk_is_named_and_the_turn_resumes_once_there_is_room(provider, start):
    workspace = start()
    session, db = workspace.session(), workspace.store._db
    provider.script(middle=["Before", LONG, "After"])
    await session.send("One", "chat")
    db.execute(f"PRAGMA max_page_count = {db.execute('PRAGMA page_count').fetchone()[0] + 1}")
    with suppress(StoreError):
        await session.send("Two", "chat")
    assert "disk is full" in session.last.problem.cause
    assert [turn.prompt for turn in start().latest_session().turns] == ["One", "Two"]

    db.execute("PRAGMA max_page_count = 1000000")
    await session.resume()
    assert (await finish(start().latest_session())).answer == "After"


def test_a_disk_too_full_to_open_the_store_on_is_named(ponder, home):
    ponder("sessions")
    full = "import shutil, types; shutil.disk_usage = lambda path: types.SimpleNamespace(free=0)"
    done = subprocess.run(
        [sys.executable, "-B", "-c", f"{full}; from ponder.cli.main import run; run(['sessions'])"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        capture_output=True,
        text=True,
    )
    assert "its disk is full" in done.stderr


async def test_a_store_that_a_newer_ponder_has_upgraded_says_so(provider, session, start, home):
    workspace = start()
    workspace.store.sessions()
    with closing(sqlite3.connect(home / "sessions.db")) as db:
        db.executescript("PRAGMA user_version = 99; ALTER TABLE sessions DROP COLUMN created")
    with pytest.raises(StoreError, match="A newer ponder has upgraded"):
        await session.send("Hi")
    with pytest.raises(StoreError, match="A newer ponder has upgraded"):
        workspace.store.sessions()


def test_a_folder_that_cannot_be_written_is_named(ponder, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PONDER_HOME", str(tmp_path / "file/home"))
    result = ponder("sessions")
    assert result.code == 1 and "file/home/sessions.db cannot be used" in result.err


def test_a_damaged_turn_is_named_and_the_other_sessions_open(provider, configure, ponder, home):
    provider.script(middle=["One", "Two"])
    bad, good = (ponder("ask", "--agent", "chat", "--json", "Hi").json["session"] for _ in "12")
    with closing(sqlite3.connect(home / "sessions.db")) as db, db:
        db.execute("UPDATE turns SET state = '{\"cut' WHERE session = ?", [bad])
    result = ponder("export", bad)
    assert result.code == 1 and "a record is damaged" in result.err
    assert "Two" in ponder("export", good).out


def test_an_export_that_does_not_fit_leaves_the_old_file(ponder, tmp_path):
    (tmp_path / "talk.json").write_text(json.dumps([{"role": "user", "content": LONG * 3}]))
    id = ponder("import", "talk.json").out.strip()
    (tmp_path / "out.md").write_text("mine")
    done = subprocess.run(
        [PONDER, "export", id, "-o", "out.md", "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        capture_output=True,
        text=True,
    )
    assert "out.md cannot be written" in done.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.glob("*out*")] == [
        ("out.md", "mine")
    ]
