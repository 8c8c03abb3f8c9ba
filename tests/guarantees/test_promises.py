"""What a release has stored must open, and what it has offered must stay.

Nothing in `released/` is ever changed or removed. Add a folder for each new format, and add lines
to `interface.txt` for what is new. `test_docs.py` guards the Python API, by running its examples.
"""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from pydantic import BaseModel

from ponder.agents.config.file import ConfigFile
from ponder.agents.config.kinds import BUILT_IN_KINDS
from ponder.agents.runtime.events import Event
from ponder.agents.store.drafts import DraftSlot
from ponder.agents.store.schema import MIGRATIONS
from ponder.cli.flags import parser
from tests.support.config import STATED
from tests.support.every_agent import CONFIG, finish, reply_to
from tests.support.keymap import default_keymap
from tests.support.paths import ROOT
from tests.support.provider import considered, told

RELEASED = ROOT / "tests/data/released"
FORMATS = sorted(RELEASED.glob("format-*"))


def holds(whole, part):
    """Whether nothing of `part` is missing or changed. Later versions may add keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def old_home(request, home, configure, provider):
    """Returns what that release exported of each of its sessions."""
    shutil.copytree(request.param, home, dirs_exist_ok=True)
    configure(CONFIG)
    provider.otherwise = reply_to
    return {path.stem: json.loads(path.read_text()) for path in home.glob("exports/*.json")}


def test_the_current_format_has_a_fixture():
    with closing(sqlite3.connect(f"file:{FORMATS[-1]}/sessions.db?immutable=1", uri=True)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)


def test_old_sessions_open_whole_and_old_exports_import(old_home, ponder):
    assert {each["id"] for each in ponder("sessions", "--json").json} == old_home.keys()
    assert len(ponder("sessions", "--search", "harbour", "--json").json) == 1
    for id, exported in old_home.items():
        assert holds(ponder("export", id, "--format", "json").json, exported)
        assert ponder("export", id, "--format", "html").code == 0
    for id in old_home:
        copy = ponder("import", f"home/exports/{id}.json").out.strip()
        assert ponder("export", copy).out.count("\n## ") == ponder("export", id).out.count("\n## ")


def test_new_events_and_exports_have_the_released_keys_even_as_null(configure, provider, ponder):
    provider.otherwise = reply_to
    events = list(
        map(json.loads, ponder("ask", "--events", "--agent", "chat", "Hi").out.split("\n")[:-1])
    )
    [turn] = ponder("export", events[0]["session"], "--format", "json").json["turns"]
    steps = [each for each in events if each["type"].startswith("step_")]
    for step in (*steps, turn["steps"]["1"]):
        assert step["thought"] is step["evidence"] is None
    for reply in (events[-1]["reply"], turn["reply"]):
        assert reply["next_tier"] is reply["top_model"] is reply["top_input_tokens"] is None


async def test_an_old_question_draft_calibration_and_theme_are_taken_up(old_home, start):
    workspace = start()
    session = workspace.latest_session()
    assert DraftSlot(workspace.store, session.id).found.text == "Half a thought"
    assert workspace.preferences.theme == "paper"
    assert session.last.question and (await finish(session)).answer
    await session.send("Which way is north?", "escalate")
    assert (await finish(session)).reply.calibrated


def keys_of(data, at):
    for key, value in data.items() if isinstance(data, dict) else ():
        yield from (f"{at}.{key}", *keys_of(value, f"{at}.{key}"))
    for item in data if isinstance(data, list) else ():
        yield from keys_of(item, at)


def settings_in(annotation, at):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield f"{at}.{name}"
            if f".{name}." not in f"{at}.":
                yield from settings_in(field.annotation, f"{at}.{name}")
    for inner in getattr(annotation, "__args__", ()):
        yield from settings_in(inner, at)


def flags_of(command):
    for action in command._actions:
        if isinstance(action.choices, dict):
            yield from (flag for each in action.choices.values() for flag in flags_of(each))
        else:
            for flag in action.option_strings or [action.metavar or action.dest]:
                yield from (f"{command.prog} {flag} {c}".strip() for c in action.choices or [""])


def test_the_public_interface_has_lost_nothing_and_gained_nothing_by_accident(
    provider, configure, ponder, tmp_path
):
    provider.otherwise = reply_to
    provider.rule = lambda sent: (
        json.dumps({"right": len(told(sent)) % 2 == 0}) if "<accepted>" in told(sent) else None
    )
    configure(STATED)
    rows = [{"question": f"Riddle {n}?", "answer": ["red", "lamp"]} for n in range(20)]
    rows += [{"question": f"{vague}?", "needs_clarification": vague} for vague in (True, False)]
    (tmp_path / "set.json").write_text(json.dumps(rows))
    asked = ponder("ask", "--json", "--agent", "chat", "Hi").json
    figures = ponder("eval", "set.json", "--calibrate", "--json").json
    provider.rule = lambda sent: considered("Hello", 10)  # A random reply might be a question.
    events = list(map(json.loads, ponder("ask", "--events", "Hi").out.splitlines()))
    receipt = ponder("usage", "--json").json
    ladder = receipt["ladders"].pop("escalate")
    found = {
        *flags_of(parser()),
        *keys_of(asked, "json ask"),
        *keys_of(ponder("sessions", "--json").json, "json sessions"),
        *keys_of(receipt | {"days": {}, "models": {}, "agents": {}}, "json usage"),
        *keys_of(ladder | {"settled": {}}, "json usage.ladders.NAME"),
        *keys_of(figures | {"sets": [], "held_out": None}, "json eval"),
        *settings_in(ConfigFile, "config"),
        *(
            key
            for kind, each in BUILT_IN_KINDS.classes.items()
            for key in settings_in(each, f"config {kind}")
        ),
        *(f"config keys.{action}" for action in default_keymap().actions),
        *(
            f"event {event.model_fields['type'].default}.{key}"
            for event in Event.__subclasses__()
            for key in event.model_fields.keys() - Event.model_fields.keys() | {"type"}
        ),
        *(
            f"event {event['type']}.{key}"
            for event in events
            for key in event.keys() & {"thought", "evidence"}
        ),
    }
    promised = set((RELEASED / "interface.txt").read_text().splitlines())
    assert not promised - found, f"Programs rely on these: {sorted(promised - found)}"
    assert not found - promised, "\n".join(
        ["Add these to interface.txt:", *sorted(found - promised)]
    )
