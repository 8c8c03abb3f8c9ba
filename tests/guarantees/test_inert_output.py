import io
import os
import pty
import re
import sys
import tty
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress

import pytest

from ponder.cli.main import run
from tests.support import hostile
from tests.support.hostile import FILE_NAME, MARKUP, NAME, OBEYED, TEXT

# Erasing the progress line, redrawing, and the theme's styles. The hostile text holds none.
OUR_OWN = re.compile(r"\r\x1b\[K|\x1b\[\d+F\x1b\[J|\x1b\[[\d;]+m")
ARGUMENT = TEXT.replace("\ud800", "\udcff")  # As Python reads a byte that is no UTF-8.


def read_all(terminal):
    data = b""
    with suppress(OSError):
        while more := os.read(terminal, 65536):
            data += more
    os.close(terminal)
    return data.decode()


@pytest.fixture
def ponder(provider, configure, monkeypatch):
    """Runs the command on a terminal, and checks all that the terminal gets."""
    hostile.set_up(provider, configure)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))

    def ponder(*arguments, code=0):
        terminal, line = pty.openpty()
        tty.setraw(line)
        with ThreadPoolExecutor() as pool:
            shown = pool.submit(read_all, terminal)
            with os.fdopen(line, "w") as out, redirect_stdout(out), redirect_stderr(out):
                exited = run(arguments)
        text = OUR_OWN.sub("", shown.result())
        assert exited == code and not OBEYED.search(text), text
        return text

    return ponder


@pytest.mark.parametrize("agent", [NAME, "m" + NAME, "escalate", "reflect", "desk"], ids=range(5))
def test_ask_shows_outside_text_as_text(ponder, tmp_path, agent):
    """The provider streams by the word, so a title's escape sequence comes in two chunks."""
    (tmp_path / FILE_NAME).write_text(NAME)
    assert MARKUP in ponder("ask", "--agent", agent, "--attach", FILE_NAME, ARGUMENT)


def test_so_do_its_errors_questions_and_json(ponder):
    assert MARKUP in ponder("ask", "--agent", "chat", "Fail", code=1)
    assert MARKUP in ponder("ask", "--agent", "clarify", "Where?", code=3)
    for flag in ("--json", "--events"):
        assert MARKUP in ponder("ask", "--agent", NAME, flag, ARGUMENT)


def test_so_do_the_other_commands(ponder):
    ponder("ask", "--agent", NAME, ARGUMENT)
    id = ponder("sessions").split()[0]
    for command in [
        ["sessions"],
        ["sessions", "--json"],
        ["agents"],
        ["agents", "desk"],
        ["agents", "desk", "--format", "dot"],
        ["export", id],
        ["export", id, "--format", "json"],
    ]:
        assert MARKUP in ponder(*command)
    ponder("agents", "desk", "--format", "mermaid")
    assert MARKUP in ponder("doctor")


@pytest.mark.parametrize(
    "command",
    [
        ["import"],
        ["export"],
        ["agents"],
        ["agents", "--config"],
        ["init", "--force", "--from"],
        ["ask", "Hi", "--attach"],
        ["ask", "Hi", "--agent"],
        ["ask", "Hi", "--session"],
        ["ask", "Hi", "--model"],
    ],
    ids=" ".join,
)
def test_a_strange_name_is_refused_cleanly(ponder, command):
    assert "[b]x" in ponder(*command, FILE_NAME, code=2)


def test_a_wrong_argument_is_quoted_harmlessly(capsys):
    with pytest.raises(SystemExit):
        run(["import", "a.json", NAME])
    assert not OBEYED.search(capsys.readouterr().err)


def test_a_crash_report_holds_no_key(ponder, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", key := "sk-0123456789abcdef")
    monkeypatch.setattr("ponder.cli.sessions.run", lambda options: getattr(options, key + NAME))
    assert "[key:SOME_API_KEY]" in ponder("sessions", code=1)
