"""What a message asks to have attached, by a typed `@path`, `@"a name"` or `@address`."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from ponder.agents.text.clean import one_line

Origin = Literal["pasted", "picked"]
Origins = Mapping[str, Origin]
"""By name, the mentions that were not typed: they came in a paste, or from the completion list."""

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]+)"|((?:\\ |\S)*))')
_ADDRESS = re.compile(r"(?<![@\w/=])https?://[^\s<>\"`]+", re.IGNORECASE)
_LOOKS_LIKE_A_GLOB = re.compile(r"[\w.~/-]*\*[\w.*/{},-]*")
_ENDINGS = ".,;:!?'’”。，？"
_CURE = "To send it, use /attach or --attach."


class Note(NamedTuple):
    """Goes with a message in place of an attachment, to tell the user why there is none."""

    text: str


def mentions_in(
    text: str, folder: str | None = None, origins: Origins | None = None
) -> list[str | Note]:
    """An `@word` that names no file is left alone, as is all in code: it may be a decorator."""
    found: list[str | Note] = []
    for word in dict.fromkeys(_words_in(_CODE.sub(" ", text))):
        if name := _named(word, folder):
            typed = _without_ending(word)
            reason = _reason_against(typed, name, (origins or {}).get(typed), folder)
            note = Note(f"@{one_line(typed, 80)} {reason}, so it is only text. {_CURE}")
            found.append(note if reason else name)
    return list(dict.fromkeys(found))


def mention_names(text: str) -> list[str]:
    """The key in `Origins` of every `@`, even one in a word, which an edit may set free."""
    return [_without_ending(word) for word in _words_in(f"{text.replace('@', ' @')}\n{text}")]


@lru_cache(2)  # The app asks at each paint.
def addresses_in(text: str) -> list[str]:
    """Those that are only mentioned, with no `@`."""
    return list(dict.fromkeys(_without_ending(each) for each in _ADDRESS.findall(text)))


def in_the_folder(name: str, folder: str | None) -> str:
    """A name is looked for in the session's folder first, as citations give it from there."""
    is_plain = name.strip("/~.") and not name.startswith(("./", "../"))
    path = str(Path(folder, name)) + "/" * name.endswith("/") if folder and is_plain else name
    return path if os.path.exists(path) else name  # noqa: PTH110


def _reason_against(typed: str, name: str, origin: Origin | None, folder: str | None) -> str | None:
    from ponder.agents.material.selection import why_withheld  # Few messages need it.

    if origin is not None:
        return "came in a paste" if origin == "pasted" else None
    if os.path.isdir(name) and "/" not in typed:  # noqa: PTH112
        return "could be any word, though a folder has that name"
    return None if _ADDRESS.match(name) else why_withheld(name, folder)


def _words_in(text: str) -> list[str]:
    return [quoted or bare.replace("\\ ", " ") for quoted, bare in _MENTION.findall(text)]


def _named(word: str, folder: str | None) -> str | None:
    name = _without_ending(word)
    if _ADDRESS.match(name):
        return name
    for each in (in_the_folder(word, folder), in_the_folder(name, folder)):
        # Unlike pathlib's, these functions take any name that can be typed.
        path = os.path.expanduser(each.replace("\0", " "))  # noqa: PTH111
        if each.strip("/~.") and os.path.exists(path):  # noqa: PTH110
            return each
    return name if _is_a_glob_with_matches(name) else None


def _is_a_glob_with_matches(name: str) -> bool:
    """`@angular/*` and `@2*3` only look like globs."""
    from ponder.agents.material.selection import covered_by, working_folder

    is_a_glob = _LOOKS_LIKE_A_GLOB.fullmatch(name) and re.search(r"\w", name)
    return bool(is_a_glob) and any(covered_by(name, working_folder()))


def _without_ending(word: str) -> str:
    """Without the sentence's punctuation, and a bracket that it did not open itself."""
    word = word.rstrip(_ENDINGS)
    is_bracketed = word.endswith(")") and word.count(")") > word.count("(")
    return word[:-1].rstrip(_ENDINGS) if is_bracketed else word
