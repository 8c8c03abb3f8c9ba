"""Beam search. Depth-first search is a beam of one."""

from ponder.agents.patterns.reasoning.grading import check_sums, grade
from ponder.agents.patterns.reasoning.model_calls import carry_out, expand
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.steering import between_levels, keep_best
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.parallel import at_once


async def beam_search(tree: Tree) -> None:
    while True:
        await between_levels(tree)
        # A tree that was stopped mid-level can have more open thoughts than the beam holds.
        frontier = keep_best(tree, [tip for tip in tree.root.tips() if not tip.thought.ends])
        if tree.hurried or not frontier:
            return
        families = await at_once(_grow(tree, node) for node in frontier)
        level = [child for family in families for child in family]
        if tree.options.batch_grading:
            await grade(tree, level)
        kept = keep_best(tree, level)
        while await check_sums(tree, kept):  # The next best takes the place of one that fails.
            kept = keep_best(tree, level)
        for node in frontier if level and not kept else ():
            tree.change(node, expanded=False, ends=True)
        await at_once(carry_out(tree, node) for node in kept)


async def _grow(tree: Tree, node: Node) -> list[Node]:
    await carry_out(tree, node)  # Done already, unless the human added or revived it.
    children = await expand(tree, node)
    if not tree.options.batch_grading:  # These need not wait for the rest of the level.
        await grade(tree, children)
    return children
