"""Finds the sentences that come closest to an answer, for a model that cannot quote."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ponder.agents.material.document import Document
from ponder.agents.material.terms import query_terms, terms
from ponder.agents.text.answers.final_answer import sentences_of

_CLAIMS_READ = 5
_LEAST_SHARE = 0.6
"""Of the words that a claim adds to the question, a sentence must hold this share."""
_FRAMING = terms(
    "according answer based context document file given information mentioned passage provided "
    "relevant says so states text therefore"
)
"""Words with which a model brings in a claim."""
_STEM_LETTERS = 5
_LONGEST_SENTENCE = 600  # In characters.


class Support(NamedTuple):
    document: Document
    quote: str
    start: int


def support_for(answer: str, question: str, passages: Iterable[Document]) -> list[Support]:
    """For each of the answer's first sentences, the best match, if there is a good one."""
    asked = _stems(query_terms(question))
    candidates = [
        (each, _stems(terms(each.quote))) for passage in passages for each in _sentences_in(passage)
    ]
    found = []
    for sentence in sentences_of(answer)[:_CLAIMS_READ]:
        if not (claimed := _stems(query_terms(sentence)) - asked - _stems(_FRAMING)):
            continue
        matching = [
            (len(held & (claimed | asked)), -len(held), each)
            for each, held in candidates
            if held & asked and len(held & claimed) >= _LEAST_SHARE * len(claimed)
        ]
        if matching:
            found.append(max(matching, key=lambda match: match[:2])[2])
    return list(dict.fromkeys(found))


def _sentences_in(passage: Document) -> Iterator[Support]:
    for sentence in sentences_of(passage.text):
        if len(sentence) <= _LONGEST_SENTENCE and (start := passage.text.find(sentence)) >= 0:
            yield Support(passage, sentence, start)


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM_LETTERS] if word.isalpha() else word for word in words}
