"""Thoughts linked into a tree, as both a search and an export read them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ponder.agents.patterns.reasoning.thought import Thought, thought_of
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import parent_of

# How an ungraded thought ranks: behind a good one, ahead of a bad one.
UNKNOWN = 0.5


@dataclass(eq=False, repr=False)
class Node:
    path: str
    thought: Thought
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    @property
    def line(self) -> list["Node"]:
        """The thoughts that lead here, without the question and with this one."""
        return [*self.parent.line, self] if self.parent else []

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def estimate(self) -> float:
        return UNKNOWN if self.thought.value is None else self.thought.value

    @property
    def human_rating(self) -> float | None:
        """The mean of what a person gave to the thoughts of this line."""
        ratings = [node.estimate for node in self.line if node.thought.rated_by == "human"]
        return sum(ratings) / len(ratings) if ratings else None

    @property
    def worth(self) -> float:
        """What its line is worth. A person's rating outranks the grader's."""
        rating = self.human_rating
        return self.estimate if rating is None else rating

    @property
    def is_live(self) -> bool:
        return not any(node.thought.pruned for node in self.line)

    @property
    def is_refused(self) -> bool:
        return any(node.thought.pruned == "human" for node in self.line)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def tips(self) -> Iterator["Node"]:
        """The ends of the unpruned lines below: open thoughts, finished ones, and answers."""
        if not self.thought.pruned:
            if not self.thought.expanded:
                yield self
            for child in self.children:
                yield from child.tips()

    def dropped(self) -> list["Node"]:
        """Where lines below were given up: the earliest forks first, and of those the best."""
        cut = [node for node in self.walk() if node.thought.pruned and node.parent]
        forks = [node for node in cut if node.parent and node.parent.is_live]
        return sorted(forks, key=lambda node: (node.depth, -node.estimate))

    def best_tip(self) -> "Node":
        tips = list(self.tips())
        if any(tip.thought.is_answer for tip in tips):
            tips = [tip for tip in tips if tip.thought.is_answer or tip.human_rating is not None]
        return max(tips, key=rank, default=self)


def rank(node: Node) -> tuple[float, bool, bool, float, float]:
    """Sorts lines from worst to best. Of two that end equally well, the sounder path wins."""
    path = [each.estimate for each in node.line] or [UNKNOWN]
    return (
        node.worth,
        node.thought.is_answer,
        node.human_rating is not None,
        node.estimate,
        sum(path) / len(path),
    )


def trees_in(steps: Iterable[Step]) -> list[Node]:
    """The root of each tree of thought among a turn's steps."""
    nodes: dict[str | None, Node] = {}
    for step in steps:
        if (thought := thought_of(step)) is not None:
            parent = nodes.get(parent_of(step.path))
            nodes[step.path] = node = Node(step.path, thought, parent)
            if parent is not None:
                parent.children.append(node)
    return [node for node in nodes.values() if node.parent is None]
