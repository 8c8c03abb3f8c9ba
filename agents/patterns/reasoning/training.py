"""Training records from a tree of thought, in TRL's conversational shapes or in AG2's."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from ponder.agents.models.messages import Image, Message, assistant, user
from ponder.agents.models.simpler_messages import alternating, with_tools_as_text
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.prompts import steps_of

CONTRAST = 0.2

Records = Iterator[dict[str, Any]]


def sft_records(root: Node, history: Sequence[Message], ag2: bool) -> Records:
    """One for each graded leaf that is tied at the top."""
    leaves = [node for node in root.walk() if node.parent and not node.children]
    leaves = [leaf for leaf in leaves if leaf.thought.value is not None and not leaf.is_refused]
    top = max(map(_standing, leaves), default=None)
    for leaf in leaves:
        if _standing(leaf) == top:
            rated_by = "human" if leaf.human_rating is not None else leaf.thought.rated_by
            if ag2:
                record = {"instruction": root.thought.content, "response": _ag2_steps(leaf).strip()}
                yield record | {"rated_by": rated_by}
            else:
                messages = [*history, user(root.thought.content), assistant(steps_of(leaf))]
                yield {"messages": _listed(messages), "rated_by": rated_by}


def dpo_records(root: Node, history: Sequence[Message], ag2: bool, contrast: float) -> Records:
    """One for each two graded siblings that are more than `contrast` apart."""
    question = root.thought.content
    for parent in root.walk():
        graded = [child for child in parent.children if child.thought.value is not None]
        for chosen, rejected in permutations(graded, 2):
            if round(chosen.estimate - rejected.estimate, 9) <= contrast:
                continue
            raters = (chosen.thought.rated_by, rejected.thought.rated_by)
            rated_by = "human" if "human" in raters else raters[0]
            if ag2:
                yield {
                    "instruction": f"# Question:\nContent: {question}\n---\n# Trajectory:\n"
                    + _ag2_steps(parent),
                    "reflection": parent.thought.reflection,
                    "preferred_response": _step(chosen),
                    "dispreferred_response": _step(rejected),
                    "rated_by": rated_by,
                }
            else:
                task = (
                    f"{question}\n\nSteps so far:\n{steps_of(parent)}"
                    if parent.parent
                    else question
                )
                yield {
                    "prompt": _listed([*history, user(task)]),
                    "chosen": _listed([assistant(_step(chosen))]),
                    "rejected": _listed([assistant(_step(rejected))]),
                    "rated_by": rated_by,
                }


def _standing(leaf: Node) -> tuple[float, bool, float]:
    return leaf.worth, leaf.human_rating is not None, leaf.estimate


def _listed(messages: Sequence[Message]) -> list[dict[str, Any]]:
    return [
        {"role": each.role, "content": each.content}
        | ({"images": images} if (images := [image.url for image in each.all(Image)]) else {})
        for each in alternating(with_tools_as_text(messages))
    ]


def _step(node: Node) -> str:
    return f"Step {node.depth}: {node.thought.content}"


def _ag2_steps(node: Node) -> str:
    return "".join(
        f"\nStep {number}:\nContent: {each.thought.content}"
        + ("" if each.thought.output is None else f"\nOutput: {each.thought.output}")
        for number, each in enumerate(node.line, 1)
    )
