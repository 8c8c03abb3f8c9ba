"""A dialog that picks one of some things."""

from collections.abc import Callable, Mapping
from typing import Literal

from rich.table import Table
from textual.binding import Binding
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from ponder.agents.text.clean import one_line
from ponder.tui.rendering.styles import BOLD, plain
from ponder.tui.screens.dialog import Dialog

_WIDEST_NAME = 28


class Picker(Dialog[str]):
    BINDINGS = [
        Binding("up", "move('cursor_up')"),
        Binding("down", "move('cursor_down')"),
    ]

    def __init__(
        self,
        title: str,
        choices: Mapping[str, str],
        current: str | None = None,
        intro: str = "",
        typing: Literal["filters", "adds"] | None = None,
        preview: Callable[[str], None] = lambda name: None,
    ) -> None:
        """`choices` maps each name to its description. The result is a name, or None.

        Where typing `adds`, what is typed is a choice too.
        """
        super().__init__()
        self._choices = choices
        self._shown = dict(choices)
        self._current = current
        self._typing = typing
        self._preview = preview
        self._options = OptionList()
        above: list[Widget] = [Static(plain(intro))] if intro else []
        if typing:
            self._options.can_focus = False
            hint = "Type to search" + ", or to give another" * (typing == "adds")
            above.append(Input(placeholder=hint, compact=True))
        self.set_frame(Vertical(*above, self._options), title, "↑↓ enter · esc cancel")

    def on_mount(self) -> None:
        self._list()

    async def action_move(self, action: str) -> None:
        await self._options.run_action(action)

    def on_input_changed(self, changed: Input.Changed) -> None:
        changed.stop()
        words, typed = changed.value.casefold().split(), changed.value.strip()
        self._shown = {
            name: about
            for name, about in self._choices.items()
            if all(word in f"{name} {about}".casefold() for word in words)
        }
        if self._typing == "adds" and typed:
            self._shown.setdefault(typed, "as typed")
        self._list()

    def on_input_submitted(self) -> None:
        self._options.action_select()

    def on_option_list_option_highlighted(self, marked: OptionList.OptionHighlighted) -> None:
        for name in list(self._shown)[marked.option_index :][:1]:
            self._preview(name)

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._shown)[selected.option_index])

    def _list(self) -> None:
        names = list(self._shown)
        width = max(map(len, names), default=0)
        width = min(width, _WIDEST_NAME * (2 if self._typing else 1), self.app.size.width * 3 // 5)
        self._options.set_options(self._row(name, width) for name in names)
        if names:
            self._options.highlighted = names.index(self._current) if self._current in names else 0

    def _row(self, name: str, width: int) -> Table:
        row = Table.grid(padding=(0, 2))
        if about := self._shown[name]:
            row.add_column(width=width, overflow="fold")
            row.add_row(plain(name, BOLD), plain(about))
        else:
            row.add_column(no_wrap=True)
            row.add_row(plain(one_line(name)))
        return row


DELETE = "Delete"


def delete_dialog(title: str) -> Picker:
    """Its result is `DELETE` only if the user moves to that, so a stray Enter does no harm."""
    intro = f"“{title}” cannot be brought back."
    return Picker("Delete this session?", {"Cancel": "", DELETE: ""}, intro=intro)
