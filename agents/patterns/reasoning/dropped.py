"""The thoughts that a search dropped, as its writer and later turns are told of them."""

from collections.abc import Sequence

from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.text.clean import one_line

_MOST_DROPPED = 8
_SHORT_THOUGHT, _SHORT_REASON = 160, 240  # In characters.


def dropped_text(nodes: Sequence[Node], with_comments: bool) -> str:
    lines = ["Weighed and dropped:"]
    for node in nodes[:_MOST_DROPPED]:
        thought = node.thought
        why = f"{thought.score}/10" if thought.score else "ungraded"
        if thought.pruned != "search":
            why = "dropped by the user"
        elif with_comments and thought.comment:
            why += f": {one_line(thought.comment, _SHORT_REASON)}"
        lines.append(f"- {one_line(thought.content, _SHORT_THOUGHT)} ({why})")
    return "\n".join(lines)
