"""What the child process of `algebra.py` runs."""

from dataclasses import replace
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify
from math_verify.errors import TimeoutException

_USUAL = LatexExtractionConfig()
# math-verify would take the letters of 5t and 5s for units, and find the two equal.
_LATEX = replace(_USUAL, normalization_config=replace(_USUAL.normalization_config, units=False))
_DECIMALS = 12  # With its usual 6, all small numbers are equal.


def are_equal(key: str, answer: str) -> bool | None:
    try:
        [wanted], [said] = (
            parse(rf"\boxed{{{each}}}", [_LATEX], "no_fallback", "first_match")
            for each in (key, answer)
        )
        options = {"allow_set_relation_comp": True, "raise_on_error": True}
        if verify(wanted, said, float_rounding=_DECIMALS, **options):
            return True
        # math-verify's "no" only means that it found no proof. A decimal may be rounded.
        if "." in key + answer or _variables(wanted) != _variables(said):
            return None
        # Whether √(x²) is x depends on what x may be, which only the question tells.
        outcomes = {_are_equal_if(kind, wanted, said) for kind in ("real", "positive")}
        return outcomes.pop() if len(outcomes) == 1 else None
    except (Exception, TimeoutException):
        return None


def _variables(formula: Any) -> set[str]:
    return {symbol.name for symbol in formula.free_symbols} - {"i"}


def _are_equal_if(kind: str, *formulas: Any) -> bool | None:
    """This raises an error for what sympy cannot compare, such as a pair with an interval."""

    def variable(symbol: Any) -> Any:
        return sympy.I if symbol.name == "i" else sympy.Symbol(symbol.name, **{kind: True})

    one, other = (each.replace(lambda part: part.is_Symbol, variable) for each in formulas)
    if one.is_Relational:
        one, other = (each.as_set() for each in formulas)
    if isinstance(one, sympy.Interval) and isinstance(other, sympy.Interval):
        return bool(one == other)
    same: bool | None = one.equals(other)
    return same
