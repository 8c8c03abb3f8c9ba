"""The default confidence: a first line from a capable model."""

from datetime import date

import pytest

from ponder.agents.runtime.replies import ANSWER_ANYWAY
from tests.support.provider import Refuse, Say, calling
from tests.support.waiting import listen

SUM = "Ann has 12 pens and buys 30. How many has she now?"
ESSAY = "# Tides\n\nThe moon pulls at the sea. " * 12


def program(code):
    return f"```python\n{code}\n```"


@pytest.mark.parametrize(
    "first_line", ["[sure 9]\n", "[Sure: 9/10] ", "**[sure 9]**\n\n", "[sure 9: see a[0] too]\n"]
)
async def test_the_answer_streams_as_plain_markdown_without_its_first_line(
    provider, session, first_line
):
    provider.script(small=Say(first_line + ESSAY, piece=r"(?s)."))
    events = listen(session)
    turn = await session.send("Explain tides.")
    assert (turn.answer, turn.reply.confidence, turn.usage.calls) == (ESSAY, 9, 1)
    assert "".join(each.text for each in events if each.type == "delta") == ESSAY
    assert "response_format" not in provider.requests[0] and not turn.notices


@pytest.mark.parametrize(("line", "confidence"), [("[open]\n", None), ("**[sure 9]**\n", 9)])
async def test_the_line_is_found_after_a_preamble_too(provider, session, line, confidence):
    provider.script(small=Say(f"Here it is!\n\n{line}{ESSAY}", piece=r"(?s)."))
    events = listen(session)
    turn = await session.send("Explain tides.")
    assert (turn.answer, turn.reply.confidence) == (f"Here it is!\n\n{ESSAY}", confidence)
    assert "".join(each.text for each in events if each.type == "delta") == turn.answer


@pytest.mark.parametrize(
    "text",
    ["[1, 2, 3]", "Try:\n```ini\n[open]\n```", "[sure](https://a.example) is a link", "**Lima**"],
)
async def test_a_reply_without_a_first_line_is_whole_and_rated_otherwise(provider, session, text):
    provider.script(small=[text, '{"confidence": 9}', Say(text, {})])
    by_rating, by_probability = [await session.send("Well?") for _ in range(2)]
    assert by_rating.answer == by_probability.answer == text
    assert (by_rating.reply.confidence_method, by_rating.usage.calls) == ("stated", 2)
    assert (by_probability.reply.confidence_method, by_probability.usage.calls) == ("logprobs", 1)


async def test_passing_on_takes_one_line_whose_reason_the_user_sees(provider, session):
    provider.script(small="[sure 4: needs the tide tables]", middle=f"[sure 9]\n{ESSAY}")
    turn = await session.send("Explain tides.")
    assert (turn.reply.by, turn.answer) == ("intermediate", ESSAY)
    assert [(each.score, each.note) for each in turn.asides] == [(4, "needs the tide tables")]
    assert "below 8" in provider.told(0) and "tide tables" not in provider.told(1)


async def test_a_tier_that_passed_answers_after_all_if_none_above_can(provider, session):
    provider.script(small=["[sure 4]", f"[sure 4]\n{ESSAY}"], middle=Refuse(401), large=Refuse(401))
    turn = await session.send("Explain tides.")
    assert turn.is_unsure and turn.answer == ESSAY
    assert "stronger model" not in provider.told()


async def test_if_none_is_sure_the_highest_tier_answers(provider, session):
    provider.script(small="[sure 7] Lyon", middle="[sure 6] Nice", large="[sure 5] Paris")
    assert (await session.send("Which city?")).answer == "Paris"


async def test_an_unlikely_short_answer_overrules_its_statement(provider, session):
    provider.script(small=Say("[sure 9]\nQuito", {"Quito": 0.6}), middle=Say("[sure 9]\nLima", {}))
    turn = await session.send("Capital of Peru?")
    assert (turn.answer, turn.asides[0].note) == ("Lima", "It is not sure of “Quito”.")


async def test_unlikely_words_in_prose_or_in_the_first_line_do_not(provider, session):
    provider.script(
        small=[Say(f"[sure 9]\n{ESSAY}", {"moon": 0.1}), Say("[sure 9]\nLima", {"9]": 0.4})]
    )
    for question in ("Explain tides.", "Capital of Peru?"):
        assert (await session.send(question)).reply.by == "basic"


@pytest.mark.parametrize(("code", "by"), [("12 + 30", "basic"), ("12 * 30", "intermediate")])
async def test_a_calculation_is_checked_by_a_program(provider, session, code, by):
    provider.script(
        small=["[sure 9, calculation]\n42", program(f"print({code})")], middle="[sure 9] 42"
    )
    assert (await session.send(SUM)).reply.by == by


async def test_small_talk_costs_one_call_and_has_no_confidence(provider, session):
    provider.script(small="[open]\nHello!")
    reply = (await session.send("こんにちは")).reply
    assert (reply.text, reply.outcome, reply.confidence) == ("Hello!", "done", None)
    assert reply.next_tier == "intermediate" and len(provider.requests) == 1


async def test_a_tier_asks_in_place_of_climbing(provider, session):
    provider.script(small=["[ask]\nWhich city is A?", "[sure 9] Probably Canada"])
    turn = await session.send("Which country is A in?")
    assert (turn.question.text, turn.answer) == ("Which city is A?", "")
    assert (await session.answer(ANSWER_ANYWAY)).answer == "Probably Canada"
    assert "[ask]" in provider.told(0) and "[ask]" not in provider.told(1)


async def test_a_follow_up_starts_at_the_tier_that_earned_the_thread(provider, session):
    provider.script(small=["[sure 2]", "[sure 9] D"])
    provider.script(middle=["[sure 9] A", "[sure 9] B", "[sure 10, easy] C"])
    turns = [await session.send(text) for text in ("Hard?", "And so?", "Thanks", "Easy?")]
    assert provider.models_called == ["small", "middle", "middle", "middle", "small"]
    assert [each.variables["thread_tier"] for each in turns] == ["intermediate"] * 2 + [""] * 2


async def test_a_thread_falls_back_when_its_tier_fails(provider, session):
    provider.script(
        small=["[sure 2]", "[sure 9] B"], middle=["[sure 9] A", Refuse(401)], large=Refuse(401)
    )
    await session.send("Hard?")
    assert (await session.send("And so?")).answer == "B"


async def test_a_failure_below_earns_no_thread(provider, session):
    provider.script(small=Refuse(404), middle="[sure 9] A")
    assert "thread_tier" not in (await session.send("Well?")).variables


async def test_only_a_ladder_is_shown_its_earlier_first_lines(provider, start):
    provider.script(small=["[sure 9]\nLima", "[sure 9]\nQuito"], middle="Yes")
    await start().session().send("Peru?")
    session = start().latest_session()
    await session.send("Ecuador?")
    assert provider.requests[-1]["messages"][2]["content"] == "[sure 9]\nLima"
    await session.send("Right?", "chat")
    assert "[sure" not in provider.told()


async def test_a_capable_model_is_told_the_date_which_repeats_no_call(
    provider, configure, start, monkeypatch
):
    configure('[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]')
    provider.script(small="[sure 2]", large="[sure 9] Paris")
    session = start().session()
    await session.send("Which city?")
    assert f"Today is {date.today()}." in provider.told()
    monkeypatch.setattr("ponder.agents.runtime.generation.briefing", lambda *_: "It is later.")
    assert (await session.answer("yes")).answer == "Paris"
    assert provider.models_called == ["small", "large"]


async def test_a_first_line_may_follow_tool_calls(provider, team):
    provider.script(small=[calling("run_python", code="print(6 * 7)"), "[sure 10]\n42"])
    turn = await team("escalation", 'tiers = ["basic"]\ntools = ["run_python"]').send("6 by 7?")
    assert (turn.answer, turn.reply.confidence) == ("42", 10)
