"""The built-in agent on a decision, and on a problem whose steps can be computed."""

import json
import re

import pytest

from ponder.agents.patterns.pattern import ExportCall
from ponder.agents.patterns.reasoning.exports import FORMATS
from ponder.agents.runtime.replies import Steer
from tests.support.checks import program
from tests.support.decision import CONSTRAINT, FATAL, Decision
from tests.support.landscape import Landscape
from tests.support.provider import Refuse, shape_of, told
from tests.support.searches import best_line, path_of, steer_anew, thoughts


@pytest.fixture
def decision(provider):
    provider.rule = Decision()
    return provider.rule


async def steered(session, action, name=None, **more):
    turn = session.last
    step = path_of(turn, name) if name else "1"
    return await steer_anew(session, turn, Steer(action=action, step=step, **more))


def standings(turn):
    return {name: each.score for name, each in thoughts(turn).items() if each.role == "option"}


async def test_a_true_objection_counts_against_its_option(decision, session):
    turn = await session.send("Which queue?", "reason")
    assert standings(turn) == {"Postgres": 8, "Celery": 1, "SQS": 6, "Kafka": 2}
    assert (best_line(turn), turn.answer) == (["Postgres"], "Choose Postgres")


async def test_a_clear_decision_takes_six_calls_and_the_ablest_model_writes(
    provider, decision, session
):
    await session.send("Which queue?", "reason")
    assert provider.models_called == ["middle"] * 5 + ["large"]
    assert "small table" in provider.told() and "what would change" in provider.told()


async def test_objections_add_up_and_the_next_option_is_examined_before_it_wins(
    provider, decision, session
):
    decision.objections["Postgres"] = {"Vacuum": 1, "Idempotency": 1, "Polling": 1, "Pool": 1}
    turn = await session.send("Which queue?", "reason")
    assert (standings(turn)["Postgres"], turn.answer) == (5, "Choose SQS")
    assert not any(each.pruned for each in thoughts(turn).values())
    assert all(text in provider.told() for text in decision.objections["Postgres"])
    examined = re.findall(r"The option: (\w+)", "".join(map(told, provider.requests)))
    assert sorted(examined) == ["Celery", "Postgres", "SQS"]


@pytest.mark.parametrize("action", [None, "answer_now", "continue"])
async def test_every_option_reaches_the_writer_and_later_turns(provider, decision, session, action):
    decision.ratings |= {f"Queue{number}": 3 for number in range(8)}
    await session.send("Which queue?", "reason")
    if action:
        await steered(session, action, "SQS")
    notes = provider.told()
    await session.send("Why not Celery?", "chat")
    for text in (notes, provider.told()):
        assert all(f"On {name}" in text for name in decision.ratings)
        assert f"(costs 9): {FATAL}" in text and "stands at 2/10, before any objections" in text
        assert "by the user" not in text


async def test_a_constraint_has_the_options_rated_again_until_it_is_withdrawn(
    provider, decision, session
):
    await session.send("Which queue?", "reason")
    provider.requests.clear()
    decision.ratings["Postgres"] = 1
    turn = await steered(session, "add", "Postgres", text=CONSTRAINT)
    assert (best_line(turn), turn.answer) == (["SQS"], "Choose SQS")
    assert all(CONSTRAINT in told(each) for each in provider.requests)
    assert f"Option 1: Postgres (Added here: {CONSTRAINT})" in provider.told(1)
    assert "by the user" not in provider.told()

    decision.ratings["Postgres"] = 9
    assert (await steered(session, "prune", CONSTRAINT)).answer == "Choose Postgres"
    assert CONSTRAINT not in provider.told()


async def test_an_option_that_is_taken_up_again_is_rated_under_later_constraints(decision, session):
    await session.send("Which queue?", "reason")
    await steered(session, "prune", "Postgres")
    decision.ratings["Postgres"] = 1
    await steered(session, "add", text=CONSTRAINT)
    turn = await steered(session, "continue", "Postgres")
    assert (standings(turn)["Postgres"], turn.answer) == (1, "Choose SQS")


async def test_a_constraint_moves_every_tree_of_a_forest(provider, decision, configure, start):
    configure("[agents.reason]\nforest_size = 2")
    provider.otherwise = lambda request: " ".join(re.findall(r"Choose (\w+)", told(request)))
    session = start().session()
    await session.send("Which queue?", "reason")
    decision.ratings["Postgres"] = 1
    assert (await steered(session, "add", "Postgres", text=CONSTRAINT)).answer == "SQS SQS"


async def test_an_addition_can_bring_an_option_and_is_never_one_itself(decision, session):
    await session.send("Which queue?", "reason")
    decision.ratings["NATS"] = 10
    turn = await steered(session, "add", text="What about NATS?")
    assert (list(standings(turn))[4:], turn.answer) == (["NATS"], "Choose NATS")


@pytest.mark.parametrize(
    ("action", "name", "more", "changed", "winner"),
    [
        ("prune", "Postgres", {}, {}, "SQS"),
        ("prune", FATAL, {}, {"Celery": 7}, "Postgres"),
        ("rate", "Celery", {"rating": 10}, {"Celery": 10}, "Celery"),
        ("rate", "Needs vacuuming", {"rating": 5}, {"Postgres": 4}, "SQS"),
        ("continue", "Kafka", {}, {"Kafka": 1}, "Postgres"),
    ],
)
async def test_a_decision_is_steered(
    provider, decision, session, action, name, more, changed, winner
):
    decision.objections["Kafka"] = {"Too much to run": 3}
    before = standings(await session.send("Which queue?", "reason"))
    turn = await steered(session, action, name, **more)
    assert (standings(turn), turn.answer) == (before | changed, f"Choose {winner}")
    assert provider.told().count("dropped by the user") == (action == "prune")


async def test_pruning_every_option_asks_for_more_and_ends(provider, decision, session):
    decision.ratings = {"Postgres": 9, "Celery": 7}
    await session.send("Which queue?", "reason")
    await steered(session, "prune", "Celery")
    turn = await steered(session, "prune", "Postgres")
    assert "further options" in provider.told(-2)
    assert (turn.status, best_line(turn)) == ("finished", [])


@pytest.mark.parametrize("shape", ["Ratings", "Objections", "Weights"])
async def test_a_decision_goes_on_past_a_failed_call(provider, decision, session, shape):
    provider.rule = lambda request: Refuse(404) if shape_of(request) == shape else decision(request)
    turn = await session.send("Which queue?", "reason")
    assert turn.answer.startswith("Choose") and "went on past" in turn.notices[0]
    gap = {"Ratings": "is ungraded", "Objections": "9/10, before any", "Weights": "not weighed"}
    assert gap[shape] in provider.told()


async def test_exports_prefer_the_winner_to_a_fatal_objection(decision, session):
    call = ExportCall(await session.send("Which queue?", "reason"), [], {})
    assert "Postgres" in FORMATS["sft"](call) and "Celery" not in FORMATS["sft"](call)
    chosen = [json.loads(line)["chosen"] for line in FORMATS["dpo"](call).splitlines()]
    assert chosen and "Celery" not in str(chosen)


async def test_an_objection_with_a_wrong_sum_does_not_count(provider, decision, session):
    decision.objections["Postgres"] = {"It is 70 jobs a second": 9}
    decision.sums["It is 70 jobs a second"] = {"sum": "What is 604800 / 86400?", "result": "70"}
    provider.script(middle=program("print(604800 // 86400)"))
    turn = await session.send("Which queue?", "reason")
    assert (standings(turn)["Postgres"], turn.answer) == (9, "Choose Postgres")
    assert "A program gave “7”, and not “70”" in provider.told()


class Sums(Landscape):
    """Each of `claimed` says what 6 * 7 is."""

    def __init__(self, **claimed):
        super().__init__()
        self.claimed = claimed

    def __call__(self, request):
        return (
            program("print(6 * 7)") if "6 * 7?" in told(request)[-9:] else super().__call__(request)
        )

    def _rating(self, name):
        claim = {"sum": "What is 6 * 7?", "result": self.claimed.get(name)}
        return super()._rating(name) | claim


async def test_a_step_that_fails_its_program_gives_way_to_the_next_best(provider, configure, start):
    configure("[agents.reason]\nbeam_size = 1")
    provider.rule = Sums(a="48", b="42", ba="48")
    turn = await start().session().send("Solve", "reason")
    assert (turn.answer, thoughts(turn)["a"].pruned) == ("Answer by bbb", "check")
    assert "A program gave “42”, and not “48”" in provider.told()
    programs = [told(each) for each in provider.requests if "Python program" in told(each)]
    assert len(programs) == 2 and not any("48" in each or "Solve" in each for each in programs)


async def test_if_every_next_step_fails_the_answer_is_written_from_those_before(
    provider, configure, start
):
    configure("[agents.reason]\nbeam_size = 1")
    provider.rule = Sums(aa="48", ab="40")
    turn = await start().session().send("Solve", "reason")
    assert turn.answer == "Answer by a" and provider.told().count("failed its check") == 2


async def test_a_grader_with_the_ground_truth_sets_no_sums(provider, session):
    provider.rule = Sums(a="48")
    turn = await session.send("Solve GROUND_TRUTH: 42", "reason")
    assert not any(step.kind == "check" for step in turn.steps.values())


async def test_a_small_model_that_lists_no_options_is_held_to_two(
    provider, decision, configure, start
):
    configure(intermediate='profile = "small"')
    provider.script(middle='{"kind": "decision", "options": []}')
    provider.rule = lambda request: decision(request) if len(provider.requests) > 1 else None
    assert (await start().session().send("Which queue?", "reason")).answer == "Choose Postgres"
    schema = provider.requests[1]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["options"]["minItems"] == 2
