"""The line in brackets with which a tier opens its reply, to say what it has decided."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ponder.agents.models.messages import Message, Text

_LINE = re.compile(
    r"""\s* \** \[ (?P<word>sure|open|ask|needs\ access) (?::?\ ?(?P<number>10|[1-9])(?:/10)?)?
    (?P<flags>(?:,\ ?[a-z]+)*)
    (?:\ ?[:,–—-]\ ?(?P<note>(?:[^\[\]\n]|\[[^\]\n]*\])*))?
    \] (?!\() \** :? [ \t]* \n*""",
    re.IGNORECASE | re.VERBOSE,
)
_PREAMBLE = r"[^\n\[`]{1,80}"
_AFTER_A_PREAMBLE = re.compile(rf"({_PREAMBLE}\n+)(\**\[(?:sure \d[^\n]*|open)\]\**\s*\n)")
_MAY_BECOME_ONE = re.compile(rf"{_PREAMBLE}|(?:{_PREAMBLE}\n)?\s*\**(?:\[[^\n]{{0,400}})?")


@dataclass(frozen=True)
class FirstLine:
    """As in `[sure 5, calculation: the rates may be out of date]`."""

    written: str = ""
    word: str = ""
    number: int | None = None
    flags: Collection[str] = ()
    note: str = ""

    @staticmethod
    def of(reply: str) -> "FirstLine":
        """Empty unless the reply opens with one."""
        if (line := _LINE.match(reply)) is None:
            return FirstLine()
        return FirstLine(
            line[0],
            line["word"].lower(),
            int(line["number"]) if line["number"] else None,
            re.findall("[a-z]+", line["flags"].lower()),
            (line["note"] or "").strip(),
        )


def with_the_line_first(reply: str) -> str:
    """Some models say a few words before it, such as "Sure!"."""
    found = _AFTER_A_PREAMBLE.match(reply)
    return f"{found[2]}{found[1]}{reply[found.end() :]}" if found else reply


class WithoutFirstLine:
    """Shows a reply as it streams, from the end of its first line."""

    def __init__(self, on_read: Callable[[FirstLine], bool]) -> None:
        """`on_read` says whether what follows the line is to be shown."""
        self._is_shown = True
        self._on_read = on_read
        self._held: str | None = ""

    def feed(self, piece: str) -> str:
        if self._held is None:
            return piece if self._is_shown else ""
        self._held += piece
        text = with_the_line_first(self._held)
        line = FirstLine.of(text)
        rest = text.removeprefix(line.written)
        if not rest.strip("*:") or (not line.word and _may_become_a_line(text)):
            return ""
        self._held, self._is_shown = None, self._on_read(line)
        return self.feed(rest)


def _may_become_a_line(text: str) -> bool:
    is_open = text.count("[") > text.count("]") or "[" not in text or "\n" in text
    return is_open and bool(_MAY_BECOME_ONE.fullmatch(text))


def with_first_lines(messages: Sequence[Message]) -> list[Message]:
    """Earlier answers as they were written.

    Without their first lines, a model stops writing one, and its server must read them again.
    """
    return [
        each.with_parts(Text(text=each.preface + each.content))
        if FirstLine.of(each.preface).word
        else each
        for each in messages
    ]
