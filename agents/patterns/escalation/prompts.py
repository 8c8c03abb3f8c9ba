"""What a tier is told, and the shapes in which it replies."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from ponder.agents.models.messages import Late, assistant, user
from ponder.agents.models.structured import NotBoolean, Shape

if TYPE_CHECKING:
    from ponder.agents.patterns.escalation.attempts import Attempt

# Small models read and write slowly.
TERSE = "You are a helpful assistant. Be concise."
MARK_THE_ANSWER = 'If the question has one short answer, end with "Answer:" and that.'

TAGGED = """\
Start your reply with the tag that fits the message: [trivia], [science], [math], [logic], \
[programming], [advice], [creative] or [greeting]. Then reply concisely, in the user's language. \
For math and logic, work in short plain steps, and end with the result."""

STATED = """\
Answer the user as well as you can, and judge honestly how likely your answer is to be right. \
If you are unsure, a stronger model or a person takes over, so doubt is useful \
and bluffing is not."""

NO_MORE_QUESTIONS = "Ask the user nothing more. Answer with what you have, and say what you assume."

RATE = "Judge your last answer: how likely is it to be right?"

BARE_ANSWER = "Give only the final answer, in as few words as will do."

PROGRAM = "Answer with a short Python program that computes the answer and prints it alone."
SHORT_PROGRAM = """\
Write a short Python program that works out the answer to the user's last question. \
Name each quantity in a variable, and print only the answer. No comments, and no explanation."""
IN_CODE_THIS_TIME = Late("Answer this in Python code:")
"""After earlier answers in prose, a model follows those and not its system message."""
PROGRAM_EXAMPLES = [
    user("Ann had 31 pens and 4 cups. She lost 7 pens. How many pens are left?"),
    assistant("```python\npens = 31\nlost = 7\nprint(pens - lost)\n```"),
    user("A box holds 6 eggs. How many boxes do 42 eggs fill?"),
    assistant("```python\nper_box = 6\neggs = 42\nprint(eggs / per_box)\n```"),
]

_SCALE = (
    "a whole number from 1 to 10. 1-3: likely wrong. 4-7: could be right, but needs checking. "
    "8-10: you would stake your name on it"
)
_NO_RIGHT_ANSWER = (
    "true only for small talk or creative writing, where no reply could be called incorrect"
)


OptionalText = Annotated[str | None, BeforeValidator(lambda text: text or None)]
Confidence = Annotated[int, Field(ge=1, le=10), NotBoolean]


class ConsideredResponse(Shape):
    answer: str = Field(description="your whole reply to the user, in Markdown")
    confidence: Confidence = Field(description=_SCALE)
    basis: OptionalText = Field(
        default=None,
        description="in a sentence, the facts or sources that the answer rests on",
        validation_alias=AliasChoices("basis", "reasoning"),  # As stored replies have it.
    )
    escalation_reason: OptionalText = Field(
        default=None, description="what makes you unsure, in a few words; null if nothing does"
    )
    question_for_user: OptionalText = Field(
        default=None,
        description="null, unless you lack a fact that only the user has and that no expert could "
        "supply, such as what a name of theirs refers to. Then one short question, "
        "and an empty answer",
    )
    needs_access: OptionalText = Field(
        default=None,
        description="null, unless the answer is in the user's own files or on a web page that you "
        "can neither see nor fetch. Then which, in a few words",
    )
    no_right_answer: bool | None = Field(default=None, description=_NO_RIGHT_ANSWER)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.answer.strip() and not (self.question or self.lacks):
            raise ValueError("the answer is empty")
        return self

    @property
    def question(self) -> str:
        return _if_set(self.question_for_user)

    @property
    def lacks(self) -> str:
        return _if_set(self.needs_access)


def _if_set(text: str | None) -> str:
    text = (text or "").strip()
    return "" if text.lower() in ("null", "none", "n/a", "no", "false") else text


class Rating(Shape):
    confidence: Confidence = Field(description=_SCALE)
    escalation_reason: OptionalText = Field(
        default=None, description="what makes you unsure, in a few words; null if nothing does"
    )
    no_right_answer: bool | None = Field(default=None, description=_NO_RIGHT_ANSWER)


def first_line_rules(passes_below: int | None, may_ask: bool, holds_the_thread: bool) -> str:
    """Every call pays for these words, so each tier is told only those that apply to it."""
    lines = [
        "Open your final reply with one of these lines, which code reads, and go on below it:",
        "[sure N] rates the reply that you are about to give, from 1 to 10: 1-3 likely wrong, "
        "4-7 needs checking, 8-10 you would stake your name on it. Below 8, name your doubt for "
        "the user, as in [sure 5: the flag may have changed since version 2].",
        "[open] for small talk or light creative writing, where no reply could be wrong.",
        "[needs access: what] if the answer is in files or pages that you cannot see or fetch.",
    ]
    if may_ask:
        lines.append("[ask] and one short question, if you lack a fact that only the user has.")
    else:
        lines.append(NO_MORE_QUESTIONS)
    if holds_the_thread:
        lines.append("Write [sure N, easy] if a much smaller model would do as well.")
    if passes_below is not None:
        lines += [
            "Write [sure N, calculation] if the answer is a number that a program can work out.",
            f"If N is below {passes_below} and your reply would be long, write that line alone: "
            "a stronger model takes over. Doubt is useful, and bluffing is not.",
        ]
    return "\n".join(lines)


def verify(answer: str) -> str:
    return f"Another model replied:\n<reply>\n{answer}\n</reply>\nHow likely is that to be right?"


def yes_or_no(answer: str) -> str:
    return f"Proposed answer: {answer}\n\nIs the proposed answer correct? Say Yes or No."


def earlier_attempts(attempts: Sequence["Attempt"]) -> str | None:
    """As their signals read, so that a calibration changes no request."""
    if all(each.passed for each in attempts):
        return None
    shown = (
        f'<attempt by="{each.step.label}" confidence="unrated">\n{each.text}\n</attempt>'
        if each.unrated
        else f'<attempt by="{each.step.label}" confidence="{each.weakest.confidence}">\n'
        f"{each.text}\n"
        f"Passed on because: {each.reason if each.doubted else each.weakest.reason}\n</attempt>"
        for each in attempts
        if not each.passed
    )
    intro = "Weaker models tried the last message first. They may be wrong; do not mention them."
    return Late("\n\n".join([intro, *shown]))
