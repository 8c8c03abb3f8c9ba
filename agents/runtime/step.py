"""One node of a turn's tree, as its events have left it."""

import operator
from typing import Any, Literal

from pydantic import Field, JsonValue

from ponder.agents.errors import Problem
from ponder.agents.models.calls import Source
from ponder.agents.models.messages import Message
from ponder.agents.runtime.replies import Record
from ponder.agents.text.clean import one_line

AGENT, CALL, TOOL, CHECK, QUESTION = "agent", "call", "tool", "check", "question"
"""The kinds of step that the runtime and the front ends know. Any other is a pattern's own."""
PROVISIONAL = "provisional"
"""A key of a step's data: whether its text may yet be replaced. `answer_so_far.py` reads it."""
OUT_OF_ROUNDS = "out_of_rounds"
"""Another: whether its model was stopped from calling more tools."""
StepStatus = Literal[
    "running",
    "idle",
    "done",
    "passed",
    "escalated",
    "unsure",
    "objected",
    "waiting",
    "failed",
    "stopped",
]
"""A step that is done has only ended. One that has passed was borne out by a check."""


class PatternData(Record, extra="allow"):
    """Holds a pattern's own data as further keys, which the runtime passes on unread."""

    @property
    def data(self) -> dict[str, Any]:
        extra = self.model_extra or {}
        return {name: value for name, value in extra.items() if value is not None}


class ToolRound(Record):
    """A reply that called tools, with what it thought and said first."""

    message: Message
    steps: list[str]
    """The step of each call."""


class Step(PatternData):
    path: str
    kind: str
    label: str
    author: str = ""
    speaks: bool = False
    aside: bool = False
    status: StepStatus = "running"
    score: int | None = None
    note: str = ""
    text: str = ""
    thinking: str = ""
    model: str | None = None
    details: dict[str, str] = Field(default_factory=dict)
    variables: dict[str, JsonValue] = Field(default_factory=dict)
    problem: Problem | None = None
    revises: str | None = None
    task: str | None = None
    sources: list[Source] = Field(default_factory=list, exclude_if=operator.not_)
    rounds: list[ToolRound] = Field(default_factory=list)

    @property
    def remark(self) -> str:
        """The note without its quote of the text: "objects: Too long" gives "objects"."""
        quoted = one_line(self.text)
        is_quoting = bool(quoted) and self.note.endswith(quoted)
        return self.note.removesuffix(quoted).rstrip(": ") if is_quoting else self.note
