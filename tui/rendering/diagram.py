"""An agent's diagram as lines, with the current state marked."""

from rich.segment import Segment

from ponder.agents.patterns.diagram import Diagram
from ponder.tui.rendering.look import BOLD, Line, Look, indent, plain, wrap


def render_diagram(diagram: Diagram, current: str | None, width: int, look: Look) -> list[Line]:
    styles = {"●": look.success + BOLD, "○": look.accent + BOLD}
    lines: list[Line] = []
    for row in diagram.as_text(current).splitlines():
        text = row.lstrip()
        margin = row[: len(row) - len(text)]
        style = styles.get(text[:1], look.muted if text.startswith(("if ", "does ")) else look.text)
        lines += indent(wrap(plain(text, style), width - len(margin)), Segment(margin))
    return lines
