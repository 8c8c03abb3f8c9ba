"""A dialog that picks one of a few things."""

from collections.abc import Mapping

from rich.table import Table
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from ponder.tui.rendering.look import BOLD, plain


class Picker(ModalScreen[str]):
    BINDINGS = [Binding("escape", "dismiss")]

    def __init__(
        self, title: str, choices: Mapping[str, str], current: str | None = None, intro: str = ""
    ) -> None:
        """`choices` maps each name to its description. The result is a name, or None."""
        super().__init__()
        self._heading = title
        self._choices = choices
        self._current = current
        self._intro = intro

    def compose(self) -> ComposeResult:
        options = OptionList(*map(self._row, self._choices))
        names = list(self._choices)
        options.highlighted = names.index(self._current) if self._current in names else 0
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = self._heading, "↑↓ enter · esc cancel"
            if self._intro:
                yield Static(plain(self._intro))
            yield options

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._choices)[selected.option_index])

    def _row(self, name: str) -> Table:
        row = Table.grid(padding=(0, 2))
        row.add_column(width=min(max(map(len, self._choices)), 28), overflow="fold")
        row.add_row(plain(name, BOLD), plain(self._choices[name]))
        return row
