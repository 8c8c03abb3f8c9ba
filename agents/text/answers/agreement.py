"""Whether two replies to one question give the same answer."""

import re

from ponder.agents.text.answers.algebra import same_by_algebra
from ponder.agents.text.answers.closing_number import closing_number, compare_closing_number
from ponder.agents.text.answers.compare import compare
from ponder.agents.text.answers.final_answer import final_statement, short_answer
from ponder.agents.text.answers.maths import SameMaths
from ponder.agents.text.answers.verdict import Key, Verdict

_ENOUGH_OF_A_QUESTION = 4_000  # In characters.
_ENDS_ON_A_NUMBER = re.compile(r"\d[%*]*(?: [a-z]+)?[*.!\s]*\Z")  # Unlike "…= 7, so Ann wins."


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
