"""The session as a whole, and the others. `preload` loads what these actions import late."""

import itertools
import os
import re
from contextlib import closing
from functools import partial

from ponder.agents.errors import BadInput
from ponder.agents.store.database import Store
from ponder.tui.actions.declare import ActionGroup, has_a_turn, idle
from ponder.tui.actions.files import is_for_code
from ponder.tui.actions.typed_paths import ask_for_names, typed_path
from ponder.tui.chat import Chat
from ponder.tui.screens.picker import DELETE, delete_dialog
from ponder.tui.screens.text_dialog import TextDialog

group = ActionGroup("Sessions")

_LONGEST_STEM = 50
_FORMATS = {".html": "html", ".htm": "html", ".json": "json"}


@group.action("Browse and search the sessions", "f7", "/sessions [TEXT]", also="resume chats")
def sessions(chat: Chat, query: str = "") -> None:
    from ponder.tui.screens.browser import Browser

    def leave_browser(chosen: str | None) -> None:
        chat.leave_if_deleted()
        if chosen and chosen != chat.session.id:
            chat.open(chat.stored_session(chosen))

    chat.show(Browser(chat, query), leave_browser)


@group.action("Rename the marked session", "ctrl+r", where="browser")
def browser_rename(chat: Chat) -> None:
    """The browser takes this key itself."""


@group.action("Delete the marked session", "ctrl+d", where="browser")
def browser_delete(chat: Chat) -> None:
    """The browser takes this key itself."""


@group.action("Start a new session", "ctrl+n", "/new", also="clear reset")
def new(chat: Chat) -> None:
    chat.open_new()


@group.action("Rename this session", "", "/rename [TITLE]", has_a_turn, also="title")
def rename(chat: Chat, title: str = "") -> None:
    chat.ask(TextDialog("Rename", "A new title:", chat.session.title), chat.session.rename, title)


@group.action("Delete this session", "", "/delete", idle, has_a_turn)
def delete(chat: Chat) -> None:
    session = chat.session

    def delete_if_chosen(choice: str) -> None:
        if choice == DELETE:
            chat.open_new()
            work = partial(chat.workspace.store.delete, session.id)
            chat.in_a_thread(work, lambda _: chat.app.tell("The session is deleted."))

    chat.ask(delete_dialog(session.title), delete_if_chosen)


@group.action(
    "Save as Markdown, or as .html or .json", "ctrl+s", "/save [FILE]", has_a_turn, also="export"
)
def save(chat: Chat, name: str = "") -> None:
    """A name that is only an ending, such as `.html`, gets the title before it.

    One such as `bucket.py` gets code, as with `/write`.
    """
    from ponder.agents.formats import export

    store, session = chat.workspace.store, chat.session
    if name in ("", ".md", *_FORMATS):
        words = re.findall(r"\w+", session.title.lower())[:6]
        stem, ending = "-".join(["ponder", *words])[:_LONGEST_STEM], name or ".md"
        names = (f"{stem}{f'-{n}' if n > 1 else ''}{ending}" for n in itertools.count(1))
        name = next(itertools.filterfalse(os.path.lexists, names))
    if is_for_code(path := typed_path(name)):
        chat.perform("write", name)
        return
    if os.path.lexists(path):
        raise BadInput(f"{path} exists. Choose another name.")
    session.save()
    written = export.Export(_FORMATS.get(path.suffix.lower(), "md"))
    stored = store.session(session.id)

    def write() -> None:
        # The app goes on using its own connection.
        with closing(Store(store.path, store.kinds)) as own:
            export.save(path, written.of(own, stored))

    chat.app.tell(f"Saving to {path.name}…")
    chat.in_a_thread(write, lambda _: chat.app.tell(f"Saved to {path}"))


@group.action("Import sessions from a file", "", "/import [FILE]", idle)
def load(chat: Chat, name: str = "") -> None:
    from ponder.agents.formats.importing import ImportReport, import_file

    session, turn, report = chat.session, chat.session.last, ImportReport()

    def finish(added: list[str]) -> None:
        """The last one opens, unless the user has gone on with something else meanwhile."""
        if chat.session is session and session.last is turn and not chat.state.is_busy:
            chat.open(chat.workspace.session(added[-1]))
        chat.app.tell(" ".join([str(report), *report.skipped[:1]]), wrong=bool(report.skipped))

    def start(name: str) -> None:
        path = typed_path(name)
        chat.app.tell(f"Importing {path.name}…")
        chat.in_a_thread(partial(import_file, chat.workspace.store, path, report), finish)

    ask_for_names(chat, "import", start, name)
