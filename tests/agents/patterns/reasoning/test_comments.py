"""Who is told what the grader said."""

import pytest

from tests.support.landscape import Landscape
from tests.support.provider import told
from tests.support.searches import requests_to


async def test_the_thinker_and_the_answer_see_comments_and_the_dropped_rival(provider, searcher):
    await searcher(method="dfs").send("Solve")
    assert "Remark on a" in told(requests_to(provider, "thinker")[1])
    (writer,) = requests_to(provider, "writer")
    assert "Remark on aaa" in told(writer) and "- b (6/10, outranked: Remark on b)" in told(writer)


async def test_a_later_turn_is_told_why_a_branch_was_dropped(provider, searcher):
    session = searcher(method="dfs")
    await session.send("Solve")
    provider.rule = lambda request: "Because"
    await session.send("Why not b?", "chat")
    assert "- b (6/10, outranked: Remark on b)" in provider.told(-1)


async def test_comments_of_a_grader_with_the_ground_truth_reach_nobody(provider, searcher):
    session = searcher(method="dfs")
    await session.send("Solve GROUND_TRUTH: 42")
    provider.rule = lambda request: "Because"
    await session.send("Why not b?", "chat")
    assert "- b (6/10, outranked)" in provider.told(-1)
    assert not any("Remark" in told(request) for request in provider.requests)


@pytest.mark.parametrize("approach", ["pool", "best"])
async def test_a_first_thought_that_lost_further_down_reaches_the_writer(
    provider, searcher, approach
):
    await searcher(answer_approach=approach).send("Solve")
    assert "- a (9/10: Remark on a)\n  Followed to step 2: aa (2/10, outranked" in provider.told()


async def test_a_simulations_writer_hears_of_every_first_thought(provider, searcher):
    session = searcher(method="lats", nsim=1, branching=10, max_depth=1)
    provider.rule = Landscape(letters="abcdefghij")
    await session.send("Solve")
    (writer,) = requests_to(provider, "writer")
    assert all(f"Remark on {name}" in told(writer) for name in "abcdefghij")
