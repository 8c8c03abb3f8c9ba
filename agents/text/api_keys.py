"""What counts as an API key, and how one is kept out of stored and shown text."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

BLANK = "[key]"
"""Stands for a key that has no name, and in the journal for one that is to be put back."""

_CREDENTIAL_NAME = re.compile(
    r"((API|ACCESS|AUTH|MASTER|PRIVATE|SECRET)_?KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE
)
_POSSIBLE_NAME = re.compile(r"KEY$|SECRET", re.IGNORECASE)
_SECRET_SHAPE = re.compile(r"(?=.*[A-Za-z])(?=.*\d|.{20})\w[\w.+/=:~!@#$%^&*-]{7,}")
_RANDOM_PART = re.compile(r"\Ask-|(?=[^\W_]*\d)(?=[^\W_]*[A-Za-z])[^\W_]{12}")
_MASK = re.compile(r"\[key:([\w.-]+)\]")
_TELLING_START = 12  # This much of a key is blanked where a line was cut short within one.

KEY_VARIABLES: set[str] = set()
"""The variables that a config names as holding keys. Like the environment, this is process-wide."""
_REGISTERED: dict[str, str] = {}


def register_key(name: str, value: str) -> None:
    """Count as a key a secret that is not in the environment, such as a header of the config."""
    if could_be_secret(value):
        _REGISTERED[value] = re.sub(r"[^\w.-]", "_", name)


def could_be_secret(value: str) -> bool:
    """False for a number, a path, or a word such as `lm-studio` that stands in for a key."""
    return bool(_SECRET_SHAPE.fullmatch(value))


def is_key(name: str, value: str) -> bool:
    """Whether an environment variable holds a key.

    `OPENAI_API_KEY` does by its name. `CACHE_KEY` could be anything, so there the value must look
    random: `build-cache-v12` is no key.
    """
    if name in KEY_VARIABLES or _CREDENTIAL_NAME.search(name):
        return could_be_secret(value)
    return bool(
        _POSSIBLE_NAME.search(name) and could_be_secret(value) and _RANDOM_PART.search(value)
    )


def held_keys() -> dict[str, str]:
    """Each key that ponder knows, with the name of its variable."""
    names = (*_likely_names(tuple(os.environ)), *KEY_VARIABLES)
    values = ((name, os.environ.get(name, "").strip()) for name in names)
    return _REGISTERED | {value: name for name, value in values if is_key(name, value)}


@lru_cache(1)  # Every write to the store asks.
def _likely_names(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if _CREDENTIAL_NAME.search(name) or _POSSIBLE_NAME.search(name)]


def key_mask(name: str | None) -> str:
    return f"[key:{name}]" if name else BLANK


def key_masks_in(text: str) -> list[str]:
    """A type such as TypeScript's `[key:string]` is none, as no key has that name."""
    if not (found := _MASK.findall(text)):
        return []
    held = set(held_keys().values())
    named = (n for n in found if n in held or (n.isupper() and _CREDENTIAL_NAME.search(n)))
    return [key_mask(name) for name in dict.fromkeys(named)]


def without_keys(text: str, known: Iterable[str | None] = ()) -> str:
    """Mask the `known` secrets, and the keys that ponder knows."""
    unnamed = dict.fromkeys(each for each in known if each and len(each) >= 8)
    return _masked(text, unnamed | held_keys())


def _masked(text: str, names: Mapping[str, str | None]) -> str:
    for key in sorted(names, key=len, reverse=True):  # One key may be the start of another.
        if (start := key[:_TELLING_START]) in text:
            cut_short = rf"{re.escape(start)}[\w.+/=:-]{{0,{len(key)}}}(?=…)"
            text = re.sub(cut_short, mask := key_mask(names[key]), text.replace(key, mask))
    return text


def take_keys_out(text: str) -> tuple[str, list[str | None]]:
    """Blank out the keys, and list the variable behind each `[key]` for `put_keys_back`.

    A `[key]` that was in the text already is listed as None, so no text can ask for a key.
    """
    held = held_keys()
    if not (keys := {key: name for key, name in held.items() if key in text}):
        return _masked(text, held), []
    pattern = "|".join(map(re.escape, sorted([*keys, BLANK], key=len, reverse=True)))
    return re.sub(pattern, BLANK, text), [keys.get(found) for found in re.findall(pattern, text)]


def put_keys_back(text: str, names: Sequence[str | None]) -> str:
    """Undo `take_keys_out`. A key whose variable is no longer set stays masked."""
    if not names:
        return text
    keys = {name: key for key, name in held_keys().items()}
    values = (keys.get(name or "") or key_mask(name) for name in names)
    return re.sub(re.escape(BLANK), lambda _: next(values, BLANK), text)
