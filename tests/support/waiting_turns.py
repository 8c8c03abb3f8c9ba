"""Turns that wait after a tool or an action has changed things.

To store them with a released ponder: `python -m tests.support.waiting_turns PONDER FILE.db`.
"""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.config import model_tables
from tests.support.provider import Provider, asking, calling, shape_of

_PLUGIN = '''
from pathlib import Path

from ponder.agents import register_action, register_tool


def note(text):
    with Path(__file__).with_name("done.txt").open("a") as done:
        print(text, file=done)


@register_tool
def send(text: str):
    """Sends a letter."""
    note(text)
    return f"Sent {text}"


@register_action
def open_ticket(situation):
    """Opens a ticket."""
    note("ticket")
    situation.variables["ticket"] = 7
'''
_MACHINE = {
    "initial": "Start",
    "states": ["Start", {"name": "Rest", "on_enter": "start_question"}, "Known", "Open", "Clear"],
    "transitions": [
        {"trigger": "start", "source": "Start", "dest": "Rest"},
        {"trigger": "Ask", "source": "Rest", "dest": "Known", "before": "clarify_question"},
        {"trigger": "File", "source": "Known", "dest": "Open", "before": "open_ticket"},
        {"trigger": "More", "source": "Open", "dest": "Clear", "before": "clarify_question"},
        {"trigger": "Answer", "source": "Clear", "dest": "Rest", "before": "answer_question"},
    ],
}
_CONFIG = """
plugins = ["plugin.py"]
[agents.chat]
tools = ["send", "run_python"]
[agents.desk]
kind = "state_machine"
machine = "machine.json"
[agents.escalate]
confidence = "stated"
"""


def furnish(home, provider, more=""):
    (home / "plugin.py").write_text(_PLUGIN)
    (home / "machine.json").write_text(json.dumps(_MACHINE))
    (home / "config.toml").write_text(_CONFIG + more + model_tables(provider))


def questions(*texts):
    """A rule for the machine's model, which asks these in turn."""
    left = list(enumerate(texts))

    def rule(request):
        if shape_of(request) is None:
            return "Filed"
        number, text = left.pop(0)
        return json.dumps({"question": text, "key": f"fact{number}", "suggestions": []})

    return rule


def _store(ponder, home, provider):
    def ask(*arguments):
        command = [ponder, "ask", "--json", *arguments]
        environment = os.environ | {"PONDER_HOME": str(home)}
        done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == 3, done

    furnish(home, provider, "[budget]\nturn_calls = 1\n")
    provider.script(middle=calling("send", text="Hello"), small=asking("Which city?"))
    ask("--agent", "chat", "Write to Ann")
    furnish(home, provider)
    ask("--agent", "escalate", "Will it rain?")
    provider.rule = questions("Which printer?", "Since when?")
    ask("--agent", "desk", "It is broken")
    ask("--continue", "The blue one")
    assert (home / "done.txt").read_text().split() == ["Hello", "ticket"]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        _store(sys.argv[1], Path(folder), Provider())
        with closing(sqlite3.connect(Path(folder, "sessions.db"))) as db:
            db.execute("VACUUM INTO ?", [sys.argv[2]])
