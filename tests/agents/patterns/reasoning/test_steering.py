import asyncio

import pytest

from ponder.agents.errors import BadInput
from ponder.agents.runtime.replies import Steer
from tests.support.landscape import Landscape, line_of, role_of
from tests.support.provider import Refuse, Say, considered, told
from tests.support.searches import best_line, path_of, steer_anew, steer_live, thoughts
from tests.support.waiting import until


def steer(turn, action, name=None, **more):
    return Steer(action=action, step=path_of(turn, name) if name else "1", **more)


async def held_at(provider, session, role, line):
    """Start a search and hold one of its calls. Returns a coroutine function that finishes it."""
    landscape, held = Landscape(), []

    def rule(request):
        reply = landscape(request)
        if (role_of(request), line_of(request)) == (role, line) and not held:
            held.append(reply := Say(reply, hold_at=reply))
        return reply

    provider.rule = rule
    task = asyncio.create_task(session.send("Solve"))
    await until(lambda: held)

    async def finish():
        held[0].release.set()
        return await task

    return finish


@pytest.mark.parametrize(
    ("action", "name", "more", "answer"),
    [
        ("prune", "a", {}, "Answer by bbb"),
        ("continue", "b", {}, "Answer by bbb"),
        ("rate", "b", {"rating": 10}, "Answer by bbb"),
        ("rate", "a", {"rating": 1}, "Answer by bbb"),
        ("add", "a", {"text": "mine"}, "Answer by minea"),
        ("answer_now", None, {}, "Answer by a"),
    ],
)
async def test_a_running_search_is_steered_between_levels(
    provider, searcher, action, name, more, answer
):
    session = searcher(method="dfs")
    finish = await held_at(provider, session, "grader", "b")
    steer_live(session, steer(session.last, action, name, **more))
    turn = await finish()
    assert (turn.answer, session.versions(turn.parent)) == (answer, [turn.id])


async def test_steering_while_the_answer_is_written_is_not_lost(provider, searcher):
    session = searcher(method="dfs")
    finish = await held_at(provider, session, "writer", "aaa")
    steer_live(session, steer(session.last, "continue", "b"))
    assert (await finish()).answer == "Answer by bbb"


async def test_answer_now_ends_mcts_after_the_wave(provider, searcher):
    session = searcher(method="mcts", nsim=50, wave_size=2)
    finish = await held_at(provider, session, "thinker", "a")
    steer_live(session, steer(session.last, "answer_now"))
    assert (await finish()).steps["1"].thought.visits == 2


async def test_a_steered_search_replays_the_same_after_a_failure(provider, searcher, start):
    session = searcher(method="dfs")
    finish = await held_at(provider, session, "grader", "b")
    steer_live(session, steer(session.last, "prune", "a"))
    provider.rule = lambda request: (
        Refuse(401) if role_of(request) == "writer" else Landscape()(request)
    )
    assert (await finish()).status == "failed"
    provider.rule, before = Landscape(), len(provider.requests)
    assert (await start().session(session.id).resume()).answer == "Answer by bbb"
    assert len(provider.requests) == before + 1


@pytest.mark.parametrize(
    ("action", "name", "more", "answer", "calls"),
    [
        ("prune", "bbb", {}, "bba", 1),
        ("prune", "b", {}, "aaa", 4),
        ("continue", "ab", {}, "aba", 4),
        ("continue", "bbb", {}, "bbba", 4),
        ("continue", "bb", {}, "bbx", 4),
        ("add", "b", {"text": "mine"}, "minea", 6),
        ("rate", "bba", {"rating": 10}, "bba", 1),
        ("rate", "bbb", {"rating": 3}, "bba", 1),
        ("rate", "baa", {"rating": 10}, "baa", 1),
        ("answer_now", None, {}, "bbb", 1),
    ],
)
async def test_steering_a_finished_search_branches_from_a_copy(
    provider, searcher, action, name, more, answer, calls
):
    session = searcher(answer_approach="best")
    first = await session.send("Solve")
    before = first.model_dump()
    turn = await steer_anew(session, first, steer(first, action, name, **more))
    assert (turn.answer, turn.usage.calls) == (f"Answer by {answer}", calls)
    assert thoughts(first).keys() <= thoughts(turn).keys()
    assert session.versions(turn.parent) == [first.id, turn.id]
    session.switch_branch(first.id)
    assert session.last.model_dump() == before


async def test_a_persons_rating_outranks_the_graders(provider, searcher):
    session = searcher(answer_approach="best")
    provider.rule = Landscape({"b": 9, "bb": 9, "bbb": 9, "bba": 8})
    first = await session.send("Solve")
    turn = await steer_anew(session, first, steer(first, "rate", "bba", rating=9))
    assert (turn.answer, thoughts(turn)["bba"].rated_by) == ("Answer by bba", "human")


@pytest.mark.parametrize("method", ["mcts", "lats"])
async def test_a_finished_simulation_goes_on_from_the_chosen_thought(searcher, method):
    session = searcher(method=method, nsim=4)
    first = await session.send("Solve")
    turn = await steer_anew(session, first, steer(first, "add", "a", text="mine"))
    assert turn.answer.startswith("Answer by mine")
    assert best_line(turn)[:2] == ["a", "mine"]


@pytest.mark.parametrize("method", ["dfs", "mcts"])
async def test_pruning_every_first_thought_brings_new_ones(searcher, method):
    session = searcher(method=method)
    turn = await session.send("Solve")
    for name in "ab":
        turn = await steer_anew(session, turn, steer(turn, "prune", name))
    assert best_line(turn)[0] in "xy"


async def test_only_the_steered_tree_of_a_forest_works_again(provider, searcher):
    session = searcher(method="dfs", forest_size=2)
    first = await session.send("Solve")
    turn = await steer_anew(session, first, Steer(action="continue", step="1.2.2"))
    assert (turn.answer, turn.usage.calls) == ("Merged aaa bbb", 8)


async def test_a_search_inside_a_ladder_can_be_steered(provider, searcher):
    session = searcher('[agents.escalate]\ntiers = ["search"]', method="dfs")
    provider.rule = lambda request: (
        considered("", 9) if "Judge your last" in told(request) else Landscape()(request)
    )
    first = await session.send("Solve", "escalate")
    turn = await steer_anew(session, first, steer(first, "continue", "b"))
    assert (first.answer, turn.agent, turn.answer) == ("Answer by aaa", "search", "Answer by bbb")


@pytest.mark.parametrize(
    ("action", "name", "more", "message"),
    [
        ("prune", None, {}, "this is the question"),
        ("rate", "a", {"rating": 11}, "from 1 to 10"),
        ("add", "a", {"text": " "}, "empty"),
    ],
)
async def test_a_command_that_cannot_apply_makes_no_branch(searcher, action, name, more, message):
    session = searcher(max_depth=1)
    turn = await session.send("Solve")
    with pytest.raises(BadInput, match=message):
        await steer_anew(session, turn, steer(turn, action, name, **more))
    assert session.versions(turn.parent) == [turn.id]


@pytest.mark.parametrize("settings", [{}, {"method": "mcts"}, {"forest_size": 2}])
async def test_an_added_thought_binds_every_role_and_later_turns(
    provider, searcher, start, settings
):
    session = searcher(**settings)
    first = await session.send("Solve")
    provider.requests.clear()
    turn = await steer_anew(session, first, steer(first, "add", "a", text="mine"))
    assert turn.status == "finished" and len(set(map(role_of, provider.requests))) >= 3
    assert all("binding" in told(each) and "- mine" in told(each) for each in provider.requests)

    provider.rule = lambda request: "Fine"
    await start().latest_session().send("And then?", "chat")
    assert "I added:\nmine" in provider.told()


async def test_pruning_ones_own_thought_withdraws_it(provider, searcher):
    session = searcher()
    first = await session.send("Solve")
    added = await steer_anew(session, first, steer(first, "add", "a", text="mine"))
    provider.requests.clear()
    await steer_anew(session, added, steer(added, "prune", "mine"))
    provider.rule = lambda request: "Fine"
    await session.send("And then?", "chat")
    assert len(provider.requests) > 1
    assert not any("I added" in told(each) for each in provider.requests)


@pytest.mark.parametrize("method", ["beam_search", "dfs", "mcts", "lats"])
async def test_a_constraint_that_sinks_its_first_thought_moves_the_search(
    provider, searcher, method
):
    session = searcher(method=method)
    provider.rule = Landscape(dict.fromkeys(["a", "aaa", "aab", "aba", "abb"], 9))
    first = await session.send("Solve")
    provider.rule = Landscape({"a": 1, "b": 8})
    turn = await steer_anew(session, first, steer(first, "add", "a", text="Never a"))
    assert (best_line(turn)[0], thoughts(turn)["a"].score) == ("b", 1)
    assert turn.answer.startswith("Answer by b")


async def test_only_what_the_user_pruned_is_said_to_be_dropped_by_them(provider, searcher):
    session = searcher(branching=4)
    provider.rule = Landscape({"a": 9, "b": 8, "aa": 9, "ba": 9, "aaa": 9, "baa": 9}, "abcd")
    turn = await session.send("Solve")
    turn = await steer_anew(session, turn, steer(turn, "prune", "d"))
    await steer_anew(session, turn, steer(turn, "continue", "a"))
    assert "- b (8/10, set aside" in provider.told() and "- c (2/10, outranked" in provider.told()
    assert "- d (2/10, dropped by the user" in provider.told()
    assert provider.told().count("dropped by the user") == 1


def is_paused(session):
    return session.last.view.activity.startswith("paused")


async def test_a_paused_search_waits_between_levels_and_can_be_steered(provider, searcher):
    session = searcher(method="dfs")
    finish = await held_at(provider, session, "grader", "b")
    steer_live(session, steer(session.last, "pause"))
    finishing = asyncio.create_task(finish())
    await until(lambda: is_paused(session))
    assert sorted(thoughts(session.last)) == ["a", "b"]

    steer_live(session, steer(session.last, "continue", "b"))
    steer_live(session, steer(session.last, "next_level"))
    await until(lambda: "bb" in thoughts(session.last) and is_paused(session))
    assert sorted(thoughts(session.last)) == ["a", "b", "ba", "bb"]

    steer_live(session, steer(session.last, "pause"))
    assert (await finishing).answer == "Answer by bbb"


async def test_answer_now_ends_a_pause(provider, searcher):
    session = searcher(method="dfs")
    finish = await held_at(provider, session, "grader", "b")
    steer_live(session, steer(session.last, "pause"))
    finishing = asyncio.create_task(finish())
    await until(lambda: is_paused(session))
    steer_live(session, steer(session.last, "answer_now"))
    assert (await finishing).answer == "Answer by a"
