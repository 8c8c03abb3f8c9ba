"""Whether two replies give the same answer: by rule if that can tell, or else by a model."""

import asyncio

from ponder.agents.models.messages import system, user
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.agreement import agree
from ponder.agents.text.answers.verdict import Verdict

_COMPARE = (
    "You are shown a question and two replies. Do they give the same answer, whatever their "
    "wording and detail? Reply with one word: same or different."
)
_TOKENS_OF_A_VERDICT = 2  # For a terse model. Any other may need any number to think in.


async def is_same_answer(step: Turn, one: str, other: str, judge: str) -> bool:
    async def by_rule() -> str:
        return str((await asyncio.to_thread(agree, one, other, step.prompt)).value)

    # Journaled, because algebra that runs out of time on one run may finish on the next.
    verdict = Verdict(await step.effects.run(("agree", one, other), by_rule))
    if verdict is not Verdict.UNDECIDED:
        return verdict is Verdict.RIGHT
    with step.step("compare the answers", CALL) as comparing:
        case = f"<question>{step.prompt}</question>\n<reply>{one}</reply>\n<reply>{other}</reply>"
        limit = _TOKENS_OF_A_VERDICT if step.team.profiles[judge].terse else None
        messages = [*system(_COMPARE), user(case)]
        said = await comparing.call(judge, messages, max_tokens=limit, use_tools=False)
    return said.text.strip(' \n*"').lower().startswith("same")
