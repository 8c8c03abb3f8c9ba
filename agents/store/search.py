"""Full-text search, in which any typed text is a valid query."""

import unicodedata
from itertools import islice

from ponder.agents.text.clean import without_accents

_TRIGRAM = 3
_MOST_WORDS, _MOST_TRIGRAMS = 20, 40


def folded(text: str) -> str:
    """As it is indexed: without case, Latin accents, or differences in spacing."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", without_accents(text))
    return " ".join(text.replace("\0", " ").casefold().split())


def words_of(query: str) -> list[str]:
    return folded(query).split()[:_MOST_WORDS]


def turns_holding(phrase: str) -> tuple[str, list[str]]:
    """A query for the ids of the turns that hold a folded phrase, and its parameters."""
    query = "SELECT rowid FROM words WHERE instr(text, ?)"
    if len(phrase) < _TRIGRAM:
        return query, [phrase]
    trigrams = (phrase[at : at + _TRIGRAM] for at in range(len(phrase) - _TRIGRAM + 1))
    quoted = ('"' + each.replace('"', '""') + '"' for each in islice(trigrams, _MOST_TRIGRAMS))
    return f"{query} AND words MATCH ?", [phrase, " ".join(quoted)]
