"""Finds the sentences that come closest to an answer, for a model that cannot quote."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ponder.agents.citations.sources import passage_around
from ponder.agents.material.document import Document
from ponder.agents.material.ranking import search_documents
from ponder.agents.material.terms import query_terms, terms
from ponder.agents.models.calls import Source
from ponder.agents.text.answers.final_answer import sentences_of

_PASSAGES_SEARCHED = 6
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


class _Sentence(NamedTuple):
    document: Document
    quote: str
    start: int


def closest_sources(answer: str, question: str, known: Iterable[Document]) -> list[Source]:
    """A match for each of its first sentences. One may say the opposite, so none is verified."""
    passages = search_documents(known, f"{question} {answer}", _PASSAGES_SEARCHED)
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
    return [
        Source(
            number=number,
            source=document.source,
            location=document.location(start, start + len(quote)),
            quote=quote,
            passage=passage_around(document, document.number_at(start), quote),
        )
        for number, (document, quote, start) in enumerate(dict.fromkeys(found), 1)
    ]


def _sentences_in(passage: Document) -> Iterator[_Sentence]:
    for sentence in sentences_of(passage.text):
        if len(sentence) <= _LONGEST_SENTENCE and (start := passage.text.find(sentence)) >= 0:
            yield _Sentence(passage, sentence, start)


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM_LETTERS] if word.isalpha() else word for word in words}
