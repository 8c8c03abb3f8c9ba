"""Compares two dates, however each is written."""

import re
from datetime import datetime

from dateutil import parser

from ponder.agents.text.answers.verdict import Verdict

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""(?:[oi]n\ )?(?:[a-z]+day,?\ )?(?:the\ )?(?P<date>
        \d{{4}}[-/.年]\d\d?[-/.月]\d\d?日? | (?P<in_digits>\d\d?[-/.]\d\d?[-/.]\d{{4}})
      | {_DAY}\.?[\ -](?:of\ )?{_MONTH}(?:,?[\ -]\d{{4}})?
      | {_MONTH}\ {_DAY}(?:,?\ \d{{4}})? | {_MONTH},?\ \d{{4}} )\.?""",
    re.VERBOSE | re.IGNORECASE,
)
_TWO_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)

Date = tuple[int | None, ...]
"""The year, the month and the day, as far as they are given."""


def dates_meant(answer: str, question: str) -> set[Date]:
    """Return none if it is no date, and two for 01/02/2024 unless the question sets the order."""
    if not (found := _DATE.fullmatch(answer)):
        return set()
    orders = [False]
    if found["in_digits"]:
        asked = re.search(r"\b(MM\WDD|DD\WMM)\WYY", question, re.IGNORECASE)
        orders = [asked[1][0] in "Dd"] if asked else [False, True]
    written = re.sub("[年月]", "-", found["date"]).rstrip("日")
    try:
        return {_parse(written, day_first) for day_first in orders}
    except ValueError:
        return set()


def compare_dates(said: set[Date], key: set[Date]) -> Verdict:
    verdicts = {_compare(one, other) for one in said for other in key}
    return verdicts.pop() if len(verdicts) == 1 else Verdict.UNDECIDED


def _compare(said: Date, key: Date) -> Verdict:
    wanted = [(one, other) for one, other in zip(said, key, strict=True) if other is not None]
    if any(one not in (None, other) for one, other in wanted):
        return Verdict.WRONG
    return Verdict.UNDECIDED if any(one is None for one, _ in wanted) else Verdict.RIGHT


def _parse(written: str, day_first: bool) -> Date:
    """dateutil fills in what is missing, so a part that changes with the default was missing."""
    one, other = (
        parser.parse(written, default=default, dayfirst=day_first).timetuple()[:3]
        for default in _TWO_DEFAULTS
    )
    return tuple(part if part == again else None for part, again in zip(one, other, strict=True))
