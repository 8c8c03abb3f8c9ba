"""The ladder's row, and each forecast of it, is what the provider would bill."""

import json
import re

import pytest

from tests.support.provider import Say, told

PER_CALL = 0.0003  # The scripted models all have one price.
QUESTIONS = 20


@pytest.fixture
def ladder(provider, configure, tmp_path):
    """No tier is sure of the even questions."""

    def answer(request):
        is_even = int(re.findall(r"riddle (\d+)", told(request))[-1]) % 2 == 0
        return Say("no", {"no": 0.2}) if is_even else Say("yes", {"yes": 0.9995})

    def ladder(threshold):
        tiers = 'tiers = ["basic", "advanced"]\nconfidence = "logprobs"\nshare_attempts = false'
        configure(f"[agents.escalate]\n{tiers}\nthreshold = {threshold}")

    rows = [{"question": f"Solve riddle {n}", "answer": "yes"} for n in range(QUESTIONS)]
    (tmp_path / "set.json").write_text(json.dumps(rows))
    provider.otherwise = answer
    return ladder


def test_the_ladders_row_is_its_bill(ladder, ponder):
    ladder(threshold=8)
    figures = ponder("eval", "set.json", "--json").json
    row = figures["ladder"]["ladder"]
    assert row["cost"] * QUESTIONS == pytest.approx(figures["usage"]["cost_usd"])
    assert row["cost_share"] == pytest.approx((1 + 2) / 2)  # One call if odd, and two if even.
    assert figures["ladder"]["random"]["cost"] == pytest.approx(row["cost"])
    assert "This ladder costs more than advanced alone" in ponder("eval", "set.json").out


def test_each_thresholds_forecast_is_the_bill_at_that_threshold(ladder, ponder):
    ladder(threshold=2)
    curve = ponder("eval", "set.json", "--json").json["ladder"]["curve"]
    for threshold, calls in [(1, 1), (8, 1.5), (10, 2)]:
        ladder(threshold)
        bill = ponder("eval", "set.json", "--json").json["usage"]["cost_usd"] / QUESTIONS
        assert curve[threshold - 1]["cost"] == pytest.approx(bill) and bill == pytest.approx(
            calls * PER_CALL
        )


def test_a_calibrations_forecast_is_the_bill_once_it_is_in_use(ladder, ponder):
    ladder(threshold=8)
    forecast = ponder("eval", "set.json", "--calibrate", "--target", "0.3", "--json").json
    real = ponder("eval", "set.json", "--json").json
    assert real["ladder"]["escalated"] == 0  # It stops at the first tier, though half are unsure.
    assert real["ladder"]["ladder"]["cost"] == pytest.approx(PER_CALL)
    assert forecast["held_out"]["ladder"]["cost"] == pytest.approx(PER_CALL)


def test_the_difference_from_the_top_tier_is_paired(quiz, ponder):
    ladder = ponder("eval", quiz(20), "--json").json["ladder"]
    difference = ladder["ladder"]["difference"]
    assert difference["value"] == pytest.approx(0.70 - 0.95)
    # It loses 5 of the 20 and wins none: -5/22 ± 1.96 * sqrt(6 - 25/22) / 22.
    assert difference["interval"] == pytest.approx([-0.4238, -0.0308], abs=0.0001)


def test_tiers_that_differ_only_in_effort_can_be_calibrated(quiz, ponder, home):
    file, config = quiz(20), home / "config.toml"
    tiers = 'tiers = ["basic", { name = "basic", reasoning_effort = "high" }]'
    config.write_text(config.read_text().replace("share_", f"{tiers}\nshare_"))
    assert len(ponder("eval", file, "--calibrate", "--json").json["held_out"]["tiers"]) == 2


def test_a_tier_that_passes_is_asked_again_for_its_answer_alone(
    provider, configure, ladder, ponder
):
    configure('[agents.escalate]\ntiers = ["basic", "advanced"]')
    provider.otherwise = lambda sent: "[sure 3]" if "takes over" in told(sent) else "[sure 9] yes"
    figures = ponder("eval", "set.json", "--json").json["ladder"]
    assert [tier["accuracy"] for tier in figures["tiers"]] == [1, 1]
    assert {point["cost_share"] for point in figures["curve"]} == {figures["ladder"]["cost_share"]}
    assert ponder("eval", "set.json", "--calibrate").code == 0


def test_a_recorded_reply_costs_what_it_did_with_its_cached_tokens(provider, home, ladder, ponder):
    ladder(threshold=1)
    config = home / "config.toml"
    config.write_text(config.read_text().replace("input = 1,", "input = 1, cached_input = 0,"))
    cached = {"prompt_tokens_details": {"cached_tokens": 100}}
    provider.otherwise = lambda request: Say("yes", {}, usage=cached)
    new, recorded = (ponder("eval", "set.json", "--agent", "chat", "--json").json for _ in range(2))
    assert (new["paid"]["calls"], recorded["paid"]["calls"]) == (QUESTIONS, 0)
    costs = [each["usage"]["cost_usd"] / QUESTIONS for each in (new, recorded)]
    assert costs == pytest.approx([0.0002, 0.0002])
