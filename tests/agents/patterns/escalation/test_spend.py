"""`spend`, and its two guards: a calibration's stops, and the audit."""

import random
import re

import pytest

from tests.support.provider import Say, told

TWO_TIERS = '[agents.escalate]\ntiers = ["basic", "advanced"]\n'


@pytest.fixture
def riddles(provider, quiz, home):
    """Sets up a cheap tier that is always sure, and wrong on this share: its least likely."""

    def riddles(wrong, more=""):
        def answer(request):
            number = int(re.findall(r"Riddle (\d+)", told(request))[-1])
            ease = random.Random(number).random()
            word = str(number) if request["model"] == "large" or ease > wrong else "-1"
            return Say(
                f"[sure 9]\n{word}" if "[sure N]" in told(request) else word,
                {word: 1 - 10 ** (-4 - 4 * ease)},
            )

        provider.otherwise = answer
        config = home / "config.toml"
        config.write_text(config.read_text().replace("[agents.escalate]\n", f"{TWO_TIERS}{more}\n"))
        return quiz

    return riddles


async def ask_each(workspace, numbers):
    return [await workspace.session().send(f"Riddle {number}?") for number in numbers]


def test_the_share_is_met_by_passing_on_the_least_sure(riddles, ponder):
    file = riddles(wrong=0.3)(80)
    plain = ponder("eval", file, "--json").json["ladder"]["ladder"]
    half = ponder("eval", file, "--spend", "50%", "--at-once", "1", "--json").json["ladder"][
        "ladder"
    ]
    assert plain["accuracy"] < 0.8 and half["accuracy"] > 0.92
    assert half["cost_share"] == pytest.approx(0.5, abs=0.1)


async def test_answers_that_are_rated_alike_are_still_shared_out(provider, riddles, start):
    riddles(wrong=0, more="spend = 0.5")
    provider.otherwise = lambda request: "[sure 9]\nA word"
    turns = (await ask_each(start(), range(60)))[10:]
    passed = [turn for turn in turns if turn.reply.by == "advanced"]
    assert 15 <= len(passed) <= 35
    assert "which spend passes on" in passed[0].asides[0].note


async def test_a_doubt_that_the_share_cannot_pay_for_is_shown(provider, riddles, start):
    riddles(wrong=0, more="spend = 0.2")
    provider.otherwise = lambda request: "[sure 5]\nA word"
    turns = (await ask_each(start(), range(30)))[10:]
    kept = [turn for turn in turns if turn.reply.by == "basic"]
    assert len(kept) > 10 and all(turn.is_unsure for turn in kept)
    assert "spend = 0.2" in kept[0].reply.reasons[-1] and kept[0].reply.next_tier == "advanced"


def test_a_calibration_overrules_the_share_and_says_so(riddles, ponder):
    quiz = riddles(wrong=0.6)
    assert ponder("eval", quiz(60), "--calibrate").code == 0
    answers = [ponder("ask", "--spend", "0.2", f"Riddle {n}?") for n in range(100, 120)]
    assert sum("-1" in each.out for each in answers) <= 1
    assert "spend = 0.2 is out of reach" in answers[-1].err


async def test_audits_that_disagree_raise_the_stop_and_no_confidence(riddles, start):
    riddles(wrong=0.6, more="spend = 0.4\naudit = 0.3\naudit_usd = 9")
    turns = await ask_each(start(), range(120))
    wrong = [turn.answer == "-1" for turn in turns]
    assert sum(wrong[-40:]) <= 4 < sum(wrong[:40])
    audited = [turn for turn in turns if any(each.kind == "audit" for each in turn.asides)]
    assert {each.asides[-1].note for each in audited} == {"It agrees.", "It gives another answer."}
    assert {(each.reply.by, each.reply.confidence) for each in audited} == {("basic", 9)}


async def test_an_audit_whose_judge_gives_no_verdict_is_no_disagreement(provider, riddles, start):
    riddles(wrong=0, more="audit = 0.5\naudit_usd = 9")
    provider.otherwise = lambda request: (
        "Some fowl, I think." if request["model"] == "large" else "[sure 9]\nIt is a kind of bird."
    )
    turns = await ask_each(start(), range(8))
    assert {each.note for turn in turns for each in turn.asides} == {"No judge could tell."}


async def test_audits_are_off_unless_asked_for_and_keep_to_their_budget(
    provider, riddles, start, home
):
    riddles(wrong=0, more="audit = 0.0\naudit_usd = 1e-9")
    await ask_each(start(), range(12))
    assert "large" not in provider.models_called
    config = home / "config.toml"
    config.write_text(config.read_text().replace("audit = 0.0", "audit = 0.5"))
    await ask_each(start(), range(12))
    assert provider.models_called.count("large") == 1


def test_a_tier_that_never_ends_the_climb_is_not_called(provider, quiz, ponder):
    stops = ponder("eval", quiz(100), "--calibrate", "--json").json["calibration"]["stops"]
    assert stops["intermediate"] > 1
    provider.requests.clear()
    for number in range(200, 210):
        ponder("ask", f"Riddle {number}?")
    assert set(provider.models_called) == {"small", "large"}


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [(["--spend", "2"], "share"), (["--spend", ".5", "--agent", "chat"], "ladder")],
)
def test_a_spend_that_cannot_apply_is_refused(configure, ponder, capsys, flags, complaint):
    try:
        said = ponder("ask", *flags, "Hi").err
    except SystemExit:
        said = capsys.readouterr().err
    assert complaint in said
