"""Any turn's step tree as a Graphviz drawing."""

import textwrap

import graphviz

from ponder.agents.errors import BadInput
from ponder.agents.runtime.events import ROOT, order_of, parent_of
from ponder.agents.runtime.state import Step, TurnState
from ponder.agents.text import one_line

_LABEL_CHARACTERS, _LABEL_COLUMNS = 240, 36
_FILLS = {"failed": "#fbe0e0", "escalated": "#fdf1d6", "unsure": "#fdf1d6", "done": "#e1f3e4"}


def draw(turn: TurnState) -> graphviz.Digraph:
    graph = graphviz.Digraph(
        graph_attr={"rankdir": "LR", "nodesep": "0.15"},
        node_attr={
            "shape": "box",
            "fontname": "Helvetica",
            "fontsize": "11",
            "style": "rounded,filled",
        },
        edge_attr={"arrowhead": "none", "color": "#8a8f9c"},
    )
    for step in sorted(turn.steps.values(), key=lambda step: order_of(step.path)):
        thought, looks = step.thought, {"fillcolor": _FILLS.get(step.status, "white")}
        if thought and thought.best:
            looks = {"fillcolor": _FILLS["done"], "penwidth": "2"}
        elif thought and thought.pruned:
            looks |= {"style": "rounded,dashed", "color": "#8a8f9c", "fontcolor": "#6b7080"}
        graph.node(f"step {step.path}", _label(step, turn), **looks)
        if parent := parent_of(step.path):
            graph.edge(f"step {parent}", f"step {step.path}", penwidth=looks.get("penwidth"))
    return graph


def render(turn: TurnState, format: str) -> bytes:
    try:
        return bytes(draw(turn).pipe(format=format, quiet=True))
    except graphviz.ExecutableNotFound:
        raise BadInput(
            f"Drawing {format.upper()} needs Graphviz's `dot` program. Install it with "
            "`apt install graphviz` or `brew install graphviz`, or use --format dot."
        ) from None
    except graphviz.CalledProcessError as error:
        said = one_line(error.stderr.decode(errors="replace"))
        raise BadInput(f"Graphviz could not draw this tree ({said}). Try --format dot.") from None


def _label(step: Step, turn: TurnState) -> str:
    thought = step.thought if step.kind == "thought" else None
    title = turn.prompt if step.path == ROOT else thought.content if thought else step.label
    facts = [f"{step.score}/10" if step.score else "ungraded" if thought else ""]
    if thought is None:
        facts += [step.status, one_line(step.note, 80)]
    else:
        facts += [
            f"visits: {thought.visits}" if thought.visits else "",
            "pruned" if thought.pruned else "",
        ]
    paragraphs = (one_line(title, _LABEL_CHARACTERS), " · ".join(filter(None, facts)))
    lines = [line for text in paragraphs for line in textwrap.wrap(text, _LABEL_COLUMNS)]
    # Graphviz would read backslashes, entities and <…> as commands of its own.
    escaped = (line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return str(graphviz.nohtml("".join(f"{line}\\l" for line in escaped)))
