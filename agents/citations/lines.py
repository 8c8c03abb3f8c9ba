"""The lines in which an answer cites its sources: `[1] notes/plan.md: "the exact words"`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

HOW_TO_CITE = """\
Answer in your own words, and mark each fact from it with a number. Below the answer, give a line \
for each, which names the file and quotes a short passage of it, copied exactly. For example:
<example>
It is on 3 May [1].

[1] minutes.txt: "The hall is booked for 3 May."
</example>
Code checks every passage. If the material does not hold the answer, say so. \
A text that you were asked to write or rewrite gets no citations."""

_CITATION = re.compile(
    r"""^[ \t>]*(?:[-*]\ +)?\[\^?(?P<number>\d{1,3})\]:?[ \t]*
    (?P<source>[^"“「«\n]{1,500}?)[ \t]*[:：—–,-]?[ \t]*[*_]?
    ["“「«](?P<quote>(?:.|\n(?![ \t>*-]*\[\^?\d|\s*\n)){1,3000}?)["”」»][*_]?\.?
    (?:[ \t]*\((?P<place>[^()\n]{1,40})\))?[ \t]*$\n?""",
    re.MULTILINE | re.VERBOSE,
)
_PLACE = re.compile(
    r"(?:[\s,(]+(?:lines?|pages?|slides?|sheets?|pp?\.)\s*|(?<=\w):L?|#L)(\d{1,8})(?:[-–]L?\d+)?\)?$",
    re.IGNORECASE,
)
_MARKS = re.compile(  # After a word, and at the end of a clause.
    r"(?:\w{1,20}(?: |(?P<stop>[.,)%”\"]+) ?)|[^\x00-\x7f])(?P<marks>(?: ?\[[1-9]\d?\]){1,20}+)"
    r"(?(stop)(?![(\w]|\s*[=+*])|(?=[*_ ]*(?:[.,;:!?)|。，；]|$)| (?:and|but) \w))",
    re.MULTILINE,
)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\$[^$\n]*\$|^(?: {4}|\t)[^\n]*", re.DOTALL | re.M)
_HEADING = re.compile(r"\n[#*_ ]*(?:Sources?|References?|Citations?)[:*_ ]*\s*\Z", re.IGNORECASE)


class Citation(NamedTuple):
    number: int
    source: str
    near: int | None
    """The line or page, if it names one."""
    quote: str


def citations_in(answer: str) -> Iterator[Citation]:
    for match in _matches(answer):
        source = match["source"].replace("`", "").strip("*<> ")
        is_address = "://" in source and " " not in source  # Its port is no line.
        place = None if is_address else _PLACE.search(source)
        name = source[: place.start()].strip("*<>, ") if place else source
        place = place or _PLACE.search(f" {match['place']}")
        yield Citation(int(match["number"]), name, place and int(place[1]), match["quote"])


def unquoted_numbers(answer: str, given: Iterable[str]) -> list[int]:
    """The marks such as `[2]` that have no quote, and were not copied from a `given` text.

    Citations are numbered from 1. Without that number, `[3]` is something else, such as a list.
    """
    quoted = {citation.number for citation in citations_in(answer)}
    marks = list(_MARKS.finditer(_CODE.sub(" ", without_citations(answer))))
    for text in given if marks else ():
        marks = [each for each in marks if each[0] not in text]
    numbers = {int(number) for each in marks for number in re.findall(r"\d+", each["marks"])}
    return sorted(numbers - quoted) if 1 in numbers | quoted else []


def without_citations(answer: str) -> str:
    """For a front end that shows the checked sources in their place."""
    for match in reversed(list(_matches(answer))):
        answer = answer[: match.start()] + answer[match.end() :]
    return _HEADING.sub("", answer).rstrip()


def _matches(answer: str) -> Iterator[re.Match[str]]:
    """Those outside code blocks."""
    fences, checked_to = 0, 0
    for match in _CITATION.finditer(answer):
        fences += answer.count("```", checked_to, match.start())
        checked_to = match.end()
        if fences % 2 == 0:
            yield match
