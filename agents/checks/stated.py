"""How sure a model says that it is, of its own answer or of another's."""

import math
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from ponder.agents.checks.check import Answer, Signal
from ponder.agents.models.messages import Message, assistant, user
from ponder.agents.models.structured import NotBoolean, Shape
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn

SCALE = (
    "a whole number from 1 to 10. 1-3: likely wrong. 4-7: could be right, but needs checking. "
    "8-10: you would stake your name on it"
)
DOUBT = "what makes you unsure, in a few words; null if nothing does"
NO_RIGHT_ANSWER = (
    "true only for small talk or creative writing, where no reply could be called incorrect"
)
_RATE = "Judge your last answer: how likely is it to be right?"
_VERIFY = "Another model replied:\n<reply>\n{}\n</reply>\nHow likely is that to be right?"
_YES_OR_NO = "Proposed answer: {}\n\nIs the proposed answer correct? Say Yes or No."
_NO_REASON = "It does not say what it doubts."

OptionalText = Annotated[str | None, BeforeValidator(lambda text: text or None)]
Confidence = Annotated[int, Field(ge=1, le=10), NotBoolean]


class Rating(Shape):
    confidence: Confidence = Field(description=SCALE)
    escalation_reason: OptionalText = Field(default=None, description=DOUBT)
    no_right_answer: bool | None = Field(default=None, description=NO_RIGHT_ANSWER)


@dataclass(frozen=True, kw_only=True)
class Stated(Signal):
    no_right_answer: bool = False


def stated(
    confidence: int,
    doubt: str | None,
    detail: str = "Stated by the model.",
    no_right_answer: bool | None = False,
    name: str = "stated",
) -> Stated:
    # The top of the scale is where models crowd, so it gets a weight of its own.
    values = {"stated": confidence / 10, "stated_ten": float(confidence == 10)}
    return Stated(
        "unknown",
        detail,
        name=name,
        confidence=confidence,
        doubt=doubt or _NO_REASON,
        values=values,
        no_right_answer=bool(no_right_answer),
    )


async def self_rating(step: Turn, answer: Answer) -> Stated:
    with step.step("rate the answer", CALL) as rating:
        messages = [*rating.conversation(), assistant(answer.text), user(_RATE)]
        said = await rating.call_for(Rating, answer.model, messages)
        rating.report(score=said.confidence)
    detail = "Stated by the model, in a call of its own."
    return stated(said.confidence, said.escalation_reason, detail, said.no_right_answer)


async def chance_of_yes(step: Turn, model: str, messages: list[Message]) -> float:
    word = await step.call(model, messages, logprobs=True, max_tokens=1, use_tools=False)
    chance = math.exp(word.tokens[0][1]) if word.tokens else 1
    return chance if word.text.strip().lower().startswith("y") else 1 - chance


async def verifier_rating(verifier: str, step: Turn, answer: Answer) -> Signal:
    with step.step(f"check by {verifier}", CALL) as rating:
        if step.team.profiles[verifier].judges_well:
            messages = [*rating.conversation(), user(_VERIFY.format(answer.text))]
            said = await rating.call_for(Rating, verifier, messages)
            chance, doubt = said.confidence / 10, said.escalation_reason or _NO_REASON
        else:  # Its stated confidence would be noise.
            messages = [*rating.conversation(), user(_YES_OR_NO.format(answer.text))]
            chance, doubt = await chance_of_yes(rating, verifier, messages), "It may be wrong."
        rating.report(score=(confidence := max(round(chance * 10), 1)))
    return Signal(
        "unknown",
        f"{rating.model} checked it, and gave it {confidence}/10.",
        name="verifier",
        confidence=confidence,
        doubt=f"{rating.model}: {doubt}",
        values={"verified": chance},
    )
