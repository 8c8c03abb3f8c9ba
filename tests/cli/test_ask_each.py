import asyncio
import json
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from ponder.agents import limits
from tests.support.checks import sure
from tests.support.paths import PONDER
from tests.support.provider import Refuse, Say, asking, told
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("configure")
EACH = ("ask", "--agent", "chat", "--each")


def line_of(request):
    return request["messages"][-1]["content"].splitlines()[-1]


@pytest.fixture(autouse=True)
def shouting(provider):
    provider.otherwise = lambda request: line_of(request).upper()


def printed(result, key="answer"):
    return [json.loads(line)[key] for line in result.out.splitlines()]


def test_lines_run_at_once_unaware_of_each_other_and_are_printed_in_order(provider, ponder):
    all_began = threading.Barrier(3, timeout=30)

    def wait_for_the_others(request):
        all_began.wait()

    provider.rule = wait_for_the_others
    result = ponder(*EACH, "-", "-s", "Be loud", "Shout:", stdin=b"a\nb\r\nc")
    assert (result.code, printed(result)) == (0, ["A", "B", "C"])
    assert (printed(result, "line"), printed(result, "input")) == ([1, 2, 3], ["a", "b", "c"])
    said = sorted([each["content"] for each in sent["messages"][1:]] for sent in provider.requests)
    assert said == [["Shout:\n\na"], ["Shout:\n\nb"], ["Shout:\n\nc"]]
    assert "Be loud" in provider.told() and "3 lines: 3 answered · 3 calls" in result.err


def test_a_bad_line_keeps_its_place_and_stops_no_other(provider, ponder):
    provider.rule = lambda request: Refuse(418) if line_of(request) == "refused" else None
    huge = b"x" * (3 * limits.MESSAGE_CHARACTERS)
    result = ponder(*EACH, "-", stdin=b"refused\n \n\xff\n" + huge + b"\nfine\n")
    assert printed(result, "status") == ["failed", "skipped", "failed", "failed", "answered"]
    assert result.code == 1 and len(provider.requests) == 2
    assert (
        "Line 3: The line is not UTF-8" in result.err and "Line 4: The line is long" in result.err
    )


def test_a_second_run_asks_only_what_failed_or_is_new(provider, ponder):
    (lines := Path("lines.txt")).write_text("a\nb\na\n", "utf-16")
    provider.rule = lambda request: Refuse(418) if line_of(request) == "b" else None
    assert ponder(*EACH, "lines.txt", "Shout:").code == 1
    provider.rule, provider.requests[:] = None, []
    lines.write_text("c\na\nb\na\n\n")
    result = ponder(*EACH, "lines.txt", "Shout:")
    assert (result.code, printed(result)) == (0, ["C", "A", "B", "A", None])
    assert sorted(map(line_of, provider.requests)) == ["b", "c"]
    assert "2 from an earlier run" in result.err


@pytest.mark.parametrize(
    ("form", "useless", "good"),
    [
        (["--code"], "No code.", "```\n{}\n```"),
        (["--schema", "schema.json"], Say('{"a":', finish="length"), "{}"),
    ],
)
def test_an_answer_that_was_of_no_use_is_asked_for_again(provider, ponder, form, useless, good):
    Path("schema.json").write_text('{"type": "object"}')
    provider.otherwise = lambda sent: useless if "\nb" in told(sent) else good
    assert printed(ponder(*EACH, "-", *form, "Do:", stdin=b"a\nb"), "status")[1] == "failed"
    provider.otherwise, provider.requests[:] = lambda sent: good, []
    for _ in range(2):
        assert ponder(*EACH, "-", *form, "Do:", stdin=b"a\nb").code == 0
        assert len(provider.requests) == 1


@pytest.mark.parametrize(
    "change", [["Now:"], ["-s", "Now"], ["--agent", "basic"], ["-a", "n.txt"], ["--no-save"]]
)
def test_another_way_of_asking_takes_no_earlier_answer(provider, ponder, change):
    Path("n.txt").write_text("Now")
    ponder(*EACH, "-", stdin=b"a")
    assert ponder(*EACH, "-", *change, stdin=b"a").code == 0 and len(provider.requests) == 2


def test_what_is_added_to_the_file_meanwhile_is_not_asked_about(provider, configure, ponder):
    configure("[budget]\nsession_calls = 9", intermediate="max_concurrency = 1")
    (lines := Path("lines.txt")).write_text("a\nb\nc\nd\n")

    def append(request):
        with lines.open("a") as file:
            print("output", file=file)

    provider.rule = append
    assert printed(ponder(*EACH, "lines.txt")) == list("ABCD")


def test_a_batch_is_one_session_which_continue_passes_over(provider, ponder):
    chat = ponder("ask", "--agent", "chat", "--json", "hello").json["session"]
    [batch] = set(printed(ponder(*EACH, "-", "Shout:", stdin=b"a\nb\nc"), "session"))
    listed = [(each["id"], each["turns"]) for each in ponder("sessions", "--json").json]
    assert listed == [(batch, 3), (chat, 1)]
    assert all(answer in ponder("export", batch).out.split() for answer in "ABC")
    assert ponder("ask", "-c", "--json", "more").json["session"] == chat


def test_the_budget_holds_for_all_lines_together(provider, configure, ponder):
    configure("[budget]\nsession_calls = 3", intermediate="max_concurrency = 1")
    lines = "\n".join("abcdefgh").encode()
    result = ponder(*EACH, "-", stdin=lines)
    assert (result.code, len(provider.requests)) == (3, 3) and "session_calls" in result.err
    assert printed(result)[:4] == ["A", "B", "C", None]
    configure()
    assert printed(ponder(*EACH, "-", stdin=lines)) == list("ABCDEFGH")
    assert len(provider.requests) == 8


def test_a_line_that_needs_the_user_says_so(provider, ponder):
    provider.otherwise = lambda sent: asking("Which?") if line_of(sent) == "it" else sure("4")
    result = ponder("ask", "--each", "-", stdin=b"it\n2+2")
    assert (result.code, printed(result, "status")) == (3, ["needs_human", "answered"])
    assert printed(result, "question")[0]["text"] == "Which?"


def test_a_line_is_material_so_it_is_masked_and_names_no_file(provider, ponder):
    Path("n.txt").write_text("private")
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    result = ponder(*EACH, "-", "Read:", stdin=f"@n.txt {token}".encode())
    assert token not in provider.told() and "private" not in provider.told()
    assert "Masked 1 secret" in printed(result, "notices")[0][0]


def test_each_line_gets_the_schema_and_the_checks(provider, configure, ponder):
    Path("schema.json").write_text('{"type": "object"}')
    provider.otherwise = lambda sent: json.dumps(
        {"even": sent["model"] == "large" and "\n\n7\n" in sent["messages"][-1]["content"]}
    )
    result = ponder(*EACH, "-", "--schema", "schema.json", "--check", "Even?", stdin=b"5\n7")
    assert (result.code, printed(result, "standing")) == (3, ["checked", "disputed"])
    assert "even: true" in printed(result, "checks")[1][0]["detail"]


@pytest.mark.parametrize("flags", [["nowhere.txt"], ["."], ["-", "-c"], ["-", "--events"]])
def test_bad_usage_asks_nothing(provider, ponder, flags):
    result = ponder(*EACH, *flags, stdin=b"a")
    assert (result.code, result.out, provider.requests) == (2, "", [])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_no_finished_line_is_paid_for_twice(provider, how):
    provider.rule = lambda sent: Say("late", hold_at="late") if line_of(sent) == "b" else None
    command, pipe = [PONDER, *EACH, "-"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        print("a\nb", file=process.stdin, flush=True)  # The pipe stays open.
        assert json.loads(process.stdout.readline())["answer"] == "A"
        asyncio.run(until(lambda: len(provider.requests) == 2))
        process.send_signal(how)
        assert process.wait(30) == (130 if how == signal.SIGINT else -how)
    provider.rule = None
    again = subprocess.run(command, input="a\nb\n", capture_output=True, text=True, check=True)
    assert [json.loads(line)["answer"] for line in again.stdout.splitlines()] == ["A", "B"]
    assert sorted(map(line_of, provider.requests)) == ["a", "b", "b"]
