"""Whether a reply's final answer is an accepted one. The key's kind decides how they compare."""

import re
from collections.abc import Mapping

from ponder.agents.text.answers.algebra import same_by_algebra
from ponder.agents.text.answers.choices import choices_in, letters_picked
from ponder.agents.text.answers.closing_number import compare_closing_number
from ponder.agents.text.answers.dates import compare_dates, dates_meant
from ponder.agents.text.answers.final_answer import SECOND_THOUGHT, final_statement, short_answer
from ponder.agents.text.answers.latex import as_plain_text
from ponder.agents.text.answers.maths import SameMaths, compare_maths, is_maths
from ponder.agents.text.answers.quantities import as_quantity, compare_quantities
from ponder.agents.text.answers.verdict import Key, Verdict
from ponder.agents.text.answers.words import is_same_text

_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}
_OPENING_YES_OR_NO = re.compile(r"(yes|no|true|false)(?:\Z|[,.!:;—–]| [-—–] |\n)", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:but|however|(?:al)?though|or|unless|if)\b", re.IGNORECASE)


def compare(reply: str, key: Key, same_maths: SameMaths = same_by_algebra) -> Verdict:
    """Algebra may take seconds, so call this in a thread or pass another `same_maths`."""
    if not reply.strip():
        return Verdict.WRONG
    statement = final_statement(reply).text
    said = short_answer(statement, key.question)
    choices = key.choices or choices_in(key.question)
    if right := _right_letters(key, choices):
        picked = letters_picked(statement, choices) or letters_picked(said, choices)
        return Verdict.of(bool(picked & right)) if picked else Verdict.UNDECIDED

    def verdict_on(answer: str) -> Verdict:
        if statement == answer or said == answer:
            return Verdict.RIGHT
        plain = as_plain_text(answer).rstrip(".")
        match _kind_of(answer, key.question):
            case "yes or no":
                return _compare_yes_or_no(as_plain_text(said), _YES_OR_NO[plain.lower()])
            case "a date":
                dates = (dates_meant(each, key.question) for each in (as_plain_text(said), plain))
                return compare_dates(*dates)
            case "a number":
                return _compare_number(reply, said, answer, key.question, same_maths)
            case "mathematics":
                return compare_maths(said, answer, same_maths)
        return Verdict.RIGHT if is_its_text(plain) else Verdict.UNDECIDED

    def is_its_text(text: str) -> bool:
        return any(is_same_text(as_plain_text(each), text) for each in (statement, said))

    verdict = Verdict.best(map(verdict_on, key.accepted))
    is_rejected = verdict is Verdict.UNDECIDED and any(map(is_its_text, key.rejected))
    return Verdict.WRONG if is_rejected else verdict


def kind_of(key: Key) -> str:
    """Name how the key is compared, such as "a date"."""
    if _right_letters(key, key.choices or choices_in(key.question)):
        return "a choice"
    return _kind_of(key.accepted[0], key.question)


def _right_letters(key: Key, choices: Mapping[str, str]) -> set[str]:
    if key.choices:
        return set(key.accepted)
    # With no choices to be seen, a small letter is rather a variable.
    answers = [each for each in key.accepted if choices or each.isupper()]
    return {letter for answer in answers for letter in letters_picked(answer, choices)}


def _kind_of(answer: str, question: str) -> str:
    plain = as_plain_text(answer).rstrip(".")
    if plain.lower() in _YES_OR_NO:
        return "yes or no"
    if dates_meant(plain, question):
        return "a date"
    if as_quantity(answer):
        return "a number"
    return "mathematics" if is_maths(answer) else "a text"


def _compare_yes_or_no(said: str, wanted: bool) -> Verdict:
    """A reply may open with the word, if nothing after it takes that back."""
    if not (opening := _OPENING_YES_OR_NO.match(said)):
        return Verdict.UNDECIDED
    meaning, rest = _YES_OR_NO[opening[1].lower()], said[opening.end() :]
    opposite = r"\bno\b(?! \w)|\bfalse\b|\bnot\b|n't\b" if meaning else r"\byes\b|\btrue\b"
    if (
        re.search(opposite, rest.lower())
        or _RESERVATION.search(rest)
        or SECOND_THOUGHT.search(rest)
    ):
        return Verdict.UNDECIDED
    return Verdict.of(meaning == wanted)


def _compare_number(
    reply: str, said: str, answer: str, question: str, same_maths: SameMaths
) -> Verdict:
    wanted, number = as_quantity(answer), as_quantity(said)
    assert wanted is not None
    # "x = 5" is not "y = 5", and "3,5" may be a decimal or a pair.
    names = {each.partition("=")[0].strip("$ ") for each in (said, answer) if "=" in each}
    may_be_maths = len(names) > 1
    is_a_pair = "," in said and re.fullmatch(r"-?\d+,\d\d?", answer)
    if number and not may_be_maths:
        verdict = compare_quantities(number, wanted)
        return Verdict.UNDECIDED if is_a_pair and verdict is Verdict.WRONG else verdict
    if is_maths(said) and (may_be_maths or "=" not in said):
        as_written = may_be_maths or is_a_pair
        exact = rf"\frac{{{wanted.value.numerator}}}{{{wanted.value.denominator}}}"
        verdict = compare_maths(said, answer if as_written else exact, same_maths)
        is_exact = not (wanted.precision or wanted.is_percent or wanted.unit)
        return verdict if is_exact or verdict is Verdict.RIGHT else Verdict.UNDECIDED
    return compare_closing_number(reply, wanted, question)
