"""How the rivals of a search stand, and why. The writer, the user and later turns all read this."""

from collections.abc import Sequence

from ponder.agents.patterns.reasoning.nodes import Node, rank
from ponder.agents.patterns.reasoning.thought import Thought, score_of
from ponder.agents.text.clean import one_line

SHORT, WHOLE = 240, 4000  # The characters of a thought or a comment.
_FATES = {
    "human": "dropped by the user",
    "aside": "set aside unjudged when the user steered elsewhere",
    "check": "failed its check",
    "search": "outranked",
}


def rivals_text(nodes: Sequence[Node], with_comments: bool, follows: bool = True) -> str:
    """With `follows`, each is told with the thought at which its line ended."""
    lines = ["Also weighed:"]
    for node in nodes:
        lines.append(f"- {_judged(node.thought, with_comments)}")
        if follows and (end := node.furthest()) is not node:
            lines.append(f"  Followed to step {end.depth}: {_judged(end.thought, with_comments)}")
    return "\n".join(lines)


def _judged(thought: Thought, with_comments: bool) -> str:
    facts = [f"{thought.score}/10" if thought.score else "ungraded"]
    facts += [_FATES[thought.pruned]] if thought.pruned else []
    comment = f": {one_line(thought.comment, SHORT)}" if with_comments and thought.comment else ""
    return f"{one_line(thought.content, SHORT)} ({', '.join(facts)}{comment})"


def described(option: Node, length: int = WHOLE) -> str:
    """With what the human added under it, in which "this" means the option."""
    notes = (child.thought for child in option.children if child.thought.by_human)
    added = [f"(Added here: {note.content})" for note in notes if not note.pruned]
    return " ".join([one_line(option.thought.content, length), *added])


def options_text(root: Node, with_comments: bool, length: int = WHOLE) -> str:
    """Every option of a decision, best first, with all that counts against it."""

    def review(thought: Thought) -> str:
        is_shown = with_comments and thought.comment
        return f" (Review: {one_line(thought.comment, length)})" if is_shown else ""

    lines = []
    options = sorted(root.options, key=lambda node: (node.is_live, rank(node)), reverse=True)
    for number, option in enumerate(options, 1):
        thought = option.thought
        lines.append(f"{number}. {described(option, length)}")
        if thought.merit is not None:
            lines.append(f"    - Rated {score_of(thought.merit)}/10.{review(thought)}")
        for each in (child.thought for child in option.children if child.thought.is_objection):
            cost = "not weighed" if each.cost is None else f"costs {each.cost}"
            weight = f"void, {_FATES[each.pruned]}" if each.pruned else cost
            lines.append(
                f"    - Objection ({weight}): {one_line(each.content, length)}{review(each)}"
            )
        standing = f"stands at {thought.score}/10" if thought.score else "is ungraded"
        standing += "" if thought.expanded else ", before any objections"
        lines.append(f"    - It {'was dropped by the user' if thought.pruned else standing}.")
    return "\n".join(lines)
