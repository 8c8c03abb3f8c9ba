"""Cuts documents into passages, and ranks those by BM25 in a table of SQLite's FTS5."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise, zip_longest
from threading import Lock

from ponder.agents.material.document import Document
from ponder.agents.material.terms import query_terms, terms

PASSAGE_CHARACTERS = 1_200

# The ascii tokenizer splits at the spaces between the terms, and keeps other scripts as they are.
CREATE_TERMS = "CREATE VIRTUAL TABLE terms USING fts5(name, body, tokenize = 'porter ascii')"
INSERT_TERMS = "INSERT INTO terms (rowid, name, body) VALUES (?, ?, ?)"
_SCORE = "bm25(terms, 2.0, 1.0)"
"""Lower is better. A term in the file's name counts double."""
_WEIGHT_OF_EARLIER = 0.1
"""Enough to say what "the second one" is, and too little to hold on to an old subject."""

_LONG_DOCUMENT = 100_000  # In characters.
_QUERY_CHARACTERS = 5_000
_QUERY_TERMS = 64
_SCORED_MATCHES = 30_000
_BREAKS = ("\n\n#", "\n\n\n", "\n\n", "\n", ". ", "。", " ")


class _Index:
    """In memory, and for any thread."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._passages = [passage for each in documents for passage in split_passages(each)]
        self._lock = Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(CREATE_TERMS)
        rows = ((row, *passage_terms(passage)) for row, passage in enumerate(self._passages))
        self._database.executemany(INSERT_TERMS, rows)

    def search(self, query: str, limit: int, earlier: str) -> list[Document]:
        with self._lock:
            return [self._passages[row] for row in best_rows(self._database, query, limit, earlier)]

    def holds_much_of(self, query: str) -> bool:
        """Whether a passage has a third of its terms, weighted by rarity, and two if there are."""
        counts, weights, total = Counter[int](), dict[int, float](), 0.0
        select = "SELECT rowid FROM terms WHERE body MATCH ?"
        for term in (asked := query_terms(query)[:_QUERY_TERMS]):
            with self._lock:
                rows = [row for (row,) in self._database.execute(select, [f'"{term}"'])]
            total += (weight := math.log((len(self._passages) + 1) / (len(rows) + 0.5)))
            counts.update(rows)
            weights |= {row: weights.get(row, 0) + weight for row in rows}
        return any(
            counts[row] >= min(len(asked), 2) and weights[row] >= total / 3 for row in counts
        )


_kept_index = lru_cache(4)(_Index)


def _indexes(documents: Iterable[Document]) -> list[_Index]:
    """The long documents have their own, which later turns use again as short ones come and go."""
    ordered = sorted(documents, key=lambda each: len(each.text), reverse=True)
    count = sum(len(each.text) > _LONG_DOCUMENT for each in ordered)
    return [_kept_index(tuple(group)) for group in (ordered[:count], ordered[count:]) if group]


def search_documents(
    documents: Iterable[Document], query: str, limit: int = 8, earlier: str = ""
) -> list[Document]:
    """The best passages of these documents, best first. Nothing is written to disk."""
    found = (index.search(query, limit, earlier) for index in _indexes(documents))
    return list(filter(None, chain.from_iterable(zip_longest(*found))))[:limit]


def finds_little(documents: Iterable[Document], query: str) -> bool:
    return not any(index.holds_much_of(query) for index in _indexes(documents))


def best_rows(
    database: sqlite3.Connection,
    query: str,
    limit: int,
    earlier: str = "",
    within: list[int] | None = None,
) -> list[int]:
    """`earlier` is what was said before the query. `within` are the only rows to consider."""
    # Among some of the rows, the rarest terms may be missing and a common one all that there is.
    asked, said = (match_expression(database, text, within is None) for text in (query, earlier))
    among = "" if within is None else "AND +rowid IN (SELECT value FROM json_each(:within))"
    best = database.execute(
        f"""SELECT id FROM (
            SELECT rowid AS id, {_SCORE} AS score FROM terms WHERE terms MATCH :asked {among}
            UNION ALL
            SELECT rowid, {_WEIGHT_OF_EARLIER} * {_SCORE} FROM terms WHERE terms MATCH :said {among}
        ) GROUP BY id ORDER BY sum(score), id LIMIT :limit""",
        {"asked": asked, "said": said, "within": json.dumps(within), "limit": max(limit, 0)},
    )
    return [row for (row,) in best]


def split_passages(document: Document, characters: int = PASSAGE_CHARACTERS) -> Iterator[Document]:
    """Passages of at most this length, none of which runs over the end of a page."""
    text = document.text
    for start, page_end in pairwise([*(document.page_starts or [0]), len(text)]):
        while start < page_end:
            end = _passage_end(text, start, page_end, characters)
            passage = text[start:end].rstrip()
            if blank_lines := len(passage) - len(passage.lstrip("\n")):
                start, passage = start + blank_lines, passage[blank_lines:]
            if passage:
                yield document.slice(start, start + len(passage))
            start = end


def _passage_end(text: str, start: int, page_end: int, characters: int) -> int:
    """The strongest break within reach: a heading, a paragraph, a line, a sentence or a word."""
    reach = start + characters
    if reach >= page_end:
        return page_end
    for mark in _BREAKS:
        if (found := text.rfind(mark, start + characters // 4, reach)) >= 0:
            return found + len(mark.removesuffix("#"))
    return reach


def passage_terms(passage: Document) -> tuple[str, str]:
    """The `name` and `body` of its row."""
    return " ".join(terms(passage.source)), " ".join(terms(passage.text))


def match_expression(database: sqlite3.Connection, query: str, rarest_only: bool = True) -> str:
    """An FTS5 expression for any of the query's terms. No text of the query is read as syntax.

    Scoring takes time for each match, and a common term says little. So in a large table, terms
    are taken from the rarest on, until they have `_SCORED_MATCHES` matches between them.
    """
    count = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)"
    matches = {
        term: database.execute(count, (f'"{term}"', _SCORED_MATCHES)).fetchone()[0]
        for term in query_terms(query[:_QUERY_CHARACTERS])
    }
    chosen: list[str] = []
    total = 0
    for term in sorted(filter(matches.get, matches), key=matches.__getitem__)[:_QUERY_TERMS]:
        total += matches[term]
        if rarest_only and len(chosen) >= 2 and total > _SCORED_MATCHES:
            break
        chosen.append(f'"{term}"')
    return " OR ".join(chosen) or '""'
