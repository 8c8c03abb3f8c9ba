"""What an agent gives back: a reply, or a question for the human."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

Outcome = Literal["done", "unsure", "limit"]
QuestionKind = Literal["clarification", "tier", "download"]

YES, NO = "yes", "no"
ANSWER_ANYWAY = "Just answer with what you have"


class Record(BaseModel):
    """Data that is shown and stored. Built on first use, which keeps the launch quick."""

    model_config = ConfigDict(defer_build=True)


class Reply(Record):
    text: str
    outcome: Outcome = "done"
    confidence: int | None = None
    confidence_method: str | None = None
    data: JsonValue = None
    by: str | None = None
    """The tier or agent that wrote the text."""
    model: str | None = None
    step: str | None = None
    """The step that wrote the text."""
    next_tier: str | None = None
    """Who would answer if the human doubted this reply."""
    reasons: list[str] = []
    """Why the reply is unsure or has no confidence."""


class Question(Record):
    kind: QuestionKind
    text: str
    options: list[str] = []
    by: str
    step: str
    fingerprint: str

    @property
    def is_approval(self) -> bool:
        return self.kind != "clarification"


class Exchange(Record):
    question: Question
    answer: str

    @property
    def is_refusal(self) -> bool:
        return self.question.is_approval and self.answer == NO
