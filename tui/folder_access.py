"""The folder that a session may read: offering it, remembering the answer, and indexing it."""

import asyncio
from contextlib import suppress
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

from ponder.agents.config.preferences import FolderChoice, Preferences
from ponder.agents.errors import BadInput
from ponder.agents.material.projects import INSTRUCTIONS_FILE, is_project
from ponder.agents.models.discovery import ollama
from ponder.agents.models.providers import address_in_environment
from ponder.agents.models.settings import Model
from ponder.agents.runtime.team import Team
from ponder.tui.error_guard import ReportingApp
from ponder.tui.state import ChatState, FolderOffer

THIS_MACHINE = "this machine"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_FILES_BETWEEN_UPDATES = 50


class FolderAccess:
    def __init__(self, app: ReportingApp, state: ChatState, preferences: Preferences) -> None:
        self._app = app
        self._state = state
        self._preferences = preferences
        self._stop_indexing = Event()

    def on_session_opened(self) -> None:
        """In a project, a new session gets the folder if that was allowed, or else an offer."""
        state, session = self._state, self._state.session
        state.folder_offer = None
        if not (session.turns or session.context.folder) and (project := _project()):
            choice = self._preferences.folders.get(str(project))
            receivers = receivers_of(session.team)
            # A yes was given for the receivers that were named then, and for no others.
            if choice and choice.allowed and set(receivers) <= {THIS_MACHINE, *choice.receivers}:
                with suppress(BadInput):
                    session.set_folder(project)
            elif choice is None or choice.allowed:
                state.folder_offer = FolderOffer(
                    project, receivers, (project / INSTRUCTIONS_FILE).exists()
                )
        self._index()

    def allow(self, path: Path | None) -> None:
        """None takes the access back. The answer is remembered for the project that this is in."""
        session = self._state.session
        session.set_folder(path)
        if (project := _project()) and session.context.folder in (None, str(project)):
            choice = FolderChoice(allowed=path is not None, receivers=receivers_of(session.team))
            self._preferences.folders[str(project)] = choice
            self._preferences.write()
        self._state.folder_offer = None
        self._index()

    def close(self) -> None:
        self._stop_indexing.set()

    def _index(self) -> None:
        """Gets the index ready while the user types. A search would otherwise wait for it."""
        self._stop_indexing.set()
        self._state.indexing = None
        if (folder := self._state.session.context.folder) is None:
            return
        stop = self._stop_indexing = Event()
        loop = asyncio.get_running_loop()

        def show(progress: tuple[int, int] | None) -> None:
            if not stop.is_set():
                self._state.indexing = progress

        def on_progress(done: int, total: int) -> None:
            if done % _FILES_BETWEEN_UPDATES == 0 and total > _FILES_BETWEEN_UPDATES:
                loop.call_soon_threadsafe(show, (done, total))

        def update() -> None:
            from ponder.agents.child_process import Cancelled  # A launch has no need of these.
            from ponder.agents.material.folder import Folder
            from ponder.agents.material.index import FolderIndex

            with suppress(Cancelled):
                FolderIndex(Folder(Path(folder))).update(on_progress, stop)

        async def run() -> None:
            with self._app.guarded():
                try:
                    await asyncio.to_thread(update)
                finally:
                    show(None)

        self._app.run_worker(run(), group="index")


def receivers_of(team: Team) -> list[str]:
    """Who may be sent the text that agents read."""
    names = dict.fromkeys(map(receiver_of, team.models.values()))
    return [*names, *filter(None, [team.web.search and f"{team.web.search} (searches)"])]


def receiver_of(model: Model) -> str:
    if ollama.is_in_the_cloud(model):
        return "Ollama's cloud"
    base = ollama.address_of(model) if model.is_ollama else model.api_base
    if not (base := base or address_in_environment(model)):
        return THIS_MACHINE if model.is_local else model.model.partition("/")[0]
    address = urlsplit(base)
    host = address.hostname or base
    if host in _LOOPBACK and model.is_ollama:
        return THIS_MACHINE
    # Any other server on this machine may be a proxy to elsewhere.
    return f"the server at {address.netloc.rpartition('@')[2]}" if host in _LOOPBACK else host


def _project() -> Path | None:
    with suppress(OSError):
        return folder if is_project(folder := Path.cwd().resolve()) else None
    return None
