"""Searches attachments that do not fit a model's window, and sends their best passages instead."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest

from ponder.agents.material.document import Document
from ponder.agents.material.ranking import search_documents, split_passages
from ponder.agents.material.wrapper import safe_name, wrap, wrap_whole
from ponder.agents.models.messages import Message, Text
from ponder.agents.models.tokens import estimate_tokens, size_of

_MOST_PASSAGES = 30
_LEAST_ROOM = 400  # In tokens: one passage.
_SEARCHED = (
    "(Too long to show whole: {names}. These are the passages that best match the request. "
    "If the answer needs more of the text, say so.)"
)


def with_passages(messages: Sequence[Message], budget: int) -> tuple[list[Message], list[str]]:
    """The messages, and the names of the files that were searched. Blocks."""
    parts = [part for message in messages for part in message.all(Text) if part.documents]
    if not parts or size_of(messages) <= budget:
        return list(messages), []
    this_turn = [each for each in messages if each.earlier_turn is None]
    own = [part for message in this_turn for part in message.all(Text) if part.documents]
    beside = size_of(this_turn) - sum(estimate_tokens(part.text) for part in own)
    # Earlier turns keep a third of what is free, if they need that much.
    earlier = size_of(messages) - beside - sum(estimate_tokens(part.text) for part in parts)
    room = max(budget - beside - min(earlier, (budget - beside) // 3), _LEAST_ROOM)

    sizes = {each: estimate_tokens(each.text) for part in parts for each in part.documents}
    if sum(sizes.values()) <= room:
        return list(messages), []
    searched = sorted(sizes, key=sizes.__getitem__)
    while len(searched) > 1 and sizes[searched[0]] <= room // 3:  # The small ones stay whole.
        room -= sizes[searched.pop(0)]
    chosen = _within(_best_passages(tuple(searched), _query(messages)), room)

    def shown(part: Text) -> Text:
        whole = [wrap_whole(each) for each in part.documents if each not in searched]
        names = [each.source for each in part.documents if each in searched]
        passages = [wrap(each) for each in chosen if each.source in names]
        note = [_SEARCHED.format(names=", ".join(map(safe_name, names)))] if names else []
        return Text(text="\n\n".join([*whole, *note, *passages]))

    return [
        message.with_parts(
            *(shown(p) if isinstance(p, Text) and p.documents else p for p in message.parts)
        )
        for message in messages
    ], [each.source for each in searched]


def _query(messages: Sequence[Message]) -> tuple[str, ...]:
    """This turn's prompt, and then the one before it, on which a short follow-up may lean."""
    prompts: dict[int | None, str] = {}
    for message in messages:
        words = [part.text for part in message.all(Text) if not (part.documents or part.is_late)]
        if message.role == "user" and words:
            prompts.setdefault(message.earlier_turn, words[-1])
    return tuple(reversed(prompts.values()))[:2]


@lru_cache(2)
def _best_passages(documents: tuple[Document, ...], queries: tuple[str, ...]) -> list[Document]:
    """Where little matches, as for "Sum this up", the documents' beginnings fill the list."""
    found: list[Document] = []
    for query in queries:
        if len(found) < _MOST_PASSAGES:
            found += search_documents(documents, query, _MOST_PASSAGES)
    beginnings = chain.from_iterable(zip_longest(*map(split_passages, documents)))
    found += islice(filter(None, beginnings), _MOST_PASSAGES)
    return list(dict.fromkeys(found))[:_MOST_PASSAGES]


def _within(passages: Sequence[Document], room: int) -> list[Document]:
    """The best that fit, and at least one, in the order in which they stand."""
    chosen: list[Document] = []
    room -= estimate_tokens(_SEARCHED)
    for passage in passages:
        room -= estimate_tokens(wrap(passage))
        if room < 0 and chosen:
            break
        chosen.append(passage)
    return sorted(chosen, key=lambda each: (each.source, each.first))
