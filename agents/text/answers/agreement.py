"""Whether two replies to one question give the same answer."""

import re

from ponder.agents.text.answers.algebra import same_by_algebra
from ponder.agents.text.answers.closing_number import closing_number, compare_closing_number
from ponder.agents.text.answers.compare import compare
from ponder.agents.text.answers.final_answer import final_statement, gist, short_answer
from ponder.agents.text.answers.maths import SameMaths
from ponder.agents.text.answers.verdict import Key, Verdict

_ENOUGH_OF_A_QUESTION = 4_000  # In characters.
_ENDS_ON_A_NUMBER = re.compile(r"\d[%*]*(?: [a-z]+)?[*.!\s]*\Z")  # Unlike "…= 7, so Ann wins."
_LISTS_RESULTS = re.compile(r"(?:[^\n]{1,30}\n)+(?![^\n]*:)[^\n]{1,30}")
_VERSION_OR_SYMBOL = re.compile(r"\d+\.\d+|[A-Z][A-Za-z]")
_SEVERAL = re.compile(r"\d.* (?:or|and) .*\d")
_WEEKDAY = re.compile(r"\b(mon|tues|wednes|thurs|fri|satur|sun)day\b")
_NUMBER = re.compile(r"\d{1,30}(?:\.\d+)?")
_WITH_UNITS = re.compile(r"(?:[\d.,]+ ?[^\W\d]+\b,? ?)+")


def agree(one: str, other: str, question: str, same_maths: SameMaths = same_by_algebra) -> Verdict:
    """Each reply's answer serves as the key for the other. Like `compare`, it may take seconds."""
    if not (one.strip() and other.strip()):
        return Verdict.WRONG
    question = question[-_ENOUGH_OF_A_QUESTION:]
    verdicts = set()
    for reply, keyed in ((one, other), (other, one)):
        if answer := short_answer(final_statement(keyed).text, question):
            verdicts.add(compare(reply, Key(question, [answer]), same_maths))
    verdicts.discard(Verdict.UNDECIDED)
    ends_on_numbers = all(_ENDS_ON_A_NUMBER.search(each[-50:]) for each in (one, other))
    if ends_on_numbers and not verdicts:
        for reply, keyed in ((one, other), (other, one)):
            number = closing_number(keyed, question)
            verdicts.add(
                compare_closing_number(reply, number, question) if number else Verdict.UNDECIDED
            )
    return verdicts.pop() if len(verdicts) == 1 else Verdict.UNDECIDED


def agree_at_a_glance(one: str, other: str, question: str) -> Verdict:
    """Like `agree`, but with no algebra, and so quick enough for the event loop."""
    return agree(one, other, question, same_maths=lambda key, answer: None)


def agree_beyond_doubt(one: str, other: str, question: str) -> Verdict:
    """Like `agree`, but undecided wherever a model would be the better judge."""
    verdict = agree(one, other, question)
    return Verdict.UNDECIDED if _may_mislead(verdict, one, other) else verdict


def share_no_number(one: str, other: str) -> bool:
    """Whether both answers have numbers, and none of one is even a rounding of the other's."""
    ours, theirs = _numbers_in(gist(one)), _numbers_in(gist(other))
    return bool(ours and theirs) and not any(_are_near(a, b) for a in ours for b in theirs)


def _may_mislead(verdict: Verdict, one: str, other: str) -> bool:
    """The rules are made to score against a key, which is exact and has one part."""
    if _LISTS_RESULTS.fullmatch(other):
        return True
    ours, theirs = gist(one), gist(other)
    if verdict is Verdict.RIGHT:
        is_a_name = all(_VERSION_OR_SYMBOL.fullmatch(each) for each in (ours, theirs))
        weekdays = {each for text in (ours, theirs) for each in _WEEKDAY.findall(text.lower())}
        lacks_a_part = bool(_SEVERAL.search(ours)) != bool(_SEVERAL.search(theirs))
        return (is_a_name and ours != theirs) or len(weekdays) > 1 or lacks_a_part
    first, second = _numbers_in(ours), _numbers_in(theirs)
    if len(first) == len(second) == 1:
        return _are_near(first[0], second[0])
    # As "2 hours 30 minutes" and "150 minutes" do.
    has_units = all(_WITH_UNITS.fullmatch(each) for each in (ours, theirs))
    return has_units and len(first) != len(second)


def _numbers_in(text: str) -> list[str]:
    return _NUMBER.findall(text.replace(",", ""))


def _are_near(one: str, other: str) -> bool:
    return _rounds(one, other) or _rounds(other, one)


def _rounds(rough: str, exact: str) -> bool:
    """To its last digit, or to thousands or more. A year may well end in two zeros."""
    zeros = 0 if "." in rough else len(rough) - len(rough.rstrip("0"))
    places = -zeros if zeros > 2 else len(rough.partition(".")[2])
    return round(float(exact), places) == float(rough)
