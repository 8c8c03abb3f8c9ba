"""Whether two replies give the same answer: by rule if that can tell, or else by a model."""

import asyncio

from ponder.agents.checks.shape import gist
from ponder.agents.models.messages import system, user
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.agreement import agree
from ponder.agents.text.answers.verdict import Verdict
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
_ENOUGH = 4000  # The characters of a question or a reply that a judge is shown.


async def is_same_answer(step: Turn, one: str, other: str, judge: str) -> bool:
    if (verdict := await by_rule(step, one, other)) is not Verdict.UNDECIDED:
        return verdict is Verdict.RIGHT
    return _says_same(await _by_judge(step, _COMPARE, one, other, judge, _TOKENS_OF_A_VERDICT))


async def contradiction(step: Turn, first: str, second: str, judge: str) -> str | None:
    """On what the second contradicts the first, as a model reads them."""
    said = await _by_judge(step, _CONTRADICTS, first, second, judge, _TOKENS_OF_A_PHRASE)
    return None if _says_same(said) else one_line(said).strip('"').rstrip(".")


def this_and_not(one: str, other: str) -> str:
    return f"“{gist(one)}”, and not “{gist(other)}”"


async def by_rule(step: Turn, one: str, other: str) -> Verdict:
    async def compare() -> str:
        return str((await asyncio.to_thread(agree, one, other, step.prompt)).value)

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


def _says_same(said: str) -> bool:
    return said.strip(' \n*"').lower().startswith("same")
