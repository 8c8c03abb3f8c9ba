"""What a step holds when it is a thought in a search."""

import operator
from typing import Literal

from pydantic import Field

from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.step import Step

THOUGHT, TREE = "thought", "tree"
"""The kinds of step that a search makes. The first is also the key of a step's `Thought`."""

PACING = ("answer_now", "pause", "next_level")
"""The commands that are for a whole search, and not for one thought."""
PAUSED = "paused"
"""A key of a tree's step: whether its search waits for the human."""

Rater = Literal["model", "function", "human"]


class Thought(Record):
    content: str
    """At the root of a tree, the question."""
    by_human: bool = False
    is_answer: bool = False
    ends: bool = False
    """Whether its line needs no further step."""
    expanded: bool = False
    reflection: str = ""
    code: str | None = None
    output: str | None = None

    value: float | None = None
    """From 0 to 1, or None while it is ungraded."""
    rated_by: Rater | None = None
    rating_details: str = ""
    visits: int = 0

    role: Literal["option", "objection", "note"] | None = Field(
        default=None, exclude_if=operator.not_
    )
    """In a decision. A note is what the human added."""
    merit: float | None = Field(default=None, exclude_if=lambda merit: merit is None)
    """An option's rating, from 0 to 1. Its value is that, less the costs of its objections."""
    cost: int | None = Field(default=None, exclude_if=lambda cost: cost is None)
    """The points, of ten, that an objection takes off its option."""
    sum: tuple[str, str] | None = Field(default=None, exclude_if=operator.not_)
    """A calculation in it that no program has checked yet: the question, and the result."""
    is_stale: bool = Field(default=False, exclude_if=operator.not_)
    """At the root: the human's additions changed after the first thoughts were rated. Of an
    option: the human wants more objections to it."""

    pruned: Literal["search", "human", "aside", "check"] | None = None
    """`aside` when the human chose to follow another line."""
    best: bool = False
    absent: list[str] = []
    """The keys that it lacked in the file it was imported from."""

    @property
    def comment(self) -> str:
        """What its grader said of it."""
        return self.rating_details.partition("\n")[2]

    @property
    def score(self) -> int | None:
        return None if self.value is None else score_of(self.value)

    @property
    def is_objection(self) -> bool:
        return self.role == "objection"


def score_of(value: float) -> int:
    """From 1 to 10, as the screen shows it."""
    return round(1 + 9 * min(max(value, 0), 1))


def thought_of(step: Step) -> Thought | None:
    """The step's thought, if it is part of a tree. In a stored turn it starts as plain JSON."""
    if isinstance(thought := step.data.get(THOUGHT), dict):
        setattr(step, THOUGHT, thought := Thought.model_validate(thought))
    return thought if isinstance(thought, Thought) else None
