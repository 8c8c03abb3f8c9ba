"""What a person's commands do to a tree. A search takes them between its levels or waves.

Each command only changes which thoughts are pruned, open or rated. The searches read that from
the tree, so they need no code of their own for being steered.
"""

import asyncio
from functools import partial

from ponder.agents.patterns.reasoning.nodes import Node, rank
from ponder.agents.patterns.reasoning.thought import PACING, PAUSED, Thought
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.replies import Steer
from ponder.agents.runtime.step_paths import is_within

_POLL_SECONDS = 0.05


async def between_levels(tree: Tree) -> None:
    """Take the human's commands, and go on taking them for as long as they have paused."""
    take_steering(tree)
    while tree.is_paused and not (tree.hurried or tree.steps_allowed):
        tree.turn.report(data={PAUSED: True})
        tree.is_paused = await tree.turn.effects.run(PAUSED, partial(_next_command, tree))
        tree.turn.report(data={PAUSED: False})
        take_steering(tree)
    tree.steps_allowed = max(tree.steps_allowed - 1, 0)


async def _next_command(tree: Tree) -> bool:
    """Wait for it. False if the pause is from an earlier run, which nobody may be here to end."""
    steers = tree.turn.services.steers
    if len(steers) == tree.earlier_steers:
        return False
    while len(steers) == tree.steers_taken:  # noqa: ASYNC110 - the list has no event to wait on
        await asyncio.sleep(_POLL_SECONDS)
    return True


def take_steering(tree: Tree) -> bool:
    """Apply what the human has asked for since the last time. True if it changed the tree."""
    changed = False
    for steer in tree.turn.checkpoint():
        tree.steers_taken += 1
        if steer.action in PACING:
            if is_within(tree.root.path, steer.step):
                _pace(tree, steer.action)
            continue
        if _changes_additions(tree, steer):
            tree.outdated = {node for node in tree.root.walk() if node.thought.is_answer}
            changed, tree.answer = True, None
        if node := tree.nodes.get(steer.step):
            _apply(tree, node, steer)
            changed, tree.hurried, tree.answer = True, False, None
    if changed and not any(tip.thought.is_answer for tip in tree.root.tips()):
        tree.simulations_left = tree.options.nsim
    tree.report_progress()
    return changed


def keep_best(tree: Tree, rivals: list[Node]) -> list[Node]:
    """Prune all but the beam's width of these thoughts."""
    kept = sorted(rivals, key=rank, reverse=True)[: tree.options.width]
    for node in rivals:
        if (pruned := None if node in kept else "search") != node.thought.pruned:
            tree.change(node, pruned=pruned)
    return kept


def _pace(tree: Tree, action: str) -> None:
    match action:
        case "answer_now":
            tree.hurried = True
        case "pause":
            tree.is_paused, tree.steps_allowed = not tree.is_paused, 0
        case "next_level":
            tree.steps_allowed += tree.is_paused
            tree.is_paused = True


def _changes_additions(tree: Tree, steer: Steer) -> bool:
    """A thought that is added to one tree binds all of its forest, until it is pruned."""
    home = next((each for each in tree.forest if is_within(steer.step, each.root.path)), None)
    if home and steer.action == "add":
        tree.additions.append(steer.text)
        return True
    node = home and home.nodes.get(steer.step)
    if node and steer.action == "prune" and node.thought.by_human:
        tree.additions = [text for text in tree.additions if text != node.thought.content]
        return True
    return False


def _apply(tree: Tree, node: Node, steer: Steer) -> None:
    origin = node.parent if node.thought.is_answer and node.parent else node
    match steer.action:
        case "prune":
            tree.change(node, pruned="human")
        case "continue":
            _follow(tree, origin)
        case "add":
            tree.change(origin, expanded=True)
            _follow(tree, tree.add(origin, Thought(content=steer.text, by_human=True)))
        case "rate":
            _rate(tree, node, steer.rating)
    if not any(tree.root.tips()):
        _back_up(tree, node)


def _follow(tree: Tree, node: Node) -> None:
    """Think afresh from this node, with every other line set aside."""
    line = [tree.root, *node.line]
    for ancestor in line:
        for child in ancestor.children:
            if child in line:
                tree.change(child, pruned=None)
            elif child.thought.pruned != "human":
                tree.change(child, pruned="aside")
    for ancestor in line[:-1]:
        tree.change(ancestor, expanded=True)
    tree.change(node, expanded=False, ends=False)


def _rate(tree: Tree, node: Node, rating: int) -> None:
    before = "" if node.thought.value is None else f", in place of {node.thought.score}"
    details = f"Rating: {rating}\nGiven by the user{before}."
    tree.change(node, value=(rating - 1) / 9, rated_by="human", rating_details=details)
    if node.is_refused:
        return
    _revive(tree, node)
    if not tree.options.simulates:  # The beam is cut again at this depth.
        level = [each for each in tree.root.walk() if each.depth == node.depth and each.parent]
        contest = [each for each in level if each.thought.pruned in (None, "search")]
        keep_best(tree, [each for each in contest if each.parent and each.parent.is_live])


def _back_up(tree: Tree, steered: Node) -> None:
    """No line is left. Take up the best one that the human has not pruned, or think again."""
    spare = [node for node in tree.root.walk() if not (node.thought.expanded or node.is_refused)]
    if spare:
        _revive(tree, max(spare, key=rank))
    else:
        allowed = [node for node in steered.line if not node.is_refused]
        _follow(tree, allowed[-1] if allowed else tree.root)


def _revive(tree: Tree, node: Node) -> None:
    for each in node.line:
        if each.thought.pruned:
            tree.change(each, pruned=None)
