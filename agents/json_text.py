"""JSON from outside, and for outside."""

import json
import re
from typing import Any, TypeVar, cast

from ponder.agents.errors import BadInput
from ponder.agents.text import printable, well_formed

ValueT = TypeVar("ValueT")

_VALUE = re.compile(r"\S")


def parse_json(text: str) -> Any:
    """One JSON value, or a list of those on the lines of JSON Lines."""
    decoder, values, end = json.JSONDecoder(strict=False), [], 0
    try:
        while start := _VALUE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
        # Once more through the encoder, since an escape can spell a lone surrogate.
        values = json.loads(well_formed(json.dumps(values, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        raise BadInput(f"is not valid JSON: {error}.") from None
    except (RecursionError, ValueError):
        raise BadInput("is nested too deeply, or holds a number too long to read.") from None
    return values[0] if len(values) == 1 else values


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
