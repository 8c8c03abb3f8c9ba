"""A number, a date or a count is checked by a program that is written without sight of it."""

import pytest

from ponder.agents.checks.idle_programs import prints_a_literal
from ponder.agents.checks.program import Program
from ponder.agents.checks.worked_again import can_be_done_by_hand
from tests.support.checks import found_by, program, sure

SUM = "Ann has 12 pens and buys 30. How many has she now?"
ALONE = '[agents.escalate]\ntiers = ["basic"]'


def worked_out(answer):
    return sure(answer, kind="calculation")


async def test_one_that_gives_the_same_passes_it(provider, ladder):
    provider.script(small=[worked_out(42), program("print(12 + 30)")])
    turn = await ladder().send(SUM)
    assert (turn.reply.standing, turn.reply.checks[0].detail) == (
        "checked",
        "A program gave the same.",
    )
    assert provider.models_called == ["small"] * 2 and "42" not in provider.told()


async def test_one_that_differs_fails_it_and_both_are_shown(provider, ladder):
    provider.script(small=[worked_out(41), program("print(12 + 30)")])
    turn = await ladder(ALONE).send(SUM)
    assert (turn.reply.standing, turn.is_unsure) == ("disputed", True)
    assert turn.reply.checks[0].detail == "A program gave “42”, and not “41”."


@pytest.mark.parametrize(
    "code", ["print(42)", "x = 42\nprint(x)", "print(12 +", "import numpy", "print(max(41, 42))"]
)
async def test_a_literal_or_one_that_does_not_run_cannot_tell(provider, ladder, code):
    provider.script(small=[worked_out(42), program(code)])
    turn = await ladder().send(SUM)
    assert (turn.reply.by, turn.reply.standing, turn.is_unsure) == ("basic", "unchecked", False)
    assert found_by(turn) == [("program", "unknown")]


async def test_it_serves_the_next_tier_too(provider, ladder):
    provider.script(small=[worked_out(41), program("print(12 + 30)")], middle=worked_out(42))
    turn = await ladder().send(SUM)
    assert (turn.reply.by, turn.reply.standing, len(provider.requests)) == (
        "intermediate",
        "checked",
        3,
    )


async def test_a_weak_models_program_is_not_the_last_word(provider, ladder):
    provider.script(small=[worked_out(42), program("print(12 * 30)")])
    provider.script(middle=[worked_out(42), program("print(12 + 30)")])
    turn = await ladder().send(SUM)
    assert (turn.reply.by, turn.reply.standing, turn.view.remarks) == (
        "intermediate",
        "checked",
        [],
    )


@pytest.mark.parametrize(
    ("code", "is_literal"),
    [
        ("3.8", True),
        ("print('March 14')", True),
        ("a = 2 + 2\nanswer = -3.8\nprint(f'{answer:.1f} kg')", True),
        ("n = 5\nm = n\nprint(round(m, 2))", True),
        ("n = 0\nfor c in 'strawberry':\n    n += c == 'r'\nprint(n)", False),
        ("print(len('strawberry'))", False),
        ("def f():\n    return 2 * 3\nprint(f())", False),
    ],
)
def test_what_is_only_a_literal(code, is_literal):
    assert prints_a_literal(code) == is_literal


def test_a_program_that_python_cannot_parse_is_not_one_to_do_by_hand():
    assert not can_be_done_by_hand(Program("print(12 + 30 - 2", "40", "40"))


async def test_all_that_it_prints_is_compared(provider, ladder):
    roots = program("for x in range(9):\n    if x * x - 5 * x + 6 == 0:\n        print(x)")
    provider.script(small=[worked_out("x = 1 or x = 3"), roots, "different"])
    assert (await ladder(ALONE).send("Solve x^2 - 5x + 6 = 0")).reply.standing == "disputed"
    assert "2\n3" in provider.told()
