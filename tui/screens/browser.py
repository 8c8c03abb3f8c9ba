"""The session browser: search, preview, open, rename and delete."""

from datetime import UTC, datetime
from functools import partial

from rich.table import Table
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, OptionList

from ponder.agents.errors import StoreError
from ponder.agents.store.rows import SessionInfo
from ponder.agents.store.search import words_of
from ponder.agents.text.format import plural, time_text
from ponder.tui.chat import Chat
from ponder.tui.rendering import spans
from ponder.tui.rendering.styles import Line, paragraphs, plain, wrap
from ponder.tui.rendering.turn import TurnLines
from ponder.tui.screens.dialog import Dialog
from ponder.tui.screens.picker import DELETE, delete_dialog
from ponder.tui.screens.text_dialog import TextDialog
from ponder.tui.turn_driver import RUNNING
from ponder.tui.widgets.lines import Lines

_PAGE = 60
_WATCH_SECONDS = 0.25
_LINES_ABOVE_A_MATCH = 4


class Browser(Dialog[str]):
    """Its result is the id of the session to open."""

    HORIZONTAL_BREAKPOINTS = [(0, "stacked"), (100, "beside")]
    BINDINGS = [
        Binding("up", "move('cursor_up')"),
        Binding("down", "move('cursor_down')"),
        Binding("pageup", "move('page_up')", priority=True),
        Binding("pagedown", "move('page_down')", priority=True),
    ]

    def __init__(self, chat: Chat, query: str) -> None:
        super().__init__()
        self._chat, self._store, self._styles = chat, chat.workspace.store, chat.state.styles
        self._notes = self._current_notes()
        self._sessions: list[SessionInfo] = []
        self._limit = _PAGE
        self._query = Input(query, "Search all messages and titles", compact=True)
        self._list, self._preview = OptionList(), Lines()
        self._query.cursor_blink = self._list.can_focus = self._preview.can_focus = False
        rename, delete = self._styles.keys["browser_rename"], self._styles.keys["browser_delete"]
        hints = f"enter open · {rename} rename · {delete} delete · esc"
        frame = Vertical(self._query, Horizontal(self._list, self._preview))
        self.set_frame(frame, "Sessions", hints)

    def on_mount(self) -> None:
        self._load(0)
        self._watch_running_turns()

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def take_action(self, id: str) -> bool:
        chat, session = self._chat, self._marked

        def rename(title: str | None) -> None:
            if title and session:
                chat.stored_session(session.id).rename(title)
                self._reload()

        def delete(choice: str | None) -> None:
            if choice == DELETE and session:
                chat.turns.stop() if session.id == chat.session.id else chat.turns.stop_in(
                    session.id
                )
                chat.in_a_thread(partial(self._store.delete, session.id), lambda _: self._reload())

        if id == "browser_rename" and session:
            self.app.push_screen(TextDialog("Rename", "A new title:", session.title), rename)
        elif id == "browser_delete" and session:
            self.app.push_screen(delete_dialog(session.title), delete)
        return id in ("browser_rename", "browser_delete")

    def on_input_changed(self) -> None:
        self._limit = _PAGE
        self._load(0)

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.dismiss(self._sessions[selected.option_index].id)

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted == self._limit - 1:
            self._limit *= 2
            self._load(self._list.highlighted)
        self._preview.show(self._render_preview)

    @property
    def _marked(self) -> SessionInfo | None:
        return None if self._list.highlighted is None else self._sessions[self._list.highlighted]

    def _current_notes(self) -> dict[str, str]:
        """By session, a word to show in place of its age."""
        state = self._chat.state
        return {**state.elsewhere, state.session.id: RUNNING if state.is_busy else "open"}

    def _watch_running_turns(self) -> None:
        if (notes := self._current_notes()) != self._notes:
            self._notes = notes
            self._reload()
        if RUNNING in notes.values():
            self.set_timer(_WATCH_SECONDS, self._watch_running_turns)

    def _reload(self) -> None:
        if self.is_attached:
            self._load(self._list.highlighted or 0, self._marked)

    def _load(self, marked: int, following: SessionInfo | None = None) -> None:
        """The mark stays with the session that it is `following`, which may have moved."""
        self._sessions = self._store.sessions(self._query.value, self._limit)
        places = {session.id: place for place, session in enumerate(self._sessions)}
        marked = places.get(following.id, marked) if following else marked
        self._list.set_options(map(self._row, self._sessions))
        self._list.highlighted = min(marked, len(self._sessions) - 1) if self._sessions else None
        self._preview.show(self._render_preview)

    def _row(self, session: SessionInfo) -> Table:
        row = Table.grid(padding=(0, 1), expand=True)
        row.add_column(ratio=1, no_wrap=True, overflow="ellipsis")
        row.add_column(justify="right", no_wrap=True)
        row.add_row(plain(session.title), self._notes.get(session.id) or _age(session))
        return row

    def _render_preview(self, width: int) -> list[Line]:
        styles, store, words = self._styles, self._store, words_of(self._query.value)
        if (session := self._marked) is None:
            nothing = "No session matches." if words else "There are no sessions yet."
            return wrap(plain(nothing, styles.muted), width)
        updated = time_text(datetime.fromisoformat(session.updated))
        about = f"{plural(session.turns, 'turn')} · {session.agent} · {updated} · {session.id}"
        try:
            holding = store.find(session.id, max(words, key=len)) if words else []
            turn = store.turn(holding[-1] if holding else session.head or 0, images=False)
        except StoreError as error:
            return wrap(plain(str(error), styles.error), width)
        if self._notes.get(session.id) == RUNNING and turn.id == session.head:
            turn.status = "running"  # The store cannot tell that from a turn whose ponder died.
        renderer = TurnLines(width, styles)
        lines = renderer.render(turn, unfolded=False, is_last=False, told=(), spinner="")
        found = sorted(
            span for word in words for match in spans.find(lines, word) for span in match
        )
        for y, start, end in found:
            lines[y] = spans.marked(lines[y], start, end, styles.cursor)
        top = max(found[0][0] - _LINES_ABOVE_A_MATCH, 0) if found else 0
        return paragraphs([wrap(plain(about, styles.muted), width), lines[top:]])


def _age(session: SessionInfo) -> str:
    updated = datetime.fromisoformat(session.updated)
    hours = (datetime.now(UTC) - updated).total_seconds() / 3600
    if hours < 1:
        return f"{hours * 60:.0f} min" if hours * 60 >= 1 else "now"
    return f"{hours:.0f} h" if hours < 24 else f"{updated.astimezone():%Y-%m-%d}"
