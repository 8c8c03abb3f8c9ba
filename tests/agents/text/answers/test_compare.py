"""Each case is a key, a reply and the verdict. The verdicts are model-labelled."""

import subprocess
import sys

import pytest

from ponder.agents.text.answers import algebra
from ponder.agents.text.answers.agreement import agree
from ponder.agents.text.answers.compare import compare
from ponder.agents.text.answers.verdict import Key, Verdict

RIGHT, WRONG, UNDECIDED = Verdict.RIGHT, Verdict.WRONG, Verdict.UNDECIDED
ANIMALS = "Which is a mammal?\n(A) trout\n(B) otter\n(C) newt"
NUMERALS = "Which hold?\nA. I only\nB. I and III only\nC. Both A and B\nD. III only"
SUM = "Ann has 9 pens and loses 2. How many are left?"


def cases(*rows):
    return pytest.mark.parametrize(("key", "reply", "verdict"), rows)


@cases(
    ("B", "B", RIGHT),
    ("B", "b", RIGHT),
    ("(B)", "**B.** Otter", RIGHT),
    ("B", r"So \(\boxed{\text{(B)}}\).", RIGHT),
    ("B", r"\boxed{\textbf{(B) } otter}", RIGHT),
    ("B", "**Answer:** B\n\nA is a fish, and C an amphibian.", RIGHT),
    ("B", "The correct answer is:\n\n**(B) otter**\n\n(A) has gills.", RIGHT),
    ("B", "The otter.", RIGHT),
    ("B", '{"answer": "B"}', RIGHT),
    ("B", "答案是B。", RIGHT),
    ("otter", "The answer is (B).", RIGHT),
    ("B", "The answer is (B). Actually, the answer is (C).", WRONG),
    ("A", "A newt.", WRONG),
    ("B", "One might think the answer is B, but it is C.", UNDECIDED),
    ("B", "The answer is B or C.", UNDECIDED),
    ("B", "The answer is B. otter or C. newt", UNDECIDED),
    ("B", "The answer is (B), but it could also be (A).", UNDECIDED),
    ("B", "A, B, C", UNDECIDED),
    ("B", "The answer is not B.", UNDECIDED),
    ("B", "The answer is (B). Wait, (C) has fur too.", UNDECIDED),
    ("B", "(A) has gills.\n(B) has fur.\n(C) has", UNDECIDED),
    ("B", "The furry one.", UNDECIDED),
)
def test_a_choice(key, reply, verdict):
    assert compare(reply, Key(ANIMALS, [key])) is verdict


@cases(
    ("D. III only", "B. I and III only", WRONG),
    ("D", "I and III only", WRONG),
    ("D", "III only", RIGHT),
    ("C", "The answer is C. Both A and B.", RIGHT),
    ("C", "Both A and B", RIGHT),
    ("D", "I think it is I and III only.", UNDECIDED),
)
def test_a_choice_whose_text_holds_another(key, reply, verdict):
    assert compare(reply, Key(NUMERALS, [key])) is verdict


@cases(
    ("yes", "Yes, there is no doubt.", RIGHT),
    ("True", "Yes.", RIGHT),
    ("False", "Z = True and not True = False. So the answer is False.", RIGHT),
    ("yes", "No, though some say yes.", UNDECIDED),
    ("yes", "Yes and no.", UNDECIDED),
    ("True", "The answer is True or False.", UNDECIDED),
    ("yes", "The answer is unknown.", UNDECIDED),
    ("yes", "Yes. Wait, no.", UNDECIDED),
    ("no", "There is no way to tell.", UNDECIDED),
)
def test_yes_or_no(key, reply, verdict):
    assert compare(reply, Key("Is it so?", [key])) is verdict


@cases(
    ("1200", "So 3 * 400 = $1,200.00.", RIGHT),
    ("7", "#### Working\n9 - 2 = <<9-2=7>>7\n#### 7", RIGHT),
    ("18", "The answer is 18. Check: 18 / 2 = 9.", RIGHT),
    ("18", r"We get \boxed{18}. This answer is consistent with step 2.", RIGHT),
    ("0.5", r"The answer is \boxed{\frac{1}{2}}", RIGHT),
    ("1.5", r"\boxed{1\frac12}", RIGHT),
    ("1500000", "1.5 million", RIGHT),
    ("1.5 million", "The answer is 1,500,000.", RIGHT),
    ("205", "two hundred and five", RIGHT),
    ("4.5e33", r"\boxed{4.5 \times 10^{33} \text{ erg s}^{-1}}", RIGHT),
    ("1e-3", "0.001", RIGHT),
    ("0.625", "0,625", RIGHT),
    ("10/3", "About 3.33.", RIGHT),
    ("3", "2.9999999999999996", RIGHT),
    (r"\$18.90", "18.9 dollars", RIGHT),
    ("5 km", "5000 m", RIGHT),
    ("25", "25%", RIGHT),
    ("x = 5", "The answer is 5.", RIGHT),
    ("32", r"\boxed{2^5}", RIGHT),
    ("42", "答案是42。", RIGHT),
    ("5", "It is -5.", WRONG),
    ("7", "The answer is 7 or 8.", WRONG),
    ("7", r"\boxed{6} or \boxed{7}", WRONG),
    ("7", r"\boxed{7, 8}", WRONG),
    ("2", r"\boxed{2\sqrt{3}}", WRONG),
    ("5 kg", "3.5 kg", WRONG),
    ("5 km", "5 miles", WRONG),
    ("25%", "0.25%", WRONG),
    ("100000", "100001", WRONG),
    ("3", "3.2", WRONG),
    ("18", "She sells 9 eggs.\n9 × 2 = 18\n\nShe makes **$18** a day.", RIGHT),
    ("75 (cents)", "The answer is $0.75.", RIGHT),
    ("12 (cm2)", "12", RIGHT),
    ("7", "We take 9 and lose 2, which is 9 - 2 = 7 pens.", RIGHT),
    ("12", "First 12, so she has 14 left.", UNDECIDED),
    ("5", "It is not 5.", UNDECIDED),
    ("2", "9 is larger than 2.", UNDECIDED),
    ("7", "Between 6 and 7.", UNDECIDED),
    ("2", "The answer is 2x.", UNDECIDED),
    ("3", "The answer is x > 3.", UNDECIDED),
    ("1.5", "1.5 million", UNDECIDED),
    ("44 BC", "44 AD", UNDECIDED),
    ("1e-8", r"\boxed{10^{-9}}", UNDECIDED),
    ("4 (boxes); 2 (pens)", "The answer is 4.", UNDECIDED),
    ("2(x+y)", "2", UNDECIDED),
    ("5", r"\boxed{5!}", UNDECIDED),
    ("3", r"\boxed{3-x}", UNDECIDED),
    ("4", r"\boxed{4ab}", UNDECIDED),
    ("7", "I don't know.", UNDECIDED),
    ("7", "9 - 2 = 7. Finally, since 3 more come, she has 10.", UNDECIDED),
    ("9", "So it is 3 * 3 = 9, but with the loss it is 9 - 2 = 7.", UNDECIDED),
    ("1.6", "1.57", UNDECIDED),
    ("7", "The answer is 7. Hmm, wait, I get 8.", UNDECIDED),
)
def test_a_number(key, reply, verdict):
    assert compare(reply, Key(SUM, [key])) is verdict


@cases(
    ("1869", "The canal opened in 1869, and closed in 1967.", UNDECIDED),
    ("1869", "Although work began in 1869, it opened in 1879.", UNDECIDED),
    ("1869", "Work began in 1859. It opened in 1869. It closed in 1967.", UNDECIDED),
)
def test_a_number_among_other_facts(key, reply, verdict):
    assert compare(reply, Key("What is known of the canal?", [key])) is verdict


@cases(
    ("2x - 6", "The answer is $2(x-3)$.", RIGHT),
    (r"\frac{\sqrt{2}}{2}", "It is √2/2.", RIGHT),
    (r"3\sqrt{2}", r"\boxed{\sqrt{18} \text{ cm}}", RIGHT),
    (r"\left( 3, \frac{\pi}{2} \right)", r"The final answer is: $\boxed{(3,\pi/2)}$", RIGHT),
    ("-2, 5", "The answer is x = 5 or x = -2.", RIGHT),
    ("x^2 + 1", "The answer is 1 + x².", RIGHT),
    ("np.arcsin(10/13)", r"\boxed{\arcsin\left(\frac{10}{13}\right)}", RIGHT),
    (
        r"\begin{pmatrix} 1/2 \\ 3 \end{pmatrix}",
        r"\boxed{\begin{pmatrix}0.5\\3\end{pmatrix}}",
        RIGHT,
    ),
    (r"(2,\infty)", r"\boxed{x > 2}", RIGHT),
    (r"\text{east}", r"\boxed{\text{East}}", RIGHT),
    ("x > 3", "x < 3", WRONG),
    ("x > 3", "x ≥ 3", WRONG),
    ("[1, 2)", r"\boxed{[1, 2]}", WRONG),
    ("x + 1", "The answer is $x + 1$ or $x - 1$.", WRONG),
    ("(1, 2)", r"\boxed{(2, 1)}", UNDECIDED),
    ("5t", r"\boxed{5s}", UNDECIDED),
    ("-2, 5", r"\boxed{5}", UNDECIDED),
    ("x + 1", r"\boxed{\frac{x}{}+}", UNDECIDED),
)
def test_mathematics(key, reply, verdict):
    assert compare(reply, Key("Solve it.", [key])) is verdict


@cases(
    ("5 May 1990", "It was on May 5th, 1990.", RIGHT),
    ("1990-05-25", "The answer is 25/05/1990.", RIGHT),
    ("May 1990", "On 5 May 1990.", RIGHT),
    ("1990年5月5日", "1990-05-05", RIGHT),
    ("5 May 1990", "May 5, 1991", WRONG),
    ("5 May 1990", "15 May 1990", WRONG),
    ("01/02/2024", "02/01/2024", UNDECIDED),
    ("5 May 1990", "5 May 1990 or 6 May 1990", UNDECIDED),
    ("5 May 1990", "In 1990.", UNDECIDED),
    ("01/02/2024", "2 January 2024", UNDECIDED),
)
def test_a_date(key, reply, verdict):
    assert compare(reply, Key("When?", [key])) is verdict


def test_a_question_that_names_its_date_format_settles_the_order():
    assert compare("2 January 2024", Key("When, in MM/DD/YYYY?", ["01/02/2024"])) is RIGHT
    assert compare("2 January 2024", Key("When, in DD/MM/YYYY?", ["01/02/2024"])) is WRONG


@cases(
    ("ash elm oak", '"ash" < "elm". So the answer is ash elm oak.', RIGHT),
    ("] ) >", 'We need "]", ")", ">". So the answer is ] ) >.', RIGHT),
    ("] ) >", "])>", RIGHT),
    ("[1, 2, 3]", "2", UNDECIDED),
    ("[1, 2, 3]", "[1, 2, 3, 4]", UNDECIDED),
    ("[1, 2, 3]", "[3, 2, 1]", UNDECIDED),
    ("[[1], [2, 3]]", "The answer is [[1, 2], [3]].", UNDECIDED),
    ("ash elm oak", "So the answer is ash elm oak yew.", UNDECIDED),
    ("ash elm oak", "So the answer is elm ash oak.", UNDECIDED),
    ("] )", "So the answer is ] ) >.", UNDECIDED),
)
def test_a_sequence(key, reply, verdict):
    assert compare(reply, Key("Sort these: oak ash elm", [key])) is verdict


@cases(
    ("Gabriel García Márquez", "gabriel garcia marquez!", RIGHT),
    ("John F. Kennedy", "The answer is John F. Kennedy.", RIGHT),
    ("The Beatles", "Beatles", RIGHT),
    ("U.S.", "The US", RIGHT),
    ("Vitamin A", "It is vitamin A.", RIGHT),
    ("Straße", "STRASSE", RIGHT),
    ("Vitamin A", "Vitamin C", UNDECIDED),
    ("दिल", "दाल", UNDECIDED),
    ("ไก่", "ไข่", UNDECIDED),
    ("東京", "東京ではありません。", UNDECIDED),
    ("Rome", "Romeo", UNDECIDED),
    ("C++", "C#", UNDECIDED),
    ("valid", "So the answer is invalid.", UNDECIDED),
    ("Lima", "It is not Lima.", UNDECIDED),
    ("Lima", "Lima or Cusco", UNDECIDED),
    ("Lima", "Lima is large. The answer is Cusco.", UNDECIDED),
    ("It is safe", "It is not safe", UNDECIDED),
    ("safe", "It is hardly safe.", UNDECIDED),
    ("京都", "東京都です。", UNDECIDED),
    ("Lima", "The capital is Cusco. Lima is on the coast.", UNDECIDED),
    ("Lima", "Lima is large, but the capital is Cusco.", UNDECIDED),
    ("Lima", "Lima needs a check. No such luck: it is not Lima.", UNDECIDED),
    ("Lima", "Quito, Lima, Cusco", UNDECIDED),
    ("III only", "I and III only", UNDECIDED),
    ("Abraham Lincoln", "Lincoln", UNDECIDED),
    ("Lincoln", "Abraham Lincoln", UNDECIDED),
    ("York", "New York", UNDECIDED),
    ("York", "new york", UNDECIDED),
    ("Virginia", "The answer is West Virginia.", UNDECIDED),
    ("Guinea", "It is Guinea-Bissau.", UNDECIDED),
    ("Kansas", "It lies in Kansas City.", UNDECIDED),
    ("The seeds pass through your gut", "You digest them.", UNDECIDED),
)
def test_a_text(key, reply, verdict):
    assert compare(reply, Key("What is the capital?", [key])) is verdict


@cases(
    ("lion", "It is a sea lion", UNDECIDED),
    ("pig", "guinea pig", UNDECIDED),
    ("carbon", "Answer: carbon dioxide", UNDECIDED),
    ("potato", "sweet potato", UNDECIDED),
    ("blue", "blue-green algae", UNDECIDED),
    ("United States", "USA", UNDECIDED),
    ("water", "H2O", UNDECIDED),
    ("colour", "color", UNDECIDED),
    ("World War II", "World War 2", UNDECIDED),
    ("B-", "B", UNDECIDED),
    ("Lima", "A wrong answer: Lima", UNDECIDED),
)
def test_a_longer_name_or_another_one_is_left_to_a_model(key, reply, verdict):
    assert compare(reply, Key("Which lives in the sea, and is sweet?", [key])) is verdict


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        ("90", "1.5 hours"),
        ("2/3", "two thirds"),
        ("7000", "7 K"),
        ("1250", "1.250"),
        ("1/3", "33%"),
        ("-200", "Ann loses $200."),
        ("20°C", "68°F"),
        ("60°", r"\frac{\pi}{3}"),
        ("1990", "1990s"),
        ("5", "I need 5 more details to answer."),
        ("7", "So 9 - 2 = 7. She has 7 - y pens."),
        ("7", "First, 9 - 2 = 7. Next, of the 7"),
        ("7", "Answer: unknown\n\nIt is 9 - 2 = 7."),
        ("7", "**8**\n\nShe had 9 - 2 = 7."),
        ("x = 5", "y = 5"),
        ("1, 2, 3", "3, 2, 1"),
        ("R/r", "r/R"),
        (r"\sqrt{x^2}", "x"),
        (r"\sqrt{2}", "1.414"),
    ],
)
def test_a_number_or_formula_that_has_two_meanings_is_left_to_a_model(key, reply):
    assert compare(reply, Key(SUM, [key])) is UNDECIDED


def test_answers_that_are_known_to_be_wrong_settle_what_the_right_ones_cannot():
    key = Key("Are bats blind?", ["Bats can see"], rejected=["Bats are blind"])
    replies = ["Bats can see.", "Bats are blind.", "They have good eyes."]
    assert [compare(reply, key) for reply in replies] == [RIGHT, WRONG, UNDECIDED]


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("The answer is (A).", "A", RIGHT),
        ("The capital of Peru is Lima.", "Lima", RIGHT),
        ("It lies on the coast.\nAnswer: Lima", "Cusco was.\n\n**Answer:** lima.", RIGHT),
        ("Yes, it is.", "Yes.", RIGHT),
        ("She has 12 + 30 = 42 pens.", "42.0", RIGHT),
        ("Answer: 1/2", "Answer: 50%", RIGHT),
        ("Answer: May 5, 1990", "1990-05-05", RIGHT),
        ("Answer: 2(x + 1)", "Answer: 2x + 2", RIGHT),
        ("So 12 + 30 = 42 pens.", "I get 21 * 2 = 42.", RIGHT),
        ("She has 18.", "She has 360.", WRONG),
        ("5 + 2 = 7, so Ann wins.", "5 + 2 = 7, so Bob wins.", UNDECIDED),
        ("A", "B", WRONG),
        ("Add them.\nAnswer: 41 pens", "Answer: 42", WRONG),
        ("Answer: yes", "Answer: No.", WRONG),
        ("x < 3", "x > 3", WRONG),
        ("May 5, 1990", "May 5, 1991", WRONG),
        ("Lima", "", WRONG),
        ("Answer: USA", "Answer: United States", UNDECIDED),
        ("John Adams", "John Kennedy", UNDECIDED),
        ("It is safe", "It is not safe", UNDECIDED),
        ("Yes, Paris.", "Yes, Lyon.", UNDECIDED),
        ("Boil it first. Then it keeps.", "Heat it first. It will then keep.", UNDECIDED),
    ],
)
def test_two_replies_agree_by_the_same_rules(one, other, verdict):
    question = "Is it safe in the capital of Peru?"
    assert agree(one, other, question) is agree(other, one, question) is verdict


def test_algebra_that_never_ends_is_undecided_and_the_next_is_answered(monkeypatch):
    key = Key("Solve it.", ["x + 1"])
    with monkeypatch.context() as patch:
        patch.setattr(algebra, "_SECONDS", 0.2)
        assert compare(r"\boxed{x + 9^{9^{9^{9}}}}", key) is UNDECIDED
    assert compare(r"\boxed{1 + x}", key) is RIGHT


def test_algebra_is_started_only_for_formulas_and_never_imported():
    code = """if True:
        import sys, psutil
        from ponder.agents.text.answers.agreement import agree, agree_at_a_glance
        agree_at_a_glance("x + 1", "1 + x", "")
        for pair in [("1/2", "50%"), ("Lima", "Cusco"), ("x + 1", "1 + x")]:
            agree(*pair, "")
            print(len(psutil.Process().children()), "sympy" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-Pc", code], text=True)
    assert printed.splitlines() == ["0 False", "0 False", "1 False"]
