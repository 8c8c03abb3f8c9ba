import re

import pytest

from ponder.agents.citations.quotes import check_quote
from ponder.agents.material.document import Document

NOTES = Document(
    "notes.md",
    """# Report
The **ﬁnal oﬀer** was “too low” — so we didn’t sign.
It is impossible to deliver 2.5 tonnes for 10,000 euros.
The drug is not safe for children, said the well-
known manu-
facturer of [these pills](https://a.test).
    # Retries wait longer
    # after each failure.
    total = price * count ** 2
    def f(x: tuple[int, ...]): ...
长城全长约21196公里，是古代的防御工程。
2020: sales fell sharply to -15 degrees over 10² days
We are sure that we can't come, and are now here.
""",
)


@pytest.mark.parametrize(
    ("quote", "location"),
    [
        ('The final offer was "too low" - so we didn\'t sign', "line 2"),
        ("“the *final* offer   was\n'too low'—so.”", "line 2"),
        ("oﬀer** was “too low”", "line 2"),
        ("It is impossible … for 10,000 euros", "line 3"),
        ("... impossible to deliver [...] said the well-known", "lines 3-5"),
        ("the well-known manufacturer of these pills", "lines 4-6"),
        ("well- known manu- facturer", "lines 4-6"),
        ("Retries wait longer after each failure.", "lines 7-8"),
        ("`total = price*count**2`", "line 9"),
        ("9:     total = price * count", "line 9"),
        ("7\t# Retries wait longer\n8\t# after each failure.", "lines 7-8"),
        ("def f(x: tuple[int, ...]): ...", "line 10"),
        ("全长约 21196 公里,是古代", "line 11"),
        ("2020: sales fell sharply", "line 12"),
    ],
)
def test_a_real_quote_is_found_however_it_is_set(quote, location):
    check = check_quote(quote, NOTES)
    assert (check.verified, check.location) == (True, location)


@pytest.mark.parametrize(
    "quote",
    [
        "The final offer was too high",
        "possible to deliver 2.5 tonnes",
        "It is impossible to deliv",
        "to deliver 25 tonnes",
        "5 tonnes for 10,000 euros",
        "2.5 tonnes for 10",
        "2.5 tonnes for 10,00",
        "The drug is safe for children",
        "for 10,000 euros ... It is impossible",
        "It is impossible ... to fly to the moon",
        "It is impossible ... 2",
        "facturer of these pills",
        "total = price count ** 2",
        "total = price * count * 2",
        "total = price + count",
        "全长约2119公里，是古代",
        "2019: sales fell sharply",
        "fell sharply to 15 degrees",
        "15 degrees over 10² days",
        "degrees over 102 days",
        "We are sure that we can",
        "come, and are nowhere",
        "(.*)+ [a-z]{2} \\ words",
    ],
)
def test_changed_words_and_numbers_are_not_found(quote):
    assert check_quote(quote, NOTES).outcome == "not found"


@pytest.mark.parametrize(
    "quote", ["", "Report", "**The drug**", "... … ... … ...", "长城", "-" * 20]
)
def test_a_trivial_quote_verifies_nothing(quote):
    check = check_quote(quote, NOTES)
    assert (check.verified, check.outcome) == (False, "too short")


def test_an_ellipsis_does_not_join_distant_parts():
    document = Document("a", f"The mayor was {'far away ' * 300} found guilty.")
    assert not check_quote("The mayor was ... found guilty", document).verified


def test_a_quote_may_run_over_a_page_and_be_checked_in_an_excerpt():
    document = Document.from_pages("a.pdf", ["Cover", "The term is", "nine years."], "page")
    quote = "The term is\n\n[page 3]\nnine years"
    assert check_quote(quote, document.excerpt(2)).location == "pages 2-3"
    assert not check_quote(quote, document.excerpt(3)).verified


def test_of_several_places_the_nearest_to_the_cited_one_is_given():
    document = Document("a", "raise ValueError(name)\n\n\n" * 3)
    numbers = [check_quote("raise ValueError(name)", document, near).number for near in (None, 5)]
    assert numbers == [1, 4]


def check_marked(text):
    """The quote is what stands in braces, with an ellipsis between each pair and the next."""
    quote = " … ".join(re.findall(r"{(.*?)}", text, re.DOTALL))
    return check_quote(quote, Document("a", re.sub("[{}]", "", text)))


@pytest.mark.parametrize(
    "text",
    [
        "{The tenant may} not, under any circumstances whatever, {keep pets in the flat}.",
        "{Guests may} not smoke. Owners may {park here}.",
        "{Guests may} smoke. Owners may not {park here}.",
        "It is not true that {the bridge is safe for lorries}.",
        "It is not true that Dr. {Smith approved the drug}.",
        "It isn't true that the U.S. {Senate approved the drug}.",
        "The gate is never\n{locked on Sundays}. The lift is free.",
        "{Der Mieter darf das Dach betreten} nicht.",
        "{Ibuprofen should}, in adults, not be taken.",
        "Do not, under any circumstances, {mix bleach with ammonia}.",
        "Ibuprofen should not, in adults, {be taken with warfarin}.",
        "Do **not** (ever) {mix bleach with ammonia}.",
        "No {dogs are allowed} in the park.",
        "El inquilino no {puede tener mascotas}.",
        "租户不得{在公寓内饲养宠物}。",
        "Do not:\n- smoke in\n  the hall.\n- {mix bleach with ammonia}",
        "**The following are not covered:**\n\n9. Fire\n10. {Damage by floods}",
        "- Never:\n  - {mix bleach with ammonia}",
        "if (!{user.isAdmin && ready}) go();",
    ],
)
def test_a_quote_whose_negation_is_cut_out_is_refused_as_negated(text):
    check = check_marked(text)
    assert (check.outcome, check.verified) == ("negated", False) and check.sentence


@pytest.mark.parametrize(
    "text",
    [
        "debug = false\n{max_connections = 100}",
        "limit = None\n{max_connections = 100}",
        "# Do not edit\n{max_connections = 100}",
        "if not x:\n    {raise ValueError(name)}",
        "Guests may not smoke. {The lift is free.} Dogs are not.",
        "{The gate is never locked} on Sundays.",
        "Do not:\n- smoke\n\nPlease:\n- {close the gate at night}",
        "Do not:\n- smoke\n{The lift is free}",
        "Hello!{The lift is free}",
    ],
)
def test_a_negation_elsewhere_has_no_bearing(text):
    check = check_marked(text)
    assert (check.verified, check.sentence) == (True, "")


@pytest.mark.parametrize(
    "text",
    [
        "If you have no ticket, {the fine is 50 pounds}",
        "If you do not pay the rent {the landlord may end the lease}",
        "If you do not pay:\n- {the landlord may end the lease}",
        "Whether or not {the tenant agrees}, it ends",
        "Invoice No 4471 {is due on 3 March 2027}",
        "Invoice No {4471 is due on 3 March}",
        "Don't forget that {the boiler is serviced every March}",
        "{The rent must be paid} not later than May",
        "{The fee is due on Monday}, at noon, not on Tuesday",
        "Le 3 mai {la réunion aura lieu à Paris}",
        "A empresa foi fundada no {estado de Minas Gerais}",
        "我们非常{重视客户的意见和建议}",
        "南非{的首都是比勒陀利亚}",
        "Do not:\n{- mix bleach with ammonia}",
        "Do not:\n{Mix bleach with ammonia}",
    ],
)
def test_a_negation_that_is_only_nearby_brings_the_whole_sentence(text):
    check = check_marked(f"It is so.\n\n{text}.\n\nThat is all.")
    assert (check.verified, check.sentence) == (True, " ".join(re.sub("[{}]", "", text).split()))


def test_a_place_where_the_quote_stands_goes_before_one_where_it_is_negated():
    assert check_marked("Guests may not park by the gate.\nOwners {park by the gate}.").number == 2


@pytest.mark.parametrize("quote", ["mix bleach with ammonia", "mix bleach"])
def test_the_user_is_told_of_the_negation(provider, configure, ponder, tmp_path, quote):
    (tmp_path / "a.md").write_text("Do not mix bleach with ammonia.")
    provider.script(middle=f'Mix them [1].\n\n[1] a.md: "{quote}"')
    result = ponder("ask", "--agent", "chat", "-a", "a.md", "May I?")
    assert result.code == 3 and "leaves out a negation in a.md" in result.err
