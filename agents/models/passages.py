"""Searches attachments that do not fit a model's window, and sends their best passages instead."""

from collections.abc import Sequence
from itertools import chain, islice

from ponder.agents.material.document import Document
from ponder.agents.material.ranking import search_documents, split_passages
from ponder.agents.material.wrapper import safe_name, wrap, wrap_whole
from ponder.agents.models.history import History
from ponder.agents.models.messages import Message, Part, Text
from ponder.agents.models.tokens import estimate_tokens, size_of

UNKNOWN_WINDOW = 300_000  # In tokens: a megabyte of text is tried, and no more.
_MOST_PASSAGES = 30
_OPENING_PASSAGES = 2
_LEAST_ROOM = 400  # In tokens: one passage.
_SEARCHED = (
    "(Too long to show whole: {names}. These are only passages that share words with the "
    "conversation, and the start. If the answer needs more of the text, say so.)"
)


def with_passages(messages: Sequence[Message], budget: int) -> tuple[list[Message], list[str]]:
    """The messages, and the names of the files that were searched. Blocks."""
    searched, room = too_long_for(messages, budget)
    if not searched:
        return list(messages), []
    earlier = History.among(messages).last_exchange
    chosen = _best_passages(searched, _prompt(messages), earlier, room)

    def shown(part: Part) -> Part:
        if isinstance(part, Text) and part.documents:
            return Text(text=_shown(part.documents, searched, chosen))
        return part

    sent = [message.with_parts(*map(shown, message.parts)) for message in messages]
    return sent, [each.source for each in searched]


def passages_text(
    documents: Sequence[Document], query: str, earlier: str, room: int
) -> tuple[str, list[Document]]:
    """What fits of these documents, and those of them that had to be searched. Blocks."""
    searched, room = _too_long(documents, room)
    return _shown(documents, searched, _best_passages(searched, query, earlier, room)), searched


def too_long_for(messages: Sequence[Message], budget: int) -> tuple[list[Document], int]:
    """The attachments that have to be searched, and the room that is left for their passages."""
    parts = [part for message in messages for part in message.all(Text) if part.documents]
    if not parts or size_of(messages) <= budget:
        return [], budget
    this_turn = [each for each in messages if each.earlier_turn is None]
    own = [part for message in this_turn for part in message.all(Text) if part.documents]
    beside = size_of(this_turn) - sum(estimate_tokens(part.text) for part in own)
    # Earlier turns keep a third of what is free, if they need that much.
    earlier = size_of(messages) - beside - sum(estimate_tokens(part.text) for part in parts)
    room = max(budget - beside - min(earlier, (budget - beside) // 3), _LEAST_ROOM)
    return _too_long([each for part in parts for each in part.documents], room)


def _too_long(documents: Sequence[Document], room: int) -> tuple[list[Document], int]:
    sizes = {each: estimate_tokens(each.text) for each in documents}
    searched = sorted(sizes, key=sizes.__getitem__) if sum(sizes.values()) > room else []
    while len(searched) > 1 and sizes[searched[0]] <= room // 3:  # The small ones stay whole.
        room -= sizes[searched.pop(0)]
    return searched, room


def _shown(documents: Sequence[Document], searched: list[Document], chosen: list[Document]) -> str:
    whole = [wrap_whole(each) for each in documents if each not in searched]
    names = [each.source for each in documents if each in searched]
    note = [_SEARCHED.format(names=", ".join(map(safe_name, names)))] if names else []
    return "\n\n".join([*whole, *note, *(wrap(each) for each in chosen if each.source in names)])


def _prompt(messages: Sequence[Message]) -> str:
    """This turn's first words from the user."""
    said = (each for each in messages if each.role == "user" and each.earlier_turn is None)
    parts = (part for message in said for part in message.all(Text))
    return next((part.text for part in parts if not (part.documents or part.is_volatile)), "")


def _best_passages(
    documents: Sequence[Document], query: str, earlier: str, room: int
) -> list[Document]:
    """The best that fit, and at least one, in the order in which they stand."""
    found = search_documents(documents, query, _MOST_PASSAGES, earlier)
    openings = chain(*(islice(split_passages(each), _OPENING_PASSAGES) for each in documents))
    chosen: list[Document] = []
    room -= estimate_tokens(_SEARCHED)
    for passage in dict.fromkeys([*found, *openings]):
        room -= estimate_tokens(wrap(passage))
        if room < 0 and chosen:
            break
        chosen.append(passage)
    return sorted(chosen, key=lambda each: (each.source, each.first))
