"""Looks up the options of an answer's shell commands in this machine's manual, and runs nothing.

An option that is not there fails the answer. That all are there does not show that it is right.
"""

import asyncio
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ponder.agents.checks.check import Answer
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.shape import code_of
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.format import listed

_SHELLS = ("sh", "bash", "zsh", "fish", "shell", "console")
_SYSTEMS = {
    "darwin": r"mac(?:os|book)?|os ?x|homebrew",
    "linux": r"linux|gnu|ubuntu|debian|fedora|centos|rhel",
    "other": r"(?:free|open|net)?bsd|solaris|aix|busybox|alpine|windows|powershell|android",
}
_BEFORE_A_COMMAND = {"sudo", "time", "nohup", "exec", "do", "then", "else", "if", "while", "!", "$"}
# Built into shells, or with operands that look like options.
_NOT_LOOKED_UP = {"echo", "printf", "test", "kill", "pkill", "killall", "pwd", "chmod", "expr"}
_ENDS_THE_OPTIONS = {"--", "-exec", "-execdir", "-ok"}
_OPTION = re.compile(r"--[A-Za-z][\w-]*(?==|\Z)|-[A-Za-z](?![\w-]*-\d)[A-Za-z-]*")
_NAME = re.compile(r"[a-z][\w.+-]*")
_RUNS_ANOTHER = re.compile(r"(?i)\b(?:(?:sub)?command|cmd|program|prog|script|utility|arg\w*s?)\b")
_OTHERS_OPTIONS = re.compile(r"<\w+[ -]options>")
_MOST_COMMANDS = 30


async def manual(step: Turn, answer: Answer) -> CheckResult | None:
    commands = [words for block in code_of(answer.text, _SHELLS) for words in commands_in(block)]
    # The user's own command is quoted to be talked about.
    commands = [words for words in commands if " ".join(words) not in " ".join(step.prompt.split())]
    others = "|".join(names for system, names in _SYSTEMS.items() if system != sys.platform)
    is_for_another = re.search(rf"(?i)\b(?:{others})\b", f"{step.prompt}\n{answer.text}")
    if not commands or is_for_another or not step.team.is_on_the_users_machine:
        return None

    def look_up() -> Any:
        return [found for words in commands[:_MOST_COMMANDS] if (found := unknown_options(words))]

    found = await step.effects.run(("manual", commands), lambda: asyncio.to_thread(look_up))
    if not found:
        return None
    with open_node(step, "manual") as node:
        faults = list(
            dict.fromkeys(f"`{page} {each}`" for page, unknown in found for each in unknown)
        )
        pages = f"Looked up: {', '.join(dict.fromkeys(f'man {page}' for page, _ in found))}."
        if faults:
            detail = f"Your man pages have no {listed(faults, most=2)}."
            return shown(node, CheckResult("failed", detail, "manual", pages))
        detail = "Its options are in your man pages, but it was not run."
        return shown(node, CheckResult("unknown", detail, "manual", pages))


def commands_in(block: str) -> Iterator[list[str]]:
    """The words of each simple command that has options. Quoted words keep their quotes."""
    lines = block.replace("\\\n", " ").split("\n")
    typed = [line for line in lines if line.startswith("$ ")] or lines  # The rest is then output.
    for line in typed:
        lexer = shlex.shlex(line, punctuation_chars="();|&`")
        lexer.whitespace_split = True
        words: list[str] = []
        with suppress(ValueError):  # A quote that goes on in the next line.
            for word in [*lexer, ";"]:
                if not word.strip("();|&`"):
                    if any(map(_OPTION.match, words)) and _NAME.fullmatch(words[0]):
                        yield words
                    words = []
                elif words or not (word in _BEFORE_A_COMMAND or re.match(r"\w+=", word)):
                    words.append(word)
        if "<<" in line:  # What follows is a document.
            return


def unknown_options(words: list[str]) -> tuple[str, list[str]] | None:
    """The command's name and the options that its page lacks. None if no page can tell."""
    name, *rest = words
    if name in _NOT_LOOKED_UP or not (page := _page(name)):
        return None
    # As `git remote add` has the page git-remote.
    while rest and _NAME.fullmatch(rest[0]) and (own := _page(f"{name} {rest[0]}")):
        name, page, rest = f"{name} {rest[0]}", own, rest[1:]
    if len(re.findall(r"(?m)^\s+--?[A-Za-z]", page)) < 3:  # It leaves its options to another text.
        return None
    synopsis = re.search(r"(?ms)^SYNOPSIS$(.*?)^\S", page)
    if synopsis and _OTHERS_OPTIONS.search(synopsis[1]):
        return None
    runs_another = not synopsis or _RUNS_ANOTHER.search(synopsis[1])
    unknown, takes_a_value = [], False
    for word in rest:
        option = None if takes_a_value else _OPTION.match(word)
        if word in _ENDS_THE_OPTIONS or (runs_another and not word.startswith("-")):
            break
        if option and not _is_in(page, option[0]):
            unknown.append(option[0])
        takes_a_value = bool(option and option[0] == word and _takes_a_value(page, word))
    return name, unknown


def _is_in(page: str, option: str) -> bool:
    if option.startswith("--"):  # It may be shortened, or negated.
        bare = re.escape(option[2:].removeprefix("no-"))
        return bool(re.search(rf"--(?:\[no-?\]-?|no-)?{bare}", page))
    if re.search(rf"(?<![\w-])-?{re.escape(option)}(?![\w-])", page):
        return True
    if any(map(option.startswith, re.findall(r"(?<!\S)(-[a-z]{3,})[A-Z]+\b", page))):  # -newerXY
        return True
    for letter in option[1:]:  # Several in one word, of which the last may have its value there.
        if not re.search(rf"(?<![\w-])-{letter}(?![a-z-])|\[-\w*{letter}\w*\]", page):
            return False
        if _takes_a_value(page, f"-{letter}"):
            break
    return True


def _takes_a_value(page: str, option: str) -> bool:
    """As the page lists `-o file`, `-o<file>` or `-o, --output=FILE`."""
    entry = rf"(?m)^ +(?:-\S+, )*{re.escape(option)}(?:, -[\w-]+)*"
    return bool(re.search(rf"{entry}(?:[=<\[]| ?[<\[{{]| [\w.:=-]+(?:$|,|  |[\[=]))", page))


def _page(command: str) -> str:
    """As plain text, in English, with no word broken. Empty if there is none."""
    plain = {"MANWIDTH": "5000", "MANPAGER": "cat", "LC_ALL": "C", "MAN_KEEP_FORMATTING": ""}
    with suppress(OSError, subprocess.SubprocessError):
        page = subprocess.run(
            ["man", "-S", "1:8", command.replace(" ", "-")],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | plain,
            timeout=10,
        )
        return re.sub(r".\x08|\x1b\[[\d;]*m", "", page.stdout.decode(errors="replace"))
    return ""
