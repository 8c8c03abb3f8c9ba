"""Variables, each with its value and a mark if this turn changed it."""

from collections.abc import Collection, Mapping

from pydantic import JsonValue
from rich.segment import Segment

from ponder.agents.text.clean import one_line
from ponder.agents.text.readable import readable
from ponder.tui.rendering.styles import (
    BOLD,
    Line,
    Styles,
    at_both_ends,
    indent,
    line_of,
    plain,
    wrap,
)

_SHORT_VALUE = 4


def render_variables(
    variables: Mapping[str, JsonValue],
    changed: Collection[str],
    width: int,
    styles: Styles,
    *,
    full: bool,
) -> list[Line]:
    """Unless `full`, a long value gets one line under its name."""
    lines: list[Line] = []
    room = width - 2
    for name, value in variables.items():
        text = readable(value)
        is_changed = name in changed
        style = styles.warning + BOLD if is_changed else styles.text
        label, shown = (
            plain(name.replace("\n", " "), styles.muted),
            plain(one_line(text or "—"), style),
        )
        if label.cell_len + shown.cell_len < room or shown.cell_len <= _SHORT_VALUE:
            rows = [at_both_ends(label, shown, room)]
        else:
            below = wrap(plain(text, style), room - 1) if full else [line_of(shown, room - 1)]
            rows = [line_of(label, room), *indent(below, Segment(" "))]
        lines += indent(rows, Segment("• " if is_changed else "  ", styles.warning))
    return lines
