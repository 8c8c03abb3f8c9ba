import asyncio
import json

import numpy as np
import pytest

from ponder.agents import Workspace
from ponder.agents.evaluation.ladder.fitting import fit_tier
from ponder.agents.evaluation.ladder.thresholds import Answers, pick_stops
from tests.support.documents import write_files
from tests.support.quiz import knows

KNOWN, UNKNOWN = (
    next(f"Riddle {n}?" for n in range(501, 600) if knows(n, "small")[0] is known and n % 20)
    for known in (True, False)
)


def test_a_calibration_is_picked_up_until_the_ladder_changes(quiz, ponder, home):
    files = quiz(40), quiz(20, start=40, name="more.jsonl")
    assert "8/10 stated, uncalibrated" in ponder("ask", UNKNOWN).err
    made = ponder("eval", *files, "--calibrate", "--json").json
    assert made["calibration"]["target_met"] and made["calibration"]["idle_tiers"] == [
        "intermediate"
    ]
    assert [each["questions"] for each in made["sets"]] == [40, 20]
    assert made["held_out"]["ladder"]["accuracy"] > 0.9 > made["accuracy"]
    assert made["held_out"]["tiers"][0]["calibration_error"] < 0.11

    easy, hard = (ponder("ask", "--json", question).json for question in (KNOWN, UNKNOWN))
    assert (easy["answered_by"], easy["calibrated"], hard["answered_by"]) == (
        "basic",
        True,
        "advanced",
    )
    assert hard["context"]["basic_agent_confidence"] <= 2
    assert "fitted on 40 of these" in ponder("eval", files[0]).out
    config = home / "config.toml"
    config.write_text(config.read_text().replace("share_", 'system_message = "Rhyme."\nshare_'))
    assert not ponder("ask", "--json", KNOWN).json["calibrated"]


def test_a_target_out_of_reach_is_said_to_be(quiz, ponder):
    assert (
        "cannot vouch for its target, 99.0%"
        in ponder("eval", quiz(20), "--calibrate", "--target", "99%").out
    )


def test_the_humans_marks_count(quiz, ponder, home):
    def chance_of_a_ten():
        made = ponder("eval", quiz(20), "--calibrate", "--target", "off", "--json").json
        fit = json.loads((home / "calibrations/escalate.json").read_text())["tiers"][0]
        return made["calibration"]["marks"], fit["intercept"] + sum(fit["weights"].values())

    async def mark_some():
        async with Workspace() as workspace:
            session = workspace.session()
            for right in (False, False, None):
                session.mark(await session.send(KNOWN), right)
            await session.send(KNOWN)
            session.settle("No, it is this.")

    marks, before = chance_of_a_ten()
    asyncio.run(mark_some())
    more_marks, after = chance_of_a_ten()
    assert (marks, more_marks) == (0, 3) and after < before


def test_a_fit_finds_the_true_chances():
    rng = np.random.default_rng(0)
    signal = rng.random(3000)
    right = rng.random(3000) < 1 / (1 + np.exp(2 - 5 * signal))
    fit = fit_tier("", [({"s": s, "same": 1}, r) for s, r in zip(signal, right, strict=True)])
    assert [fit.chance({"s": s}) for s in (0, 0.4, 1)] == pytest.approx([0.12, 0.5, 0.95], abs=0.03)


def test_picked_stops_hold_on_new_questions_and_save():
    rng = np.random.default_rng(0)

    def ask(count):
        chance = np.column_stack([rng.random(count), np.full(count, 0.95)])
        right = rng.random((count, 2)) < chance
        return Answers(right, chance, np.tile([1, 20], (count, 1)), chance)

    new = ask(20_000)
    climbs = [new.climb(pick_stops(ask(300), 0.75, 0.87, None)[0]) for _ in range(60)]
    assert np.mean([climb.right.mean() >= 0.87 for climb in climbs]) >= 0.85
    assert np.mean([climb.cost.mean() for climb in climbs]) < 17


async def test_a_fit_on_a_signal_that_is_gone_says_so_and_how_to_refit(provider, start, home):
    fit = {"source": "openai/small stated", "intercept": 0, "weights": {"computes": 1}}
    write_files(home, {"calibrations/escalate.json": json.dumps({"tiers": [fit]})})
    provider.script(small="[sure 9] Lima")
    turn = await start().session().send("Capital of Peru?")
    assert (turn.reply.confidence, turn.reply.calibrated) == (9, False)
    assert "no longer fits basic" in turn.notices[0] and "--calibrate" in turn.notices[0]
