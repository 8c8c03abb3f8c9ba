"""The real app, on terminals and with signals that a test pilot cannot imitate."""

import signal
import sys

import psutil
import pytest

from ponder.agents.store.drafts import NEW_SESSION, DraftSlot
from tests.support.paths import PONDER
from tests.support.terminal import app_on_a_terminal
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("echo")


async def test_an_interrupt_for_the_editor_does_not_end_the_app(tmp_path, start):
    script = (
        "import sys, time\nopen(sys.argv[1], 'a').write('ed')\nprint('Editing')\ntime.sleep(99)"
    )
    (tmp_path / "editor.py").write_text(script)
    editor = f"{sys.executable} editor.py"
    with app_on_a_terminal(PONDER, VISUAL=editor) as (process, terminal, shows):
        await until(lambda: shows(b"anything"), patience=60)
        terminal.write(b"draft\x1b[20~")
        await until(lambda: shows(b"Editing"))
        terminal.write(b"\x03")
        await until(lambda: shows(b"drafted"))
        assert process.poll() is None

        shows.all.clear()
        terminal.write(b"\x1b[20~")
        await until(lambda: shows(b"Editing"))
        process.terminate()
        await until(lambda: shows(b"never") or process.poll() is not None)
    assert process.returncode == 0
    assert DraftSlot(start().store, NEW_SESSION).found.text == "drafteded"


async def test_the_whole_screen_is_drawn_again_after_a_suspension():
    with app_on_a_terminal(PONDER) as (process, _, shows):
        await until(lambda: shows(b"anything") and shows(b"help"), patience=60)
        process.send_signal(signal.SIGTSTP)
        await until(lambda: shows(b"\x1b[?1049l"))
        await until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
        shows.all.clear()
        process.send_signal(signal.SIGCONT)
        await until(lambda: shows(b"Reasoning") and shows(b"checks its answers"))


async def test_the_c_locale_gets_ascii():
    with app_on_a_terminal(PONDER, LC_ALL="C") as (_, terminal, shows):
        await until(lambda: shows(b"anything"), patience=60)
        terminal.write(b"Hi\r")
        await until(lambda: shows(b"tokens"), patience=60)
        assert shows.all.isascii()


async def test_a_dumb_terminal_is_told_of_ask():
    with app_on_a_terminal(PONDER, TERM="dumb") as (process, _, shows):
        await until(lambda: shows(b"ponder ask"), patience=60)
        assert process.wait() == 2 and b"\x1b" not in shows.all
