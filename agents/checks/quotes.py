"""Whether an answer's quotes stand in the material that it cites."""

import asyncio
from typing import Any

from ponder.agents.checks.check import Answer
from ponder.agents.citations.closest import closest_sources
from ponder.agents.citations.lines import citations_in, unquoted_numbers
from ponder.agents.citations.sources import source_of
from ponder.agents.models.calls import Source
from ponder.agents.runtime import events
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn

QUOTES = "quotes"
_MOST_CITATIONS = 40


def quotes_result(sources: list[Source]) -> CheckResult | None:
    """That the words are there does not show that they support the answer, so it never passes."""
    if failed := [source for source in sources if source.has_failed]:
        return CheckResult("failed", failed[0].fault, QUOTES, "\n".join(map(_quoted, failed)))
    is_quoted = any(source.verified for source in sources)
    detail = "Its quotes were found, but its claims were not judged."
    return CheckResult("unknown", detail, QUOTES) if is_quoted else None


def _quoted(source: Source) -> str:
    return f"- ✗ [{source.number}] {source.fault}" + (source.quote and f" “{source.quote}”")


async def find_sources(step: Turn, answer: Answer, shown_at: str | None = None) -> list[Source]:
    """They are journaled, and shown under this step or the one at `shown_at`."""
    material, text = step.services.material, answer.text
    known, can_quote = material.known, not step.team.profiles[answer.model].terse
    citations = list(citations_in(text))
    given = [material.prompt, *(each.text for each in known)]
    unquoted = unquoted_numbers(text, given) if known and can_quote else []
    if not ((citations or unquoted or not can_quote) and (known or material.folder)):
        return []
    if len(citations) > _MOST_CITATIONS:
        step.notice(f"Only the first {_MOST_CITATIONS} quotes are looked for.")

    def find() -> list[Any]:
        sources = [source_of(each, known, material.folder) for each in citations[:_MOST_CITATIONS]]
        sources += [Source(number=number, source="") for number in unquoted]
        return [
            each.model_dump() for each in sources or closest_sources(text, material.prompt, known)
        ]

    found = await step.effects.run(citations or text, lambda: asyncio.to_thread(find))
    sources = [Source.model_validate(each) for each in found]
    step.services.emit(shown_at or step.path, events.Cited(sources=sources))
    return sources
