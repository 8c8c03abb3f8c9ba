"""Checks that a quote is really in a document, allowing for how it was set but not for rewording.

Both texts are normalised without moving any line break. The quote then becomes a pattern of its
words, numbers and signs, so a match gives the lines of the original.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Literal, NamedTuple

import regex

from ponder.agents.citations.negations import hides_a_negation, is_denied, negated_sentence
from ponder.agents.citations.running_text import running_text
from ponder.agents.material.document import Document
from ponder.agents.material.terms import UNSPACED_SCRIPTS

SHORTEST_QUOTE = 12
"""In characters other than spaces. One of a script without spaces counts twice."""
SHORTEST_PART = 6
"""The same, for each side of an ellipsis."""
LONGEST_QUOTE = 5_000
LONGEST_OMISSION = 2_000
_PLACES_TRIED = 200

_PLAIN_FORMS = str.maketrans(
    {
        **dict.fromkeys('‘’‚‛′‹›“”„‟″«»「」『』"', "'"),
        **dict.fromkeys("‐‑‒–−", "-"),
        **dict.fromkeys("—―", " - "),
        **dict.fromkeys("`\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", ""),
        "…": "...",
        "。": ".",
        # Ligatures and full-width forms only: the rest of NFKC would turn 10² into 102.
        **{
            chr(code): unicodedata.normalize("NFKC", chr(code))
            for code in (*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F))
        },
    }
)
_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--[{UNSPACED_SCRIPTS}]]"
_TOKEN = regex.compile(rf"(?P<word>(?:{_SPACED}|(?<=\d)[.,](?=\d))+)|\S", regex.V1)
_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_EMPHASIS = regex.compile(
    rf"(?<!{_SPACED}|\*)(?|(\*{{1,3}})(?!\s)([^*]{{1,400}}+)|(_{{1,3}})(?!\s)([^_]{{1,400}}+))"
    rf"(?<!\s)\1(?!{_SPACED}|\*)",
    regex.V1,
)
_LINK = regex.compile(r"(?<!\w)\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_LINE_NUMBER = regex.compile(r"^ *L?(\d{1,8})(?: ?[:|│→\t]| |$)", regex.MULTILINE)
_PAGE_HEADING = regex.compile(r"^\[(?:page|slide|sheet) \d+\]$", regex.MULTILINE)
_ELLIPSIS = regex.compile(r"\[\.{3}\]|\(\.{3}\)|\.{3,}|\. \. \.")

# White space, with the mark that starts each line of a comment or of a block quote.
_SPACE = r"(?:\n[ \t]*+(?:#+|>+|//+|\*)(?=\s)|\s)"
# A line may end within a word: after a hyphen, or in Korean anywhere.
_WRAP = r"(?:(?<=\p{L})-\n\s*+|(?<=\p{Hangul}) ?\n\s*+)?"
# "possible" is not in "impossible", nor "5 m" in "2.5 m" or "-5 m", nor "we can" in "we can't".
_STARTS_INSIDE_WORD = regex.compile(
    rf"(?<={_SPACED}|\p{{L}}-\n?){_SPACED}|(?<=\d[.,^]|(?:^|[\s(=])[-.])\d", regex.V1
)
_ENDS_INSIDE_WORD = regex.compile(
    rf"(?<={_SPACED})(?:{_SPACED}|'t\b|-\n\p{{Ll}})|(?<=\d)[.,^]\d|(?<=\d)\^[-(]", regex.V1
)
_POWER = regex.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")

Outcome = Literal["found", "negated", "not found", "too short", "too long"]
"""A quote is negated if its words are there, but it leaves out a negation that governs them."""


class _Match(NamedTuple):
    first_line: int  # Counted from 0.
    last_line: int
    is_negated: bool
    sentence: str


@dataclass(frozen=True)
class QuoteCheck:
    outcome: Outcome
    location: str = ""
    """Such as "line 12" or "pages 3-4", if its words were found."""
    number: int = 0
    """The line or page on which it starts."""
    sentence: str = ""
    """The whole sentence with any lead-in, if that holds a negation which the quote lacks."""

    @property
    def verified(self) -> bool:
        return self.outcome == "found"


def check_quote(quote: str, document: Document, near: int | None = None) -> QuoteCheck:
    """Find the quote. Of several places, take the first, or the nearest to line or page `near`."""
    if len(quote) > LONGEST_QUOTE:
        return QuoteCheck("too long")
    quote = _normalised(_PAGE_HEADING.sub("", quote)).strip()
    if _size(_ELLIPSIS.sub("", _without_markdown(_LINE_NUMBER.sub("", quote)))) < SHORTEST_QUOTE:
        return QuoteCheck("too short")
    by_line = Document(document.source, document.text)
    for (reading, line_number), text in _attempts(quote, document):
        places = []
        for match in _matches(reading, text):
            start = by_line.starts[match.first_line]
            number = document.number_at(start)
            if line_number is None or (document.unit, number) == ("line", line_number):
                location = document.location(start, by_line.starts[match.last_line] + 1)
                outcome: Outcome = "negated" if match.is_negated else "found"
                places.append(QuoteCheck(outcome, location, number, match.sentence))
        if places:
            return min(places, key=lambda each: (not each.verified, abs(each.number - (near or 0))))
    return QuoteCheck("not found")


def _attempts(quote: str, document: Document) -> Iterator[tuple[tuple[str, int | None], str]]:
    yield from product(_readings(quote), [_normalised(document.text)])
    if (running := running_text(document)) != document.text:
        yield from product(_readings(quote), [_normalised(running)])


def _readings(quote: str) -> Iterator[tuple[str, int | None]]:
    """The quote as it is, and then without line numbers, with the line on which it must start.

    In "2019: sales fell" the number may be a wrong year. So numbers are dropped only if the first
    is the true line, or if they count up line by line.
    """
    yield quote, None
    quote = quote.strip("'")
    numbers = [int(number) for number in _LINE_NUMBER.findall(quote)]
    if _LINE_NUMBER.match(quote):
        counts_up = len(numbers) > 2 and numbers == list(range(numbers[0], numbers[-1] + 1))
        yield _LINE_NUMBER.sub("", quote), None if counts_up else numbers[0]


def _matches(quote: str, text: str) -> Iterator[_Match]:
    for form in (str, _without_markdown):
        searched, whole = form(text), form(quote)
        parts = [part for part in map(_trimmed, _ELLIPSIS.split(whole)) if part]
        spans = list(_spans([_trimmed(whole)], searched))  # Code has dots of its own.
        if not spans and len(parts) > 1 and min(map(_size, parts)) >= SHORTEST_PART:
            spans = list(_spans(parts, searched))
        for start, end, skips_a_negation in spans:
            yield _Match(
                first_line=searched.count("\n", 0, start),
                last_line=searched.count("\n", 0, end),
                is_negated=skips_a_negation or is_denied(searched, start, end),
                sentence=negated_sentence(searched, start, end, whole),
            )
        if spans:
            return


def _spans(parts: list[str], text: str) -> Iterator[tuple[int, int, bool]]:
    """Each stretch in which the parts follow one another, and whether it skips a negation."""
    first, *others = map(_pattern, parts)
    for start, end in islice(_whole_matches(first, text, 0, len(text)), _PLACES_TRIED):
        skips_a_negation = False
        for pattern in others:
            reach = end + LONGEST_OMISSION + LONGEST_QUOTE
            following = next(_whole_matches(pattern, text, end, reach), None)
            if following is None or following[0] - end > LONGEST_OMISSION:
                break
            skips_a_negation |= hides_a_negation(text, end, following[0])
            end = following[1]
        else:
            yield start, end, skips_a_negation


def _whole_matches(
    pattern: regex.Pattern[str], text: str, start: int, end: int
) -> Iterator[tuple[int, int]]:
    for match in pattern.finditer(text, start, end, concurrent=True):
        starts_inside = _STARTS_INSIDE_WORD.match(text, match.start())
        if not (starts_inside or _ENDS_INSIDE_WORD.match(text, match.end())):
            yield match.span()


def _pattern(quote: str) -> regex.Pattern[str]:
    pieces: list[str] = []
    follows_word = False
    for token in _TOKEN.finditer(quote):
        is_word = bool(token["word"])
        characters = [regex.escape(character) for character in token[0]]
        if not pieces:  # Whoever quotes may change the case of the first letter.
            characters[0] = f"(?i:{characters[0]})"
        else:
            pieces.append(_SPACE + ("+" if is_word and follows_word else "*"))
        pieces.append(_WRAP.join(characters))
        if token[0][-1].isdigit():
            pieces.append(r"(?![.,]\d)")
        follows_word = is_word
    return regex.compile("".join(pieces) or "(?!)", cache_pattern=False)


def _normalised(text: str) -> str:
    text = _POWER.sub(lambda power: "^" + unicodedata.normalize("NFKC", power[0]), text)
    text = unicodedata.normalize("NFC", text).translate(_PLAIN_FORMS)
    return text.replace("&lt;", "<").replace(" -- ", " - ")  # The wrapper escapes some tags.


def _without_markdown(text: str) -> str:
    text = _LINK.sub(r"\1", text, concurrent=True)
    for _ in range(2):  # Italics may stand within bold.
        text = _EMPHASIS.sub(r"\2", text, concurrent=True)
    return text


def _trimmed(quote: str) -> str:
    """Without the quotation marks and stops that whoever quotes puts around it."""
    return regex.sub(r"\A(?:[\s']|\.(?!\d))+", "", quote).rstrip(" \t\n'.,;")


def _size(text: str) -> int:
    text = "".join(_trimmed(text).split())
    return len(text) + len(_UNSPACED.findall(text)) if any(map(str.isalnum, text)) else 0
