"""Makes changes to the user's files, tells the models of them, and takes them back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.agents.files.changes import FileChange, diff_of, make_changes
from ponder.agents.material.folder import Folder
from ponder.agents.store.drafts import CommandOutput
from ponder.tui.actions.typed_paths import typed_path
from ponder.tui.chat import Chat
from ponder.tui.state import Made


def make(chat: Chat, changes: Sequence[FileChange], command: str) -> None:
    paths, waiting = [each.path for each in changes], chat.state.files
    with _telling_the_models(chat, paths, command):
        undo = make_changes(changes)
    news = set(chat.state.files) - set(waiting)
    chat.state.made.append(Made(chat.session.last, paths, undo, news))


def undo_last(chat: Chat) -> Sequence[Path]:
    state = chat.state
    _, paths, undo, news = state.made[-1]
    waiting = state.files
    with _telling_the_models(chat, paths, "/undo"):
        undo()
    state.made.pop()
    if news and news.issubset(waiting):  # They never heard of the change.
        state.files = tuple(each for each in waiting if each not in news)
    return paths


@contextmanager
def _telling_the_models(chat: Chat, paths: Sequence[Path], command: str) -> Iterator[None]:
    """The next message gets those that were attached once more, and a diff of the folder's."""
    session = chat.session
    last = session.last.id if session.last else None
    earlier = chat.workspace.store.attachments_until(last, session.context.left_out)
    attached = {typed_path(each.name).resolve() for each in earlier}
    before = _as_models_read(chat, paths)
    yield
    chat.composer.add(*(again := [path for path in paths if path in attached and path.exists()]))
    after = _as_models_read(chat, paths)
    news = [
        f"{name} has changed:\n{diff}" if name in after else f"{name} is deleted."
        for name in before | after
        if Path(session.context.folder or "", name) not in again
        and (diff := diff_of(before.get(name, ""), after.get(name, "")))
    ]
    if news:
        chat.composer.add(CommandOutput(command, "\n".join(news)))


def _as_models_read(chat: Chat, paths: Sequence[Path]) -> dict[str, str]:
    """By name, the texts of those that the folder would give them, with their secrets masked."""
    texts = {}
    if root := chat.session.context.folder:
        for path in paths:
            with suppress(BadInput):
                document = Folder(Path(root)).read(str(path))
                texts[document.source] = document.text
    return texts
