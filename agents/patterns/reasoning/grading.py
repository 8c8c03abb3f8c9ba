"""Grading thoughts and answers. Nothing else is ever given the ground truth."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ponder.agents.models.structured import ShapeT
from ponder.agents.patterns.reasoning import prompts
from ponder.agents.patterns.reasoning.model_calls import briefing, shares_its_start
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.options import Line
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.parallel import at_once
from ponder.agents.runtime.turn import Turn
from ponder.agents.tools.functions import call_function


async def grade(tree: Tree, nodes: list[Node]) -> None:
    """Give each node a value. One whose grading fails stays ungraded."""
    if tree.options.grader is not None:
        await at_once(_by_function(tree, node, tree.options.grader) for node in nodes)
    elif tree.options.batch_grading and len(nodes) > 1:
        await _together(tree, nodes)
    else:
        await at_once(_alone(tree, node) for node in nodes)


async def _alone(tree: Tree, node: Node) -> None:
    shape = prompts.rating_shape(tree.options.rating_scale, _is_terse(tree))
    with tree.working_on([node], "grade this"):
        _record(
            tree, node, await _ask(tree, tree.step_of(node), shape, prompts.rate_one(node), [node])
        )


async def _together(tree: Tree, nodes: list[Node]) -> None:
    shape = prompts.ratings_shape(len(nodes), tree.options.rating_scale, _is_terse(tree))
    with tree.working_on(nodes, "grade this"):
        said = await _ask(tree, tree.turn, shape, prompts.rate_all(nodes), nodes)
        for node, rating in zip(nodes, said.ratings, strict=True):
            _record(tree, node, rating)


def _is_terse(tree: Tree) -> bool:
    return tree.turn.team.profiles[tree.options.rater].terse


async def _ask(tree: Tree, step: Turn, shape: type[ShapeT], task: str, nodes: list[Node]) -> ShapeT:
    role = prompts.TERSE_GRADER if _is_terse(tree) else prompts.GRADER
    messages = briefing(tree, nodes, task, role, prompts.ground_truth(step.services.ground_truth))
    return await step.call_for(
        shape, tree.options.rater, messages, shares_its_start=shares_its_start(tree)
    )


def _record(tree: Tree, node: Node, said: prompts.Rating) -> None:
    value = (said.rating - 1) / (tree.options.rating_scale - 1)
    details = f"Rating: {said.rating}\n{said.comment}".strip()
    tree.change(node, value=value, rated_by="model", rating_details=details)


async def _by_function(tree: Tree, node: Node, grader: Callable[[Line], Any]) -> None:
    step = tree.step_of(node)
    steps = [each.thought for each in node.line if not each.thought.is_answer]
    line = Line(
        question=step.prompt,
        steps=[thought.content for thought in steps],
        outputs=[thought.output for thought in steps],
        answer=node.thought.content if node.thought.is_answer else None,
        ground_truth=step.services.ground_truth,
    )
    with tree.working_on([node], "grade this"):
        reward, comment = await step.effects.run(line, partial(_call, grader, line))
        details = f"Reward: {reward:g}\n{comment}".strip()
        tree.change(node, value=reward, rated_by="function", rating_details=details)


async def _call(grader: Callable[[Line], Any], line: Line) -> list[Any]:
    return _reward_and_comment(
        await call_function("The grading function", partial(grader, line), _reward_and_comment)
    )


def _reward_and_comment(grade: Any) -> list[Any]:
    reward, comment = grade if isinstance(grade, tuple) else (grade, "")
    if not 0 <= reward <= 1:
        raise ValueError(f"a reward runs from 0 to 1, but this one is {reward}")
    return [float(reward), str(comment)]
