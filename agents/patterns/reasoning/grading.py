"""Grading thoughts and answers. Nothing else is ever given the ground truth."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ponder.agents.checks.by_claim import work_out
from ponder.agents.models.structured import ShapeT
from ponder.agents.patterns.reasoning import decision_prompts, prompts
from ponder.agents.patterns.reasoning.model_calls import briefing, shares_its_start
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.options import Line
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.parallel import at_once
from ponder.agents.runtime.turn import Turn
from ponder.agents.tools.functions import call_function


async def grade(tree: Tree, nodes: list[Node]) -> None:
    """Give each node a value. One whose grading fails stays ungraded."""
    if nodes and nodes[0].thought.is_objection:  # Seen apart, two could count one problem twice.
        await _together(tree, nodes)
    elif tree.options.grader is not None:
        await at_once(_by_function(tree, node, tree.options.grader) for node in nodes)
    elif tree.options.batch_grading and len(nodes) > 1:
        await _together(tree, nodes)
    else:
        await at_once(_alone(tree, node) for node in nodes)


async def rate_again(tree: Tree, nodes: list[Node]) -> None:
    await grade(tree, [node for node in nodes if node.thought.rated_by != "human"])


async def _alone(tree: Tree, node: Node) -> None:
    with tree.working_on([node], "grade this"):
        task = prompts.rate_one(node)
        _record(tree, node, await _ask(tree, tree.step_of(node), _shape(tree, node), task, [node]))


async def _together(tree: Tree, nodes: list[Node]) -> None:
    shape = prompts.ratings_shape(len(nodes), _shape(tree, nodes[0]))
    are_objections = nodes[0].thought.is_objection
    task = decision_prompts.weigh_all(nodes) if are_objections else prompts.rate_all(nodes)
    with tree.working_on(nodes, "grade this"):
        said = await _ask(tree, tree.turn, shape, task, nodes)
        for node, rating in zip(nodes, said.ratings, strict=True):
            _record(tree, node, rating)


def _shape(tree: Tree, node: Node) -> type[prompts.Graded]:
    terse, role = tree.is_terse(tree.options.rater), node.thought.role
    if role == "objection":
        return decision_prompts.weight_shape(terse, tree.checks_sums)
    # A slip in an option's figures is no reason to lose the option.
    return prompts.rating_shape(tree.options.rating_scale, terse, tree.checks_sums and not role)


async def _ask(tree: Tree, step: Turn, shape: type[ShapeT], task: str, nodes: list[Node]) -> ShapeT:
    role = prompts.TERSE_GRADER if tree.is_terse(tree.options.rater) else prompts.GRADER
    role = decision_prompts.GRADERS.get(nodes[0].thought.role, role)
    messages = briefing(tree, nodes, task, role, prompts.ground_truth(step.services.ground_truth))
    return await step.call_for(
        shape, tree.options.rater, messages, shares_its_start=shares_its_start(tree)
    )


def _record(tree: Tree, node: Node, graded: prompts.Graded) -> None:
    said = graded.model_dump()
    if said.get("sum") and said.get("result") and not node.thought.rated_by:
        tree.change(node, sum=(said["sum"], said["result"]))
    if node.thought.is_objection:
        details = f"Cost: {said['cost']}\n{graded.comment}".strip()
        tree.change(node, cost=said["cost"], rated_by="model", rating_details=details)
    else:
        value = (said["rating"] - 1) / (tree.options.rating_scale - 1)
        tree.rate(node, value, "model", f"Rating: {said['rating']}\n{graded.comment}")


async def check_sums(tree: Tree, nodes: list[Node]) -> bool:
    """Have a program redo the calculations in these thoughts. True if that pruned any."""
    await at_once(_check(tree, node, *node.thought.sum) for node in nodes if node.thought.sum)
    return any(node.thought.pruned == "check" for node in nodes)


async def _check(tree: Tree, node: Node, question: str, claimed: str) -> None:
    tree.change(node, sum=None)
    with tree.working_on([node], "check this"):
        result = await work_out(tree.step_of(node), question, claimed, tree.options.rater)
        if result.verdict == "failed":
            tree.rate(node, 0, "function", f"Rating: 1\n{question} {result.detail}")
            tree.change(node, pruned="check")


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
        tree.rate(node, reward, "function", f"Reward: {reward:g}\n{comment}")


async def _call(grader: Callable[[Line], Any], line: Line) -> list[Any]:
    return _reward_and_comment(
        await call_function("The grading function", partial(grader, line), _reward_and_comment)
    )


def _reward_and_comment(grade: Any) -> list[Any]:
    reward, comment = grade if isinstance(grade, tuple) else (grade, "")
    if not 0 <= reward <= 1:
        raise ValueError(f"a reward runs from 0 to 1, but this one is {reward}")
    return [float(reward), str(comment)]
