"""Trees of thought in the JSON that AG2's ReasoningAgent writes and reads."""

from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.patterns.reasoning.nodes import Node, trees_in
from ponder.agents.patterns.reasoning.options import MAX_DEPTH
from ponder.agents.patterns.reasoning.prompts import steps_of
from ponder.agents.patterns.reasoning.thought import THOUGHT, Thought
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.clean import one_line

_OPTIONAL = ("reflection", "rating_details", "output")


class _Written(BaseModel, defer_build=True):
    content: str
    value: float = Field(allow_inf_nan=False)
    depth: int
    reflection: str = ""
    rating_details: str = ""
    output: str | None = None
    visits: int = Field(ge=0)
    children: list["_Written"]

    @property
    def height(self) -> int:
        return max((child.height + 1 for child in self.children), default=0)


def to_ag2(node: Node) -> dict[str, Any]:
    """AG2 has no way to say "ungraded" but a 0 with no rating and no visits."""
    thought = node.thought
    fields = {
        "content": thought.content,
        "value": thought.value or 0.0,
        "depth": node.depth,
        "reflection": thought.reflection,
        "rating_details": thought.rating_details,
        "output": thought.output,
        "visits": thought.visits if thought.value is not None else 0,
        "children": [to_ag2(child) for child in node.children],
    }
    return {key: value for key, value in fields.items() if value or key not in thought.absent}


def from_ag2(document: object) -> TurnRecord:
    """A finished turn that holds the tree, or the list of trees, and can be steered."""
    roots = document if isinstance(document, list) else [document]
    _check_size(roots)
    try:
        trees = TypeAdapter(list[_Written]).validate_python(roots)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"][1:][-7:])) or "the top level"
        raise BadInput(f"is not a reasoning tree ({where}: {fault['msg'].lower()}).") from None
    if not trees or not trees[0].content.strip():
        raise BadInput("holds no tree with a question at its root.")
    height, simulated = max(tree.height for tree in trees), trees[0].visits > 0
    if height > MAX_DEPTH + 1:
        raise BadInput(f"is {height} thoughts deep, and the limit is {MAX_DEPTH + 1}.")

    turn = TurnRecord(number=1, agent="reason", prompt=trees[0].content, status="finished")
    method = "mcts" if simulated else "beam_search"
    turn.options = {
        "reason": {"method": method, "max_depth": min(max(height - simulated, 1), MAX_DEPTH)}
    }
    turn.steps[ROOT] = Step(path=ROOT, kind="agent", label="reason", speaks=True, status="done")
    for number, tree in enumerate(trees, 1):
        path = ROOT if len(trees) == 1 else f"{ROOT}.{number}"
        turn.steps.setdefault(
            path, Step(path=path, kind="tree", label=f"tree {number}", status="done")
        )
        setattr(turn.steps[path], THOUGHT, _thought(tree, None, simulated, height))
        _add_children(turn, tree, path, simulated, height - 1)

    tips = [root.best_tip() for root in trees_in(turn.steps.values())]
    for node in (node for tip in tips for node in tip.line):
        node.thought.best = True
    best = max(tips, key=lambda tip: tip.worth)
    text = best.thought.content if best.thought.is_answer else steps_of(best)
    what = "its best answer" if best.thought.is_answer else "its best line; it holds no answer"
    turn.reply = Reply(
        text=text or "The tree has no thoughts.", by="imported tree", step=ROOT, reasons=[what]
    )
    return turn


def _check_size(roots: list[object]) -> None:
    nodes = list(roots)
    for node in nodes:  # The list grows as it is read.
        if len(nodes) > limits.STEPS:
            raise BadInput(f"has more than {limits.STEPS:,} thoughts.")
        if isinstance(node, dict) and isinstance(node.get("children"), list):
            nodes += node["children"]


def _add_children(
    turn: TurnRecord, parent: _Written, path: str, simulated: bool, levels_below: int
) -> None:
    for number, child in enumerate(parent.children, 1):
        step = Step(
            path=f"{path}.{number}", kind="thought", label=one_line(child.content), status="idle"
        )
        setattr(step, THOUGHT, thought := _thought(child, parent, simulated, levels_below))
        step.score = thought.score
        turn.steps[step.path] = step
        _add_children(turn, child, step.path, simulated, levels_below - 1)


def _thought(
    node: _Written, parent: _Written | None, simulated: bool, levels_below: int
) -> Thought:
    """The file does not say what was pruned, graded or an answer, but its shape does."""
    is_leaf, is_graded = not node.children, bool(node.value or node.visits or node.rating_details)
    is_answer = (
        simulated
        and parent is not None
        and len(parent.children) == 1
        and is_leaf
        and bool(node.rating_details)
    )
    ends = is_answer or levels_below <= simulated or node.content.strip() == "TERMINATE"
    return Thought(
        **node.model_dump(include={"content", "visits", *_OPTIONAL}),
        value=node.value if is_graded else None,
        rated_by="model" if is_graded else None,
        is_answer=is_answer,
        ends=ends,
        expanded=not is_leaf,
        pruned="search" if parent and is_leaf and not (ends or simulated) else None,
        absent=[key for key in _OPTIONAL if key not in node.model_fields_set],
    )
