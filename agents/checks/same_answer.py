"""Whether two replies give the same answer: by rule if that can tell, or else by a model."""

import asyncio
from collections.abc import Sequence

from ponder.agents.models.messages import system, user
from ponder.agents.runtime.json_fields import differences, sides_of
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.agreement import agree_beyond_doubt, share_no_number
from ponder.agents.text.answers.final_answer import gist
from ponder.agents.text.answers.verdict import Verdict
from ponder.agents.text.answers.words import words_of
from ponder.agents.text.clean import both_ends, one_line

_COMPARE = (
    "You are shown a question and two replies. Do they give the same answer, whatever their "
    "wording and detail? Reply with one word: same or different."
)
_CONTRADICTS = (
    "You are shown a question and two replies. If the second contradicts the first, say on what, "
    'in under 20 words, with the second\'s view first, such as "the year: 1912, and not 1921". '
    "If not, reply with one word: same."
)
_TOKENS_OF_A_VERDICT, _TOKENS_OF_A_PHRASE = 2, 40  # For a terse model. Others may need to think.
_WORDS_OF_A_VERDICT = 5
_ENOUGH = 4000  # The characters of a question or a reply that a judge is shown.


async def is_same_answer(step: Turn, one: str, other: str, judge: str) -> bool | None:
    """None if the judge gives no verdict."""
    if (verdict := await by_rule(step, one, other)) is not Verdict.UNDECIDED:
        return verdict is Verdict.RIGHT
    one, other = at_issue(step, one, other)
    if share_no_number(one, other) and step.team.profiles[judge].terse:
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
        return (await asyncio.to_thread(agree_beyond_doubt, one, other, step.prompt)).value

    # Journaled, because algebra that runs out of time on one run may finish on the next.
    return Verdict(await step.effects.run(("agree", one, other), compare))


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
