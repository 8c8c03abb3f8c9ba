"""A small model sorts the message, computes what it can, and thinks only where that helps."""

from dataclasses import replace

import pytest

from ponder.agents.config.kept_facts import facts_offered_in
from tests.support.provider import Refuse, Say

PENS = "Ann has 12 pens, buys 30 and loses 2. How many has she now?"
BY_HAND = "print(12 + 30 - 2)"
INTEREST = "What is 500 after 3 years at 4%?"
GROWTH = "print(500 * 1.04 ** 3)"


def programs(*codes):
    return [f"```python\n{code}\n```" for code in codes]


@pytest.fixture
def small(team, provider):
    """One small model, which thinks on the second tier."""
    provider.sort = "calculation"
    tiers = 'tiers = ["basic", { name = "basic", reasoning_effort = "medium" }]'
    return team("escalation", tiers, basic='profile = { base = "small" }')


async def test_the_figure_is_the_programs_and_blind_steps_check_it(provider, small):
    provider.script(small=[*programs(BY_HAND), "12 + 30 = 42, less 2.\nAnswer: 40 pens"])
    turn = await small.send(PENS)
    assert turn.answer == f"```python\n{BY_HAND}\n```\n\nAnswer: 40"
    assert (turn.reply.by, turn.reply.standing, turn.usage.calls) == ("basic", "checked", 3)
    assert "less 2" in turn.reply.checks[0].evidence and BY_HAND not in provider.told(1)


async def test_its_requests_differ_only_after_the_question(provider, small):
    provider.sort = "greeting"
    provider.script(small=["Hello!", *programs(BY_HAND), "Answer: 40"])
    await small.send("Hi")
    provider.sort = "calculation"
    await small.send(PENS)
    greeting, program, steps = (provider.told(n) for n in range(3))
    assert program.startswith(greeting) and program.split(PENS)[0] == steps.split(PENS)[0]
    assert "Hello!" not in str(provider.sortings)


@pytest.mark.parametrize(
    ("question", "code", "shown"),
    [
        (INTEREST, GROWTH, "Answer: 562.432"),
        ("What is 48271 times 9356?", "print(48271 * 9356)", "Answer: 451623476"),
        ("How many r in error?", "print('error'.count('r'))", "Answer: 3"),
        ("Halve 6 and 9", "print(6 / 2)\nprint(9 / 2)", "```\n3\n4.5\n```"),
    ],
)
async def test_what_steps_would_get_wrong_gets_a_second_program(
    provider, small, question, code, shown
):
    provider.script(small=programs(code, code))
    turn = await small.send(question)
    assert turn.answer.endswith(shown) and turn.reply.standing == "checked"
    first, second = provider.requests
    assert first["messages"] == second["messages"] and second["temperature"] > 0


async def test_a_third_program_is_tried_before_thinking(provider, small):
    provider.script(small=programs(GROWTH, "print(500 * 1.4 ** 3)", GROWTH))
    reply = (await small.send(INTEREST)).reply
    assert (reply.by, reply.standing) == ("basic", "checked") and "third" in reply.checks[0].detail


@pytest.mark.parametrize(("power", "standing"), [(3, "checked"), (5, "disputed")])
async def test_if_programs_differ_it_thinks_and_writes_another(provider, small, power, standing):
    codes = ["print(500 * 1.4 ** 3)", GROWTH, GROWTH, f"print(500 * 1.04 ** {power})"]
    provider.script(small=programs(*codes))
    turn = await small.send(INTEREST)
    assert (turn.reply.by, turn.reply.standing) == ("basic_medium", standing)
    assert codes[-1] in turn.answer and provider.requests[-1]["reasoning_effort"] == "medium"
    assert len(provider.sortings) == 1


@pytest.mark.parametrize(
    ("thought", "standing", "is_sure"),
    [(40, "checked", True), (44, "unchecked", True), (18, "disputed", False)],
)
async def test_if_steps_differ_it_thinks_in_words(provider, small, thought, standing, is_sure):
    provider.script(small=[*programs(BY_HAND), "Answer: 44", f"She has {thought}."])
    turn = await small.send(PENS)
    assert (turn.answer, turn.is_unsure) == (f"She has {thought}.", not is_sure)
    assert turn.reply.standing == standing and "thread_tier" not in turn.variables
    assert "44" not in provider.told(2) and len(provider.requests) == 3


async def test_a_program_that_crashes_is_written_again(provider, small):
    provider.script(small=programs("import numpy", GROWTH, GROWTH))
    assert (await small.send(INTEREST)).reply.standing == "checked"
    assert "numpy" in provider.told(1) and "numpy" not in provider.told(2)


async def test_a_program_that_only_recalls_is_no_answer(provider, small):
    provider.script(small=[*programs("print(1945)"), Say("In 1945.", {"1945.": 0.99})])
    turn = await small.send("When did the war end?")
    assert (turn.answer, turn.reply.by, turn.reply.standing) == ("In 1945.", "basic", "unchecked")


async def test_a_sum_that_it_took_for_a_fact_is_still_checked(provider, small):
    provider.sort = "fact"
    provider.script(small=["She has 44.", *programs(BY_HAND), "She has 40."])
    turn = await small.send(PENS)
    assert (turn.answer, turn.reply.standing) == ("She has 40.", "checked")


async def test_an_answer_whose_check_cannot_be_made_is_kept(provider, team):
    provider.sort = "calculation"
    provider.script(small=[*programs(BY_HAND), Refuse(400)])
    turn = await team("escalation", 'tiers = ["basic"]', basic='profile = "small"').send(PENS)
    assert turn.answer.endswith("40") and turn.reply.standing == "unchecked" and turn.is_unsure


async def test_without_the_program_check_it_answers_in_words(provider, team):
    provider.sort = "calculation"
    provider.script(small=Say("She has 40.", {}))
    session = team("escalation", 'tiers = ["basic"]\nchecks = []', basic='profile = "small"')
    assert (await session.send(PENS)).answer == "She has 40."


@pytest.mark.parametrize("working", ["12 + 30 = 41\nResult: 41", "12 + 30, or 41 at the least"])
async def test_it_is_not_asked_whether_two_different_figures_are_the_same(provider, team, working):
    provider.sort = "calculation"
    provider.script(small=[*programs(BY_HAND), working, "same"])
    session = team("escalation", 'tiers = ["basic"]', basic='profile = "small"')
    assert (await session.send(PENS)).reply.standing == "disputed"


@pytest.mark.parametrize(
    ("sort", "text"),
    [("fact", "It was Ibsen"), ("command", "```\nls Ibsen\n```"), ("odd", "Ibsen")],
)
async def test_it_does_not_think_about_what_it_does_not_know(provider, small, sort, text):
    provider.sort = sort
    provider.script(small=Say(text, {"Ibsen": 0.01}))
    turn = await small.send("Well?")
    assert turn.is_unsure and turn.reply.next_tier == "basic_medium" and len(provider.requests) == 1


async def test_but_it_thinks_about_a_puzzle(provider, small):
    provider.sort = "logic"
    provider.script(small=[Say("Ann", {"Ann": 0.4}), Say("Bob", {})])
    assert (await small.send("Who is the oldest?")).answer == "Bob"


async def test_and_it_asks_another_model(provider, team):
    provider.script(small=Say("Ibsen", {"Ibsen": 0.3}), large="[sure 9] Undset")
    session = team("escalation", 'tiers = ["basic", "advanced"]', basic='profile = "small"')
    assert (await session.send("Who wrote Kristin Lavransdatter?")).answer == "Undset"


async def test_code_that_crashes_is_mended_once_without_thinking(provider, small):
    provider.sort = "code"
    provider.script(small=[Say(each, {}) for each in programs("print(1 / 0)", "print(1 / 2)")])
    turn = await small.send("Print a half in Python")
    assert "1 / 2" in turn.answer and turn.reply.by == "basic"
    assert "ZeroDivisionError" in provider.told(1) and len(provider.sortings) == 1
    assert [(step.label, step.status) for step in turn.steps.values()][-3:] == [
        ("sandbox", "objected"),
        ("asked to mend that", "done"),
        ("sandbox", "idle"),
    ]


async def test_what_it_writes_about_a_file_could_be_wrong(provider, small, tmp_path):
    (report := tmp_path / "report.txt").write_text("Sales fell in March.")
    provider.sort = "writing"
    provider.script(small=[Say("Profits doubled by 2031.", {})] * 2)
    assert (await small.send("Summarise this.", attach=[report])).reply.standing == "unchecked"
    assert (await small.send("Now in fewer words.")).reply.standing == "unchecked"


async def test_its_prose_is_never_sure_and_one_odd_word_does_not_sink_it(provider, small):
    provider.sort = "advice"
    provider.script(small=Say("Buy a light one and look after it " * 9 + "well", {"well": 0.1}))
    turn = await small.send("Which laptop should I buy?")
    assert turn.is_unsure and turn.reply.confidence == 7


@pytest.mark.parametrize("reply", ["Hello there", Say("Hello there", {"there": 0.1})])
async def test_its_small_talk_is_not_checked(provider, small, reply):
    provider.sort = "greeting"
    provider.script(small=reply)
    turn = await small.send("Hi")
    assert (turn.reply.outcome, turn.reply.confidence, turn.usage.calls) == ("done", None, 2)


@pytest.mark.parametrize("is_in_the_app", [True, False])
async def test_it_is_not_let_to_promise_to_remember(provider, small, is_in_the_app):
    provider.sort, small.team = "remember", replace(small.team, is_in_the_app=is_in_the_app)
    turn = await small.send("Remember that I use fish")
    assert bool(facts_offered_in(turn.answer)) == is_in_the_app and not provider.requests


async def test_an_end_tag_that_it_copies_from_its_prompt_is_left_out(provider, small):
    provider.sort = "advice"
    provider.script(small=Say("Rest first.\n</tool_result>", {}))
    assert (await small.send("What should I do about it?")).answer == "Rest first."
