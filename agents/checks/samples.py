"""Whether a model gives the same answer when it is asked afresh."""

from ponder.agents.checks.check import Answer, Signal
from ponder.agents.checks.same_answer import is_same_answer
from ponder.agents.models.messages import Message, user
from ponder.agents.runtime.parallel import at_once
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line

_SAMPLES = 2
_TOKENS_OF_A_SAMPLE = 32  # For a terse model.
_BARE_ANSWER = "Give only the final answer, in as few words as will do."


async def samples(messages: list[Message], step: Turn, answer: Answer) -> Signal:
    """It never passes one, as the model is the same. `messages` are those that it answered."""
    steps = [step.step("answer afresh", CALL) for _ in range(_SAMPLES)]
    others = await at_once(_sample(s, answer.model, messages, n) for n, s in enumerate(steps, 1))
    is_same = {
        other: await is_same_answer(step, answer.text, other, answer.model)
        for other in dict.fromkeys(others)
    }
    differing = [other for other in others if not is_same[other]]
    outcome = f"gave “{one_line(differing[0], 60)}”" if differing else "agreed"
    return Signal(
        "unknown",
        f"Asked afresh, it {outcome}.",
        name="agreement",
        confidence=9 - round(7 * len(differing) / len(others)),
        values={"samples": 1 - len(differing) / len(others)},
    )


async def _sample(step: Turn, model: str, messages: list[Message], number: int) -> str:
    with step:
        # A terse model is cut short instead, and its server has already read the same prompt.
        is_terse = step.team.profiles[model].terse
        asked = messages if is_terse else [*messages, user(_BARE_ANSWER)]
        limit = _TOKENS_OF_A_SAMPLE if is_terse else None
        said = await step.call(model, asked, sample=number, max_tokens=limit, use_tools=False)
        return said.text
