"""JSON from outside, and for outside."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar, cast

from ponder.agents import limits
from ponder.agents.errors import BadInput, syntax_hint
from ponder.agents.text.clean import printable, well_formed

ValueT = TypeVar("ValueT")

TOO_DEEP = f"is nested more than {limits.NESTING} levels deep."

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\ud800-\udfff]")


class _Punctuation(NamedTuple):
    opening: re.Pattern[str]
    between: re.Pattern[str]
    closing: re.Pattern[str]


_LINES = _Punctuation(*map(re.compile, [r"\s*+(?=\S)", r"\s*+(?=\S)", r"\s*"]))
_LIST = _Punctuation(*map(re.compile, [r"\s*\[\s*(?=\{)", r"\s*,\s*", r"\s*\]\s*"]))


def parse_json(text: str, most_values: int = limits.JSON_VALUES) -> Any:
    """One JSON value, or a list of those on the lines of JSON Lines."""
    if not (values := list(_values(text, most_values, _LINES))):
        raise BadInput("is empty.")
    return values[0] if len(values) == 1 else values


def json_objects(text: str, most_values: int = limits.JSON_VALUES) -> Iterator[Any]:
    """The items of a list of objects, or else the values on its lines, each parsed when wanted."""
    return _values(text, most_values, _LIST if is_a_list_of_objects(text) else _LINES)


def is_a_list_of_objects(text: str) -> bool:
    return bool(_LIST.opening.match(text))


def _values(text: str, most_values: int, around: _Punctuation) -> Iterator[Any]:
    # Each value takes some fifty bytes of memory, though it may take only two of the text.
    if sum(map(text.count, ",[{\n")) > most_values:
        raise BadInput(f"has more than {most_values:,} values and lines. Split it.")
    decoder, gap, end = json.JSONDecoder(strict=False), around.opening.match(text), 0
    try:
        while gap:
            value, end = decoder.raw_decode(text, gap.end())
            if is_too_deep(value):
                raise RecursionError
            yield well_formed_value(value) if _SURROGATE.search(text, gap.end(), end) else value
            gap = around.between.match(text, end)
        if not around.closing.fullmatch(text, end):
            raise json.JSONDecodeError("Expecting ',' or the end of the list", text, end)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"is not valid JSON: {error}.{syntax_hint(text[error.pos : error.pos + 3])}"
        ) from None
    except ValueError:
        raise BadInput("holds a number too long to read.") from None
    except RecursionError:
        raise BadInput(TOO_DEEP) from None


def is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(limits.NESTING + 1):
        if not (holders := [each for each in level if isinstance(each, (dict, list))]):
            return False
        level = [
            item for each in holders for item in (each.values() if isinstance(each, dict) else each)
        ]
    return True


def values_under(key: str, value: object) -> Iterator[Any]:
    """Of this key, at any depth."""
    if isinstance(value, dict) and key in value:
        yield value[key]
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from values_under(key, part)


def well_formed_value(value: ValueT) -> ValueT:
    """The value without lone surrogates, which the store cannot hold."""
    match value:
        case str():
            return cast(ValueT, well_formed(value))
        case list():
            return cast(ValueT, list(map(well_formed_value, value)))
        case dict():
            return cast(
                ValueT, {well_formed_value(k): well_formed_value(v) for k, v in value.items()}
            )
    return value


def readable_json(value: object) -> str:
    """Indented, with letters as they are, and with escapes for all that a terminal would obey."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    unfit = {char for char in set(text) if printable(char) != char}
    return text.translate({ord(char): f"\\u{ord(char):04x}" for char in unfit}) if unfit else text
