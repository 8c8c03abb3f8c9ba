"""The common units, so that 5 km is 5000 m and is not 5 miles."""

from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    measures: str
    size: Fraction


# By what they measure: each size, and its spellings. A plural in -s needs no entry.
_TABLE = {
    "length": {
        "0.001": "mm millimetre millimeter",
        "0.01": "cm centimetre centimeter",
        "1": "m metre meter",
        "1000": "km kilometre kilometer",
        "0.0254": "inch inches",
        "0.3048": "ft foot feet",
        "0.9144": "yd yard",
        "1609.344": "mi mile",
    },
    "mass": {
        "0.001": "mg milligram",
        "1": "g gram",
        "1000": "kg kilogram kilo",
        "28.349523125": "oz ounce",
        "453.59237": "lb pound",
    },
    "time": {
        "1": "s sec second",
        "60": "min minute",
        "3600": "h hr hour",
        "86400": "day",
        "604800": "week",
    },
    "calendar time": {"1": "month", "12": "yr year"},
    "volume": {"0.001": "ml millilitre milliliter", "1": "l litre liter"},
    "angle": {"1": "° degree"},
    "US money": {"0.01": "cent", "1": "$ dollar usd"},
}
_UNITS = {
    spelling: Unit(measures, Fraction(size))
    for measures, sizes in _TABLE.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
}
CHANGE_THE_NUMBER = {"k", "half", "third", "quarter", "fifth", "tenth", "plus", "pm", "p.m", "bc"}
"""Words that stand where a unit would: "two thirds" is not 2, and "4 pm" may be 16."""


def unit_named(word: str) -> Unit:
    """Any other word, such as "pears", is a unit that measures only itself."""
    singular = word.lower().removesuffix("s") if len(word) > 2 else word.lower()
    return _UNITS.get(word.lower()) or _UNITS.get(singular) or Unit(singular, Fraction(1))


def sizes_like(unit: Unit) -> list[Fraction]:
    return [Fraction(size) for size in _TABLE.get(unit.measures, ())]
