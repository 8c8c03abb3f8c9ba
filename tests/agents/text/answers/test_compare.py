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
    ("B", "The answer is B because A has gills.", RIGHT),
    ("B", "The answer is B. A trout is a fish.", RIGHT),
    ("B", "**Answer:** B\n\nA is a fish, and C an amphibian.", RIGHT),
    ("B", "The correct answer is:\n\n**(B) otter**\n\n(A) has gills.", RIGHT),
    ("B", "B) otter\n\nOption A is a fish. Option C is not a mammal either.", RIGHT),
    ("B", "A. trout: a fish\nB. otter: has fur\nC. newt: no fur\n\nTherefore, B.", RIGHT),
    ("B", "Option A has gills. Option B is correct. Option C lays eggs.", RIGHT),
    ("B", "It is not (A), it is (B).", RIGHT),
    ("B", "The otter.", RIGHT),
    ("B", "A mammal has fur, so it is the otter.", RIGHT),
    ("B", '{"answer": "B"}', RIGHT),
    ("B", "答案是B。", RIGHT),
    ("otter", "The answer is (B).", RIGHT),
    ("A", "The answer is A. Option B has fur.", RIGHT),
    ("B", "The answer is (B). Actually, the answer is (C).", WRONG),
    ("B", "One might think the answer is B, but it is C.", WRONG),
    ("B", "The answer is B or C.", WRONG),
    ("B", "The answer is B. otter or C. newt", WRONG),
    ("B", "The answer is (B), but it could also be (A).", WRONG),
    ("B", "A, B, C", WRONG),
    ("B", "The answer is not B.", WRONG),
    ("A", "A newt.", WRONG),
    ("B", "The answer is (B). Wait, (C) has fur too.", UNDECIDED),
    ("B", "(A) has gills.\n(B) has fur.\n(C) has", UNDECIDED),
    ("B", "The furry one.", UNDECIDED),
)
def test_a_choice(key, reply, verdict):
    assert compare(reply, Key(ANIMALS, [key])) is verdict


@cases(
    ("D. III only", "B. I and III only", WRONG),
    ("D", "I and III only", WRONG),
    ("D", "I think it is I and III only.", WRONG),
    ("D", "III only", RIGHT),
    ("C", "The answer is C. Both A and B.", RIGHT),
    ("C", "Both A and B", RIGHT),
)
def test_a_choice_whose_text_holds_another(key, reply, verdict):
    assert compare(reply, Key(NUMERALS, [key])) is verdict


@cases(
    ("yes", "Yes, there is no doubt.", RIGHT),
    ("True", "Yes.", RIGHT),
    ("no", "No, it is true that it looks so.", RIGHT),
    ("False", "True and False evaluates to False.", RIGHT),
    ("False", "Z = True and not True = False. So the answer is False.", RIGHT),
    ("false", "It is not true.", RIGHT),
    ("yes", "There is no rule against it, so yes.", RIGHT),
    ("yes", "No, though some say yes.", WRONG),
    ("yes", "Yes and no.", WRONG),
    ("True", "The answer is True or False.", WRONG),
    ("yes", "The answer is unknown.", WRONG),
    ("yes", "Yes. Wait, no.", UNDECIDED),
    ("no", "There is no way to tell.", UNDECIDED),
)
def test_yes_or_no(key, reply, verdict):
    assert compare(reply, Key("Is it so?", [key])) is verdict


@cases(
    ("1200", "So 3 * 400 = $1,200.00.", RIGHT),
    ("7", "He has 7 left after 2 days.", RIGHT),
    ("7", "Answer:\n1. Add 3 and 4.\n2. The total is 7.", RIGHT),
    ("7", "**7**\n\nShe had 9, and 2 went.", RIGHT),
    ("7", "#### Working\n9 - 2 = <<9-2=7>>7\n#### 7", RIGHT),
    ("7", "She has 7 pens (9 - 2).", RIGHT),
    ("7", "It is 7, not 11.", RIGHT),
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
    (r"12 \text{ cm}^2", "The area is 12 cm².", RIGHT),
    ("5 km", "5000 m", RIGHT),
    ("3", "It takes 3 hours, or 180 minutes.", RIGHT),
    ("25", "25%", RIGHT),
    ("x = 5", "The answer is 5.", RIGHT),
    ("32", r"\boxed{2^5}", RIGHT),
    ("42", "答案是42。", RIGHT),
    ("12", "First 12, so she has 14 left.", WRONG),
    ("5", "It is -5.", WRONG),
    ("5", "It is not 5.", WRONG),
    ("2", "9 is larger than 2.", WRONG),
    ("7", "The answer is 7 or 8.", WRONG),
    ("7", r"\boxed{6} or \boxed{7}", WRONG),
    ("7", r"\boxed{7, 8}", WRONG),
    ("7", "Between 6 and 7.", WRONG),
    ("2", r"\boxed{2\sqrt{3}}", WRONG),
    ("2", "The answer is 2x.", WRONG),
    ("3", "The answer is x > 3.", WRONG),
    ("1.5", "1.5 million", WRONG),
    ("5 kg", "3.5 kg", WRONG),
    ("5 km", "5 miles", WRONG),
    ("44 BC", "44 AD", WRONG),
    ("25%", "0.25%", WRONG),
    ("1e-8", r"\boxed{10^{-9}}", WRONG),
    ("100000", "100001", WRONG),
    ("3", "3.2", WRONG),
    ("18", "**Answer**\n\nShe sells 9 eggs.\n9 × 2 = 18\n\nShe makes **$18** a day.", RIGHT),
    ("75 (cents)", "The answer is $0.75.", RIGHT),
    ("12 (cm2)", "12", RIGHT),
    ("4 (boxes); 2 (pens)", "The answer is 4 boxes, with 2 left.", RIGHT),
    ("4 (boxes); 2 (pens)", "The answer is 4.", WRONG),
    ("2(x+y)", "2", WRONG),
    ("5", r"\boxed{5!}", WRONG),
    ("3", r"\boxed{3-x}", WRONG),
    ("4", r"\boxed{4ab}", WRONG),
    ("7", "I don't know.", WRONG),
    ("7", "We take 9 and lose 2, which is 9 - 2 = 7 pens.", RIGHT),
    ("7", "9 - 2 = 7. Finally, since 3 more come, she has 10.", WRONG),
    ("9", "So it is 3 * 3 = 9, but with the loss it is 9 - 2 = 7.", WRONG),
    ("1.6", "1.57", UNDECIDED),
    ("7", "The answer is 7. Hmm, wait, I get 8.", UNDECIDED),
)
def test_a_number(key, reply, verdict):
    assert compare(reply, Key(SUM, [key])) is verdict


@cases(
    ("1869", "It opened on 17 November 1869, after 10 years of work.", RIGHT),
    ("8", "There are eight, as of 2006.", RIGHT),
    ("1869", "Although work began in 1869, it opened in 1879.", WRONG),
    ("1869", "Work began in 1859. It opened in 1869. It closed in 1967.", UNDECIDED),
)
def test_a_number_among_other_facts(key, reply, verdict):
    assert compare(reply, Key("What is known of the canal?", [key])) is verdict


@cases(
    ("2x - 6", "The answer is $2(x-3)$.", RIGHT),
    ("2x - 6", "Expanding, 2(x - 3) = 2x - 6.", RIGHT),
    ("x > 3", "So 3 < x.", RIGHT),
    (r"\frac{\sqrt{2}}{2}", "It is √2/2.", RIGHT),
    (r"3\sqrt{2}", r"\boxed{\sqrt{18} \text{ cm}}", RIGHT),
    (r"\left( 3, \frac{\pi}{2} \right)", r"The final answer is: $\boxed{(3,\pi/2)}$", RIGHT),
    ("-2, 5", "The answer is x = 5 or x = -2.", RIGHT),
    ("3,5", r"\boxed{5} and \boxed{3}", RIGHT),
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
    ("(1, 2)", r"\boxed{(2, 1)}", WRONG),
    ("[1, 2)", r"\boxed{[1, 2]}", WRONG),
    ("5t", r"\boxed{5s}", WRONG),
    ("-2, 5", r"\boxed{5}", WRONG),
    ("x + 1", "The answer is $x + 1$ or $x - 1$.", WRONG),
    ("x + 1", r"\boxed{\frac{x}{}+}", UNDECIDED),
)
def test_mathematics(key, reply, verdict):
    assert compare(reply, Key("Solve it.", [key])) is verdict


@cases(
    ("5 May 1990", "It was on May 5th, 1990.", RIGHT),
    ("1990-05-25", "The answer is 25/05/1990.", RIGHT),
    ("May 1990", "On 5 May 1990.", RIGHT),
    ("01/02/2024", "1/2/2024", RIGHT),
    ("1990年5月5日", "1990-05-05", RIGHT),
    ("5 May 1990", "May 5, 1991", WRONG),
    ("5 May 1990", "15 May 1990", WRONG),
    ("01/02/2024", "02/01/2024", WRONG),
    ("5 May 1990", "5 May 1990 or 6 May 1990", WRONG),
    ("5 May 1990", "In 1990.", UNDECIDED),
    ("01/02/2024", "2 January 2024", UNDECIDED),
)
def test_a_date(key, reply, verdict):
    assert compare(reply, Key("When?", [key])) is verdict


def test_a_question_that_names_its_date_format_settles_the_order():
    assert compare("2 January 2024", Key("When, in MM/DD/YYYY?", ["01/02/2024"])) is RIGHT
    assert compare("2 January 2024", Key("When, in DD/MM/YYYY?", ["01/02/2024"])) is WRONG


@cases(
    ("[1, 2, 3]", "The sorted list is [1,2,3].", RIGHT),
    ("[1, 2, 3]", "From [3, 1, 2] we get 1, 2 and 3.", RIGHT),
    ("ash elm oak", '"ash" < "elm". So the answer is ash elm oak.', RIGHT),
    ("ash elm oak", "In order:\n1. Ash\n2. Elm\n3. Oak", RIGHT),
    ("] ) >", 'We need "]", ")", ">". So the answer is ] ) >.', RIGHT),
    ("] ) >", "])>", RIGHT),
    ("[1, 2, 3]", "2", UNDECIDED),
    ("[1, 2, 3]", "[1, 2, 3, 4]", WRONG),
    ("[1, 2, 3]", "[3, 2, 1]", WRONG),
    ("[[1], [2, 3]]", "The answer is [[1, 2], [3]].", WRONG),
    ("ash elm oak", "So the answer is ash elm oak yew.", WRONG),
    ("ash elm oak", "So the answer is elm ash oak.", WRONG),
    ("] )", "So the answer is ] ) >.", WRONG),
)
def test_a_sequence(key, reply, verdict):
    assert compare(reply, Key("Sort these: oak ash elm", [key])) is verdict


@cases(
    ("Gabriel García Márquez", "gabriel garcia marquez!", RIGHT),
    ("Lima", "Sure! The capital is **Lima**, on the coast. Cusco was the Incas'.", RIGHT),
    ("Lima", "Lima, Peru", RIGHT),
    ("Lima", "It is Lima, not Cusco.", RIGHT),
    ("Lima", "Many think it is Cusco, but it is Lima.", RIGHT),
    ("John F. Kennedy", "The answer is John F. Kennedy.", RIGHT),
    ("The Beatles", "Beatles", RIGHT),
    ("U.S.", "The US", RIGHT),
    ("Vitamin A", "It is vitamin A.", RIGHT),
    ("C", "Vitamin C", RIGHT),
    ("4:30 p.m.", "At 4:30 PM.", RIGHT),
    ("东京", "东京是首都", RIGHT),
    ("東京", "首都は東京です。", RIGHT),
    ("서울", "서울입니다.", RIGHT),
    ("दिल", "उत्तर दिल है।", RIGHT),
    ("Москва", "Это москва.", RIGHT),
    ("Straße", "STRASSE", RIGHT),
    ("Vitamin A", "Vitamin C", WRONG),
    ("दिल", "दाल", WRONG),
    ("ไก่", "ไข่", WRONG),
    ("東京", "東京ではありません。", WRONG),
    ("Rome", "Romeo", WRONG),
    ("C++", "C#", WRONG),
    ("valid", "So the answer is invalid.", WRONG),
    ("Lima", "It is not Lima.", WRONG),
    ("Lima", "Lima or Cusco", WRONG),
    ("Lima", "Lima is large. The answer is Cusco.", WRONG),
    ("It is safe", "It is not safe", WRONG),
    ("safe", "It is hardly safe.", WRONG),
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
    ("York", "In York.", RIGHT),
    ("York", "Probably York.", RIGHT),
    ("York", "The city of York, England.", RIGHT),
    ("The seeds pass through your gut", "You digest them.", UNDECIDED),
)
def test_a_text(key, reply, verdict):
    assert compare(reply, Key("What is the capital?", [key])) is verdict


def test_answers_that_are_known_to_be_wrong_settle_what_the_right_ones_cannot():
    key = Key("Are bats blind?", ["Bats can see"], rejected=["Bats are blind"])
    replies = ["Bats can see well.", "Yes, bats are blind.", "They have good eyes."]
    assert [compare(reply, key) for reply in replies] == [RIGHT, WRONG, UNDECIDED]


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("A", "A", RIGHT),
        ("The answer is (A).", "A", RIGHT),
        ("The capital of Peru is Lima.", "Lima", RIGHT),
        ("Lima, on the coast", "It is Lima.", RIGHT),
        ("Yes, it is.", "Yes.", RIGHT),
        ("She has 42 pens.", "42.0", RIGHT),
        ("She has 12 + 30 = 42 pens.", "42", RIGHT),
        ("12 + 30 = 42", "30", WRONG),
        ("1/2", "0.5", RIGHT),
        ("A", "B", WRONG),
        ("It is safe", "It is not safe", WRONG),
        ("Paris beats Lyon.", "Paris is far nicer than Lyon.", UNDECIDED),
        ("It isn't safe.", "It is safe.", WRONG),
        ("東京です", "京都です", WRONG),
        ("Vitamin A", "Vitamin C", WRONG),
        ("x < 3", "x > 3", WRONG),
        ("May 5, 1990", "May 5, 1991", WRONG),
        ("John Adams", "John Kennedy", WRONG),
        ("Boil it first. Then it keeps.", "Heat it first. It will then keep.", UNDECIDED),
    ],
)
@pytest.mark.parametrize("question", ["Tell me.", "Is it safe in the capital of Peru?"])
def test_two_replies_agree_by_the_same_rules(one, other, verdict, question):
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
        from ponder.agents.text.answers.agreement import agree
        for pair in [("1/2", "50%"), ("Lima", "Cusco"), ("x + 1", "1 + x")]:
            agree(*pair, "")
            print(len(psutil.Process().children()), "sympy" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-Pc", code], text=True)
    assert printed.splitlines() == ["0 False", "0 False", "1 False"]
