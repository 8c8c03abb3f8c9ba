"""What a tier is told, and the shapes in which it replies."""

from typing import Self

from pydantic import Field, model_validator

from ponder.agents.checks.stated import DOUBT, NO_RIGHT_ANSWER, SCALE, Confidence, OptionalText
from ponder.agents.models.structured import Shape

# Small models read and write slowly.
TERSE = "You are a helpful assistant. Be concise."

STATED = """\
Answer the user as well as you can, and judge honestly how likely your answer is to be right. \
If you are unsure, a stronger model or a person takes over, so doubt is useful \
and bluffing is not."""

NO_MORE_QUESTIONS = "Ask the user nothing more. Answer with what you have, and say what you assume."

MEND_THE_QUOTES = """\
{} Give your whole reply again. Copy each quote exactly as it stands, and drop any claim that you \
cannot quote for."""

MEND_IT = "{} Give it again, without that fault."

FROM_THE_PROGRAM = "Answer briefly, with the figures that the program printed. I asked: {}"

NEEDS_TO_SEE = "To answer that, I need to see {}."

_KINDS_OF_PROSE = """\
If the question has one short right answer, end with a line "Answer: …". Otherwise write \
[sure N, code] for code or a command, and [sure N, long] for the rest."""

EARLIER_ATTEMPTS = (
    "Weaker models tried the last message first. They may be wrong; do not mention them."
)
ATTEMPT = """\
<attempt by="{label}" confidence="{confidence}">
{text}
Passed on because: {reason}
</attempt>"""


class ConsideredResponse(Shape):
    answer: str = Field(description="your whole reply to the user, in Markdown")
    confidence: Confidence = Field(description=SCALE)
    basis: OptionalText = Field(
        default=None,
        description="in a sentence, the facts or sources that the answer rests on",
    )
    escalation_reason: OptionalText = Field(default=None, description=DOUBT)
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
    no_right_answer: bool | None = Field(default=None, description=NO_RIGHT_ANSWER)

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


def first_line_rules(
    passes_below: int | None,
    may_ask: bool,
    holds_the_thread: bool,
    is_an_opinion: bool,
    is_json: bool,
) -> str:
    """Every call pays for these words, so each tier is told only those that apply to it."""
    lines = [
        "Open your final reply with one of these lines, which code reads, and go on below it:",
        "[sure N] rates the reply that you are about to give, from 1 to 10: 1-3 likely wrong, "
        "4-7 needs checking, 8-10 you would stake your name on it. Below 8, name your doubt for "
        "the user, as in [sure 5: the flag may have changed since version 2].",
        "[open] for small talk, a rewording or creative writing, where no reply could be wrong.",
        "[needs access: what] if the answer is in files or pages that you cannot see or fetch.",
        "[ask] and one short question, if you lack a fact that only the user has."
        if may_ask
        else NO_MORE_QUESTIONS,
        ("Below that line goes the JSON alone." if is_json else _KINDS_OF_PROSE)
        + " Write [sure N, calculation] if a program can work out a number, a date or a count from "
        "what the user gave, but not for one that you recall.",
    ]
    if holds_the_thread:
        lines.append("Add easy, as in [sure N, easy], if a much smaller model would do as well.")
    if is_an_opinion and not is_json:
        lines.append(
            "Only a short answer is wanted: for code or long, write the [sure] line alone."
        )
    elif passes_below is not None:
        lines.append(
            f"If N is below {passes_below} and your reply would be long, write the [sure] line "
            "alone: a stronger model takes over. Doubt is useful, and bluffing is not."
        )
    return "\n".join(lines)
