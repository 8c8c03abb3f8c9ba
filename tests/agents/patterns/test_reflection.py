import asyncio

import pytest

from ponder.agents.runtime.turn_messages import messages_of
from tests.support.provider import Refuse, Say, shape_of, told
from tests.support.team_replies import APPROVED, obliging, review
from tests.support.waiting import until


async def test_approval_stops_it_at_once(provider, session):
    provider.script(middle="First", large=APPROVED)
    turn = await session.send("Write", "reflect")
    assert (turn.answer, turn.reply.outcome) == ("First", "done")
    assert provider.models_called == ["middle", "large"]
    assert turn.variables["approved"] is True


async def test_the_writer_revises_its_draft_with_the_critique(provider, session):
    provider.script(middle=["First", "Second"], large=[review("Too long"), APPROVED])
    turn = await session.send("Write", "reflect")
    assert turn.answer == "Second"
    briefing, request, draft, critique = provider.requests[2]["messages"]
    assert (request["content"], draft["content"]) == ("Write", "First")
    assert "Too long" in critique["content"] and "Today is" in briefing["content"]
    assert [(step.label, step.text) for step in turn.asides] == [
        ("draft 1", "First"),
        ("advanced", "Too long"),
        ("advanced", "Fine."),
    ]
    assert turn.steps[turn.writer.revises].text == "First"
    assert [message.content for message in messages_of(turn)] == ["Write", "Second"]


async def test_at_the_limit_it_says_that_the_text_was_not_approved(provider, team):
    provider.script(middle=["1", "2", "3"], large=[review("APPROVED? No."), review("No")])
    turn = await team("reflection", "max_rounds = 2").send("Write")
    assert (turn.answer, turn.reply.outcome, len(provider.requests)) == ("3", "limit", 5)
    assert "not approved" in turn.notices[0]


async def test_not_approved_from_another_agent_is_not_approval(provider, team):
    more = """critic = "panel"
max_rounds = 1
[agents.panel]
kind = "chat"
model = "advanced"
tools = ["run_python"]"""
    provider.script(middle=["1", "2"], large=["NOT APPROVED", '{"approved": false}'])
    turn = await team("reflection", more).send("Write")
    assert (turn.answer, turn.reply.outcome) == ("2", "limit")
    assert "NOT APPROVED" in provider.told(2) and "NOT APPROVED" in provider.told(3)


async def test_critics_review_at_once_and_one_objection_is_enough(provider, team):
    slow = Say(review("Dull"), hold_at="{")
    provider.script(middle=["1", "2"], small=[slow, APPROVED], large=[APPROVED, APPROVED])
    session = team("reflection", 'critic = ["basic", "advanced"]')
    task = asyncio.create_task(session.send("Write"))
    await until(lambda: {"small", "large"} <= set(provider.models_called))
    slow.release.set()
    turn = await task
    assert (turn.answer, turn.reply.reasons) == ("2", ["approved by basic, advanced"])
    assert "Dull" in provider.told(3) and "Fine." not in provider.told(3)


async def test_one_retry_mends_every_critic_that_failed(provider, team):
    provider.script(middle="1", small=[Refuse(401), APPROVED], large=[Refuse(401), APPROVED])
    session = team("reflection", 'critic = ["basic", "advanced"]')
    turn = await session.send("Write")
    assert (turn.status, turn.answer) == ("failed", "1")
    assert (await session.resume()).status == "finished"
    assert provider.models_called.count("middle") == 1


async def test_a_lats_reasoner_is_the_critic(provider, team):
    provider.rule = lambda request: "Draft" if request["model"] == "middle" else obliging(request)
    more = """critic = "lats"
[agents.lats]
kind = "reasoning"
model = "advanced"
method = "lats"
nsim = 2
max_depth = 2"""
    turn = await team("reflection", more).send("Write")
    assert (turn.answer, turn.reply.reasons) == ("Draft", ["approved by lats"])
    thinking = [told(each) for each in provider.requests if shape_of(each) == "Thoughts"]
    assert thinking and all("<draft>\nDraft" in each for each in thinking)


async def test_the_human_is_a_critic_in_every_round(provider, team, start):
    provider.script(middle=["1", "2"], large=[APPROVED, APPROVED])
    turn = await team("reflection", 'critic = ["you", "advanced"]').send("Write")
    assert (turn.question.text, turn.answer) == (
        "Do you approve draft 1? If not, you can type what should change.",
        "1",
    )
    session = start().latest_session()
    await session.answer("More frogs")
    assert "More frogs" in provider.told(2)
    turn = await session.answer("yes")
    assert (turn.answer, turn.reply.outcome, len(provider.requests)) == ("2", "done", 4)


async def test_the_human_joins_after_the_critic_has_approved(provider, session):
    provider.script(middle=["1", "2"], large=[APPROVED, APPROVED])
    await session.send("Write", "reflect")
    await session.escalate()
    turn = await session.answer("More frogs")
    assert (turn.answer, turn.reply.next_tier, len(provider.requests)) == ("2", "you", 4)


async def test_leaving_ones_own_review_leaves_the_text_as_it_was(provider, session):
    provider.script(middle="1", large=APPROVED)
    reply = (await session.send("Write", "reflect")).reply
    await session.escalate()
    session.dismiss_question()
    assert (session.last.status, session.last.reply) == ("finished", reply)
    await session.escalate()
    assert (await session.answer("Yes!")).reply.reasons == ["approved by you"]


@pytest.mark.parametrize("said", ["yes", "y"])
async def test_the_humans_approval_is_a_choice(provider, team, said):
    provider.script(middle="1")
    session = team("reflection", 'critic = "you"')
    assert (await session.send("Write")).question.options == ["yes", "no"]
    assert (await session.answer(said)).reply.reasons == ["approved by you"]


async def test_after_a_no_any_words_are_the_change(provider, team):
    provider.script(middle=["1", "2"])
    session = team("reflection", 'critic = "you"')
    await session.send("Write")
    assert (await session.answer("no")).question.text == "What should change in draft 1?"
    assert (await session.answer("fine")).answer == "2" and "fine" in provider.told()


async def test_an_objection_is_not_marked_as_done(provider, session):
    provider.script(middle=["1", "2"], large=[review("Too long"), APPROVED])
    turn = await session.send("Write", "reflect")
    assert [s.status for s in turn.steps.values() if s.kind == "review"] == ["objected", "done"]


async def test_each_critic_sees_its_own_earlier_review(provider, team):
    provider.script(
        middle=["1", "2"], small=[review("Dull"), APPROVED], large=[review("Long"), APPROVED]
    )
    await team("reflection", 'critic = ["basic", "advanced"]').send("Write")
    first, second = (told(each) for each in provider.requests if each["model"] == "large")
    assert "Long" not in first and "Long" in second and "Dull" not in second
