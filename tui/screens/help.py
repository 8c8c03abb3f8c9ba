"""The help page."""

from rich.segment import Segment
from rich.text import Text

from ponder.tui.actions import key_table
from ponder.tui.rendering.look import Line, Look, indent, paragraphs, wrap
from ponder.tui.screens.page import Page

_CONFIDENCE = (
    "Confidence runs from 1 to 10. “stated” is the model's own word; “logprobs” comes from how "
    "likely it found each token of its answer. Neither is a guarantee."
)


def help_page(look: Look) -> Page:
    def render(width: int) -> list[Line]:
        rows = [("  ".join(filter(None, ways)), meaning) for *ways, meaning in key_table()]
        column = max(len(ways) for ways, _ in rows) + 2
        keys = [
            line
            for ways, meaning in rows
            for line in indent(
                wrap(Text(meaning, look.text), width - column),
                Segment(ways.ljust(column), look.primary),
            )
        ]
        return paragraphs([keys, wrap(Text(_CONFIDENCE, look.muted), width)])

    return Page("Keys and commands", render)
