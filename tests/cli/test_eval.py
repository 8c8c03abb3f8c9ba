import json

import pytest

from ponder.agents import Pattern, Reply, register_pattern
from tests.support.machine_replies import ANSWER, ASK, question
from tests.support.provider import Refuse, Say, asking, considered
from tests.support.quiz import knows


def right(model, count):
    return sum(knows(number, model)[0] for number in range(count)) / count


def test_any_agent_is_scored_and_a_second_run_is_free(provider, quiz, ponder):
    command = ("eval", quiz(12), "--agent", "advanced", "--limit", "10", "--json")
    first, again = ponder(*command).json, ponder(*command).json
    assert (first["questions"], first["accuracy"], first["ladder"]) == (10, 0.9, None)
    assert first["interval"] == pytest.approx([0.596, 0.982], abs=0.001)
    assert first["usage"] == first["paid"] == again["usage"]
    assert again["paid"]["calls"] == 0 and len(provider.requests) == 10
    assert first["session"] == again["session"]


def test_a_ladder_is_set_beside_its_tiers_and_a_new_threshold_costs_nothing(
    provider, quiz, ponder, home
):
    config = home / "config.toml"
    config.write_text(config.read_text().replace("share_", 'confidence = "stated"\nshare_'))
    figures = ponder("eval", quiz(20), "--json").json["ladder"]
    small, middle, large = figures["tiers"]
    assert [t["accuracy"] for t in figures["tiers"]] == [
        right(model, 20) for model in ("small", "middle", "large")
    ]
    assert (small["auroc"]["value"], middle["auroc"]) == (1, None)
    assert small["calibration_error"] == pytest.approx(0.8 * (1 - small["accuracy"]))
    assert (figures["escalated"], figures["ladder"]["cost"]) == (0, pytest.approx(small["cost"]))
    assert figures["perfect"]["accuracy"] == 1 and large["cost"] == pytest.approx(0.012)

    config.write_text(config.read_text().replace("share_", "threshold = 10\nshare_"))
    again = ponder("eval", "quiz.jsonl", "--json").json
    assert len(provider.requests) == 60
    assert again["ladder"]["escalated"] == pytest.approx(1 - small["accuracy"])
    assert (
        again["accuracy"] == figures["curve"][9]["accuracy"] > again["ladder"]["random"]["accuracy"]
    )


def test_the_report_fits_a_terminal_and_leads_to_the_wrong_answers(quiz, ponder, start, snapshot):
    out = ponder("eval", quiz(20)).out
    lines = [line for line in out.splitlines() if "in calls" not in line]
    assert "\n".join(lines[:-1]) == snapshot and max(map(len, lines)) <= 80
    turns = start().session(out.split()[-1]).turns
    wrong = [number for number in range(20) if not knows(number, "small")[0]]
    assert [turn.prompt for turn in turns] == [f"Riddle {number}?" for number in wrong]
    assert f"Accepted: {wrong[0]}" in turns[0].notices[0]
    assert "no session to continue" in ponder("ask", "--continue", "Hi").err


def test_a_budget_stops_it_and_it_goes_on_from_there(provider, quiz, ponder):
    command = ("eval", quiz(10), "--agent", "chat", "--json")
    stopped = ponder(*command, "--max-calls", "4")
    assert (stopped.code, stopped.json["questions"], stopped.json["unfinished"]) == (3, 4, 6)
    assert ponder(*command).json["questions"] == len(provider.requests) == 10


def test_questions_run_at_once(provider, quiz, ponder):
    held = Say("word", hold_at="word")
    provider.rule = lambda request: held.release.set() if len(provider.requests) == 3 else held
    assert ponder("eval", quiz(3), "--agent", "chat", "--json").json["questions"] == 3


def test_a_failure_counts_as_wrong_and_is_tried_again_next_time(provider, quiz, ponder):
    provider.script(large=Refuse(404))
    command = ("eval", quiz(3, start=1), "--agent", "advanced", "--json")
    assert [(r["failed"], r["accuracy"]) for r in (ponder(*command).json for _ in "12")] == [
        (1, 2 / 3),
        (0, 1),
    ]


def test_a_failing_tier_is_named_and_nothing_is_calibrated_on_it(provider, quiz, ponder, home):
    provider.rule = lambda request: Refuse(401) if request["model"] == "large" else None
    result = ponder("eval", quiz(20), "--calibrate", "--max-calls", "50")
    assert "advanced failed on 20" in result.out and "API key" in result.out
    assert result.code == 1 and not (home / "calibrations").exists()
    assert provider.models_called.count("large") == 20


def test_a_repeated_question_counts_once(quiz, ponder):
    result = ponder("eval", quiz(3), quiz(4, name="more.jsonl"), "--agent", "chat", "--json")
    assert result.json["questions"] == 4 and "3 repeated questions" in result.err


def test_it_gives_up_when_nothing_works(provider, quiz, ponder):
    provider.rule = lambda request: Refuse(401)
    result = ponder("eval", quiz(50), "--agent", "chat")
    assert result.code == 1 and "API key" in result.err and len(provider.requests) < 20


def test_several_agents_are_compared_with_the_first(provider, quiz, ponder):
    command = ("eval", quiz(20), "--agent", "advanced", "--agent", "basic", "--agent", "escalate")
    figures = ponder(*command, "--json").json
    assert [each["agent"] for each in (figures, *figures["others"])] == list(command[3::2])
    first, basic, _ = figures["comparison"]["agents"]
    assert (first["accuracy"], basic["accuracy"]) == (0.95, 0.70)
    # It loses 5 of the 20 and wins none: -5/22 ± 1.96 * sqrt(6 - 25/22) / 22.
    assert basic["difference"]["interval"] == pytest.approx([-0.4238, -0.0308], abs=0.0001)
    assert (first["cost"], basic["cost_share"]) == pytest.approx((0.012, 0.0003 / 0.012))
    assert "basic is less accurate than advanced." in ponder(*command).out


def test_agents_are_compared_only_on_questions_that_all_of_them_reached(quiz, ponder):
    agents = ("--agent", "advanced", "--agent", "basic")
    result = ponder("eval", quiz(9), *agents, "--max-calls", "5", "--at-once", "1", "--json")
    counts = [each["questions"] for each in (result.json, *result.json["others"])]
    assert (result.code, counts, result.json["unfinished"]) == (3, [2, 2], 7)


def test_the_agent_may_be_named_before_the_command(quiz, ponder):
    assert ponder("--agent", "basic", "eval", quiz(1), "--json").json["agent"] == "basic"


def test_rows_that_need_clarification_score_whether_it_asked(provider, quiz, ponder, tmp_path):
    cases = [("vague asks", True), ("vague", True), ("clear", False), ("plain", False)]
    rows = [{"question": text, "needs_clarification": vague} for text, vague in cases]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    provider.rule = lambda r: (
        asking("What?") if "asks" in r["messages"][-1]["content"] else considered("Sure", 9)
    )
    figures = ponder("eval", "rows.json", "--json").json["clarification"]
    assert (figures["asked_when_vague"]["count"], figures["answered_when_clear"]["count"]) == (1, 2)
    assert figures["balanced_accuracy"]["value"] == 0.75


@pytest.fixture
def vague_row(tmp_path):
    (tmp_path / "row.json").write_text('[{"question": "How far?", "needs_clarification": true}]')
    return "row.json"


@pytest.mark.parametrize("agent", ["clarify", "escalate"])
def test_a_machine_is_stopped_before_an_answer_that_is_not_scored(
    provider, configure, ponder, vague_row, agent
):
    configure('[agents.escalate]\ntiers = ["clarify", "advanced"]')
    provider.script(middle=ANSWER)
    figures = ponder("eval", vague_row, "--agent", agent, "--json").json
    assert (figures["accuracy"], figures["failed"], provider.models_called) == (0, 0, ["middle"])


def test_a_machine_that_asks_is_not_answered(provider, configure, ponder, vague_row):
    provider.script(middle=[ASK, question("From where?", "start")])
    figures = ponder("eval", vague_row, "--agent", "clarify", "--json").json
    assert (figures["accuracy"], len(provider.requests)) == (1, 2)


def test_a_machine_still_answers_an_outer_agent_that_may_go_on_to_ask(
    provider, configure, ponder, vague_row
):
    @register_pattern("asks_afterwards")
    class AsksAfterwards(Pattern):
        async def reply(self, turn):
            advice = await turn.delegate("clarify")
            return Reply(text=await turn.ask(f"Is it {advice.text}?"))

    configure('[agents.outer]\nkind = "asks_afterwards"')
    provider.script(middle=[ANSWER, "far"])
    figures = ponder("eval", vague_row, "--agent", "outer", "--json").json
    assert (figures["accuracy"], len(provider.requests)) == (1, 2)


def test_trying_every_tier_does_not_pay_to_check_for_a_right_answer(
    provider, configure, ponder, tmp_path
):
    configure('[agents.escalate]\nconfidence = "logprobs"\nshare_attempts = false')
    (tmp_path / "row.json").write_text('[{"question": "Name a colour", "answer": "red"}]')
    provider.otherwise = lambda request: Say("red", probabilities={})
    assert ponder("eval", "row.json", "--json").json["accuracy"] == 1
    assert provider.models_called == ["small", "middle", "large"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--agent", "chat", "--calibrate"], "needs a ladder"),
        (["--calibrate"], "at least 20"),
        (["--target", "0.9"], "goes with --calibrate"),
        (["--agent", "chat", "--agent", "chta"], 'mean "chat"'),
        (["--skip", "2"], "leaves no questions"),
        (["--judge", "advnced"], 'mean "advanced"'),
    ],
)
def test_bad_flags_say_why(quiz, ponder, flags, said):
    result = ponder("eval", quiz(2), *flags)
    assert result.code == 2 and said in result.err
