"""Where the user types, with its suggestions and its recall of earlier messages."""

from collections.abc import Callable, Collection
from os.path import commonprefix

from textual import events
from textual.widgets.text_area import Edit, EditResult

from ponder.agents.material.mentions import Origin, mention_names
from ponder.agents.text.clean import printable
from ponder.tui.completion import Suggestion
from ponder.tui.widgets.folding_text_area import FoldingTextArea
from ponder.tui.widgets.lines import LineWidget
from ponder.tui.widgets.suggestions import Suggestions

_LONGEST_NAME = 500


class Prompt(FoldingTextArea, LineWidget):
    def __init__(self, suggestions: Suggestions) -> None:
        super().__init__()
        self.cursor_blink = False  # A blink would wake an idle app twice a second.
        self.suggestions = suggestions
        self.suggest: Callable[[str], list[Suggestion]] = lambda text: []
        self.origins: dict[str, Origin] = {}
        """The `@names` that were not typed. Each stays here until it is, so undo needs no care."""
        self._recalled = ""

    def note_paste(self, text: str) -> None:
        self.origins |= dict.fromkeys(mention_names(text), "pasted")

    def note_earlier_message(self, text: str, attached: Collection[str]) -> None:
        """An `@name` that attached nothing when the message was sent attaches nothing now."""
        for name in mention_names(text):
            wanted = name.removeprefix("./").partition("*")[0]
            if not any(wanted in each for each in attached):
                self.origins.setdefault(name, "pasted")

    def edit(self, edit: Edit) -> EditResult:
        result = super().edit(edit)
        if self.origins and len(edit.text) == 1 and (name := self._name_at(result.end_location)):
            self.origins.pop(name, None)
        return result

    def _name_at(self, place: tuple[int, int]) -> str | None:
        """That of the `@name` which ends there."""
        before = self.document[place[0]][max(place[1] - _LONGEST_NAME, 0) : place[1]]
        names = mention_names(before)
        return names[-1] if names and before.rstrip('"').endswith(names[-1]) else None

    @property
    def shows_a_recalled_message(self) -> bool:
        return bool(self.text) and self.text == self._recalled

    def give_back(self, text: str) -> None:
        """Return a message that was not sent, ahead of whatever has been typed since."""
        if text:
            self.insert(printable(text) + "\n\n" * bool(self.text), (0, 0))

    def put(self, text: str) -> None:
        """Replace all that is typed. Undo brings that back."""
        self.replace(printable(text), (0, 0), self.document.end)
        self.move_cursor(self.document.end)

    def paste(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def recall(self, text: str) -> None:
        self.put(text)
        self._recalled = self.text

    def complete(self) -> bool:
        """Take the marked suggestion, or as much of a path as all share. False if there is none."""
        self._suggest()
        if (marked := self.suggestions.marked) is None:
            return False
        text = marked.text
        shared = commonprefix([each.text for each in self.suggestions.all])  # noqa: RUF071
        if marked.is_path and not self.suggestions.was_chosen and shared != self._before_cursor:
            text = shared
        self.replace(text, (0, 0), self.cursor_location, maintain_selection_offset=False)
        row, column = self.cursor_location
        if text == marked.text and (name := self._name_at((row, column - text.endswith(" ")))):
            self.origins[name] = "picked"
        return True

    def on_text_area_changed(self) -> None:
        self._suggest()

    def suggest_again(self) -> None:
        if self.is_attached and self.has_focus:
            self._suggest()

    def on_blur(self) -> None:
        self.suggestions.offer([])

    @property
    def _before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def _suggest(self) -> None:
        text = self._before_cursor
        self.suggestions.offer([] if self.shows_a_recalled_message else self.suggest(text))

    def action_paste(self) -> None:
        self.note_paste(self.app.clipboard)
        super().action_paste()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()  # The text area has taken it.

    def take(self) -> str | None:
        """Empty the prompt and return its text. None if Enter has only taken a suggestion."""
        self._suggest()
        marked, typed = self.suggestions.marked, self.text.strip()
        is_whole = any(each.text.strip() == typed for each in self.suggestions.all)
        is_near = marked and not (marked.is_path or marked.is_guess or is_whole)
        if marked and (self.suggestions.was_chosen or (is_near and self.cursor_at_end_of_text)):
            self.complete()
            if marked.text.endswith("/") or not marked.text.startswith("/"):
                return None
        text = self.whole_text
        self.clear()
        return text
