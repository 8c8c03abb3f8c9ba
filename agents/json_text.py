"""JSON from outside."""

import json
import re
from typing import Any

from ponder.agents.errors import BadInput
from ponder.agents.text import well_formed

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
