"""The method `weigh`: options are rated, and those that can still win meet their objections.

An objection can only lower an option. So one that is rated no higher than the best examined
option stands cannot win, and nothing more is spent on it.
"""

from ponder.agents.patterns.reasoning import decision_prompts as prompts
from ponder.agents.patterns.reasoning.beam import beam_search
from ponder.agents.patterns.reasoning.grading import check_sums, grade, rate_again
from ponder.agents.patterns.reasoning.model_calls import think
from ponder.agents.patterns.reasoning.nodes import Node, rank
from ponder.agents.patterns.reasoning.steering import between_levels
from ponder.agents.patterns.reasoning.thought import Thought
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.parallel import at_once

_CLOSE = 0.35  # Three points. The leader may well lose as many, so such a rival is examined too.


async def weigh(tree: Tree) -> None:
    root = tree.root
    if not root.children:
        await _list_options(tree)
    if not root.options:  # It is a problem to be worked out, and no decision.
        return await beam_search(tree)
    while True:
        await between_levels(tree)
        if not (root.thought.expanded or tree.hurried):
            await _list_options(tree)
        elif root.thought.is_stale:
            await _rate_all(tree)
        elif not tree.hurried and (contenders := _contenders(tree)):
            await _examine(tree, contenders)
        else:
            return None


async def _list_options(tree: Tree) -> None:
    root, known = tree.root, {option.thought.content for option in tree.root.options}
    terse = tree.is_terse(tree.options.model)
    shape, task = prompts.choices_shape(terse), prompts.list_options(root)
    said = await think(tree, root, shape, task, prompts.LISTER)
    if said and (known or said.kind == "decision"):
        if not known and len(said.options) < 2:  # A small model may leave them out.
            shape, task = prompts.choices_shape(terse, fewest=2), prompts.NAME_THE_OPTIONS
            said = await think(tree, root, shape, task, prompts.LISTER) or said
        for text in said.options:
            if text not in known:
                tree.add(root, Thought(content=text, role="option"))
    if root.options:
        tree.change(root, expanded=True)
        await _rate_all(tree)


async def _rate_all(tree: Tree) -> None:
    options = list(tree.root.tips())
    await rate_again(tree, options)
    await rate_again(tree, [each for option in options for each in option.objections])
    tree.change(tree.root, is_stale=False)


def _contenders(tree: Tree) -> list[Node]:
    options = sorted(tree.root.tips(), key=rank, reverse=True)
    if chosen := [each for each in options if each.thought.is_stale]:
        return chosen
    to_beat = max((each.worth for each in options if each.is_examined), default=-1)
    hopeful = [each for each in options if each.worth > to_beat and not each.is_examined]
    close = [each for each in hopeful[:2] if hopeful[0].worth - each.worth < _CLOSE]
    return close if tree.options.max_depth > 1 else []


async def _examine(tree: Tree, options: list[Node]) -> None:
    await at_once(_object_to(tree, option) for option in options)
    raised = [each for option in options for each in option.objections]
    await grade(tree, [each for each in raised if each.thought.cost is None])
    await check_sums(tree, raised)
    for option in options:
        tree.change(option, ends=True, is_stale=False)


async def _object_to(tree: Tree, option: Node) -> None:
    most, known = tree.options.branching, {child.thought.content for child in option.children}
    shape = prompts.objections_shape(most, tree.is_terse(tree.options.model))
    task = prompts.object_to(option, tree.shares_comments)
    if said := await think(tree, option, shape, task, prompts.OBJECTOR):
        tree.change(option, expanded=True)
        for text in [text for text in said.objections if text not in known][:most]:
            tree.add(option, Thought(content=text, role="objection"))
