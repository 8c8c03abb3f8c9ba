"""The manual and the sandbox can fail an answer, and never pass it."""

import os

import pytest

from tests.support.checks import found_by, program
from tests.support.serving import said

ALONE = '[agents.escalate]\ntiers = ["basic"]'
PAGE = """\
NAME
       pack - put files in a box

SYNOPSIS
       pack [OPTION]... FILE...

OPTIONS
       -v, --verbose
              Name each file.
       -z     Compress.
       -o, --output=FILE
              Write the box here.
       --[no-]colour
"""


@pytest.fixture(autouse=True)
def manual(tmp_path, monkeypatch):
    """A `man` that knows one command. The command itself leaves a trace if it is run."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "page").write_text(PAGE)
    scripts = {"man": f'[ "$3" = pack ] && cat {folder}/page', "pack": f"touch {folder}/ran"}
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    yield
    assert not (folder / "ran").exists()


def command(line):
    return f"[sure 9, code]\n```sh\n{line}\n```"


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("pack -vz --output=a.box --no-colour .", "unknown"),
        ("pack -o -weird.box '--quoted' -- --file", "unknown"),
        ("pack --fast .", "failed"),
        ("pack -vx .", "failed"),
        ("ls | sudo pack \\\n  --fast .", "failed"),
        ("$ pack -v .\npack --fast is what it prints", "unknown"),
        ("unheard-of --fast .", None),
    ],
)
async def test_options_are_looked_up_in_the_manual(provider, ladder, line, verdict):
    provider.script(small=command(line))
    turn = await ladder(ALONE).send("How do I pack this folder?")
    assert found_by(turn) == [("manual", verdict)] * bool(verdict)
    assert turn.reply.standing == ("disputed" if verdict == "failed" else "unchecked")


async def test_an_option_that_does_not_exist_climbs(provider, ladder):
    provider.script(small=command("pack --fast ."), middle=command("pack -z ."))
    provider.otherwise = lambda request: "the option: -z, and not --fast"
    turn = await ladder().send("How do I pack this folder?")
    assert (turn.reply.by, turn.asides[0].note) == (
        "intermediate",
        "Your man pages have no `pack --fast`.",
    )
    assert turn.view.remarks == ["intermediate contradicts basic: the option: -z, and not --fast"]


async def test_the_users_own_command_is_not_held_against_the_answer(provider, ladder):
    provider.script(small=command("pack --fast\npack -z"))
    assert (await ladder().send("Why does pack --fast fail?")).reply.standing == "unchecked"


async def test_another_systems_command_is_left_alone(provider, ladder):
    provider.script(small=command("pack --fast ."))
    assert not (await ladder().send("How do I pack this folder on FreeBSD?")).reply.checks


async def test_so_is_a_clients(provider, serve):
    provider.script(small=command("pack --fast ."))
    client = await serve()
    reply = await client.chat.completions.create(model="escalate", messages=said("Pack it how?"))
    assert (reply.ponder["standing"], reply.ponder["checks"]) == ("unchecked", [])


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("print(sorted([2, 1]))", "unknown"),
        ("def f(:\n    pass", "failed"),
        ("print([1, 2][2])", "failed"),
        ("print('a' + 1)", "failed"),
        ("print([1].push(2))", "failed"),
        ("print('Loading...')\nprint(len(5))", "failed"),
        ("scores = []  # Put yours here.\nprint(sum(scores) / len(scores))", "unknown"),
        ("def f(data):\n    # Your code here.", "unknown"),
        ("if x is None:\n    continue", "unknown"),
        ("class A:\n    def __len__(self):\n        return 0\nassert not A()", "unknown"),
        ('print "a"\n```\n```python\nprint("a")', "unknown"),
        ("import requests\nrequests.get(url)", "unknown"),
        ("print(sorted(your_list))", "unknown"),
        ("print(open('data.txt').read())", "unknown"),
        ("while True:\n    name = input()", "unknown"),
    ],
)
async def test_python_is_tried_in_the_sandbox(provider, ladder, code, verdict):
    provider.script(small=f"[sure 9, code]\n{program(code)}")
    turn = await ladder(ALONE).send("How is that done in Python?")
    assert found_by(turn) == [("sandbox", verdict)] and len(provider.requests) == 1


async def test_a_disputed_answer_that_a_low_threshold_keeps_is_not_called_unchecked(
    provider, ladder
):
    provider.otherwise = lambda request: "[sure 9, code]\n```python\nprint(1 / 0)\n```"
    turn = await ladder('[agents.escalate]\ntiers = ["basic"]\nthreshold = 2').send("Divide it.")
    [tier] = [step for step in turn.steps.values() if step.kind == "tier"]
    assert turn.reply.standing == "disputed" and tier.note.startswith("No check passed it")
