"""Where the user types, with its suggestions and its recall of earlier messages."""

from collections.abc import Callable, Collection
from os.path import commonprefix

from textual import events
from textual.widgets.text_area import Edit, EditResult

from ponder.agents.material.mentions import Origin, mention_names
from ponder.agents.text.clean import printable
from ponder.tui.completion import Suggestion
from ponder.tui.input_parser import as_a_message
from ponder.tui.widgets.folding_text_area import FoldingTextArea
from ponder.tui.widgets.lines import LineWidget
from ponder.tui.widgets.suggestions import Suggestions

_LONGEST_NAME = 500
_SIGNS = ("!", "/")


class Prompt(FoldingTextArea, LineWidget):
    def __init__(self, suggestions: Suggestions) -> None:
        super().__init__()
        self.cursor_blink = False  # A blink would wake an idle app twice a second.
        self.suggestions = suggestions
        self.suggest: Callable[[str], list[Suggestion]] = lambda text: []
        self.origins: dict[str, Origin] = {}
        """The `@names` that were not typed. Each stays here until it is, so undo needs no care."""
        self._overruled: dict[str, Origin] = {}
        self._paste: str | None = None
        self._sign_is_typed = True
        self._recalled = ""

    def note_paste(self, text: str) -> None:
        """Call this just before the text is put in."""
        self._paste = text
        self.origins |= dict.fromkeys(mention_names(text), "pasted")

    def note_earlier_message(self, text: str, attached: Collection[str]) -> None:
        """An `@name` that attached nothing when the message was sent attaches nothing now."""
        for name in mention_names(text):
            wanted = name.removeprefix("./").partition("*")[0]
            if not any(wanted in each for each in attached):
                self.origins.setdefault(name, "pasted")

    @property
    def whole_text(self) -> str:
        """With a space before a pasted `!`, or a pasted `/command` of several lines."""
        text = super().whole_text
        may_run = self._sign_is_typed or (text.startswith("/") and "\n" not in text.strip())
        return text if may_run else as_a_message(text)

    def edit(self, edit: Edit) -> EditResult:
        is_pasted, self._paste = edit.text == self._paste, None
        is_at_the_start, is_one_key = edit.top == (0, 0), len(edit.text) <= 1 and not is_pasted
        if is_at_the_start and edit.text.startswith(_SIGNS):
            self._sign_is_typed = not is_pasted
        elif not is_one_key and (is_at_the_start or not self.document[0].startswith(_SIGNS)):
            self._sign_is_typed = False  # A deletion may yet bring its `!` to the start.
        place, old_name = edit.top, self._name_before(edit.top)
        result = super().edit(edit)
        if is_one_key and edit.text == "@":
            place, old_name = result.end_location, None
        if (name := self._name_before(place)) is not None and name != old_name:
            self._pass_on_origin(old_name, name)
        return result

    def _pass_on_origin(self, old_name: str | None, name: str) -> None:
        """An edited name is pasted if its `@` was."""
        is_pasted = old_name is not None and self.origins.get(old_name) == "pasted"
        if old_name in self._overruled:  # `@a.py.bak` was typed by way of a pasted `@a.py`.
            self.origins[old_name] = self._overruled.pop(old_name)
        if is_pasted:
            self.origins[name] = "pasted"
        elif name in self.origins:
            self._overruled[name] = self.origins.pop(name)

    def _name_before(self, place: tuple[int, int]) -> str | None:
        """That of the line's last `@` before this place."""
        row, column = place
        line = self.document[row] if row < self.document.line_count else ""
        at = line.rfind("@", 0, column)
        return None if at < 0 else mention_names(line[at : at + _LONGEST_NAME])[0]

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
        kept = len(commonprefix([text, self._before_cursor]))  # noqa: RUF071
        start = (text.count("\n", 0, kept), len(text[:kept].rpartition("\n")[2]))
        self.replace(text[kept:], start, self.cursor_location, maintain_selection_offset=False)
        for name in mention_names(text)[-1:]:
            if text == marked.text and text.rstrip('" ').endswith(name):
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
