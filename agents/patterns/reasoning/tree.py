"""A tree while it grows: each node is a step of the turn, and each change is reported."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ponder.agents.errors import Declined, Failure
from ponder.agents.patterns.reasoning.nodes import UNKNOWN, Node, trees_in
from ponder.agents.patterns.reasoning.options import Options
from ponder.agents.patterns.reasoning.thought import THOUGHT, Rater, Thought
from ponder.agents.runtime.scope import Finding
from ponder.agents.runtime.step_paths import is_within
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line


class Tree:
    def __init__(self, turn: Turn, options: Options, forest: list["Tree"]) -> None:
        """The new tree joins `forest`."""
        forest.append(self)
        self.number, self.forest = len(forest), forest
        self.turn = turn
        self.options = options
        self.root = Node(turn.path, Thought(content=turn.prompt))
        self.nodes = {turn.path: self.root}
        self.failures: list[Failure] = []
        self.lessons: list[str] = []
        self.additions = [
            node.thought.content
            for root in trees_in(turn.services.inherited)
            for node in root.walk()
            if node.thought.by_human and node.thought.pruned != "human"
        ]
        """What the human has added to any tree of the forest. Every role is bound by it."""
        self.outdated: set[Node] = set()
        """The answers that were written before the latest addition."""
        self.answer: str | None = None
        self.hurried = False
        """Whether the human has asked for the answer now."""
        self.is_paused = False
        self.steps_allowed = 0
        """The levels that a paused search may still go."""
        self.steers_taken = 0
        self.earlier_steers = len(turn.services.steers)
        """How many of the human's commands were given before this run of the turn."""
        self._profiles = turn.team.profiles
        self._steps = {self.root: turn}
        self._best: list[Node] = []

        inherited = [step for step in turn.services.inherited if is_within(step.path, turn.path)]
        self.simulations_left = 0 if inherited else options.nsim
        self.simulations_run = 0
        for root in trees_in(inherited):
            self.root.thought, self.answer = root.thought.model_copy(), inherited[0].text or None
            self._copy_children(root, self.root)
        self.change(self.root)

    @property
    def shares_comments(self) -> bool:
        """A grader that knows the ground truth could give it away in a comment."""
        return not self.turn.services.ground_truth

    @property
    def checks_sums(self) -> bool:
        """A small grader misreads a sum, and one that knows the ground truth could give it away."""
        is_able = self._profiles[self.options.rater].judges_well
        return self.options.method == "weigh" and is_able and self.shares_comments

    def is_terse(self, model: str) -> bool:
        return self._profiles[model].terse

    def step_of(self, node: Node) -> Turn:
        return self._steps[node]

    def add(self, parent: Node, thought: Thought) -> Node:
        above = self._steps[parent]
        scope = above.scope.only_reading().with_own_findings()
        step = above.child(scope, one_line(thought.content), THOUGHT, data={"thought": thought})
        step.report(status="idle", score=None if thought.is_objection else thought.score)
        node = self.nodes[step.path] = Node(step.path, thought, parent)
        parent.children.append(node)
        self._steps[node] = step
        return node

    def change(self, node: Node, **fields: object) -> None:
        node.thought = node.thought.model_copy(update=fields)
        score = node.thought.score if node.parent and not node.thought.is_objection else None
        self._steps[node].report(score=score, data={"thought": node.thought})

    def rate(self, node: Node, value: float, by: Rater, details: str) -> None:
        merit = value if node.thought.role == "option" else None
        self.change(node, value=value, merit=merit, rated_by=by, rating_details=details.strip())

    def findings_of(self, nodes: Iterable[Node]) -> list[Finding]:
        """What tools have found along the lines that lead to these nodes."""
        return [each for node in nodes for each in self._steps[node].scope.findings]

    @contextmanager
    def working_on(self, nodes: list[Node], what: str) -> Iterator[None]:
        """Show the nodes as busy. If the work fails, that is noted and the search goes on."""
        steps = [self._steps[node] for node in nodes if node is not self.root]
        for step in steps:
            step.report(status="running")
        try:
            yield
        except Declined:
            raise
        except Failure as failure:
            self.failures.append(failure)
            for node in nodes:
                self._steps[node].report(details={f"Could not {what}": str(failure)})
        finally:
            for step in steps:
                step.report(status="idle")

    def report_progress(self) -> None:
        """Mark the best line, and bring the search's variables up to date."""
        for option in self.root.options:
            self._add_up(option)
        best = self.root.best_tip().line
        for node in self._best:
            if node not in best:
                self.change(node, best=False)
        for node in best:
            if node not in self._best:
                self.change(node, best=True)
        self._best = best
        self.turn.set("thought_count", sum(len(tree.nodes) - 1 for tree in self.forest))
        scores = [tree._best[-1].thought.score or 0 for tree in self.forest if tree._best]
        self.turn.set("best_score", max(scores, default=0))

    def _add_up(self, option: Node) -> None:
        """Each objection is given its option's value too, as exports go by a line's last step."""
        value, costs = option.thought.merit, [each.thought.cost or 0 for each in option.objections]
        if any(costs) and option.thought.rated_by != "human":
            value = max(round((UNKNOWN if value is None else value) * 9 - sum(costs), 6), 0) / 9
        for node in option.walk():
            if node.thought.value != value and not (node.thought.by_human or node.thought.pruned):
                self.change(node, value=value)

    def _copy_children(self, original: Node, copy: Node) -> None:
        for child in original.children:
            self._copy_children(
                child, self.add(copy, child.thought.model_copy(update={"best": False}))
            )
