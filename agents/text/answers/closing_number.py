"""Compares the number that a reply ends on, where it marks no answer."""

import re

from ponder.agents.text.answers.final_answer import (
    QUALIFIER,
    final_statement,
    sentences_of,
    without_markup,
)
from ponder.agents.text.answers.number_words import with_digits
from ponder.agents.text.answers.quantities import (
    Quantity,
    as_quantity,
    compare_quantities,
    quantities_in,
    with_plain_numbers,
)
from ponder.agents.text.answers.units import Unit
from ponder.agents.text.answers.verdict import Verdict
from ponder.agents.text.answers.words import new_words

_EQUALS = re.compile(r"(?<![<>!])=|≈|\\approx")
_FORMULA = re.compile(r"[\\^√<>≤≥*×+±π]|\d(?![ghlm])[a-z]\b|\d:\d|\d ?[-–] ?\d|\d [-/] [a-z]\b")


def compare_closing_number(reply: str, key: Quantity, question: str) -> Verdict:
    if (number := closing_number(reply, question, key.unit)) is None:
        return Verdict.UNDECIDED
    verdict = compare_quantities(number, key)
    # A reply may go on past its answer with a check, or give its sign in words.
    named = quantities_in(with_digits(with_plain_numbers(without_markup(reply))))
    names_the_key = any(abs(each.value) == abs(key.value) for each in named)
    return Verdict.UNDECIDED if verdict is Verdict.WRONG and names_the_key else verdict


def closing_number(reply: str, question: str, unit: Unit | None = None) -> Quantity | None:
    """Return the last sentence's one new number, if it is plain that it is the answer.

    That is so if a calculation gave it, if it alone has the wanted unit, or if the reply is one
    sentence in the words of the question.
    """
    text = with_plain_numbers(without_markup(reply))
    *earlier, last = sentences_of(text) or [""]
    ending = _EQUALS.split(last)[-1]
    is_cut_off = earlier and not last.endswith((".", "!", "。"))
    statement = final_statement(reply)
    has_answered = any(map(as_quantity, earlier[:1])) or (
        statement.is_announced and with_plain_numbers(statement.text) not in last
    )
    if is_cut_off or has_answered or "?" in last or _FORMULA.search(ending):
        return None
    numbers = quantities_in(ending)
    results = [each.value for part in _EQUALS.split(text)[1:] for each in quantities_in(part)[:1]]
    given = {each.value for each in quantities_in(with_digits(with_plain_numbers(question)))}
    new = [each for each in numbers if each.value not in given or each.value in results[-1:]]
    is_single = len({each.value for each in new}) == 1
    if is_single and new[0].value in {*results, *map(round, results[-1:])}:
        return None if _is_qualified(ending, question) else new[0]
    if QUALIFIER.search(ending):
        return None
    in_the_unit = {each for each in quantities_in(text) if unit and each.unit == unit}
    if len(in_the_unit) == 1 and in_the_unit <= set(numbers):
        return in_the_unit.pop()
    added = [word for word in new_words(last, question) if word.isalpha()]
    is_an_echo = not earlier and len(added) <= 1 < len(last.split()) - 1
    return new[0] if is_single and is_an_echo else None


def _is_qualified(conclusion: str, question: str) -> bool:
    """In "So if he stays, 21 are not sold", the "if" and the "not" may only repeat the question."""
    repeated = set(QUALIFIER.findall(question)) - {"or"}
    return any(
        found[0].lower() != "if"
        and (found[0] not in repeated or re.match(r"(?: \w+)? \d", conclusion[found.end() :]))
        for found in QUALIFIER.finditer(conclusion)
    )
