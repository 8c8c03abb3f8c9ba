"""A dialog that shows changes to files, and asks whether to make them."""

from collections.abc import Sequence
from pathlib import Path

from textual.binding import Binding

from ponder.agents.files.changes import FileChange
from ponder.agents.text.clean import one_line, printable
from ponder.agents.text.format import plural
from ponder.tui.rendering.code import render_code
from ponder.tui.rendering.styles import BOLD, Line, Styles, plain, wrap
from ponder.tui.screens.dialog import Dialog
from ponder.tui.widgets.lines import Lines


class ChangesPreview(Dialog[bool]):
    """Enter does nothing here, so that a stray one does no harm."""

    BINDINGS = [Binding("y", "dismiss(True)"), Binding("n", "dismiss")]

    def __init__(self, changes: Sequence[FileChange], root: Path, styles: Styles) -> None:
        super().__init__()
        self._files = [
            (_caption(each, root), each.notes, printable(each.as_diff())) for each in changes
        ]
        self._styles = styles
        title = f"Change {plural(len(changes), 'file')} in {root.name}/?"
        self.set_frame(Lines(self._rows), title, "y yes · n no · ↑↓ scroll")

    def _rows(self, width: int) -> list[Line]:
        rows: list[Line] = []
        for caption, notes, diff in self._files:
            rows += [[], *wrap(plain(caption, self._styles.accent + BOLD), width)]
            if notes:
                rows += wrap(plain(" ".join(notes), self._styles.muted), width)
            if diff:
                rows += render_code(diff, "diff", width, self._styles, label="")
        return rows[1:]


def _caption(change: FileChange, root: Path) -> str:
    facts = {
        "new": change.before is None,
        "deleted": change.after is None,
        "empty": not (change.before or change.after),
        "executable": change.executable > change.was_executable,
        "no longer executable": change.executable < change.was_executable,
    }
    name = one_line(str(change.path.relative_to(root)), 500)
    return " · ".join([name, *filter(facts.get, facts)])
