"""Two answers to a schema, field by field."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from pydantic import JsonValue

from ponder.agents.citations.lines import without_citations
from ponder.agents.files.json_text import values_under
from ponder.agents.runtime.scope import Scope

_FENCED = re.compile(r"^```(?:json)?[ \t]*\n(.*?)\n```[ \t]*$", re.DOTALL | re.MULTILINE | re.I)
_ANSWER_LINE = re.compile(r"(?:\A|\n)Answer:[^\n]*\Z")


class Difference(NamedTuple):
    path: str
    ours: JsonValue
    theirs: JsonValue
    is_certain: bool
    """False for free text, and for the order of a list, which may mean the same."""


def json_in(text: str) -> str | None:
    """The JSON that a reply gives, bare or in its only fence."""
    text, fenced = without_citations(text).strip(), _FENCED.findall(text)
    bare = [_ANSWER_LINE.sub("", text), text.removeprefix("Answer:")]
    for each in [*bare, *fenced] if len(fenced) == 1 else bare:
        with suppress(ValueError, RecursionError):
            json.loads(each)
            return str(each.strip())
    return None


def differences(scope: Scope, one: str, other: str) -> list[Difference] | None:
    """None unless JSON was asked for, and both gave it."""
    format = scope.response_format
    if not (format and (ours := json_in(one)) and (theirs := json_in(other))):
        return None
    lists = (each for each in values_under("enum", format.definition) if isinstance(each, list))
    choices = [choice for each in lists for choice in each]
    found = _differences("", json.loads(ours), json.loads(theirs), choices)
    return sorted(found, key=lambda each: not each.is_certain)


def sides_of(found: list[Difference]) -> tuple[str, str]:
    """What each answer says in these fields."""

    def line(path: str, value: JsonValue) -> str:
        return f"{path.removeprefix('.') or 'answer'}: {json.dumps(value, ensure_ascii=False)}"

    ours = "; ".join(line(each.path, each.ours) for each in found)
    return ours, "; ".join(line(each.path, each.theirs) for each in found)


def _differences(
    path: str, ours: JsonValue, theirs: JsonValue, choices: list[JsonValue]
) -> Iterator[Difference]:
    def are_free(*values: JsonValue) -> bool:
        return all(isinstance(each, str) and each not in choices for each in values)

    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from _differences(f"{path}.{key}", ours.get(key), theirs.get(key), choices)
    elif isinstance(ours, list) and isinstance(theirs, list):
        is_reordered = sorted(map(_canonical, ours)) == sorted(map(_canonical, theirs))
        if ours != theirs and (is_reordered or (ours and theirs and are_free(*ours, *theirs))):
            yield Difference(path, ours, theirs, is_certain=False)
            return
        for index, pair in enumerate(zip_longest(ours, theirs)):
            yield from _differences(f"{path}[{index}]", *pair, choices)
    elif ours != theirs or isinstance(ours, bool) != isinstance(theirs, bool):
        yield Difference(path, ours, theirs, is_certain=not are_free(ours, theirs))


def _canonical(value: JsonValue) -> str:
    return json.dumps(value, sort_keys=True)
