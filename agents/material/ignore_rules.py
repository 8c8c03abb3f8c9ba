"""The rules of .gitignore files, applied as git applies them: to one folder's entries at a time.

wcmatch translates the patterns. pathspec would also let `!docs/` match all that is within `docs`,
and so bring back files that another .gitignore excludes.
"""

import os
import re
import subprocess
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import regex

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.loading import read_regular_file
from ponder.agents.material.projects import repository_of

_BY_DEFAULT = "node_modules/\n__pycache__/\n.venv/\n.DS_Store"
_TRAILING_SPACES = re.compile(r"(?<![\\ ]) +$|(?<=\\ ) +$")
# Git matches nothing with a pattern that ends in a backslash, or leaves a bracket open.
_WELL_FORMED = regex.compile(r"(?:\\.|\[[!^]?+\]?+(?:\\.|\[:\w+:\]|[^\]\\])*+\]|[^\\\[])*+")


@dataclass(frozen=True)
class _Rule:
    """Neighbouring lines of one sort, joined into one pattern for speed."""

    pattern: regex.Pattern[str]
    ignores: bool
    folders_only: bool
    anchored: bool
    """Whether it matches the path from its file's folder, rather than the name alone."""


@dataclass(frozen=True)
class IgnoreRules:
    """The rules that hold within one folder."""

    files: tuple[tuple[str, tuple[_Rule, ...]], ...]
    """For each file, the nearest first: the path from its folder to here, and its rules."""

    @staticmethod
    def starting_at(folder: Path) -> "IgnoreRules":
        """The folder's own rules and the user's global ones, with none from its parents."""
        texts = [_text_of(_global_excludes(folder)), _BY_DEFAULT]
        return IgnoreRules(tuple(("", _parse(text)) for text in texts))._with_files_in(folder)

    @staticmethod
    def in_repository(folder: Path) -> "IgnoreRules | None":
        """The rules with those from above in its repository, or None if they ignore the folder."""
        top = repository_of(folder) or folder
        rules, reached = IgnoreRules.starting_at(top), top
        for name in folder.relative_to(top).parts:
            if rules.ignores(name, is_folder=True):
                return None
            reached /= name
            rules = rules.within(reached)
        return rules

    def within(self, child: Path) -> "IgnoreRules":
        """The rules for a folder that is directly in this one."""
        inherited = tuple((f"{path}{_as_bytes(child.name)}/", rules) for path, rules in self.files)
        return IgnoreRules(inherited)._with_files_in(child)

    def ignores(self, name: str, is_folder: bool) -> bool:
        name = _as_bytes(name)
        for path, rules in self.files:
            for rule in rules:
                if rule.folders_only and not is_folder:
                    continue
                try:
                    if rule.pattern.match(path + name if rule.anchored else name, timeout=2):
                        return rule.ignores
                except TimeoutError:
                    raise BadInput(f"A .gitignore pattern is too slow on {path}{name}.") from None
        return False

    def _with_files_in(self, folder: Path) -> "IgnoreRules":
        texts = [_text_of(folder / ".gitignore"), _excludes(folder)]
        return IgnoreRules((*(("", _parse(text)) for text in texts if text), *self.files))


def _as_bytes(text: str) -> str:
    """A character for each byte, since git's `?` matches one byte."""
    return text if text.isascii() else os.fsencode(text).decode("latin-1")


def _global_excludes(folder: Path) -> Path:
    with suppress(OSError):  # Git may not be installed.
        command = ["git", "config", "--path", "core.excludesFile"]
        said = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        if name := said.stdout.strip():
            return folder / os.fsdecode(name)
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")


def _excludes(folder: Path) -> str:
    """The text of info/exclude. In a worktree or a submodule, `.git` is a file that leads there."""
    git = folder / ".git"
    if (pointer := _text_of(git)).startswith("gitdir:"):
        git = folder / pointer.removeprefix("gitdir:").strip()
        git /= _text_of(git / "commondir").strip()
    return _text_of(git / "info" / "exclude")


def _text_of(path: Path) -> str:
    """Empty if there is no such file. One that cannot be read is an error, lest files leak."""
    try:
        if not path.is_file():
            return ""
    except OSError:
        return ""  # Its folder cannot be entered, so nothing in it can be read.
    data = read_regular_file(path, str(path), limits.SETTINGS_BYTES)
    return data.decode("utf-8-sig", "surrogateescape")


@lru_cache(maxsize=1_000)
def _parse(text: str) -> tuple[_Rule, ...]:
    """The rules of one file, with the last first, since the last that matches decides."""
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    lines = [
        _TRAILING_SPACES.sub("", line.removesuffix("\r")) for line in _as_bytes(text).split("\n")
    ]
    lines = [line for line in lines if line.strip("!/") and not line.startswith("#")]
    lines = [line for line in lines if _WELL_FORMED.fullmatch(line.removesuffix("/"))]
    rules = []
    for negated, run in groupby(reversed(lines), key=lambda line: line.startswith("!")):
        sorts: dict[tuple[bool, bool], list[str]] = defaultdict(list)
        for line in run:
            pattern = line.removeprefix("!").removesuffix("/")
            sort = line.endswith("/"), "/" in pattern
            if pattern.endswith("/**"):  # To git this is what the folder holds, and not itself.
                pattern += "/*"
            sorts[sort] += glob.translate(pattern.removeprefix("/"), flags=flags)[0]
        for (folders_only, anchored), patterns in sorts.items():
            joined = regex.compile("|".join(patterns) or "(?!)")
            rules.append(_Rule(joined, not negated, folders_only, anchored))
    return tuple(rules)
