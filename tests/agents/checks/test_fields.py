"""A second opinion on an answer to a schema."""

import json

import pytest

from ponder.agents.models.response_format import ResponseFormat
from tests.support.checks import found_by

MOOD = {"enum": ["glad", "cross"]}
SCHEMA = {"type": "object", "properties": {"mood": MOOD, "why": {"type": "string"}}}
WHY = "They say so. " * 60


@pytest.fixture
def session(ladder):
    session = ladder()
    session.response_format = ResponseFormat(type="json_schema", json_schema={"schema": SCHEMA})
    return session


def said(kind="", **fields):
    return f"[sure 9{kind}]\n{json.dumps(fields)}"


@pytest.mark.parametrize("kind", ["", ", long", ", code"])
async def test_order_spacing_and_length_do_not_count(session, provider, kind):
    other = f'[sure 9{kind}]\n```json\n{{\n"why": "{WHY}",\n"n": 2.0, "x": null}}\n```'
    provider.script(small=said(kind, n=2, why=WHY), middle=other)
    turn = await session.send("Mood?")
    assert (turn.reply.standing, len(provider.requests)) == ("checked", 2)
    assert json.loads(turn.answer) == {"n": 2, "why": WHY}
    assert "Answer:" not in provider.told(0) + provider.told(1)


@pytest.mark.parametrize(
    ("one", "other", "point"),
    [
        ({"mood": "glad"}, {"mood": "cross"}, 'mood: "cross"'),
        ({"items": [{"n": 1}, {"n": 2}]}, {"items": [{"n": 1}, {"n": 3}]}, "items[1].n: 3"),
        ({"paid": 1}, {"paid": True}, "paid: true"),
        ({"names": []}, {"names": ["Ann"]}, 'names[0]: "Ann"'),
    ],
)
async def test_one_field_that_differs_sends_it_up(session, provider, one, other, point):
    later = said(why=WHY, **other)
    provider.script(small=said(why=WHY, **one), middle=later, large=later)
    turn = await session.send("Mood?")
    assert (turn.reply.by, turn.reply.standing, len(provider.requests)) == (
        "advanced",
        "checked",
        3,
    )
    assert f"says “{point}”" in turn.model_dump_json().replace('\\"', '"')


async def test_only_free_text_that_differs_goes_to_a_judge(session, provider):
    provider.script(
        small=[said(mood="glad", why="a smile"), "same"], middle=said(mood="glad", why="smiling")
    )
    assert (await session.send("Mood?")).reply.standing == "checked"
    assert '<reply>why: "a smile"</reply>\n<reply>why: "smiling"</reply>' in provider.told()


async def test_a_check_does_not_vouch_for_what_was_rewritten_after_it(session, provider):
    provider.script(small=[said(mood="happy"), '{"mood": "cross"}'], middle=said(mood="happy"))
    turn = await session.send("Mood?")
    assert (turn.answer, turn.reply.standing) == ('{"mood": "cross"}', "unchecked")
    assert found_by(turn) == [("second_opinion", "unknown")]
