"""What a person's commands do to a tree. A search takes them between its levels or waves.

Each command only changes which thoughts are pruned, open or rated. The searches read that from
the tree, so they need no code of their own for being steered.
"""

import asyncio
from functools import partial

from ponder.agents.patterns.reasoning.grading import rate_again
from ponder.agents.patterns.reasoning.nodes import Node, rank
from ponder.agents.patterns.reasoning.thought import PACING, PAUSED, Thought
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.replies import Steer
from ponder.agents.runtime.step_paths import is_within

_POLL_SECONDS = 0.05
_FALL = 0.2  # Two ratings of one thought can differ by less for no reason.


async def between_levels(tree: Tree) -> None:
    """Take the human's commands, and go on taking them for as long as they have paused."""
    take_steering(tree)
    while tree.is_paused and tree.root.children and not (tree.hurried or tree.steps_allowed):
        tree.turn.report(data={PAUSED: True})
        tree.is_paused = await tree.turn.effects.run(PAUSED, partial(_next_command, tree))
        tree.turn.report(data={PAUSED: False})
        take_steering(tree)
    tree.steps_allowed = max(tree.steps_allowed - 1, 0)
    if tree.root.thought.is_stale and not tree.root.options:
        await _reconsider(tree)


async def _reconsider(tree: Tree) -> None:
    """Rate the first thoughts again. If those that are followed fall behind, follow the best."""
    first = [node for node in tree.root.children if node.thought.pruned not in ("human", "check")]
    followed = {node: node.estimate for node in first if any(node.tips())}
    if tree.options.grader is None:  # A function is not shown the additions.
        await rate_again(tree, [node for node in first if not node.thought.by_human])
    tree.change(tree.root, is_stale=False)
    have_fallen = followed and all(node.estimate < was - _FALL for node, was in followed.items())
    if have_fallen and (best := max(first, key=rank)) not in followed:
        for node in followed:
            tree.change(node, pruned="search")
        _follow(tree, best)
        tree.simulations_left = tree.options.nsim
    tree.report_progress()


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
            tree.change(tree.root, is_stale=True)
        if node := tree.nodes.get(steer.step):
            (_apply_to_decision if tree.root.options else _apply)(tree, node, steer)
            changed, tree.hurried, tree.answer = True, False, None
    if changed and not any(tip.thought.is_answer for tip in tree.root.tips()):
        tree.simulations_left = tree.options.nsim
    tree.report_progress()
    return changed


def keep_best(tree: Tree, rivals: list[Node]) -> list[Node]:
    """Prune all but the beam's width of these thoughts."""
    rivals = [node for node in rivals if node.thought.pruned != "check"]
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


def _apply_to_decision(tree: Tree, node: Node, steer: Steer) -> None:
    """Options and objections are no steps of a line, so nothing is set aside."""
    subject = next((each for each in node.line if each.thought.role == "option"), tree.root)
    match steer.action:
        case "prune":
            tree.change(node, pruned="human")
        case "add":
            tree.add(subject, Thought(content=steer.text, by_human=True, role="note"))
        case "continue" if subject is not tree.root:
            if subject.thought.pruned:  # It has missed any additions since.
                tree.change(tree.root, is_stale=True)
            _revive(tree, node)
            tree.change(subject, is_stale=True)
        case "rate" if node.thought.is_objection:
            details = f"Cost: {steer.rating}\nGiven by the user."
            tree.change(node, cost=steer.rating, rated_by="human", rating_details=details)
        case "rate":
            _rate(tree, node, steer.rating)
    wants_more = steer.action == "add" or (steer.action == "continue" and subject is tree.root)
    if wants_more or not any(tree.root.tips()):
        tree.change(tree.root, expanded=False)


def _follow(tree: Tree, node: Node) -> None:
    """Think afresh from this node, with every other line set aside."""
    line = [tree.root, *node.line]
    for ancestor in line:
        for child in ancestor.children:
            if child in line:
                tree.change(child, pruned=None)
            elif any(child.tips()):  # One that was dropped keeps its reason.
                tree.change(child, pruned="aside")
    for ancestor in line[:-1]:
        tree.change(ancestor, expanded=True)
    tree.change(node, expanded=False, ends=False)


def _rate(tree: Tree, node: Node, rating: int) -> None:
    before = "" if node.thought.value is None else f", in place of {node.thought.score}"
    tree.rate(node, (rating - 1) / 9, "human", f"Rating: {rating}\nGiven by the user{before}.")
    if node.is_refused or node.thought.role:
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
