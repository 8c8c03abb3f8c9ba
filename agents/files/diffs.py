"""Reads unified diffs as models write them. What cannot be applied is refused, never skipped.

The libraries for this trust a hunk's counts, and drop its further lines without a word. Models
get the counts wrong, or give none.
"""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ponder.agents.errors import BadInput
from ponder.agents.text.clean import one_line, printable
from ponder.agents.text.markdown.dialect import CODE_TOKENS, blocks_of

_NO_FILE = "/dev/null"
_RANGES = r"(?: *-(?P<line>\d{1,9})(?P<no_lines>,0\b)?)?(?:[^@\n]*@@|[-+\d,. ]*)"
_LINE = re.compile(
    r"(?:--- (?P<old>.+)\n\+\+\+ (?P<new>.+)(?=\n+(?:@@|diff |--- |\Z))"
    r"|diff --git (?P<git>.+)"
    r"|(?P<event>new file|deleted file|new|old) mode (?P<mode>\d+).*"
    rf"|(?P<hunk>@@){_RANGES}(?P<heading>.*)"
    r"|(?P<ignored>diff -|index \w+\.\.|dissimilarity index ).*"
    r"|.*)\n"
)
_SAME_NAME_TWICE = re.compile(r'("?)(?:\w/)?(.+)\1 \1(?:\w/)?\2\1')
_ESCAPE = re.compile(rb'\\([0-3][0-7]{2}|["\\])')
_UNSUPPORTED = {
    "renames or copies a file": r"(?:rename|copy) (?:from|to) ",
    "changes a binary file": r"Binary files .* differ|GIT binary patch",
    "changes a link or a submodule": r"(?:(?:new|old|deleted)(?: file)? mode|index \S+) 1[26]0000",
    "is that of a merge": r"diff --(?:cc|combined) |@@@",
    "names a file without its lines": r"Only in .+: ",
}
_MARKERS = r"@@(?: |$)|diff --git |rename from |\*\*\* \w+ File: "
_SIGN_OF_A_DIFF = re.compile(rf"^(?:{_MARKERS}|--- .+\n\+\+\+ )", re.MULTILINE)
_PART_OF_A_DIFF = re.compile(rf"^(?:{_MARKERS}|\+|-[^-\s]|-\s\s).*", re.MULTILINE)


class Row(NamedTuple):
    sign: str
    text: str


@dataclass
class Hunk:
    line: int | None
    says_it_only_adds: bool
    heading: str
    """What follows its `@@`, which is mostly the function that it is in."""
    rows: list[Row] = field(default_factory=list)
    ends_bare: set[str] = field(default_factory=set)
    """The signs of the rows that are said to have no newline."""

    @property
    def start(self) -> int | None:
        """The index at which it says that it starts. One that only adds names the line before."""
        if self.says_it_only_adds or self.line is None:
            return self.line
        return max(self.line - 1, 0) if any(row.sign != "+" for row in self.rows) else None


@dataclass
class FileDiff:
    name: str = ""
    creates: bool = False
    deletes: bool = False
    executable: bool | None = None
    hunks: list[Hunk] = field(default_factory=list)


def diffs_in(reply: str) -> list[str]:
    """The blocks of code that are diffs, provided that no part of a diff stands outside them."""
    diffs = []
    for token in blocks_of(reply):
        if token.type in CODE_TOKENS:
            if token.info.strip() in ("diff", "patch") or _SIGN_OF_A_DIFF.search(token.content):
                diffs.append(token.content)
        elif _SIGN_OF_A_DIFF.search(token.content) or (
            diffs and (token.markup == "+" or _PART_OF_A_DIFF.search(token.content))
        ):
            raise BadInput(
                "Part of a diff stands outside the blocks of code. "
                "Ask for all of it in one block, or apply one block by its number."
            )
    return diffs


def read_diff(text: str) -> list[FileDiff]:
    for what, pattern in _UNSUPPORTED.items():
        if found := re.search(f"^(?:{pattern}).*", text, re.MULTILINE):
            raise BadInput(f"The diff {what} ({one_line(found[0], 80)}). Use `git apply`.")
    files = [FileDiff()]
    for line in _LINE.finditer(text.rstrip("\n") + "\n"):
        file, row = files[-1], line[0].removesuffix("\n")
        if line["git"] or line["old"] or line["mode"]:
            _read_header(line, files)
        elif line["hunk"]:
            number = int(line["line"]) if line["line"] else None
            file.hunks.append(Hunk(number, bool(line["no_lines"]), line["heading"].strip()))
        elif line["ignored"] or (row.startswith("index ") and not file.hunks):
            continue
        elif file.hunks:
            _add_row(file.hunks[-1], row)
        elif _PART_OF_A_DIFF.match(row) or (file.name and row.strip()):
            raise BadInput(f"The diff has a line outside any file's hunks: {one_line(row, 60)}")
    for file in files:
        _finish(file)
    return files


def _read_header(line: re.Match[str], files: list[FileDiff]) -> None:
    """git spreads a file's header over several lines, any of which a model may leave out."""
    file, name = files[-1], ""
    if line["git"]:
        same = _SAME_NAME_TWICE.fullmatch(line["git"].strip())
        name = _unquoted(same[1] + same[2] + same[1] if same else line["git"])
    elif line["old"]:
        old, new = _names(line["old"], line["new"])
        name = old if new == _NO_FILE else new
    if file.hunks or (file.name and name not in ("", file.name)):
        files.append(file := FileDiff())
    file.name = name or file.name
    file.creates |= line["event"] == "new file" or bool(line["old"] and old == _NO_FILE)
    file.deletes |= line["event"] == "deleted file" or bool(line["old"] and new == _NO_FILE)
    if line["event"] in ("new file", "new"):
        file.executable = line["mode"][-3:].startswith(("7", "5"))


def _names(old: str, new: str) -> tuple[str, str]:
    old, new = (_unquoted(name.partition("\t")[0].strip()) for name in (old, new))
    if old.startswith(("a/", _NO_FILE)) and new.startswith(("b/", _NO_FILE)):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
        if old != new and _NO_FILE not in (old, new):
            raise BadInput(f"The diff renames a file ({old} to {new}). Use `git apply`.")
    return old, new


def _unquoted(name: str) -> str:
    """git quotes a name that is not plain ASCII, and writes its bytes in octal."""
    if not name.startswith('"'):
        return name
    quoted = name[1:].removesuffix('"').encode()
    if b"\\" in _ESCAPE.sub(b"", quoted):
        raise BadInput(f"The diff has a name that is not plain text: {name}")
    return os.fsdecode(_ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if m[1][1:] else m[1], quoted))


def _add_row(hunk: Hunk, row: str) -> None:
    if row.startswith("\\ ") and hunk.rows:
        hunk.ends_bare.add(hunk.rows[-1].sign)
    elif row.startswith((" ", "+", "-")):
        hunk.rows.append(Row(row[0], row[1:]))
    else:  # Context that has lost its space. If it is anything else, it will fit nowhere.
        hunk.rows.append(Row(" ", row))


def _finish(file: FileDiff) -> None:
    if not file.name:
        raise BadInput("A diff names no file. Ask for a unified diff, with its files' names.")
    if printable(file.name) != file.name:
        raise BadInput(f"The diff has a name that is not plain text: {file.name!r}")
    file.hunks = [hunk for hunk in file.hunks if any(row != (" ", "") for row in hunk.rows)]
    edits = any(row.sign != " " for hunk in file.hunks for row in hunk.rows)
    if not (edits or file.creates or file.deletes or file.executable is not None):
        raise BadInput(f"The diff names {file.name}, but shows no change to it.")
