"""Whether two replies give the same answer: by rule if that can tell, or else by a model."""

import asyncio
import re
from collections.abc import Sequence

from ponder.agents.checks.shape import gist
from ponder.agents.models.messages import system, user
from ponder.agents.runtime.json_fields import differences, sides_of
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.agreement import agree
from ponder.agents.text.answers.verdict import Verdict
from ponder.agents.text.answers.words import words_of
from ponder.agents.text.clean import both_ends, one_line

_COMPARE = (
    "You are shown a question and two replies. Do they give the same answer, whatever their "
    "wording and detail? Reply with one word: same or different."
)
_CONTRADICTS = (
    "You are shown a question and two replies. If the second contradicts the first, say on what, "
    'in under 20 words, such as "the year: 1912, and not 1921". If not, reply with one word: same.'
)
_TOKENS_OF_A_VERDICT, _TOKENS_OF_A_PHRASE = 2, 40  # For a terse model. Others may need to think.
_WORDS_OF_A_VERDICT = 5
_LISTS_RESULTS = re.compile(r"(?:[^\n]{1,30}\n)+(?![^\n]*:)[^\n]{1,30}")
_VERSION_OR_SYMBOL = re.compile(r"\d+\.\d+|[A-Z][A-Za-z]")
_SEVERAL = re.compile(r"\d.* (?:or|and) .*\d")
_WEEKDAY = re.compile(r"\b(mon|tues|wednes|thurs|fri|satur|sun)day\b")
_NUMBER = re.compile(r"\d{1,30}(?:\.\d+)?")
_WITH_UNITS = re.compile(r"(?:[\d.,]+ ?[^\W\d]+\b,? ?)+")
_ENOUGH = 4000  # The characters of a question or a reply that a judge is shown.


async def is_same_answer(step: Turn, one: str, other: str, judge: str) -> bool | None:
    """None if the judge gives no verdict."""
    if (verdict := await by_rule(step, one, other)) is not Verdict.UNDECIDED:
        return verdict is Verdict.RIGHT
    one, other = at_issue(step, one, other)
    ours, theirs = (_numbers_in(gist(each)) for each in (one, other))
    are_apart = not any(_rounds(a, b) or _rounds(b, a) for a in ours for b in theirs)
    if ours and theirs and are_apart and step.team.profiles[judge].terse:
        return False  # A small model would often call them the same.
    words = words_of(await _by_judge(step, _COMPARE, one, other, judge, _TOKENS_OF_A_VERDICT))
    return _says_same(words) if {"same", "different"} & set(words) else None


async def contradiction(step: Turn, first: str, second: str, judge: str) -> str | None:
    """On what the second contradicts the first, as a model reads them."""
    said = await _by_judge(step, _CONTRADICTS, first, second, judge, _TOKENS_OF_A_PHRASE)
    return (
        None
        if _says_same(words_of(said)[:_WORDS_OF_A_VERDICT])
        else one_line(said).strip('"').rstrip(".")
    )


def this_and_not(one: str, other: str) -> str:
    return f"“{gist(one)}”, and not “{gist(other)}”"


def at_issue(step: Turn, one: str, other: str) -> tuple[str, str]:
    """Of two answers to a schema, only the fields in which they differ."""
    fields = differences(step.scope, one, other) or []
    fields = [each for each in fields if each.is_certain] or fields
    return sides_of(fields) if fields else (one, other)


async def by_rule(step: Turn, one: str, other: str) -> Verdict:
    if (fields := differences(step.scope, one, other)) is not None:
        return Verdict.UNDECIDED if fields and not fields[0].is_certain else Verdict.of(not fields)

    async def compare() -> str:
        verdict = await asyncio.to_thread(agree, one, other, step.prompt)
        return str((Verdict.UNDECIDED if _may_mislead(verdict, one, other) else verdict).value)

    # Journaled, because algebra that runs out of time on one run may finish on the next.
    return Verdict(await step.effects.run(("agree", one, other), compare))


def _may_mislead(verdict: Verdict, one: str, other: str) -> bool:
    """The rules are made to score against a key, which is exact and has one part."""
    if _LISTS_RESULTS.fullmatch(other):
        return True
    ours, theirs = gist(one), gist(other)
    if verdict is Verdict.RIGHT:
        is_a_name = all(_VERSION_OR_SYMBOL.fullmatch(each) for each in (ours, theirs))
        weekdays = {each for text in (ours, theirs) for each in _WEEKDAY.findall(text.lower())}
        lacks_a_part = bool(_SEVERAL.search(ours)) != bool(_SEVERAL.search(theirs))
        return (is_a_name and ours != theirs) or len(weekdays) > 1 or lacks_a_part
    first, second = _numbers_in(ours), _numbers_in(theirs)
    if len(first) == len(second) == 1:
        return _rounds(first[0], second[0]) or _rounds(second[0], first[0])
    # As "2 hours 30 minutes" and "150 minutes" do.
    has_units = all(_WITH_UNITS.fullmatch(each) for each in (ours, theirs))
    return has_units and len(first) != len(second)


def _numbers_in(text: str) -> list[str]:
    return _NUMBER.findall(text.replace(",", ""))


def _rounds(rough: str, exact: str) -> bool:
    """To its last digit, or to thousands or more. A year may well end in two zeros."""
    zeros = 0 if "." in rough else len(rough) - len(rough.rstrip("0"))
    places = -zeros if zeros > 2 else len(rough.partition(".")[2])
    return round(float(exact), places) == float(rough)


async def _by_judge(step: Turn, task: str, one: str, other: str, judge: str, tokens: int) -> str:
    question, one, other = (both_ends(text, _ENOUGH) for text in (step.prompt, one, other))
    case = f"<question>{question}</question>\n<reply>{one}</reply>\n<reply>{other}</reply>"
    with step.step("compare the answers", CALL) as comparing:
        comparing.think_at_most(judge, "off")
        limit = tokens if step.team.profiles[judge].terse else None
        messages = [*system(task), user(case)]
        return (await comparing.call(judge, messages, max_tokens=limit, use_tools=False)).text


def _says_same(words: Sequence[str]) -> bool:
    return "same" in words and not {"not", "different"} & set(words)
