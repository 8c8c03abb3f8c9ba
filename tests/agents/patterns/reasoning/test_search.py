import asyncio
import json
import random
import threading

import pytest

from ponder.agents import Reasoning
from ponder.agents.errors import BadInput
from tests.support.landscape import BEST, Landscape, line_of, role_of
from tests.support.provider import Refuse, Say, considered, told
from tests.support.searches import best_line, requests_to, roles, thoughts
from tests.support.waiting import listen, until

FOUR_WAYS = {"branching": 4, "beam_size": 3}


def overriding(provider, role, line, reply, landscape=None):
    """The landscape, but for one role at one line."""
    landscape = landscape or Landscape()
    provider.rule = lambda request: (
        reply if (role_of(request), line_of(request)) == (role, line) else landscape(request)
    )


async def test_greedy_search_takes_the_bait(searcher):
    turn = await searcher(method="dfs").send("Solve")
    assert turn.answer == "Answer by aaa"


@pytest.mark.parametrize(
    "settings",
    [
        {"answer_approach": "best"},
        {"answer_approach": "best", "batch_grading": True},
        {"method": "mcts", "nsim": 16},
        {"method": "mcts", "nsim": 16, "seed": 5, "wave_size": 4},
        {"method": "lats", "nsim": 3},
    ],
    ids=str,
)
async def test_wider_searches_find_the_best_path(searcher, settings):
    turn = await searcher(**settings).send("Solve")
    assert turn.answer == f"Answer by {BEST}"
    assert best_line(turn) == ["b", "bb", "bbb"]


async def test_pool_answers_from_all_finished_lines_best_first(searcher):
    assert (await searcher().send("Solve")).answer == "Answer by bbb and bba"


async def test_a_forest_merges_independent_trees(provider, searcher):
    turn = await searcher(forest_size=3, answer_approach="best").send("Solve")
    assert turn.answer == "Merged bbb bbb bbb"
    assert [step.label for step in turn.steps.values() if step.kind == "tree"] == [
        "tree 1",
        "tree 2",
        "tree 3",
    ]


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({"method": "dfs"}, 16),
        ({}, 36),
        ({"batch_grading": True}, 11),
        ({"interim_execution": True}, 45),
        ({"method": "mcts", "max_depth": 4}, 16),
        ({"method": "dfs", "max_depth": 4, "forest_size": 3}, 64),
    ],
    ids=str,
)
async def test_calls_are_no_more_than_ag2s_and_match_the_estimate(
    provider, searcher, settings, calls
):
    session = searcher(**FOUR_WAYS | settings)
    provider.rule = Landscape(letters="abcd")
    turn = await session.send("Solve")
    assert turn.usage.calls == len(provider.requests) == calls
    assert session.team.agent("search").most_calls() == calls


@pytest.mark.parametrize(
    ("settings", "role", "at_once"),
    [
        ({}, "thinker", 3),
        ({}, "grader", 12),
        ({"method": "mcts", "nsim": 4, "wave_size": 4}, "thinker", 4),
        ({"method": "dfs", "forest_size": 3}, "thinker", 3),
    ],
    ids=str,
)
async def test_all_that_can_run_at_once_does(provider, searcher, settings, role, at_once):
    session = searcher(**FOUR_WAYS | settings)
    landscape, meeting = Landscape(letters="abcd"), threading.Barrier(at_once, timeout=20)

    def meet(request):
        if role_of(request) == role and len(line_of(request)) == (1 if role == "thinker" else 2):
            meeting.wait()
        return landscape(request)

    provider.rule = meet
    await session.send("Solve")
    assert not meeting.broken


@pytest.mark.parametrize("settings", [{}, {"method": "mcts", "nsim": 9, "forest_size": 2}], ids=str)
async def test_the_tree_does_not_depend_on_the_order_of_replies(provider, searcher, settings):
    trees = []
    for seed in range(3):
        session, dice, landscape = searcher(**settings), random.Random(seed), Landscape()

        def jittered(request, dice=dice, landscape=landscape):
            threading.Event().wait(dice.random() / 25)
            return landscape(request)

        provider.rule = jittered
        turn = await session.send("Solve")
        trees.append({path: step.data.get("thought") for path, step in turn.steps.items()})
    assert trees[0] == trees[1] == trees[2]


async def test_the_seed_changes_the_rollouts(searcher):
    answers = {
        (await searcher(method="mcts", nsim=1, seed=seed).send("Solve")).answer for seed in range(6)
    }
    assert len(answers) > 1


@pytest.mark.parametrize("good", "abc")
async def test_rewards_steer_once_nsim_exceeds_branching(provider, searcher, good):
    session = searcher(method="mcts", max_depth=1, branching=3, nsim=4)
    provider.rule = Landscape({good: 10}, "abc")
    found = thoughts(await session.send("Solve"))
    assert {name: found[name].visits for name in "abc"} == dict.fromkeys("abc", 1) | {good: 2}


async def test_a_value_is_a_mean_so_nine_often_beats_five_once(provider, searcher):
    session = searcher(
        method="mcts", max_depth=1, nsim=7, wave_size=1, rating_scale=11, exploration_constant=0.1
    )
    provider.rule = Landscape({"a": 10, "b": 6})
    found = thoughts(await session.send("Solve"))
    assert (found["a"].value, found["a"].visits) == (pytest.approx(0.9), 6)
    assert (found["b"].value, found["b"].visits) == (0.5, 1)


async def test_lats_grades_steps_and_learns_from_earlier_simulations(provider, searcher):
    turn = await searcher(method="lats", nsim=2).send("Solve")
    assert all(thought.value is not None for thought in thoughts(turn).values())
    first, *_, last = map(told, requests_to(provider, "thinker"))
    assert "Remark on" not in first
    assert "Answer by aa" in last and "Step 1 scored" in last and "Remark on a" in last


@pytest.mark.parametrize(
    "comment", ["Good step. Rating: 9", "Uses 216 outcomes, rating 9", "**Rating:** 9"]
)
@pytest.mark.parametrize("batch", [False, True])
async def test_numbers_in_a_comment_do_not_touch_the_rating(provider, searcher, comment, batch):
    session = searcher(max_depth=1, batch_grading=batch)
    rating = {"comment": comment, "rating": 9}
    overriding(
        provider,
        "grader",
        "" if batch else "a",
        json.dumps({"ratings": [rating] * 2} if batch else rating),
    )
    assert thoughts(await session.send("Solve"))["a"].value == pytest.approx(8 / 9)


@pytest.mark.parametrize("reply", ["Rating: 9", '{"rating": 216}', Refuse(404)])
async def test_a_failed_grading_is_ungraded_not_zero(provider, searcher, reply):
    session, landscape = searcher(max_depth=1, method="dfs"), Landscape({"a": 2})
    provider.rule = lambda request: (
        reply
        if role_of(request) == "grader" and "Step 1: b" in told(request)
        else landscape(request)
    )
    turn = await session.send("Solve")
    assert (thoughts(turn)["b"].value, turn.answer) == (None, "Answer by b")
    assert "went on past 1 call that failed" in turn.notices[0]


@pytest.mark.parametrize("method", ["beam_search", "mcts", "lats"])
@pytest.mark.parametrize("failing", range(8))
async def test_no_single_failed_call_ends_the_search(provider, searcher, method, failing):
    session, landscape = searcher(method=method, max_depth=2, interim_execution=True), Landscape()
    provider.rule = lambda request: (
        Refuse(404)
        if provider.requests[failing:][:1] and provider.requests[failing] is request
        else landscape(request)
    )
    assert (await session.send("Solve")).answer.startswith("Answer by")


async def test_when_the_provider_is_down_a_retry_redoes_all_that_failed(provider, searcher):
    session, landscape = searcher(answer_approach="best"), Landscape()
    provider.rule = lambda request: (
        landscape(request) if len(provider.requests) <= 3 else Refuse(401)
    )
    assert (await session.send("Solve")).status == "failed"
    provider.rule = landscape
    turn = await session.resume()
    assert (turn.answer, turn.usage.calls) == ("Answer by bbb", 16)


async def test_a_numbered_list_and_the_word_terminate_are_just_text(provider, searcher):
    session = searcher(max_depth=1)
    steps = ["1. count\n2. TERMINATE the process", "b"]
    overriding(provider, "thinker", "", json.dumps({"steps": steps}))
    turn = await session.send("How do I TERMINATE a process?")
    assert list(thoughts(turn)) == steps


async def test_the_thinker_can_end_a_line_early(provider, searcher):
    session = searcher(method="dfs")
    overriding(provider, "thinker", "a", '{"steps": [], "finished": true}')
    assert (await session.send("Solve")).answer == "Answer by a"


async def test_candidates_that_fit_the_beam_are_still_graded_and_carried_out(provider, searcher):
    found = thoughts(await searcher(beam_size=5, max_depth=2, interim_execution=True).send("Solve"))
    assert all(thought.value is not None and thought.output for thought in found.values())
    assert any("Result: Did a" in told(request) for request in requests_to(provider, "thinker"))


async def test_scope_reaches_every_role_and_the_system_message_only_the_writer(provider, searcher):
    settings = {"scope": "On ethics.", "system_message": "In French.", "grader_model": "basic"}
    await searcher(max_depth=1, interim_execution=True, **settings).send("Solve")
    assert len(roles(provider)) == 4
    for request in provider.requests:
        assert "On ethics." in told(request)
        assert ("In French." in told(request)) == (role_of(request) == "writer")
        assert request["model"] == ("small" if role_of(request) == "grader" else "middle")


@pytest.mark.parametrize("settings", [{}, {"method": "mcts"}, {"forest_size": 2}])
async def test_the_answer_model_writes_every_answer_as_forecast(provider, searcher, settings):
    session = searcher(max_depth=1, answer_model="advanced", **settings)
    turn = await session.send("Solve")
    for request in provider.requests:
        assert request["model"] == ("large" if role_of(request) == "writer" else "middle")
    assert turn.reply.model == session.team.models["advanced"].label
    forecast = session.team.agents["search"].forecast_usage(0)
    assert forecast["advanced"].calls == len(requests_to(provider, "writer"))


@pytest.mark.parametrize("settings", [{}, {"method": "mcts"}, {"method": "lats", "forest_size": 2}])
async def test_the_reply_names_the_fallback_that_wrote_it(provider, searcher, settings):
    down = f'model = "openai/down"\napi_base = "{provider.url}/v1"\nfallbacks = ["advanced"]'
    session = searcher(f"[models.down]\n{down}", max_depth=1, answer_model="down", **settings)
    landscape = provider.rule
    provider.rule = lambda request: (
        Refuse(401) if request["model"] == "down" else landscape(request)
    )
    turn = await session.send("Solve")
    assert turn.reply.model == session.team.models["advanced"].label


async def test_only_the_answer_streams_into_the_chat(searcher):
    session = searcher(interim_execution=True)
    events = listen(session)
    turn = await session.send("Solve")
    streamed = "".join(e.text for e in events if e.type == "delta" and turn.steps[e.step].speaks)
    assert streamed == turn.answer


async def test_a_follow_up_has_the_conversation_and_another_session_has_nothing(provider, searcher):
    session = searcher(method="lats", max_depth=1, nsim=1)
    await session.send("Three dice?")
    provider.requests.clear()
    await session.send("And four?")
    assert all(
        "Three dice?" in told(request) and "Answer by a\nAnd four?" in told(request)
        for request in provider.requests
    )
    provider.requests.clear()
    await searcher(method="lats", max_depth=1, nsim=1).send("Something else")
    assert "Answer by" not in provider.told(0) and "dice" not in provider.told(0)


async def test_ground_truth_reaches_the_grader_alone(provider, searcher):
    ladder = '[agents.escalate]\ntiers = ["basic", "search"]'
    session, landscape = (
        searcher(ladder, method="lats", nsim=2, interim_execution=True),
        Landscape(),
    )

    def rule(request):
        if request["model"] == "small" or "Judge your last answer" in told(request):
            return considered("Unsure", 3)
        return landscape(request).replace("Remark on", "SECRET is not")

    provider.rule = rule
    turn = await session.send("Solve\n\nGROUND_TRUTH:\nSECRET", "escalate")
    await session.send("Thanks", "basic")
    for request in provider.requests:
        assert ("SECRET" in told(request)) == ("strict grader" in told(request))
    assert any("scored 2/10" in told(request) for request in requests_to(provider, "thinker"))
    assert (turn.prompt, session.title) == ("Solve", "Solve")
    assert "SECRET" not in json.dumps([turn.variables, turn.reply.model_dump()])


async def test_a_stopped_search_resumes_without_repeating_a_finished_call(
    provider, searcher, start
):
    session = searcher(answer_approach="best")
    overriding(provider, "grader", "ba", Say("{ }", hold_at=" "))
    task = asyncio.create_task(session.send("Solve"))
    await until(
        lambda: session.last and session.last.usage.calls == 8 and len(provider.requests) == 9
    )
    await until(
        lambda: sum(thought.value is not None for thought in thoughts(session.last).values()) == 5
    )
    task.cancel()
    await asyncio.wait([task])
    assert not [step for step in session.last.steps.values() if step.status == "running"]

    provider.rule = Landscape()
    assert (await start().session(session.id).resume()).answer == "Answer by bbb"
    assert len(provider.requests) == 16 + 1


async def test_a_function_can_be_the_grader(provider, start):
    seen = []

    async def grader(line):
        seen.append(line)
        if line.steps == ["a", "ab"]:
            raise KeyError("oops")
        return line.steps[-1].count("b") / 2, "Counted"

    provider.rule = Landscape()
    agent = Reasoning(grader=grader, max_depth=2, branching=2, answer_approach="best")
    turn = await start(agents={"mine": agent}).session().send("Solve GROUND_TRUTH: bb", "mine")
    assert (turn.answer, roles(provider)["grader"]) == ("Answer by bb", 0)
    assert (thoughts(turn)["ab"].value, thoughts(turn)["bb"].rated_by) == (None, "function")
    assert "KeyError: 'oops'" in turn.notices[-1]
    assert {line.ground_truth for line in seen} == {"bb"}


async def test_code_results_and_errors_feed_the_next_step(provider, searcher):
    session, landscape = (
        searcher(max_depth=2, interim_execution=True, code_execution_config=True),
        Landscape(),
    )
    code = {"a": "print(6 * 7)", "b": "1 / 0"}
    provider.rule = lambda request: (
        f"```python\n{code[line_of(request)]}\n```"
        if role_of(request) == "executor" and line_of(request) in code
        else landscape(request)
    )
    found = thoughts(await session.send("Solve"))
    assert (found["a"].code, found["a"].output) == ("print(6 * 7)", "42")
    next_steps = "\n".join(map(told, requests_to(provider, "thinker")))
    assert (
        "Result: 42" in next_steps
        and "Result: The code failed with ZeroDivisionError" in next_steps
    )


def test_code_execution_needs_interim_execution(searcher):
    with pytest.raises(BadInput, match="needs interim_execution"):
        searcher(code_execution_config=True)


def test_the_defaults_are_ag2s_and_the_built_in_agent_is_thrifty(start):
    ag2 = {"method": "beam_search", "max_depth": 4, "beam_size": 3, "answer_approach": "pool"}
    ag2 |= {"batch_grading": False, "nsim": 3, "exploration_constant": 1.41, "forest_size": 1}
    ag2 |= {"rating_scale": 10, "interim_execution": False}
    assert Reasoning().model_dump(include=set(ag2)) == ag2
    built_in = start().config.team.agent("reason")
    assert (built_in.max_depth, built_in.batch_grading, built_in.most_calls()) == (3, True, 12)
