"""What passes between an agent and the human: replies, questions, answers and steers."""

import operator
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from ponder.agents.errors import BadInput
from ponder.agents.models.messages import Message
from ponder.agents.runtime.check_result import CheckResult, Standing
from ponder.agents.runtime.step_paths import ROOT

Outcome = Literal["done", "unsure", "limit"]
QuestionKind = Literal["clarification", "tier", "download", "tool", "budget"]

YES, NO, FOR_THIS_SESSION = "yes", "no", "for this session"
HUMAN = "you"
"""Stands for the human where a tier or a critic is named."""
NO_RIGHT_ANSWER = "no right answer"
"""The reason why small talk or a poem has no confidence."""
CUT_OFF = "It ran out of tokens before it finished."
ANSWER_ANYWAY = "Just answer with what you have"
_SHORT_FORMS = {"y": YES, "once": YES, "n": NO} | dict.fromkeys(["s", "session"], FOR_THIS_SESSION)


class Record(BaseModel):
    """Data that is shown and stored. Built on first use, which keeps the launch quick."""

    model_config = ConfigDict(defer_build=True)


class Reply(Record, extra="allow"):
    """A pattern may add keys of its own, which are stored and exported with it."""

    text: str
    outcome: Outcome = "done"
    confidence: int | None = None
    confidence_method: str | None = None
    calibrated: bool = False
    checks: list[CheckResult] = Field(default_factory=list, exclude_if=operator.not_)
    standing: Standing | None = Field(default=None, exclude_if=operator.not_)
    """Set from `checks` as the turn ends, unless nothing in the text could be wrong."""
    data: JsonValue = None
    by: str | None = None
    """The tier or agent that wrote the text."""
    model: str | None = None
    step: str | None = None
    """The step that wrote the text."""
    reasons: list[str] = []
    """Why the reply is unsure or has no confidence."""
    needs_access: str | None = Field(default=None, exclude_if=operator.not_)
    """The material that it lacks, which no larger model would have either."""
    cut_off: bool = Field(default=False, exclude_if=operator.not_)
    """Whether its model ran out of tokens."""
    preface: str = Field(default="", exclude_if=operator.not_)
    """What its model wrote before the text, for its agent alone."""
    calling: Message | None = Field(default=None, exclude_if=operator.not_)
    """Its model's message, if that is no answer, but calls the tools of a server's client."""

    def with_keys(self, **keys: JsonValue) -> "Reply":
        return self.model_copy(update=keys)


class CheckRequest(Record):
    """The user has asked for every check. Without a `text`, of the turn's own answer."""

    text: str = ""
    question: str = ""
    model: str | None = None
    """The label of the one that wrote the text."""
    turn: int | None = None
    """The number of the turn whose answer it is."""


class Question(Record):
    kind: QuestionKind
    text: str
    options: list[str] = []
    by: str
    step: str
    fingerprint: str
    grant: str | None = None
    """What the human's consent can allow for the rest of the session."""

    @property
    def is_approval(self) -> bool:
        return self.kind != "clarification"

    def answered(self, text: str) -> "Exchange":
        """An option counts in any case. An approval takes nothing but its options."""
        said = text.casefold().strip(" .!")
        options = {option.casefold(): option for option in self.options}
        answer = options.get(said) or options.get(_SHORT_FORMS.get(said, ""))
        if answer is None and self.is_approval:
            raise BadInput(f"Answer {' or '.join(self.options)}: {self.text}")
        return Exchange(question=self, answer=answer or text, at=datetime.now(UTC))


class Exchange(Record):
    question: Question
    answer: str
    at: datetime | None = None

    @property
    def is_refusal(self) -> bool:
        return self.question.is_approval and self.answer == NO

    @property
    def grants(self) -> set[str]:
        grant = self.question.grant
        lasting = FOR_THIS_SESSION if self.question.kind == "tool" else YES
        return {grant} if grant and self.answer == lasting else set()


class Steer(Record):
    """A command from the human, which a running agent reads at its next checkpoint."""

    action: str
    step: str = ROOT
    text: str = ""
    rating: int = 0


class Suspended(BaseException):
    """Unwinds a turn that needs the human. Once they answer, the turn is replayed.

    It is no `Exception`, so that no pattern can take it for a failure.
    """

    def __init__(self, question: Question) -> None:
        self.question = question
