"""Whether two replies to one question give the same answer."""

import re

from ponder.agents.text.answers.algebra import same_by_algebra
from ponder.agents.text.answers.compare import compare
from ponder.agents.text.answers.final_answer import final_statement, sentences_of
from ponder.agents.text.answers.maths import SameMaths
from ponder.agents.text.answers.mentions import main_clause
from ponder.agents.text.answers.verdict import Key, Verdict
from ponder.agents.text.answers.words import SMALL_WORDS, words_of
from ponder.agents.text.answers.yes_or_no import opening_yes_or_no

_LONGEST_SHORT_ANSWER = 200  # In characters.
_ENOUGH_OF_A_QUESTION = _LONGEST_AT_A_GLANCE = 4_000


def agree(one: str, other: str, question: str, same_maths: SameMaths = same_by_algebra) -> Verdict:
    """A short answer serves as the key for the other reply. Prose is left undecided.

    Like `compare`, this may take seconds.
    """
    if not (one.strip() and other.strip()):
        return Verdict.WRONG
    if one.split() == other.split():
        return Verdict.RIGHT
    question = question[-_ENOUGH_OF_A_QUESTION:]
    shorts = [(_short_answer(other, question), one), (_short_answer(one, question), other)]
    keyed = [(short, reply) for short, reply in shorts if short]
    verdicts = {compare(reply, Key(question, [short]), same_maths) for short, reply in keyed}
    if Verdict.RIGHT in verdicts:  # "Paris" is in "Paris, France", but not the reverse.
        verdicts.discard(Verdict.UNDECIDED)
    if len(verdicts) != 1:
        return Verdict.UNDECIDED
    verdict = verdicts.pop()
    # Prose that lacks the words of a short answer may still mean it. A letter or number is plain.
    may_be_reworded = len(keyed) == 1 and len(keyed[0][0]) > 1 and not re.search(r"\d", keyed[0][0])
    return Verdict.UNDECIDED if verdict is Verdict.WRONG and may_be_reworded else verdict


def agree_at_a_glance(one: str, other: str, question: str) -> Verdict:
    """Like `agree`, but with no algebra, and so quick enough for the event loop."""
    if max(len(one), len(other)) > _LONGEST_AT_A_GLANCE:
        return Verdict.UNDECIDED
    return agree(one, other, question, same_maths=lambda key, answer: None)


def _short_answer(reply: str, question: str) -> str | None:
    """Return "Paris" for "The capital of France is Paris.", and None for prose."""
    statement = final_statement(reply)
    if len(statement.text) > _LONGEST_SHORT_ANSWER or statement.second_thought:
        return None
    if not statement.is_announced and len(sentences_of(statement.text)) > 1:
        return None
    if (verdict := opening_yes_or_no(statement.text)) is not None:
        return "yes" if verdict else "no"
    text = (main_clause(statement.text) if statement.is_announced else statement.text).rstrip(".。")
    text = re.sub(r"(?i)\A(?:so,? |therefore,? )?(?:it is |it's |it must be )?", "", text)
    text = re.sub(r"\A.*[\d)] ?= ?(?=[-$]?\d[^=+*/×]*\Z)", "", text)  # A sum stands for its result.
    known = SMALL_WORDS | set(words_of(question))
    parts = text.split()

    def is_known(part: str) -> bool:
        is_a_word = len(part) > 1 and part.rstrip(",:").replace("'", "").isalpha()
        return is_a_word and set(words_of(part)) <= known - {"not", "no"}

    new = [number for number, part in enumerate(parts) if not is_known(part)]
    core = " ".join(parts[new[0] : new[-1] + 1]) if new else ""
    # A name or a number is an answer by itself. The "not" of "it is not safe" is none.
    return core if core != core.lower() or re.search(r"\d", core) else text
