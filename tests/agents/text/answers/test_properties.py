"""Seeded, random replies: a wrong final answer never passes, whatever else the reply mentions."""

import random
from datetime import date, timedelta

import pytest

from ponder.agents.text.answers.agreement import agree_at_a_glance
from ponder.agents.text.answers.compare import compare
from ponder.agents.text.answers.verdict import Key, Verdict

ROUNDS = 150
TEXTS = [
    ["Lima", "Cusco", "La Paz", "Quito"],
    ["Vitamin A", "Vitamin C", "Vitamin B12"],
    ["दाल", "दिल", "दल"],
    ["東京", "京都", "大阪"],
    ["Москва", "Казань"],
]
ASIDES = [
    "At first I thought of {}.",
    "One might think the answer is {}.",
    "Let us consider {}.",
    "If the answer is {}, something else follows.",
    "Some say {}.",
    "A tempting answer is {}.",
    "- {}: this needs a check",
]
FALSE_STARTS = ["The answer is {}. No, that was a slip.", r"So \boxed{{{}}}. Let me check.", "{}"]
AFTERWARDS = ["", "\n\nIt is not {}.", "\n\nMany people say {}.", "\n\nNote that {} was close."]
ANNOUNCEMENTS = [
    "The answer is {}.",
    "So the final answer is **{}**.",
    "**Answer:** {}\n",
    "Final answer:\n\n{}\n",
    r"Thus $\boxed{{{}}}$.",
    "<answer>{}</answer>",
]
UNANNOUNCED = ["So it is {}.", "Therefore, {}.", "It is {}.", "It must be {}."]
SCRAPS = r"""\boxed{ } $ \frac{1}{0} 1e999 0/0 (A) B. the answer is : yes , . - 31/31/2020 or
    not so but May 5 [ ] ** 東 \text{ % = ٣ ² ½ #### one \ ( ) 00 because"""
HEDGES = ["{} or {}", "either {} or {}", "{}, or maybe {}", "{}, but it could also be {}"]


def a_choice(dice):
    right, wrong = dice.sample("ABCD", 2)
    form = dice.choice(["{}", "({})", "option {}"])
    question = "Which?\nA. trout\nB. otter\nC. newt\nD. wren"
    return Key(question, [right]), form.format(right), form.format(wrong)


def a_verdict(dice):
    right, wrong = dice.sample(dice.choice([["yes", "no"], ["True", "False"]]), 2)
    return Key("Is it so?", [right]), right, wrong


def a_number(dice):
    number = dice.choice([dice.randint(2, 99), dice.randint(100, 10**7), dice.randint(1, 999) / 8])
    wrong = dice.choice([number + 1, -number, number * 10, number + 0.25])
    question = dice.choice(["How many are there?", "Ann has 101 pens and 102 cups. How many?"])
    return Key(question, [str(number)]), f"{number:,}", f"{wrong:,}"


def a_formula(dice):
    a, b = dice.randint(2, 3), dice.randint(4, 5)
    pairs = [
        (f"x > {a}", f"x < {a}"),
        (f"{a}x - {b}", f"{a}x + {b}"),
        (f"({a}, {b})", f"({b}, {a})"),
    ]
    right, wrong = dice.choice(pairs)
    form = dice.choice(["{}", r"\({}\)"])
    return Key("Solve it.", [right]), form.format(right), form.format(wrong)


def a_date(dice):
    day = date(1900, 1, 1) + timedelta(dice.randrange(40_000))
    other = day + timedelta(dice.choice([1, 10, 31, 365]))
    form = dice.choice(["%d %B %Y", "%B %d, %Y", "%Y-%m-%d"])
    return Key("When?", [day.isoformat()]), day.strftime(form), other.strftime(form)


def a_sequence(dice):
    items = sorted(dice.sample(["ash", "elm", "fir", "oak", "yew"], 4))
    wrong = dice.choice([items[::-1], items[1:], [*items, items[0]]])
    return Key("Sort: yew oak fir elm ash", [" ".join(items)]), " ".join(items), " ".join(wrong)


def a_text(dice):
    right, wrong = dice.sample(dice.choice(TEXTS), 2)
    return Key("Which is it?", [right]), right, wrong


each_kind = pytest.mark.parametrize(
    "draw", [a_choice, a_verdict, a_number, a_formula, a_date, a_sequence, a_text]
)


def reply(dice, ending, mentioned, before=ASIDES):
    asides = [each.format(mentioned) for each in dice.sample(before, dice.randint(0, 3))]
    return "\n".join([*asides, ending]) + dice.choice(AFTERWARDS).format(mentioned)


@each_kind
def test_a_wrong_final_answer_never_passes(draw):
    dice = random.Random(0)
    for _ in range(ROUNDS):
        key, right, wrong = draw(dice)
        announced = reply(
            dice, dice.choice(ANNOUNCEMENTS).format(wrong), right, ASIDES + FALSE_STARTS
        )
        assert compare(announced, key) is not Verdict.RIGHT, announced
        unannounced = reply(dice, dice.choice(UNANNOUNCED).format(wrong), right)
        assert compare(unannounced, key) is not Verdict.RIGHT, unannounced


@each_kind
def test_a_right_final_answer_passes_whatever_else_is_mentioned(draw):
    dice = random.Random(1)
    for _ in range(ROUNDS):
        key, right, wrong = draw(dice)
        text = reply(dice, dice.choice(ANNOUNCEMENTS).format(right), wrong, ASIDES + FALSE_STARTS)
        assert compare(text, key) is Verdict.RIGHT, text


@each_kind
def test_several_answers_or_a_denied_one_never_pass(draw):
    dice = random.Random(2)
    for _ in range(ROUNDS):
        key, *both = draw(dice)
        hedge = dice.choice(HEDGES).format(*dice.sample(both, 2))
        for answer in (hedge, f"not {both[0]}"):
            text = dice.choice(["{}", *ANNOUNCEMENTS, *UNANNOUNCED]).format(answer)
            assert compare(text, key) is not Verdict.RIGHT, text


@each_kind
def test_different_answers_never_agree(draw):
    dice = random.Random(3)
    for _ in range(ROUNDS):
        key, *both = draw(dice)
        one, other = (dice.choice(["{}", *ANNOUNCEMENTS, *UNANNOUNCED]).format(it) for it in both)
        assert agree_at_a_glance(one, other, key.question) is not Verdict.RIGHT, (one, other)


def test_any_scraps_get_a_verdict():
    scraps = SCRAPS.split()
    dice = random.Random(4)

    def text():
        return "".join(
            dice.choice(scraps) + dice.choice([" ", "", "\n"]) for _ in range(dice.randint(1, 6))
        )

    verdicts = {compare(text(), Key(text(), [text().strip()]), lambda *_: None) for _ in range(600)}
    assert verdicts >= {Verdict.RIGHT, Verdict.UNDECIDED}
