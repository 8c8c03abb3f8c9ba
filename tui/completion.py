"""What the word before the cursor could become: a command, an agent, a theme or a path."""

import os
import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import NamedTuple

from ponder.agents.config.saved_prompts import saved_prompts
from ponder.agents.models.settings import EFFORTS
from ponder.agents.runtime.team import Team
from ponder.tui.keymap import Keymap
from ponder.tui.theming import theme_names

_TAKE_A_PATH = ("attach", "folder", "save", "write", "import")
_MOST_ENTRIES = 5000


class Suggestion(NamedTuple):
    text: str
    """All that is before the cursor, once it is taken."""
    label: str
    note: str = ""
    is_path: bool = False
    is_guess: bool = False
    """Whether it matches only loosely, so that Enter takes it only once it is chosen."""


def suggestions(
    text: str, keymap: Keymap, team: Team, files_like: Callable[[str], list[str]]
) -> list[Suggestion]:
    """`text` is all that is before the cursor."""

    def among(choices: Mapping[str, str], typed: str, end: str = "") -> list[Suggestion]:
        start = text[: len(text) - len(typed)]
        fitting = (name for name in choices if name.casefold().startswith(typed.casefold()))
        return [Suggestion(start + name + end, name, choices[name]) for name in fitting]

    def agents() -> dict[str, str]:
        return {name: agent.description for name, agent in team.agents.items()}

    commands, other_names = keymap.commands, keymap.other_names
    if re.fullmatch(r"/[\w-]*", text):
        saved = {f"/{name}": "a saved prompt" for name in saved_prompts() if name not in commands}
        fitting = {name: commands[name] for name in sorted(commands) if name.startswith(text[1:])}
        if not fitting or text[1:] in other_names:
            fitting = {n: each for n, each in other_names.items() if n.startswith(text[1:])}
        return [
            Suggestion(
                f"/{name}" + " " * (" " in each.usage),
                each.usage.replace(each.command, name, 1),
                each.help,
            )
            for name, each in fitting.items()
            if f"/{name}" not in saved
        ] + among(saved, text, " ")
    if mention := re.search(r"(?<![^\s(])@([^\s@]{0,200})\Z", text[-300:]):
        named = among(agents(), text[1:], " ") if text == mention[0] else []
        return named + _mentioned_files(text, mention[1], files_like)
    if text.startswith("@") and (named := among(agents(), text[1:], " ")):  # It holds a space.
        return named
    if command := re.fullmatch(r"/([a-z]+) +(.*)", text):
        name = other_names[command[1]].command if command[1] in other_names else command[1]
        if name in ("agent", "hand"):
            return among(agents(), command[2])
        if name == "effort":
            return among(dict.fromkeys([*EFFORTS, "default"], ""), command[2])
        if name == "theme":
            return among(dict.fromkeys(theme_names(), ""), command[2])
        if name in _TAKE_A_PATH:
            return _paths(text, command[2]) or _paths(text, command[2].rpartition(" ")[2])
    word = re.search(r"(?<!\S)(?:\.\.?|~)/\S*\Z", text[-300:])
    return _paths(text, word[0]) if word else []


def _mentioned_files(
    text: str, typed: str, files_like: Callable[[str], list[str]]
) -> list[Suggestion]:
    if typed.startswith(("/", "~", "./", "../")):
        return _paths(text, typed)
    before = text[: len(text) - len(typed)]
    return [
        Suggestion(before + (f'"{name}" ' if " " in name else f"{name} "), name, is_guess=True)
        for name in files_like(typed)
    ]


def _paths(text: str, typed: str) -> list[Suggestion]:
    folder, start = os.path.split(typed)
    try:
        with os.scandir(os.path.expanduser(folder) or ".") as entries:  # noqa: PTH111
            names = sorted(
                entry.name + "/" * entry.is_dir()
                for entry in islice(entries, _MOST_ENTRIES)
                if entry.name.startswith(start) and (start or not entry.name.startswith("."))
            )
    except (OSError, ValueError):
        return []
    before = text[: len(text) - len(start)]
    return [Suggestion(before + name, name, is_path=True) for name in names if name.isprintable()]
