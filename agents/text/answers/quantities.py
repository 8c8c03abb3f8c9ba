"""Reads numbers as people write them, with their scale and unit, and compares two of them."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

from ponder.agents.text.answers.final_answer import QUALIFIER
from ponder.agents.text.answers.latex import TEXT_COMMAND, without_typesetting
from ponder.agents.text.answers.number_words import with_digits
from ponder.agents.text.answers.units import CHANGE_THE_NUMBER, Unit, sizes_like, unit_named
from ponder.agents.text.answers.verdict import Verdict

_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALES |= {"万": 4, "亿": 8, "億": 8}
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![A-Za-z\d)\]}}%])-|\b(?:minus|negative)\ )?(?P<currency>[$€£¥₹])?
    (?<![A-Za-z\d_])(?<!\d\.)
    (?: (?:(?P<whole>\d{{1,30}})\ (?:and\ )?)?(?P<top>\d{{1,99}})\.?\ ?/\ ?
          (?P<bottom>[1-9]\d{{0,99}})(?![\d/]|[.,]\d)
      | (?P<grouped>[1-9]\d{{0,2}}(?:,\d{{2,3}}){{0,30}},\d{{3}}(?:\.\d{{1,99}})?)(?!\d)
      | (?P<with_comma>(?<!\d,)(?:\d{{1,3}}(?:\.\d{{3}}){{1,9}}|\d{{1,30}}),\d{{1,30}})(?![,.]?\d)
      | (?P<plain>\d{{0,99}}\.\d{{1,99}}|\d{{1,999}}) )
    (?: (?:e|\ ?(?:\\times|\\cdot|[x×*·])\ ?10\ ?(?:\^|\*\*)[{{(]?\ ?)
          (?P<exponent>[-+]?\d{{1,3}})(?!\d)[}})]?
      | \ ?(?P<scale>{"|".join(_SCALES)})(?![a-z]) )?
    (?P<percent>\ ?(?:%|per\ ?cent\b))?
    (?=(?:\ ?\(?(?P<unit>°(?:\ ?[CF]\b)?|[^\W\d]+(?:[/.][a-z]+|\^\{{?-?\d)?))?)""",
    re.VERBOSE | re.IGNORECASE,
)
_SMALL_FRACTION = re.compile(r"\\frac\s*(?:\{\s*(-?\d+)\s*\}|(\d))\s*(?:\{\s*(\d+)\s*\}|(\d))")
_BEFORE_A_NUMBER = re.compile(
    r"(?:about|approximately|[a-z][a-z_\d]{0,2} ?=|[≈+]|in)? ?", re.IGNORECASE
)
# "(pears)", "km per hour", "°C" and "个" may follow a number. "x" and "Angry Men" may not.
_AFTER_A_NUMBER = re.compile(
    r" ?(?:°(?: ?[CF])?|st|nd|rd|th|[€£¥₹]|[^\x00-\x7f\u0370-\u03ff√∞]{1,3})?"
    r"| \((?![a-z][-+)])(?:[$%°]|[^\W\d])[\w ./'-]*\)"
    r"| (?:(?!pi\b)[a-z]{2,}|[ghlmsLVWJNK]|[A-Z]{2,3})(?:\^\{?-?\d\}?)?"
    r"(?:[ /][a-z]+(?:\^\{?-?\d\}?)?){0,2}"
)
_SAME_IF_ROUNDED = Fraction(2, 1000)


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    precision: Fraction
    """The worth of its last digit if it may have been rounded, and else 0."""
    is_percent: bool
    unit: Unit | None
    digits: str
    """The "15" of "1.5 million"."""


def with_plain_numbers(text: str) -> str:
    r"""Rewrite `\frac{1}{2}`, "½" and `5\text{ km}` as `quantities_in` reads them."""
    text = TEXT_COMMAND.sub(r" \1", without_typesetting(text))
    text = re.sub(r"(?<=\d)(?=\\frac|[¼-¾⅐-⅞])", " ", text)
    text = _SMALL_FRACTION.sub(lambda it: f"{it[1] or it[2]}/{it[3] or it[4]}", text)
    text = unicodedata.normalize("NFKC", text).replace("⁄", "/").replace("--", "")
    return re.sub(" +", " ", text).strip()


def quantities_in(text: str) -> list[Quantity]:
    return [_quantity(found) for found in _NUMBER.finditer(text)]


def as_quantity(answer: str) -> Quantity | None:
    """Return the number if the answer is no more than one, such as "$5", "7 (pears)" or "x = 2"."""
    text = with_digits(with_plain_numbers(answer)).rstrip(".")
    if answer.count("$") == 1:  # It is no delimiter of LaTeX.
        text = re.sub(r"(?=\.?\d)", "$", text, count=1)
    if re.fullmatch(r"-?\d{1,3}(?: \d{3})+(?:[.,]\d+)?", text):
        text = text.replace(" ", "")
    found = _NUMBER.search(text)
    if not found or not _BEFORE_A_NUMBER.fullmatch(text[: found.start()]):
        return None
    rest = text[found.end() :]
    is_alone = _AFTER_A_NUMBER.fullmatch(rest) and not QUALIFIER.search(rest)
    return _quantity(found) if is_alone else None


def compare_quantities(said: Quantity, key: Quantity) -> Verdict:
    factors = [Fraction(1)]
    if said.unit and key.unit:
        if said.unit.measures != key.unit.measures:  # As with 20 °C and 68 °F.
            return Verdict.UNDECIDED
        factors = [said.unit.size / key.unit.size]
    elif (unit := said.unit or key.unit) and unit.measures in CHANGE_THE_NUMBER:
        return Verdict.UNDECIDED
    if said.is_percent != key.is_percent:  # 25% is both 25 and 0.25.
        factors.append(Fraction(1, 100) if said.is_percent else Fraction(100))
    verdict = Verdict.best(_compare(said, key, factor) for factor in factors)
    if verdict is Verdict.WRONG and _may_be_on_another_scale(said, key):
        return Verdict.UNDECIDED
    return verdict


def _may_be_on_another_scale(said: Quantity, key: Quantity) -> bool:
    """A bare 90 may be the minutes of "1.5 hours". 1.250 may be 1,250, and 1.5 be in millions."""
    low, high = sorted([said.value, key.value])
    if said.digits == key.digits and high >= 1000 * low > 0:
        return True
    named, bare = (said, key) if said.unit else (key, said)
    if not named.unit or bare.unit:
        return False
    factors = (named.unit.size / size for size in sizes_like(named.unit))
    return any(_compare(named, bare, factor) is Verdict.RIGHT for factor in factors)


def _compare(said: Quantity, key: Quantity, factor: Fraction) -> Verdict:
    """If one is the other rounded, they are the same when close, and else it cannot be told."""
    gap, size = abs(said.value * factor - key.value), abs(key.value)
    if gap == 0 or 0 < said.precision < size / 10**9 > gap:  # A program's 2.9999999999999996.
        return Verdict.RIGHT
    precision = max(said.precision * factor, key.precision)
    if gap <= precision / 2 and gap <= size * _SAME_IF_ROUNDED:
        return Verdict.RIGHT
    # What was converted may be rounded though it is whole, as in 33% and "3 miles" for 5 km.
    is_near = gap < precision or (factor != 1 and gap < min(factor / 2, size / 10))
    return Verdict.UNDECIDED if is_near else Verdict.WRONG


def _quantity(found: re.Match[str]) -> Quantity:
    exponent = int(found["exponent"] or _SCALES.get((found["scale"] or "").lower(), 0))
    written = (found["grouped"] or found["plain"] or "").replace(",", "")
    if found["with_comma"]:
        written = found["with_comma"].replace(".", "").replace(",", ".")
    if found["top"]:
        value = int(found["whole"] or 0) + Fraction(int(found["top"]), int(found["bottom"]))
    else:
        value = Fraction(written)
    decimals, power = written.partition(".")[2], Fraction(10) ** exponent
    is_exact = not decimals.strip("0") and not exponent
    unit = found["currency"] or found["unit"]
    return Quantity(
        value=value * power * (-1 if found["minus"] else 1),
        precision=Fraction(0) if is_exact else power / 10 ** len(decimals),
        is_percent=bool(found["percent"]),
        unit=unit_named(unit) if unit else None,
        digits=written.replace(".", ""),
    )
