"""The single lines around the panels: the title, downloads, and key hints."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.text import Text
from textual.message import Message
from textual.strip import Strip

from ponder.agents.models.local.downloads import DownloadProgress
from ponder.agents.sessions.session import Session
from ponder.agents.text.clean import one_line
from ponder.tui.rendering.styles import BOLD, Styles, at_both_ends, meter, plain
from ponder.tui.widgets.lines import LineWidget


class Bar(LineWidget):
    """Text at both ends of a line. The right end is kept when they do not both fit."""

    _ends = (Text(), Text())

    def _show(self, left: Text, right: Text) -> None:
        if (left, right) != self._ends:
            self._ends = (left, right)
            self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        return self.strip_of(at_both_ends(*self._ends, width, gap=2), width)


class TitleBar(Bar):
    class Clicked(Message):
        pass

    def show(self, session: Session, elsewhere: Iterable[str], styles: Styles) -> None:
        title = plain(f" · {session.title}" if session.title else "", styles.muted)
        last = session.last
        agent = last.agent if last and last.question else session.agent
        right = Text.assemble(
            ("next: " if last and last.agent != agent else "", styles.muted),
            plain(agent, styles.accent + BOLD),
            (" ▾", styles.muted),
        )
        if session.options.get(agent):
            right.append(" tuned", styles.warning)
        if folder := session.context.folder:
            right.append_text(plain(f" reads {one_line(Path(folder).name, 20)}/", styles.success))
        if model := session.team.chosen_model:
            right.append_text(plain(f" {model.rpartition('/')[2]}", styles.muted))
        if effort := session.context.effort:
            right.append(f" effort {effort}", styles.warning)
        if counts := ", ".join(f"{count} {note}" for note, count in Counter(elsewhere).items()):
            right.append(f"  {styles.keys['sessions']}: {counts}", styles.warning)
        if (usage := session.usage).calls:
            from ponder.agents.formats.byline import usage_text  # See `preload`.

            right.append(f"  {usage_text(usage)}", styles.muted)
        self._show(Text.assemble(("ponder", styles.primary + BOLD), title), right)

    def on_click(self) -> None:
        self.post_message(self.Clicked())


class ProgressBar(Bar):
    def show(
        self,
        downloads: Sequence[DownloadProgress],
        indexing: tuple[int, int] | None,
        styles: Styles,
    ) -> None:
        self.display = bool(downloads or indexing)
        if downloads:
            first, waiting = downloads[0], len(downloads) - 1
            text = f"{first}, {waiting} to follow" if waiting else str(first)
            self._show(plain(text, styles.muted), meter(first.fraction, 20, styles.primary, styles))
        elif indexing:
            done, total = indexing
            text = f"indexing the folder, {done:,} of {total:,} files"
            self._show(plain(text, styles.muted), meter(done / total, 20, styles.primary, styles))


class HintBar(Bar):
    def show(self, hints: Sequence[tuple[str, str]], last: tuple[str, str], styles: Styles) -> None:
        def hint(key: str, meaning: str) -> Text:
            return Text.assemble((key, styles.text), (f" {meaning}", styles.muted))

        left, right = Text(), hint(*last)
        for each in hints:
            longer = Text.assemble(left, (" · " if left else "", styles.faint), hint(*each))
            if longer.cell_len + right.cell_len + 2 <= self.size.width:
                left = longer
        self._show(left, right)
