"""What every action is given: the state, the layout, and the parts that act on the session."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from textual.screen import Screen

from ponder.agents.errors import BadInput
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.tui.composer import Composer
from ponder.tui.drafts import Drafts
from ponder.tui.editor import Editor
from ponder.tui.error_guard import ReportingApp
from ponder.tui.finder import Finder
from ponder.tui.folder_access import FolderAccess
from ponder.tui.keymap import ANY, EMPTY, Keymap
from ponder.tui.previews import Previews
from ponder.tui.rendering.styles import Styles
from ponder.tui.state import ChatState, Editing, Writing
from ponder.tui.turn_driver import TurnDriver
from ponder.tui.widgets.main_layout import MainLayout

if TYPE_CHECKING:
    from ponder.agents.runtime.events import Event

T = TypeVar("T")
_LONG_TURN = 10  # In seconds.


class Chat:
    def __init__(
        self,
        app: ReportingApp,
        workspace: Workspace,
        session: Session,
        styles: Styles,
        keymap: Keymap,
    ) -> None:
        self.app = app
        self.workspace = workspace
        self.keymap = keymap
        self.actions = keymap.actions
        downloads, preferences = workspace.gateway.downloads, workspace.preferences
        self.state = ChatState(session, styles, workspace.config.lineup, downloads, preferences)
        self.layout = MainLayout(self.state)
        self.prompt = self.layout.prompt
        self.editor = Editor(app)
        self.finder = Finder(self.state, self.layout, workspace.store)
        self.composer = Composer(self.state, self.prompt, workspace.store)
        self.turns = TurnDriver(app, self.state, self.composer, self._ring)
        self.drafts = Drafts(app, self.state, self.prompt, self.turns, workspace.store)
        self.folder = FolderAccess(app, self.state, workspace.preferences)
        self.previews = Previews(app, self.state, self.layout, self.composer, workspace)
        self._unsubscribe: Callable[[], None] = lambda: None

    @property
    def session(self) -> Session:
        return self.state.session

    @property
    def turn(self) -> TurnRecord:
        """The selected turn, or else the last. For actions that check for one."""
        assert self.state.shown_turn is not None
        return self.state.shown_turn

    # Running actions

    def why_not(self, id: str) -> str | None:
        return next(filter(None, (check(self.state) for check in self.actions[id].checks)), None)

    def perform(self, id: str, argument: str = "") -> None:
        try:
            if reason := self.why_not(id):
                raise BadInput(reason)
            self.actions[id].run(self, *filter(None, [argument]))
        finally:
            if not self.actions[id].only_scrolls:
                self.changed()

    def take_action(self, id: str) -> bool:
        """Perform the action whose key was pressed, if that key works where the focus is."""
        action, focus = self.actions[id], self.layout.focus_is_on
        works_here = {
            ANY: True,
            EMPTY: not self.prompt.text and focus != "find",
            "prompt": focus in ("prompt", "find"),
            "panels": focus in ("chat", "tree", "context"),
        }.get(action.where, action.where == focus)
        if is_taken := works_here and action.takes_its_key(self):
            self.perform(id)
        return is_taken

    def changed(self) -> None:
        """The state says this of its own fields. An action may also have changed the session."""
        self.layout.paint_soon()
        self.drafts.save_soon()
        self.previews.update_soon()

    # For actions to use

    def show(
        self, dialog: Screen[T], use: Callable[[T | None], object] = lambda result: None
    ) -> None:
        """Open a dialog. `use` gets its result, or None if it is cancelled."""

        def use_result(result: T | None) -> None:
            with self.app.guarded():
                use(result)
            self.changed()

        self.app.clear_notifications()  # They would cover its keys.
        self.app.push_screen(dialog, use_result)

    def ask(self, dialog: Screen[str], use: Callable[[str], object], given: str = "") -> None:
        """Use what was `given` after the command, or else what the dialog returns."""
        if given:
            use(given)
        else:
            self.show(dialog, lambda result: use(result) if result else None)

    def switch_agent(self, name: str) -> None:
        self.session.switch_agent(name)
        self.state.guest = None

    def use_team(self, team: Team) -> None:
        self.session.team = replace(team, is_in_the_app=True)

    def in_a_thread(self, work: Callable[[], T], use: Callable[[T], object]) -> None:
        """For work that takes long, as on the store."""

        async def run() -> None:
            with self.app.guarded():
                use(await asyncio.to_thread(work))
            self.leave_if_deleted()
            self.changed()

        self.app.run_worker(run(), group="store")

    # Opening and leaving sessions

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        self.state.on_change = self.changed
        self.app.when_session_is_deleted = self.leave_if_deleted
        self.workspace.store.on_late_error = lambda error: loop.call_soon_threadsafe(
            lambda: self.app.tell(str(error), wrong=True)
        )
        self.open(self.session)

    async def close(self) -> None:
        self.state.on_change = lambda: None
        self.drafts.close(may_wait=True)
        self._unsubscribe()
        self.folder.close()
        await self.turns.close()
        await self.previews.close()

    def stored_session(self, id: str) -> Session:
        """There is never a second copy of one that is open, or that runs a turn."""
        if id == self.session.id:
            return self.session
        return self.turns.running_session(id) or self.workspace.session(id)

    def open(self, session: Session) -> None:
        """A draft that cannot be stored, or whose session is deleted, stays in the prompt."""
        state = self.state
        if state.is_busy and not self.session.is_running:
            raise BadInput("The turn has yet to start. Wait, or stop it.")
        self.turns.stop_preparing()
        if session is not self.session:
            self._leave_session()
            self.previews.forget()
        self._unsubscribe()
        self._unsubscribe = session.subscribe(self._on_event, on_error=self.app.survives)
        state.session, state.mode, state.selected = session, Writing(), None
        state.guest = None
        self.use_team(session.team)
        self.turns.on_session_opened()
        self.app.clear_notifications()
        self.drafts.open()
        self.folder.on_session_opened()
        if session.lost_agent:
            self.app.tell(
                f"The agent {session.lost_agent} is gone, so {session.agent} will answer."
            )
        self.layout.call_next(self.layout.select, None)
        if not session.turns and not state.files:
            self.layout.call_next(self.layout.transcript.show_top)

    def open_new(self) -> None:
        session = self.workspace.session()
        session.agent, session.options = self.session.agent, self.session.options
        self.open(session)

    def leave_if_deleted(self) -> None:
        if self.session.is_deleted and self.state.is_busy:
            self.turns.stop()  # Once the turn has ended, the driver comes here again.
        elif self.session.is_deleted:
            self.open_new()
            self.app.tell("The session that was open has been deleted. This is a new one.")

    def _leave_session(self) -> None:
        self.turns.on_session_left()
        if self.session.is_deleted:
            if isinstance(self.state.mode, Editing):
                self.prompt.clear()
            self.drafts.discard()
        else:
            self.session.save()
            if self.drafts.close():
                self.prompt.clear()
                self.state.files = ()
        self.finder.close()

    def _on_event(self, event: "Event") -> None:
        from ponder.agents.runtime import events  # A launch has no need of them.

        self.turns.note(event)
        self.layout.note(event)
        if isinstance(event, events.TurnStarted):
            self.state.selected, self.state.marked = None, None
            self.state.guest = None if event.agent == self.session.agent else event.agent
            self.state.forget_versions()
            self.layout.call_next(self.layout.show_new_turn)
        elif isinstance(event, events.TurnEnded):
            self.changed()
            is_missed = event.seconds >= _LONG_TURN or not self.app.app_focus
            if event.status == "waiting" or (is_missed and event.status != "stopped"):
                self._ring()

    def _ring(self) -> None:
        if self.workspace.config.ui.bell:
            self.app.bell()
