"""Checks an answer's quotes against the material that it cites."""

import asyncio
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document
from ponder.agents.material.quotes import check_quote
from ponder.agents.material.ranking import search_documents
from ponder.agents.material.wrapper import unwrap
from ponder.agents.models.calls import Source
from ponder.agents.models.messages import ToolOutput
from ponder.agents.runtime import events
from ponder.agents.text.citations import Citation, citations_in, unquoted_numbers
from ponder.agents.text.clean import one_line

if TYPE_CHECKING:
    from ponder.agents.runtime.turn import Turn

_GIVE_PASSAGES = ("search_files", "read_file", "search_web", "fetch_page")
_MOST_CITATIONS = 40
_PASSAGES_SEARCHED = 6
_SHORTEST_EXACT_QUOTE = 5
_AROUND = 600  # The characters on each side of a quote that are stored with it.


async def check_citations(step: "Turn", answer: str, path: str | None = None) -> list[Source]:
    """Show the sources under the step at `path`, or this one. The result is journaled."""
    material, pages = step.services.material, _pages_read(step)
    citations = list(citations_in(answer))
    known = [*reversed(material.attached), *pages]
    given = [material.prompt, *(each.text for each in known)]
    unquoted = unquoted_numbers(answer, given) if known and material.is_to_be_cited else []
    if not ((citations or unquoted or material.finds_quotes) and (known or material.folder)):
        return []
    if len(citations) > _MOST_CITATIONS:
        step.notice(f"Only the first {_MOST_CITATIONS} quotes are looked for.")
        del citations[_MOST_CITATIONS:]

    def documents_named(name: str) -> Iterator[Document]:
        """A model may give a file's name without its folders, or an address without its scheme."""
        yield from (each for each in known if each.source == name)
        full_names = [each.source for each in known if each.source.endswith(f"/{name}")]
        for each in dict.fromkeys([name, *full_names]) if material.folder else ():
            with suppress(BadInput):
                yield material.folder.read(each)  # type: ignore[union-attr]
        yield from (each for each in known if each.source in full_names)

    def candidates(name: str) -> Iterable[Document]:
        """A small model garbles names. The source that is shown is where the quote stands."""
        named = documents_named(name)
        first = next(named, None)
        return known if first is None else chain([first], named)

    def check() -> list[Any]:
        checked = [_checked(each, candidates(each.source)) for each in citations]
        checked += [Source(number=number, source="") for number in unquoted]
        return [each.model_dump() for each in checked or _closest(answer, material.prompt, known)]

    results = await step.effects.run(citations or answer, lambda: asyncio.to_thread(check))
    sources = [Source.model_validate(each) for each in results]
    step.services.emit(path or step.path, events.Cited(sources=sources))
    return sources


def _pages_read(step: "Turn") -> list[Document]:
    """The passages that ponder's own tools have given, in this turn and in earlier ones."""
    earlier = [part for each in step.scope.history.messages for part in each.all(ToolOutput)]
    earlier = [each for each in earlier if each.call.name in _GIVE_PASSAGES]
    outputs = [*reversed(step.services.material.read), *reversed(earlier)]
    return [document for output in outputs for document in unwrap(output.text)]


def _closest(answer: str, question: str, documents: Iterable[Document]) -> list[Source]:
    """Sentences with the answer's words. They may say its opposite, so none is verified."""
    # Imported here, so that other models' turns do not pay for it.
    from ponder.agents.material.support import support_for

    passages = search_documents(documents, f"{question} {answer}", _PASSAGES_SEARCHED)
    supports = support_for(answer, question, passages)
    return [
        Source(
            number=number,
            source=document.source,
            location=document.location(start, start + len(quote)),
            quote=quote,
            passage=_passage(document, document.number_at(start), quote),
        )
        for number, (document, quote, start) in enumerate(supports, 1)
    ]


def _checked(citation: Citation, documents: Iterable[Document]) -> Source:
    quote, name = citation.quote, one_line(citation.source, 500)
    for document in documents:
        if (place := _place_in(document, quote, citation.near)) is not None:
            location, number, sentence = place
            return Source(
                number=citation.number,
                source=document.source,
                location=location,
                quote=sentence or quote,
                verified=True,
                passage=_passage(document, number, quote),
            )
    return Source(number=citation.number, source=name, quote=quote)


def _place_in(document: Document, quote: str, near: int | None) -> tuple[str, int, str] | None:
    # A quote inside JSON, or inside quotation marks, may have kept its backslashes.
    for wording in dict.fromkeys([quote, quote.replace('\\"', '"').replace("\\n", "\n")]):
        found = check_quote(wording, document, near)
        if found.verified:
            return found.location, found.number, found.sentence
        # A short line of code is a fair quote, if it stands there to the letter.
        exact = rf"(?<![\w.]){re.escape(wording)}(?![\w]|\.\d)"
        is_short = found.outcome == "too short" and len(wording.strip()) >= _SHORTEST_EXACT_QUOTE
        if is_short and (match := re.search(exact, document.text)):
            return document.location(*match.span()), document.number_at(match.start()), ""
    return None


def _passage(document: Document, number: int, quote: str) -> str:
    """The text around the quote, for when the file has changed or gone."""
    start = document.starts[number - document.first]
    start = max(document.text.find(quote[:30], start), start)
    return document.text[max(start - _AROUND, 0) : start + len(quote) + _AROUND]
