import json

import pytest

from tests.support.provider import Refuse, Say, considered

SUM = "Ann has 12 pens and buys 30. How many has she now?"


@pytest.fixture
def ladder(team):
    return lambda signal, more="": team(
        "escalation", f'tiers = ["basic", "advanced"]\nconfidence = {json.dumps(signal)}\n{more}'
    )


def program(code):
    return f"```python\n{code}\n```"


@pytest.mark.parametrize(
    ("code", "by"),
    [("print(12 + 30)", "basic"), ("print(12 * 30)", "advanced"), ("print(1 / 0)", "advanced")],
)
async def test_prose_and_a_program_must_agree(provider, ladder, code, by):
    provider.script(
        small=["She has 42 pens.", program(code)], large=["42", program("print(30 + 12)")]
    )
    reply = (await ladder("agreement").send(SUM)).reply
    assert (reply.by, reply.confidence, reply.confidence_method) == (by, 9, "agreement")


async def test_other_questions_are_sampled_afresh(provider, ladder):
    provider.script(
        small=["It is Lyon.", "Lyon", "Nice", "different"], large=["It is Paris.", "Paris", "paris"]
    )
    turn = await ladder("agreement").send("What is the capital of France?")
    assert turn.answer == "It is Paris." and "gave “Nice”" in turn.steps["1.1"].note
    assert {(r.get("temperature"), r.get("seed")) for r in provider.requests[1:3]} == {
        (1, 1),
        (1, 2),
    }


async def test_another_model_verifies(provider, ladder):
    provider.script(small="Lyon", large="Paris")
    provider.script(middle=[considered("", 2, "Lyon is no capital"), considered("", 9)])
    turn = await ladder("verifier", 'verifier = "intermediate"').send("Capital of France?")
    assert (turn.answer, turn.reply.confidence_method) == ("Paris", "verifier")
    assert "Lyon is no capital" in turn.steps["1.1"].note and "Lyon" in provider.told(1)


async def test_the_weakest_of_several_signals_decides(provider, ladder):
    provider.script(small=[Say("42", {"42": 0.2}), program("print(42)")], large=Refuse(404))
    reply = (await ladder(["logprobs", "agreement"]).send(SUM)).reply
    assert (reply.confidence, reply.confidence_method) == (1, "logprobs+agreement")


async def test_a_missing_signal_is_named_with_what_stands_in(provider, ladder):
    provider.script(small=["Paris", considered("", 9)], large=Refuse(404))
    turn = await ladder("verifier").send("Capital of France?")
    assert turn.reply.confidence_method == "stated"
    assert "no verifier signal" in turn.notices[0] and "rates its own answer" in turn.notices[0]


@pytest.mark.parametrize(
    ("first", "second", "confidence"),
    [
        ("A", "A", 9),
        ("May 5, 1990", "5 May 1990", 9),
        ("May 5, 1990", "May 5, 1991", 2),
        ("Answer: yes", "No.", 2),
        ("東京です", "東京です。", 9),
    ],
)
async def test_short_answers_are_compared_by_rule(provider, ladder, first, second, confidence):
    provider.script(small=[first, second, second], large=Refuse(404))
    turn = await ladder("agreement").send("Which is the one?")
    assert (turn.reply.confidence, provider.models_called.count("small")) == (confidence, 3)


@pytest.mark.parametrize(("verdict", "confidence"), [("Same.", 9), ("different", 2)])
@pytest.mark.parametrize(
    ("first", "second"),
    [("Paris beats Lyon.", "Lyon"), ("Go south. It is warm.", "Head south. You will be warmer.")],
)
async def test_prose_is_compared_by_the_model(provider, ladder, first, second, verdict, confidence):
    provider.script(small=[first, second, second, verdict], large=Refuse(404))
    turn = await ladder("agreement").send("Which is the better, Paris or Lyon?")
    assert turn.reply.confidence == confidence
    assert f"<reply>{first}</reply>\n<reply>{second}</reply>" in provider.told(3)


async def test_a_lower_tier_that_says_the_opposite_is_no_echo(provider, ladder):
    for lower, echoed in [("Yes.", 1), ("No.", 0)]:
        provider.script(small=considered(lower, 2), large=considered("Yes, it is.", 9))
        turn = await ladder("stated").send("Is it safe?")
        assert dict(turn.steps["1.2"].evidence)["values"]["echoed"] == echoed
