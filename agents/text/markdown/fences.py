"""Mends fences: those within others, and those that a diff lacks.

A model puts a README in a ```markdown block, and a ```sh block in the README. CommonMark ends the
outer block where the inner one ends. With longer outer fences, every parser reads one block.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

_MARKDOWN = {"markdown", "md", "mdx", "gfm", "commonmark", "mkd", "rmd", "qmd", "quarto"}
_DOCUMENTS = _MARKDOWN | {"text", "txt", "plain", "plaintext", "prompt"}
_MAX_DEPTH = 4

_LIST_MARKER = r"(?:[-+*]|\d{1,9}[.)]) "
_LIST_ITEM = re.compile(rf" *{_LIST_MARKER}")
_FENCE = re.compile(rf"((?:[ \t>]|{_LIST_MARKER})*+)(`{{3,}}+(?!.*`)|~{{3,}})(.*)")
_GIT_HEADER = r"diff --git .+\n?(?:(?:index|old|new|deleted|similarity|rename|copy|Binary) .+\n?)*+"
_BARE_DIFF = re.compile(
    rf"^(?:{_GIT_HEADER}|--- .+\n\+\+\+ .+\n(?=@@)(?:\n*+[-+ @\\].*\n?)++)++", re.MULTILINE
)
_FENCE_LINE = re.compile("\n" + _FENCE.pattern)


@dataclass(frozen=True)
class _Fence:
    """A line that could open or close a block."""

    line: int
    margin: str
    marks: str
    info: str
    lean: int
    """1 if the lines around it suggest that it opens a block, -1 if that it closes one, or 0."""

    @property
    def column(self) -> int:
        return len(self.margin.expandtabs(4))

    @property
    def language(self) -> str:
        return _language(self.info)

    @property
    def can_close(self) -> bool:
        return not self.info and not self.margin.strip(" \t>")

    def is_like(self, opener: "_Fence") -> bool:
        """Whether it has the marks and the place to matter within the block of `opener`."""
        return (
            self.marks.startswith(opener.marks)
            and self.column < opener.column + 4
            and self.margin.count(">") == opener.margin.count(">")
        )


def with_fences_mended(text: str) -> str:
    if ("\n@@" in text or "diff --git " in text) and "```" not in text and "~~~" not in text:
        return _BARE_DIFF.sub(lambda diff: f"```diff\n{diff[0].rstrip()}\n```\n", text)
    return _lengthen_outer_fences(text)


def _lengthen_outer_fences(text: str) -> str:
    """Make the fences of each block that holds other blocks longer than theirs."""
    last = max(text.rfind("```"), text.rfind("~~~"))
    if last < 0:
        return text
    # Nothing after the line below the last fence matters, so a stream mostly hits the cache.
    rest = "".join(text[last:].split("\n", 2)[2:])
    return _lengthened(text[: len(text) - len(rest)]) + rest


@lru_cache(8)
def _lengthened(text: str) -> str:
    if _is_ordinary(text):
        return text
    lines = text.split("\n")
    fences, at = list(_fences(lines)), 0
    while at < len(fences):
        opener = fences[at]
        alike = (n for n in range(at + 1, len(fences)) if fences[n].is_like(opener))
        first = next((n for n in alike if fences[n].can_close), len(fences))
        end = _nested_end(fences, at)
        if end is not None and end > first and _keeps_margin(opener, fences[end - 1], lines):
            longest = max(len(fence.marks) for fence in fences[at : end + 1])
            for fence in (opener, *fences[end : end + 1]):
                marks = fence.marks[0] * (longest + 1)
                lines[fence.line] = lines[fence.line].replace(fence.marks, marks, 1)
            at = end + 1
        else:
            at = first + 1
    return "\n".join(lines)


def _is_ordinary(text: str) -> bool:
    """A quick look, enough for most replies: whether each fence is closed by the next."""
    found = _FENCE_LINE.findall("\n" + text)
    if any(b != (a[0], a[1], "") for a, b in zip(found[::2], found[1::2], strict=False)):
        return False
    before_bare = (a[2] for a, b in pairwise(found[::2]) if not b[2].strip())
    return _DOCUMENTS.isdisjoint(map(_language, before_bare))


def _language(info: str) -> str:
    return "".join(re.findall(r"\w+", info.lower())[:1])


def _fences(lines: Sequence[str]) -> Iterator[_Fence]:
    is_in_list = False
    for number, line in enumerate(lines):
        if line.startswith(("    ", "\t")) and not is_in_list:  # This is indented code.
            continue
        is_in_list = bool(_LIST_ITEM.match(line)) or (is_in_list and not line[:1].strip())
        if found := _FENCE.match(line):
            above = lines[number - 1].strip(" \t>") if number else ""
            below = "".join(lines[number + 1 : number + 2]).strip(" \t>")
            is_introduced = not above or above.rstrip("*").endswith((":", "："))
            is_last = not below or bool(_FENCE.match(below))
            yield _Fence(number, found[1], found[2], found[3].strip(), is_introduced - is_last)


def _nested_end(fences: Sequence[_Fence], at: int) -> int | None:
    """The index of the fence that closes `fences[at]`, if those between open and close in pairs.

    A block of Markdown may still be open, as it is while it streams: then the index is past the
    last. Any other block that does not close is more likely one whose author forgot to close it.
    """
    opener, depth = fences[at], 0
    may_hold_bare = opener.language in _DOCUMENTS
    for number in range(at + 1, len(fences)):
        fence = fences[number]
        if not fence.is_like(opener):
            continue
        if fence.column > opener.column and not depth:
            # It belongs to a list in a README, or to a line of context in a diff.
            if opener.language in _MARKDOWN and not _is_paired(fences, number):
                return None
            may_hold_bare = True
        elif not fence.can_close:
            depth, may_hold_bare = depth + 1, True
        elif depth:
            depth -= 1
        elif may_hold_bare and _opens_bare_block(fence, fences[number + 1 : number + 2]):
            depth = 1
        else:
            return number
        if depth > _MAX_DEPTH:
            return None
    return len(fences) if opener.language in _MARKDOWN else None


def _is_paired(fences: Sequence[_Fence], at: int) -> bool:
    """Whether an indented fence is one of a pair, and not a closer that is out of line."""
    fence = fences[at]
    return any(each.column == fence.column for each in fences[at - 1 : at + 2 : 2])


def _opens_bare_block(fence: _Fence, following: Sequence[_Fence]) -> bool:
    """Whether a fence with no language looks more like an opener than the next one does."""
    return any(
        each.is_like(fence) and each.can_close and fence.lean > each.lean for each in following
    )


def _keeps_margin(opener: _Fence, last: _Fence, lines: Sequence[str]) -> bool:
    """A line that leaves the opener's list item or quote ends its block, whatever the fences."""
    margin = re.sub(r"[^\s>]", " ", opener.margin)
    inside = lines[opener.line + 1 : last.line + 1]
    return all(line.startswith(margin) or line.strip() == margin.strip() for line in inside)
