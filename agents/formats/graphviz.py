"""A turn's step tree, or an agent's diagram, as a Graphviz drawing."""

import textwrap

import graphviz

from ponder.agents.errors import BadInput
from ponder.agents.patterns.diagram import Diagram
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT, order_of, parent_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.clean import one_line

_LABEL_CHARACTERS, _LABEL_COLUMNS = 240, 36
_FILLS = {
    "failed": "#fbe0e0",
    "escalated": "#fdf1d6",
    "unsure": "#fdf1d6",
    "objected": "#fdf1d6",
    "done": "#e1f3e4",
    "passed": "#e1f3e4",
}


def _graph(direction: str) -> graphviz.Digraph:
    font = {"fontname": "Helvetica", "fontsize": "11"}
    return graphviz.Digraph(
        graph_attr=font | {"rankdir": direction, "nodesep": "0.2", "compound": "true"},
        node_attr=font | {"shape": "box", "style": "rounded,filled", "fillcolor": "white"},
        edge_attr=font | {"color": "#8a8f9c"},
    )


def draw_diagram(diagram: Diagram) -> graphviz.Digraph:
    graph, ids = _graph("TB"), {box.id: f"s{number}" for number, box in enumerate(diagram.boxes)}

    def fill(into: graphviz.Digraph, parent: str | None) -> None:
        for box in diagram.within(parent):
            label = _text(box.label, box.note)
            if diagram.within(box.id):
                with into.subgraph(name=f"cluster_{ids[box.id]}") as cluster:
                    cluster.attr(style="rounded", label="")
                    cluster.node(ids[box.id], label, shape="plaintext")
                    fill(cluster, box.id)
            else:
                into.node(ids[box.id], label, penwidth="2" if box.is_start else None)

    fill(graph, None)
    for arrow in diagram.arrows:
        graph.edge(ids[arrow.source], ids[arrow.dest], _text(*arrow.caption))
    return graph


def draw_turn(turn: TurnRecord) -> graphviz.Digraph:
    graph = _graph("LR")
    graph.edge_attr["arrowhead"] = "none"
    for step in sorted(turn.steps.values(), key=lambda step: order_of(step.path)):
        view, looks = turn.view_of(step), {"fillcolor": _FILLS.get(step.status, "white")}
        if view.strong:
            looks = {"fillcolor": _FILLS["done"], "penwidth": "2"}
        elif view.dimmed:
            looks |= {"style": "rounded,dashed", "color": "#8a8f9c", "fontcolor": "#6b7080"}
        graph.node(f"step {step.path}", _label(step, turn), **looks)
        if parent := parent_of(step.path):
            graph.edge(f"step {parent}", f"step {step.path}", penwidth=looks.get("penwidth"))
    return graph


def render(graph: graphviz.Digraph, format: str) -> bytes:
    if format == "dot":
        return str(graph.source).encode()
    try:
        return bytes(graph.pipe(format=format, quiet=True))
    except graphviz.ExecutableNotFound:
        raise BadInput(
            f"Drawing {format.upper()} needs Graphviz's `dot` program. Install it with "
            "`apt install graphviz` or `brew install graphviz`, or use --format dot."
        ) from None
    except graphviz.CalledProcessError as error:
        said = one_line(error.stderr.decode(errors="replace"))
        raise BadInput(f"Graphviz could not draw this ({said}). Try --format dot.") from None


def _label(step: Step, turn: TurnRecord) -> str:
    view = turn.view_of(step)
    title = turn.prompt if step.path == ROOT else view.body or step.label
    facts = [f"{step.score}/10" if step.score else ""]
    facts += [*view.facts, view.state] if view.state else [step.status, one_line(step.note, 80)]
    return _text(title, " · ".join(filter(None, facts)))


def _text(*paragraphs: str) -> str:
    shortened = (one_line(without_keys(text), _LABEL_CHARACTERS) for text in paragraphs)
    lines = [line for text in shortened for line in textwrap.wrap(text, _LABEL_COLUMNS)]
    # Graphviz would read backslashes, entities and <…> as commands of its own.
    escaped = (line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return str(graphviz.nohtml("".join(f"{line}\\l" for line in escaped)))
