"""What a step holds when it is a thought in a search."""

from typing import Literal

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

    pruned: Literal["search", "human", "aside"] | None = None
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
        """Its value from 1 to 10, as the screen shows it."""
        return None if self.value is None else round(1 + 9 * min(max(self.value, 0), 1))


def thought_of(step: Step) -> Thought | None:
    """The step's thought, if it is part of a tree. In a stored turn it starts as plain JSON."""
    if isinstance(thought := step.data.get(THOUGHT), dict):
        setattr(step, THOUGHT, thought := Thought.model_validate(thought))
    return thought if isinstance(thought, Thought) else None
