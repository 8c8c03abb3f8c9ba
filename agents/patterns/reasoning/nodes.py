"""Thoughts linked into a tree, as both a search and an export read them."""

from collections.abc import Iterable, Iterator, Sequence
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

    @property
    def options(self) -> list["Node"]:
        return [child for child in self.children if child.thought.role == "option"]

    @property
    def objections(self) -> list["Node"]:
        """Those that count against it."""
        return [c for c in self.children if c.thought.is_objection and not c.thought.pruned]

    @property
    def is_examined(self) -> bool:
        """Whether it is an option whose objections have been sought and weighed."""
        return self.thought.role == "option" and self.thought.ends

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def tips(self) -> Iterator["Node"]:
        """The ends of the unpruned lines: open and finished thoughts, answers, or options."""
        if options := self.options:
            yield from (option for option in options if not option.thought.pruned)
        elif not self.thought.pruned:
            if not self.thought.expanded:
                yield self
            for child in self.children:
                yield from child.tips()

    def furthest(self) -> "Node":
        """The best of the deepest thoughts on the lines through this one, as far as a cut."""
        below = [
            c.furthest() for c in self.children if not (self.thought.pruned or c.thought.is_answer)
        ]
        return max(below, key=lambda node: (node.depth, rank(node)), default=self)

    def rivals_of(self, tips: Sequence["Node"]) -> list["Node"]:
        """The first thoughts that lead to none of these, and later ones that failed a check."""
        taken = {node for tip in tips for node in tip.line}
        refuted = [
            node for node in self.walk() if node.thought.pruned == "check" and node.depth > 1
        ]
        first = sorted(self.children, key=rank, reverse=True)
        return [node for node in (*first, *refuted) if node not in taken]

    def best_tip(self) -> "Node":
        tips = list(self.tips())
        if any(tip.thought.is_answer for tip in tips):
            tips = [tip for tip in tips if tip.thought.is_answer or tip.human_rating is not None]
        return max(tips, key=rank, default=self)


def rank(node: Node) -> tuple[float, bool, bool, float, bool, float]:
    """Sorts lines from worst to best. Of two that end equally well, the sounder path wins."""
    path = [each.estimate for each in node.line] or [UNKNOWN]
    return (
        node.worth,
        node.thought.is_answer,
        node.human_rating is not None,
        node.estimate,
        node.is_examined,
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
