import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ponder.agents import Pattern, Reply, register_pattern
from ponder.cli import piped
from ponder.cli.main import run
from tests.conftest import Result
from tests.support.every_agent import reply_to
from tests.support.paths import PONDER
from tests.support.provider import Refuse, Say, asking, considered, shape_of
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("configure")


def test_standard_output_gets_only_the_answer(provider, ponder):
    provider.script(small=considered("Lyon", 3, "a guess"), middle=considered("Paris", 9))
    result = ponder("ask", "Capital", "of France?")
    assert (result.code, result.out) == (0, "Paris\n")
    assert "basic 3/10 · a guess" in result.err and "intermediate · unchecked · 9/10" in result.err


def test_no_save_names_the_budget_to_raise_instead_of_asking(provider, configure, ponder):
    configure("[budget]\nturn_calls = 1")
    provider.script(small=considered("Lyon", 3))
    result = ponder("ask", "--no-save", "Capital?")
    assert result.code == 3 and "raise budget.turn_calls" in result.err
    assert "Go on" not in result.err


def test_json_has_the_contracts_keys(provider, ponder):
    provider.script(small=considered("Paris", 9))
    result = ponder("ask", "--json", "Capital?").json
    assert result.pop("session") and result.pop("context")["basic_agent_confidence"] == 9
    assert result == {
        "turn": 1,
        "status": "answered",
        "outcome": "done",
        "agent": "escalate",
        "answered_by": "basic",
        "answer": "Paris",
        "standing": "unchecked",
        "checks": [],
        "confidence": 9,
        "confidence_method": "stated",
        "calibrated": False,
        "question": None,
        "error": None,
        "beliefs": {},
        "sources": [],
        "notices": [],
        "usage": {"calls": 1, "input_tokens": 100, "output_tokens": 20, "cost_usd": 0.0003},
    }


def test_events_are_json_lines_that_form_a_tree(provider, ponder):
    provider.script(small=considered("Lyon", 3), middle=considered("Paris", 9))
    events = [json.loads(line) for line in ponder("ask", "--events", "Capital?").out.splitlines()]
    assert all({"type", "turn", "step", "parent"} <= event.keys() for event in events)
    started = [(each["step"], each["parent"]) for each in events if each["type"] == "step_started"]
    assert started == [("1", None), ("1.1", "1"), ("1.2", "1")]
    assert (events[0]["type"], events[-1]["reply"]["text"]) == ("turn_started", "Paris")


def test_piped_input_is_added_to_the_prompt(provider, ponder):
    provider.script(middle="Done")
    ponder("--agent", "chat", "ask", "Sum up:", stdin="\ufeffnaïve text\n".encode())
    assert provider.told() == "Sum up:\n\nnaïve text"


def test_an_answered_turn_needs_a_new_prompt(provider, ponder):
    provider.rule = lambda request: considered("Paris", 9)
    id = ponder("ask", "--json", "Capital?").json["session"]
    assert ponder("ask", "--session", id).code == 2
    assert ponder("ask", "--continue", "--json", "Again?").json["turn"] == 2


def test_an_unsure_turn_exits_3_and_is_repeated_for_free(provider, ponder):
    provider.rule = lambda request: considered("Lyon", 4, "a guess")
    first, again = ponder("ask", "Capital?"), ponder("ask", "--continue", "--json")
    assert (first.code, first.out, again.code) == (3, "Lyon\n", 3)
    assert "No model is sure" in first.err
    assert (again.json["status"], again.json["outcome"]) == ("needs_human", "unsure")
    assert len(provider.requests) == 3
    assert ponder("ask", "--continue", "--json", "And Spain?").json["turn"] == 2


def test_a_clarification_is_answered_by_the_next_prompt(provider, ponder):
    provider.script(small=[asking("Which A?"), considered("Far", 9)])
    first = ponder("ask", "--model", "basic", "How far is A?")
    waiting = ponder("ask", "--continue", "--json").json
    assert (first.code, first.out, waiting["question"]["kind"]) == (3, "", "clarification")
    assert "Which A?" in first.err
    assert f"ponder ask --model basic --session {waiting['session']}" in first.err
    done = ponder("ask", "--continue", "--json", "Toronto").json
    assert (done["turn"], done["answer"], done["usage"]["calls"]) == (1, "Far", 2)


def test_an_approval_takes_yes_or_no_and_not_the_yes_flag(provider, configure, ponder):
    configure('[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]')
    provider.script(small=considered("Lyon", 3), large=considered("Paris", 9))
    first = ponder("ask", "--yes", "Capital?")
    assert (first.code, first.out) == (3, "Lyon\n")
    assert ponder("ask", "--continue", "--yes").code == 3
    assert ponder("ask", "--continue", "maybe").code == 2
    assert ponder("ask", "--continue", "yes").out == "Paris\n"


def test_a_download_waits_for_consent(home, ponder, tmp_path):
    (home / "config.toml").unlink()
    result = ponder("ask", "--json", "Capital?")
    assert (result.code, result.json["question"]["kind"]) == (3, "download")
    assert (
        "SmolLM3-3B (1.9 GB, or 6.2 GB if it must be converted)" in result.err
        and "--yes" in result.err
    )
    assert ponder("ask", "--continue", "no").code == 1
    assert ponder("ask", "--continue").code == 3
    assert not (tmp_path / "cache").exists()


def test_a_failed_turn_exits_1_and_resumes(provider, ponder):
    provider.script(middle=[Refuse(404, "gone"), "Hi"])
    failed = ponder("ask", "--agent", "chat", "--json", "Hello")
    assert (failed.code, failed.json["status"], failed.json["answer"]) == (1, "failed", None)
    assert "gone" in failed.json["error"]
    assert ponder("ask", "--continue").out == "Hi\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask"], "nothing to ask"),
        (["ask", "--agent", "chta", "Hi"], 'Did you mean "chat"?'),
        (["ask", "--session", "nope", "Hi"], 'There is no session "nope"'),
        (["ask", "--continue", "Hi"], "no session to continue"),
        (["ask", "--config", "missing.toml", "Hi"], "missing.toml: cannot be read"),
        (["ask", "--model", "basci", "Hi"], 'Did you mean "basic"?'),
        (["export", "nope"], 'There is no session "nope"'),
        ([], "needs a terminal"),
    ],
)
def test_bad_input_exits_2_and_says_why(ponder, arguments, message):
    result = ponder(*arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_reply_cannot_command_the_terminal(provider, ponder):
    provider.script(middle="A \x1b[31mred\x1b]2;title\x07 word\x9b")
    assert ponder("ask", "--agent", "chat", "Hi").out == "A red word\n"


def test_sessions_are_listed_newest_first_and_searched(provider, ponder):
    provider.script(middle=["Die Straße", "100% sure"])
    ponder("ask", "--agent", "chat", "First")
    ponder("ask", "--agent", "chat", "Second")

    def titles(*flags):
        return [session["title"] for session in ponder("sessions", "--json", *flags).json]

    assert titles() == ["Second", "First"]
    assert titles("--search", "STRASSE first") == ["First"]
    assert titles("--search", "%") == ["Second"]
    assert "1 turn  Second" in ponder("sessions").out


def test_exports_hold_the_conversation(provider, ponder, tmp_path):
    provider.script(small=[considered("Lyon", 3, "a guess"), considered("Madrid", 9)])
    provider.script(middle=considered("**Paris**", 9))
    id = ponder("ask", "--json", "France?").json["session"]
    ponder("ask", "--continue", "Spain?")

    markdown = ponder("export", id, "--format", "md").out
    for text in (
        "France?",
        "> basic 3/10: a guess",
        "## intermediate · unchecked · 9/10",
        "**Paris**",
        "Madrid",
    ):
        assert text in markdown
    assert "Madrid" not in ponder("export", id, "--turn", "1").out
    assert ponder("export", id, "--turn", "3").code == 2
    first, second = ponder("export", id, "--format", "json").json["turns"]
    assert (first["steps"]["1.1"]["text"], second["parent"]) == ("Lyon", first["id"])

    (tmp_path / "mine.md").write_text("mine")
    assert ponder("export", id, "-o", "mine.md").code == 2
    assert (tmp_path / "mine.md").read_text() == "mine"
    assert ponder("export", id, "-o", "mine.md", "--force").code == 0
    assert (tmp_path / "mine.md").read_text() == markdown


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
async def test_an_ended_process_leaves_a_turn_that_resumes(provider, start, ending, code):
    provider.script(small=considered("Lyon", 3))
    provider.script(
        middle=[Say(considered("It is Paris", 9), hold_at=" Paris"), considered("Paris", 9)]
    )
    workspace = start()
    with subprocess.Popen([PONDER, "ask", "Capital?"], stdin=subprocess.DEVNULL) as process:  # noqa: ASYNC220
        await until(lambda: len(provider.requests) == 2, patience=60)
        await until(lambda: workspace.latest_session().last.answer == "It is")
        process.send_signal(ending)
    assert process.returncode == code
    assert (await workspace.latest_session().resume()).answer == "Paris"
    assert provider.models_called == ["small", "middle", "middle"]


@pytest.mark.parametrize("arguments", [["--help"], ["sessions"], ["export", "x"], ["import", "x"]])
def test_light_commands_load_neither_litellm_nor_textual(arguments):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "ponder.cli", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True).stderr
    assert "ponder.cli.main" in imported
    assert " litellm" not in imported and " textual" not in imported


def test_the_app_starts_without_what_only_a_reply_needs():
    code = "import sys, ponder.cli.chat; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-Pc", code], text=True).split()
    assert "ponder.tui.app" in loaded
    assert not {"litellm", "markdown_it", "mcp", "numpy", "transitions", "graphviz"} & set(loaded)
    assert not {"httpx2", "tomlkit"} & set(loaded)
    assert not {"sympy", "regex", "dateutil", "ponder.agents.text.answers"} & set(loaded)


def test_a_system_message_is_given_by_a_flag_and_stays(ponder, provider, configure):
    provider.otherwise = lambda request: "Hi"
    ponder("ask", "--agent", "chat", "--system", "Be terse.", "One")
    ponder("ask", "--continue", "Two")
    assert provider.requests[1]["messages"][0] == {"role": "system", "content": "Be terse."}


def test_quiet_says_only_what_went_wrong(provider, ponder):
    provider.script(small=considered("Lyon", 3), middle=[considered("Paris", 9), Refuse(402)])
    assert ponder("ask", "--quiet", "Capital?") == Result(0, "Paris\n", "")
    assert "out of credit" in ponder("ask", "-q", "--agent", "chat", "Hi").err


def test_no_save_leaves_nothing_and_offers_no_way_on(provider, ponder, home):
    provider.script(small=asking("Where?"))
    result = ponder("ask", "--no-save", "--json", "How far?")
    assert (result.code, result.json["session"]) == (3, None) and "--session" not in result.err
    assert not any(b"How far" in path.read_bytes() for path in home.glob("sessions.db*"))
    assert ponder("ask", "--no-save", "--continue", "Lima").code == 2


@pytest.mark.parametrize(
    ("flags", "is_sent_after", "prompt"),
    [
        ([], None, None),
        (["--no-stdin"], "", "Hi"),
        ([], "to end", "Hi\n\nLate"),
        (["--stdin"], "to end", "Hi\n\nLate"),
    ],
)
def test_input_that_is_held_open(provider, monkeypatch, capsys, flags, is_sent_after, prompt):
    provider.script(middle="Done")
    reading, writing = os.pipe()

    def hear(hint):
        if is_sent_after is not None and is_sent_after in hint:
            pipe.write("Late")
            pipe.close()

    monkeypatch.setattr(piped, "say", hear)
    monkeypatch.setattr(piped, "HINT_SECONDS", 0.01)
    monkeypatch.setattr(piped, "PATIENCE_SECONDS", 0.02)
    with os.fdopen(writing, "w") as pipe, os.fdopen(reading) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert run(["ask", "--agent", "chat", *flags, "Hi"]) == (0 if prompt else 2)
    if prompt:
        assert provider.told() == prompt
    else:
        said = capsys.readouterr().err
        assert not provider.requests and "--stdin" in said and "--no-stdin" in said


def test_piped_text_that_is_not_utf_8_is_refused(provider, ponder):
    said = ponder("ask", "Sum up", stdin="Müller;£12".encode("cp1252"))
    assert said.code == 2 and "not UTF-8" in said.err and not provider.requests


@pytest.mark.parametrize("agent", ["chat", "escalate", "reflect", "mine"])
def test_a_reply_that_was_cut_off_needs_the_human(provider, ponder, agent):
    @register_pattern("mine")
    class Mine(Pattern):
        async def reply(self, turn):
            with turn.step("write", "call") as step:
                return Reply(text=f"Here: {(await step.call('basic', step.conversation())).text}")

    half = Say("[sure 9]\n" * (agent == "escalate") + "def f(", finish="length")
    provider.rule = lambda request: reply_to(request) if shape_of(request) else half
    with (Path("home") / "config.toml").open("a") as config:
        config.write('[agents.mine]\nkind = "mine"')
    said = ponder("ask", "--agent", agent, "--json", "Write f")
    assert (said.code, said.json["outcome"]) == (3, "limit") and "Cut off:" in said.err
