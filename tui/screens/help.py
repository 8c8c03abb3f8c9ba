"""The help page."""

from itertools import groupby

from rich.segment import Segment
from rich.text import Text

from ponder.tui.keymap import Action, Keymap
from ponder.tui.rendering.styles import Line, Styles, indent, paragraphs, wrap
from ponder.tui.screens.page import Page

_NOTES = (
    "Drag with the mouse to copy text. A message that you send during a reply waits its turn. "
    "Actions on a turn apply to the selected one, or else to the last.",
    "Confidence runs from 1 to 10. “stated” is the model's own word; “logprobs” comes from how "
    "likely it found each token of its answer. Neither is a guarantee.",
    'To change a key, put a line such as save = "ctrl+w" under [keys] in the config.',
)
_WIDE = 70


def help_page(keymap: Keymap, styles: Styles) -> Page:
    def entry(action: Action, width: int) -> list[Line]:
        ways = Text(
            "  ".join(filter(None, [keymap.shown_keys(action), action.usage])), styles.primary
        )
        meaning = Text(action.help, styles.text)
        column = 26 if width >= _WIDE else 20
        rows = wrap(meaning, width - column)
        if ways.cell_len >= column - 1:
            return wrap(ways, width) + indent(rows, Segment(" " * column))
        return indent(rows, Segment(ways.plain.ljust(column), styles.primary))

    def render(width: int) -> list[Line]:
        groups = (
            [
                [Segment(name, styles.strong)],
                *(line for each in group for line in entry(each, width)),
            ]
            for name, group in groupby(keymap.actions.values(), lambda action: action.group)
        )
        return paragraphs([*groups, *(wrap(Text(note, styles.muted), width) for note in _NOTES)])

    return Page("Keys and commands", render)
