"""What a tier is told, and the shapes in which it replies."""

from collections.abc import Sequence
from typing import Annotated, Protocol, Self

from pydantic import BeforeValidator, Field, model_validator

from ponder.agents.models.calls import Message, assistant, system, user
from ponder.agents.models.structured import Shape

# Built-in models read slowly, and a rambling answer has more tokens in which to hesitate.
PLAIN = "You are a helpful assistant. Be concise."

STATED = """\
Answer the user as well as you can, and judge honestly how likely your answer is to be right. \
If you are unsure, a stronger model or a person takes over, so doubt is useful \
and bluffing is not."""

NO_MORE_QUESTIONS = "Ask the user nothing more. Answer with what you have, and say what you assume."
ANSWER_ANYWAY = "Just answer with what you have"

RATE = "Judge your last answer: how likely is it to be right?"

_SCALE = (
    "a whole number from 1 to 10. 1-3: likely wrong. 4-7: could be right, but needs checking. "
    "8-10: you would stake your name on it"
)
_NO_RIGHT_ANSWER = (
    "true only for small talk or creative writing, where no reply could be called incorrect"
)


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number from 1 to 10")
    return value


Confidence = Annotated[int, Field(ge=1, le=10), BeforeValidator(_not_a_truth_value)]


class ConsideredResponse(Shape):
    answer: str = Field(description="your whole reply to the user, in Markdown")
    confidence: Confidence = Field(description=_SCALE)
    reasoning: str = Field(default="", description="in a sentence or two, what the answer rests on")
    escalation_reason: str | None = Field(
        default=None, description="what makes you unsure, in a few words; null if nothing does"
    )
    question_for_user: str | None = Field(
        default=None,
        description="null, unless you lack a fact that only the user has and that no expert could "
        "supply, such as what a name of theirs refers to. Then one short question, "
        "and an empty answer",
    )
    no_right_answer: bool | None = Field(default=None, description=_NO_RIGHT_ANSWER)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.answer.strip() and not self.question:
            raise ValueError("the answer is empty")
        return self

    @property
    def question(self) -> str:
        question = (self.question_for_user or "").strip()
        return "" if question.lower() in ("null", "none", "n/a") else question


class Rating(Shape):
    confidence: Confidence = Field(description=_SCALE)
    escalation_reason: str | None = Field(
        default=None, description="what makes you unsure, in a few words; null if nothing does"
    )
    no_right_answer: bool | None = Field(default=None, description=_NO_RIGHT_ANSWER)


class _Attempt(Protocol):
    tier: str
    text: str
    confidence: int
    reason: str


def earlier_attempts(attempts: Sequence[_Attempt]) -> str:
    shown = (
        f'<attempt by="{each.tier}" confidence="{each.confidence}">\n{each.text}\n'
        f"Passed on because: {each.reason}\n</attempt>"
        for each in attempts
    )
    intro = "Weaker models tried the last message first. They may be wrong; do not mention them."
    return "\n\n".join([intro, *shown])


_LABELLED = [
    ("How far away is the Sun?", "fact"),
    ("Good evening!", "chat"),
    ("Write a song about rain.", "creative"),
    ("who sang purple rain", "fact"),
    ("Do you like music?", "chat"),
    ("Explain how tides work.", "fact"),
    ("Invent a name for my dog", "creative"),
    ("Add 15 and 27.", "fact"),
    ("cheers mate", "chat"),
    ("Write a function that sorts a list.", "fact"),
    ("Could you make up a bedtime story?", "creative"),
]
OPEN_LABELS = ("chat", "creative")


def label_request(message: str) -> list[Message]:
    """Small models follow examples where they would ignore a rule."""
    examples = [each for text, label in _LABELLED for each in (user(text), assistant(label))]
    return [*system("Label each message: fact, chat or creative."), *examples, user(message)]
