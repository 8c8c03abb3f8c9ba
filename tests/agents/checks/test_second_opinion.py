"""A short answer is kept if the next rung, answering blind, gives it too."""

import asyncio

import pytest

from ponder.agents.formats.byline import chief_facts_of
from tests.support.checks import disputes, found_by, sure
from tests.support.provider import Refuse, Say, told
from tests.support.waiting import until

WHEN = "In which year was the treaty signed?"
FACTS = "Postgres has MVCC. It came out in 1996. It is written in Java. It has JSONB. It is free."


async def test_two_that_agree_are_enough(provider, ladder):
    provider.script(small=sure(1648), middle=sure(1648))
    turn = await ladder().send(WHEN)
    assert (turn.reply.by, turn.reply.standing, turn.is_unsure) == ("basic", "checked", False)
    assert provider.models_called == ["small", "middle"] and "1648" not in provider.told()
    assert chief_facts_of(turn)[0] == "checked: 2 models agree" and "/10" not in str(
        chief_facts_of(turn)
    )
    assert turn.variables["basic_agent_confidence"] == turn.reply.confidence == 9
    [node] = [step for step in turn.steps.values() if step.kind == "check"]
    assert node.note == "2 models agree." and len(turn.charges_within(node.path)) == 1


async def test_it_is_asked_for_while_the_first_answer_streams(provider, ladder):
    first = Say("[sure 9]\nIt was signed in Münster.\nAnswer: 1648", hold_at="Answer")
    provider.script(small=first, middle=sure(1648))
    session = ladder()
    work = asyncio.create_task(session.send(WHEN))
    await until(lambda: "middle" in provider.models_called and session.last.written)
    first.release.set()
    assert (await work).reply.standing == "checked"


@pytest.mark.parametrize(
    ("small", "middle", "large", "standing", "is_unsure"),
    [
        (sure(1600), sure(1648), sure(1648), "checked", False),
        (sure(1648), sure(1600), sure(1648), "unchecked", False),
        (sure(1600), sure(1700), sure(1648), "disputed", True),
        (sure(1600), sure(1648), sure(1648, 5), "unchecked", True),
        (sure(1648), sure(1648, 5), sure(1648), "checked", False),
        (sure(1648, 5), sure(1648), sure(1648), "checked", False),
        ("[sure 3]", sure(1648), sure(1648), "checked", False),
        (sure(1600, 5), sure(1700, 5), sure(1648), "unchecked", False),
        (sure(1600, 5), sure(1700), sure(1648), "disputed", True),
    ],
)
async def test_otherwise_the_rung_above_both_answers_blind(
    provider, ladder, small, middle, large, standing, is_unsure
):
    provider.script(small=small, middle=middle, large=large)
    turn = await ladder().send(WHEN)
    assert provider.models_called == ["small", "middle", "large"]
    assert not any(year in provider.told() for year in ("1600", "1648", "1700"))
    assert (turn.reply.by, turn.answer) == ("advanced", "Answer: 1648")
    assert (turn.reply.standing, turn.is_unsure) == (standing, is_unsure)


async def test_a_dispute_names_the_other_answer_and_a_line_the_contradiction(provider, ladder):
    provider.script(small=sure(1600), middle=sure(1700), large=sure(1648))
    turn = await ladder().send(WHEN)
    assert chief_facts_of(turn)[0] == "disputed: middle says “1700”"
    assert turn.view.remarks == ["advanced contradicts basic: “1648”, and not “1600”"]


@pytest.mark.parametrize(("verdict", "by"), [("same", "basic"), ("different", "advanced")])
async def test_the_cheapest_tier_judges_what_rules_cannot(provider, ladder, verdict, by):
    provider.script(small=sure("the Sun King"), middle=sure("Louis XIV"), large=sure("Louis XIV"))
    provider.otherwise = lambda request: verdict
    turn = await ladder().send("Who built Versailles?")
    assert (turn.reply.by, turn.reply.standing, turn.notices) == (by, "checked", [])
    assert provider.models_called[:3] == ["small", "middle", "small"]


async def test_the_next_tier_is_one_that_has_not_answered(provider, ladder):
    provider.script(small=sure(1600), middle=sure(1600), large=sure(1648))
    session = ladder()
    assert (await session.send(WHEN)).next_tier == "advanced"
    turn = await session.escalate()
    assert provider.models_called == ["small", "middle", "large"]
    assert turn.view.remarks == ["advanced contradicts basic: “1648”, and not “1600”"]


async def test_a_tier_that_was_shown_the_others_is_not_checked_by_them(provider, ladder):
    provider.script(small=sure(1600), middle=sure(1648), large=sure(1648))
    turn = await ladder("[agents.escalate]\nshare_attempts = true").send(WHEN)
    assert "1600" in provider.told() and turn.reply.standing == "unchecked"


@pytest.mark.parametrize("middle", [Refuse(401), "[sure 9, long]", "[needs access: the treaty]"])
async def test_a_check_that_cannot_tell_does_not_climb(provider, ladder, middle):
    provider.script(small=sure(1648), middle=middle)
    turn = await ladder().send(WHEN)
    assert (turn.reply.by, turn.reply.standing, turn.is_unsure) == ("basic", "unchecked", False)
    assert "rates itself 9/10" in chief_facts_of(turn)


async def test_a_dispute_stands_if_the_top_tier_fails(provider, ladder):
    provider.script(small=sure(1600), middle=sure(1648), large=Refuse(401))
    turn = await ladder().send(WHEN)
    assert (turn.answer, turn.reply.standing, turn.is_unsure) == ("Answer: 1600", "disputed", True)


async def test_small_talk_costs_nothing_more_and_has_no_standing(provider, ladder):
    provider.script(small="[open]\nHello!")
    turn = await ladder().send("Hello")
    assert (turn.reply.standing, turn.reply.checks, len(provider.requests)) == (None, [], 1)


@pytest.mark.parametrize(
    "table",
    [
        'checks = ["program"]',
        "spend = 0.5",
        'tiers = ["basic", "advanced"]',
        'tiers = ["basic", "advanced", "intermediate"]',
        'tiers = ["basic", { name = "intermediate", ask_first = true }, "advanced"]',
        'tiers = ["basic", { name = "advanced", ask_first = true }]\n'
        'confidence = ["auto", "verifier", "second_opinion"]',
        'tiers = ["basic", { name = "basic", reasoning_effort = "high" }, "advanced"]',
    ],
)
async def test_where_none_may_be_bought_the_stated_confidence_decides(provider, ladder, table):
    provider.script(small=sure(1648))
    turn = await ladder(f"[agents.escalate]\n{table}").send(WHEN)
    assert (provider.models_called, turn.reply.standing) == (["small"], "unchecked")


@pytest.mark.parametrize(("other", "by"), [(1648, "basic"), (1600, "intermediate")])
async def test_it_can_be_named_as_a_signal(provider, ladder, other, by):
    provider.script(small="Answer: 1648", middle=[f"Answer: {other}"] * 2, large=f"Answer: {other}")
    turn = await ladder('[agents.escalate]\nconfidence = "second_opinion"').send(WHEN)
    assert (turn.reply.by, turn.reply.confidence_method) == (by, "second_opinion")
    assert turn.reply.standing == "checked"


async def test_another_vendors_model_gets_the_text_only_once_it_is_named(provider, ladder):
    other = f'[models.other]\nmodel = "openai/other"\napi_base = "{provider.url}/v1"'
    provider.rule = lambda request: sure(1648)
    await ladder(other).send(WHEN)
    await ladder(f'checker = "other"\n{other}').send(WHEN)
    assert provider.models_called == ["small", "middle", "small", "other"]


async def test_a_checker_that_is_a_tier_that_asks_first_is_sent_nothing(provider, ladder):
    provider.rule = lambda request: sure(1648)
    tiers = 'tiers = ["basic", { name = "advanced", ask_first = true }]'
    await ladder(f'checker = "advanced"\n[agents.escalate]\n{tiers}').send(WHEN)
    assert provider.models_called == ["small"]


@pytest.mark.parametrize("first_line", ["[sure 9, long]", "[sure 9]"])
async def test_a_long_answer_has_one_writer_and_a_reader(provider, ladder, first_line):
    provider.script(small=f"{first_line}\n{FACTS}")
    reading = disputes(Java="It is written in C.")
    provider.otherwise = lambda request: reading if "Java" in told(request) else "[sure 9, long]"
    turn = await ladder().send("Tell me about Postgres.")
    assert (turn.answer, turn.reply.standing, turn.next_tier) == (FACTS, "disputed", "intermediate")
    assert turn.reply.checks[0].detail == "middle disputes “Java”."
    assert "written in C" in turn.reply.checks[0].evidence and "large" not in provider.models_called


async def test_a_reader_that_finds_nothing_is_reported_as_that(provider, ladder):
    provider.script(small=f"[sure 9, long]\n{FACTS}", middle=disputes())
    turn = await ladder(intermediate='reasoning_effort = "high"').send("Tell me about Postgres.")
    assert found_by(turn) == [("reader", "passed")]
    assert chief_facts_of(turn)[0] == "checked: middle read it and disputes nothing"
    assert provider.requests[-1]["reasoning_effort"] == "low"


async def test_a_pair_that_costs_more_than_the_top_tier_is_dropped_and_tried_again(
    provider, ladder, start
):
    def reply(request):
        tokens = 10 if request["model"] == "large" else 500
        return Say(sure(1648), usage={"completion_tokens": tokens})

    provider.rule = reply
    ladder()
    workspace = start()
    turns = [await workspace.session().send(WHEN) for _ in range(36)]
    writers = [turn.reply.by for turn in turns]
    assert writers == ["basic"] * 25 + ["advanced"] * 9 + ["basic", "advanced"]
    assert "cost more than advanced alone" in turns[25].notices[0] and not turns[24].notices


async def test_the_ladders_own_instructions_do_not_count_against_the_pair(provider, ladder, start):
    provider.rule = lambda request: Say(
        sure(1648), usage={"prompt_tokens": 900, "completion_tokens": 5}
    )
    ladder()
    workspace = start()
    assert {(await workspace.session().send(WHEN)).reply.by for _ in range(27)} == {"basic"}


async def test_two_short_answers_with_no_word_in_common_are_set_side_by_side(provider, ladder):
    provider.script(small=sure("Lyon", 4), large=sure("Paris"))
    turn = await ladder('[agents.escalate]\ntiers = ["basic", "advanced"]').send("Which city?")
    assert turn.view.remarks == ["advanced says “Paris”, where basic said “Lyon”"]
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3.1", "3.10"),
        ("Co", "CO"),
        ("x = 1 or x = 3", "3"),
        ("Thursday, 1 January 2027", "Friday, 1 January 2027"),
        ("8,848.86 m", "8,849 m"),
        ("384,400 km", "384,000 km"),
        ("2 hours 30 minutes", "150 minutes"),
    ],
)
async def test_what_a_rule_may_misread_goes_to_the_judge(provider, ladder, one, other):
    provider.script(small=[sure(one), "They are the same."], middle=sure(other))
    turn = await ladder().send("Well?")
    assert (turn.reply.standing, provider.models_called) == (
        "checked",
        ["small", "middle", "small"],
    )


async def test_a_judge_that_gives_no_verdict_cannot_tell(provider, ladder):
    provider.script(small=[sure("Twain"), "Who can say?"], middle=sure("Clemens"))
    turn = await ladder().send("Who wrote it?")
    assert (turn.reply.by, turn.reply.standing) == ("basic", "unchecked")


async def test_advice_is_not_checked_for_having_no_false_fact(provider, ladder):
    provider.script(
        small="[sure 9, long]\nBe calm.", middle='{"disputes": [], "has_no_facts": true}'
    )
    assert (await ladder().send("How do I ask for a raise?")).reply.standing == "unchecked"
    assert '  - "correction": what is true' in provider.told()


@pytest.mark.parametrize(("other", "standing"), [(1713, "checked"), (1700, "disputed")])
async def test_the_tier_that_holds_the_thread_is_checked_from_below(
    provider, ladder, other, standing
):
    provider.script(
        small=sure(1600), middle=[sure(1648), sure(other)], large=[sure(1648), sure(1713)]
    )
    session = ladder()
    await session.send(WHEN)
    turn = await session.send("And the next treaty?")
    assert (turn.reply.by, turn.reply.standing) == ("advanced", standing)
    assert provider.models_called[3:] == ["large", "middle"]


async def test_a_check_on_request_changes_the_answers_own_standing(provider, ladder, start):
    provider.script(small=sure(1600), middle=sure(1600), large="Answer: 1648")
    session = ladder()
    await session.send(WHEN)
    await session.check()
    assert [turn.reply.standing for turn in start().session(session.id).turns] == ["disputed"] * 2
