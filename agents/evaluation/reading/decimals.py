"""Answers in a CSV file that was saved where a comma is the decimal point."""

import re
from collections.abc import Iterable

from ponder.agents.errors import BadInput
from ponder.agents.material.tables.columns import number_in

_NUMBER = re.compile(r"([-−+]?[$€£]?)(\d[\d.,]*\d)((?:[eE][-+]?\d+)?(?:\s?[^\d\s.,][^\d]*)?)")


def decimal_mark(answers: Iterable[tuple[str, str]]) -> str:
    """Return "comma" or "point" for the places and answers of a file with semicolons.

    0,625 and 2.5 each show it. 1,250 does not, and is refused unless another answer does.
    """
    shown, unclear = set[str](), []
    for place, answer in answers:
        readings = _readings(answer)
        if len(set(readings.values())) == 2:
            unclear.append((place, answer))
        elif len(readings) == 1:
            shown.update(readings)
    if unclear and len(shown) != 1:
        place, answer = unclear[0]
        raise BadInput(
            f'{place} has the answer "{answer}", which is ambiguous: its mark may be for decimals '
            "or for thousands. Add --decimal comma or --decimal point."
        )
    return "comma" if "," in shown else "point"


def with_decimal_point(answer: str) -> str:
    """Rewrite "1.234,5 kg" as "1234.5 kg". Any other answer stays as it is."""
    return _readings(answer).get(",", answer)


def _readings(answer: str) -> dict[str, str]:
    """As it would be written with a point, by each decimal mark that it may have."""
    if not ((parts := _NUMBER.fullmatch(answer)) and (number := number_in(parts[2]))):
        return {}
    return {mark: parts[1] + digits + parts[3] for mark, digits in number.readings.items()}
