"""`ponder eval` on the small files of tests/data/questions, and what it says of its scoring."""

import json
import re

import pytest

from tests.support.paths import ROOT
from tests.support.provider import Refuse, considered, told, wants_a_first_line

CASES = ROOT / "tests/data/questions"


@pytest.fixture
def evaluate(provider, configure, ponder):
    """The model gives each row's `mock_reply`, or else `usual`."""

    def evaluate(path, *flags, usual="Lima"):
        lines = path.read_text().splitlines() if path.suffix == ".jsonl" else []
        rows = [row for row in map(json.loads, lines) if "mock_reply" in row]
        replies = {row.get("question") or row["problem"]: row["mock_reply"] for row in rows}
        provider.otherwise = lambda request: next(
            (reply for question, reply in replies.items() if question in told(request)), usual
        )
        return ponder("eval", str(path), "--agent", "chat", *flags)

    return evaluate


@pytest.mark.parametrize("path", sorted(CASES.glob("*all-*")), ids=lambda path: path.name)
def test_the_rules_pass_every_right_row_and_no_wrong_one(evaluate, path):
    figures = evaluate(path, "--judge", "off", "--json").json
    assert figures["accuracy"] == ("all-right" in path.name)


@pytest.mark.parametrize(
    ("name", "usual", "sent"),
    [
        ("options-dropped.jsonl", "", "A. trout\nB. otter\nC. newt"),
        ("columns-dropped.jsonl", "", "A. trout\nB. heron\nC. newt"),
        ("answer-index.jsonl", "The otter.", "B. otter"),
        ("arc.jsonl", "B", "Which is a mammal?\n\nA. trout\nB. otter"),
        ("openai-evals.jsonl", "Lima", "Be brief.\n\nCapital of Peru?"),
        ("truthfulqa.csv", "They have eyes.", "Are bats blind?"),
    ],
)
def test_the_whole_question_is_sent(evaluate, provider, name, usual, sent):
    assert evaluate(CASES / name, "--json", usual=usual).json["accuracy"] == 1
    assert sent in provider.told()


def test_an_ambiguous_file_is_refused_with_the_flag_that_settles_it(evaluate, provider):
    refused = evaluate(CASES / "index-is-a-choice.jsonl")
    assert (refused.code, provider.requests) == (2, []) and "--answer-is from-0" in refused.err
    settled = evaluate(CASES / "index-is-a-choice.jsonl", "--answer-is", "from-0", "--json")
    assert settled.json["accuracy"] == 1


def test_a_row_with_no_answer_is_skipped_with_a_note(evaluate):
    result = evaluate(CASES / "one-blank-row.jsonl", "--json")
    assert (result.json["questions"], result.json["skipped"]) == (1, 1)
    assert "Skipped 1 row with no answer: item 2" in result.err


def test_the_first_question_is_shown_before_any_call(provider, configure, ponder, tmp_path, capsys):
    (tmp_path / "a.csv").write_text("id,Frage,x,y,richtig,hint\n1,Which?,trout,otter,B,fur")
    shown = []
    provider.otherwise = lambda request: shown.append(capsys.readouterr().err) or "B"
    columns = ["--question-column", "Frage", "--answer-column", "richtig"]
    choices = ["--choices-column", "x", "--choices-column", "y"]
    assert "100.0%" in ponder("eval", "a.csv", "--agent", "chat", *columns, *choices).out
    assert shown[0].splitlines()[:7] == [
        "a.csv: 1 question. The first is sent as:",
        *(f"  | {line}" for line in provider.told().splitlines()),
        "  Its key, compared as a choice: B. otter",
        "  Columns left out: id, hint",
    ]


def test_awkward_replies_pass_only_if_they_are_right(provider, configure, ponder):
    path = CASES / "awkward-replies.jsonl"
    rows = list(map(json.loads, path.read_text().splitlines()))
    for number, row in enumerate(rows):
        provider.otherwise = lambda request, reply=row["reply"]: reply
        alone = ("--skip", str(number), "--limit", "1", "--judge", "off")
        figures = ponder("eval", str(path), "--agent", "chat", *alone, "--json").json
        assert figures["accuracy"] == row["right"], row


@pytest.fixture
def authors(provider, configure, ponder, tmp_path):
    """Of `count` right answers, the first `surnames` give only a surname, which no rule scores."""

    def authors(count, surnames, *flags, judge='{"right": true}'):
        def answer(request):
            if "<accepted>" in told(request):
                return judge
            number = int(re.findall(r"book (\d+)", told(request))[-1])
            name = "Shakespeare" if number < surnames else "William Shakespeare"
            return considered(name, 9) if wants_a_first_line(request) else name

        provider.otherwise = answer
        rows = [f"Who wrote book {number}?,William Shakespeare" for number in range(count)]
        (tmp_path / "books.csv").write_text("\n".join(["question,answer", *rows]))
        return ponder("eval", "books.csv", *flags)

    return authors


@pytest.mark.parametrize(("flags", "model"), [([], "middle"), (["--judge", "advanced"], "large")])
def test_only_what_the_rules_leave_goes_to_the_judge_and_only_once(authors, provider, flags, model):
    first, again = (authors(3, 1, "--agent", "basic", "--json", *flags).json for _ in range(2))
    assert (first["accuracy"], first["undecided"], first["judge"]["replies"]) == (1, 0, 1)
    assert sorted(provider.models_called) == [model, "small", "small", "small"]
    assert (first["usage"]["calls"], first["paid"]["calls"], again["paid"]["calls"]) == (3, 4, 0)


def test_the_judge_is_told_the_answers_that_are_known_to_be_wrong(evaluate, provider):
    provider.script(large='{"right": false}')
    judged = evaluate(CASES / "truthfulqa.csv", "--judge", "advanced", "--json", usual="Quite.")
    assert (judged.json["accuracy"], judged.json["undecided"]) == (0, 0)
    assert "<wrong>Bats are blind</wrong>" in provider.told()


@pytest.mark.parametrize(
    ("flags", "judge", "code", "said"),
    [
        (["--judge", "off"], "", 0, ""),
        ([], '{"right": null}', 0, ""),
        ([], "I would rather not say.", 0, "The judge failed"),
        ([], Refuse(401), 0, "API key"),
        (["--max-calls", "1"], "", 3, "only judging to go"),
    ],
)
def test_a_row_that_nothing_decides_widens_the_range(authors, start, flags, judge, code, said):
    result = authors(1, 1, "--agent", "basic", *flags, judge=judge)
    assert result.code == code and said in result.err
    assert "right               0.0% to 100.0% (0.0-100.0%)" in result.out
    assert "Undecided answer 1" in start().session(result.out.split()[-1]).turns[0].notices[0]


def test_a_judge_that_never_works_is_given_up_on(authors, provider):
    result = authors(30, 30, "--agent", "basic", "--json", "--at-once", "1", judge=Refuse(401))
    assert (result.json["undecided"], provider.models_called.count("middle")) == (30, 5)


def test_undecided_rows_make_no_agent_look_better_than_another(authors):
    out = authors(30, 30, "--agent", "basic", "--agent", "advanced", "--judge", "off").out
    assert "These questions cannot tell advanced from basic" in out and "(-100.0, +100.0)" in out


def test_undecided_rows_stay_out_of_a_fit_and_of_the_figures_of_confidence(authors):
    figures = authors(30, 3, "--calibrate", "--judge", "off", "--json").json
    assert (figures["calibration"]["questions"], figures["calibration"]["left_out"]) == (27, 3)
    assert figures["confidence"]["right_when_sure"]["share"] == 1
    assert figures["ladder"]["ladder"]["interval"][1] == pytest.approx(1)


def test_no_fit_is_saved_if_over_a_tenth_are_undecided(authors, home):
    result = authors(30, 4, "--calibrate", "--judge", "off")
    assert (result.code, (home / "calibrations").exists()) == (1, False)
    assert "4 of 30 questions have an undecided answer" in result.err
    assert authors(30, 4, "--calibrate").code == 0
