"""Finds what an answer cites in the material that its model was given."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from ponder.agents.citations.lines import Citation
from ponder.agents.citations.negations import is_denied
from ponder.agents.citations.quotes import Outcome, QuoteCheck, check_quote
from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.material.wrapper import without_line_numbers
from ponder.agents.models.calls import Source
from ponder.agents.text.clean import one_line

_SHORTEST_EXACT_QUOTE = 5
_AROUND = 600  # The characters on each side of a quote that are stored with it.


def source_of(citation: Citation, known: Sequence[Document], folder: Folder | None) -> Source:
    """A model may garble a name. The source that is given is where the quote stands."""
    named = _documents_named(citation.source, known, folder)
    first = next(named, None)
    return _checked(citation, known if first is None else chain([first], named))


def _documents_named(
    name: str, known: Sequence[Document], folder: Folder | None
) -> Iterator[Document]:
    """A model may give a file's name without its folders, or an address without its scheme."""
    yield from (each for each in known if each.source == name)
    full_names = [each.source for each in known if each.source.endswith(f"/{name}")]
    for each in dict.fromkeys([name, *full_names]):
        if folder is not None:
            with suppress(BadInput):
                yield folder.read(each)
    yield from (each for each in known if each.source in full_names)


def _checked(citation: Citation, documents: Iterable[Document]) -> Source:
    quote, name, is_negated = citation.quote, one_line(citation.source, 500), False
    for document in documents:
        for found in _checks_in(document, quote, citation.near):
            if found.verified:
                return Source(
                    number=citation.number,
                    source=document.source,
                    location=found.location,
                    quote=found.sentence or quote,
                    verified=True,
                    passage=passage_around(document, found.number, quote),
                )
            is_negated |= found.outcome == "negated"
    return Source(number=citation.number, source=name, quote=quote, negated=is_negated)


def _checks_in(document: Document, quote: str, near: int | None) -> Iterator[QuoteCheck]:
    # A quote inside JSON, or inside quotation marks, may have kept its backslashes.
    unescaped = quote.replace('\\"', '"').replace("\\n", "\n")
    for wording in dict.fromkeys([quote, unescaped, without_line_numbers(unescaped)]):
        yield (found := check_quote(wording, document, near))
        # A short line of code is a fair quote, if it stands there to the letter.
        exact = rf"(?<![\w.]){re.escape(wording)}(?![\w]|\.\d)"
        is_short = found.outcome == "too short" and len(wording.strip()) >= _SHORTEST_EXACT_QUOTE
        if is_short and (match := re.search(exact, document.text)):
            outcome: Outcome = "negated" if is_denied(document.text, *match.span()) else "found"
            location, number = document.location(*match.span()), document.number_at(match.start())
            yield QuoteCheck(outcome, location, number)


def passage_around(document: Document, number: int, quote: str) -> str:
    """The text around the quote, for when the file has changed or gone."""
    start = document.starts[number - document.first]
    start = max(document.text.find(quote[:30], start), start)
    return document.text[max(start - _AROUND, 0) : start + len(quote) + _AROUND]
