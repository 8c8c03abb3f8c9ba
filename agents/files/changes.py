"""Changes to the user's files, which are made all together or not at all."""

import codecs
import difflib
import io
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_bytes, write_whole

_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}
_WRITABLE, _READABLE, _EXECUTABLE = 0o222, 0o444, 0o111


class FileChange(NamedTuple):
    """As `before` or `after`, None stands for no file."""

    path: Path
    before: bytes | None = None
    after: bytes | None = None
    was_executable: bool = False
    executable: bool = False
    notes: tuple[str, ...] = ()
    """What the user should know before they agree to it."""

    @classmethod
    def none_to(cls, path: Path) -> Self:
        """The file as it is, provided that it may be changed."""
        if not os.path.lexists(path):
            return cls(path)
        if not os.path.isfile(path):  # noqa: PTH113 - unlike pathlib's, it takes any name.
            raise BadInput(f"{path} is not a regular file.")
        content, found = read_bytes(path, limits.DOCUMENT_BYTES), path.stat()
        # Its mode would not stop a rename over it, and never stops root.
        if not (found.st_mode & _WRITABLE and os.access(path, os.W_OK)):
            raise BadInput(f"{path} is read-only. Nothing was written.")
        executable = bool(found.st_mode & stat.S_IXUSR)
        notes = ("It has hard links, which share any edit.",) * (found.st_nlink > 1)
        return cls(path, content, content, executable, executable, notes)

    @property
    def is_none(self) -> bool:
        return (self.before, self.was_executable) == (self.after, self.executable)

    @property
    def old_text(self) -> str:
        return self._decoded(self.before)

    @property
    def text(self) -> str:
        """What the file would hold."""
        return self._decoded(self.after)

    def to(self, text: str) -> Self:
        """With this text, in the file's encoding and after its byte order mark."""
        mark, encoding = _encoding_of(self.before)
        text = text.removeprefix("\ufeff") if mark else text
        return self._replace(after=mark + text.encode(encoding, "surrogateescape"))

    def as_diff(self) -> str:
        return diff_of(self.old_text, self.text)

    def _decoded(self, data: bytes | None) -> str:
        """A byte that is not UTF-8 comes back from `to` as it was."""
        mark, encoding = _encoding_of(data)
        try:
            return (data or b"").removeprefix(mark).decode(encoding, "surrogateescape")
        except UnicodeDecodeError:
            raise BadInput(f"{self.path} starts as UTF-16 text does, but is none.") from None


def diff_of(old: str, new: str) -> str:
    rows = list(difflib.unified_diff(lines_of(old), lines_of(new)))[2:]
    bare = "\n\\ No newline at end of file"
    return "\n".join(row.rstrip("\r\n") + bare * (row[-1] not in "\r\n") for row in rows)


def lines_of(text: str) -> list[str]:
    """With their endings. Unlike `splitlines`, it ends none at a form feed."""
    return list(io.StringIO(text, newline=""))


def newline_of(text: str) -> str:
    """The ending that most of its lines have."""
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def make_changes(changes: Sequence[FileChange]) -> Callable[[], None]:
    """Return what takes them back."""
    names: dict[object, Path] = {}
    for path, before, *_ in changes:
        if FileChange.none_to(path).before != before:
            raise BadInput(f"{path} has changed since you saw this. Nothing was written.")
        identity = path if before is None else (path.stat().st_dev, path.stat().st_ino)
        if (twin := names.setdefault(identity, path)) != path:
            raise BadInput(f"{twin} and {path} are the same file. Nothing was written.")
    try:
        with ExitStack() as undo:
            for change in changes:
                _make(change, undo)
            return partial(_take_back, changes, undo.pop_all())
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInput(f"{change.path} cannot be written ({cause}). Nothing was.") from None


def _take_back(changes: Sequence[FileChange], undo: ExitStack) -> None:
    for change in changes:
        now = FileChange.none_to(change.path)
        if now.before != change.after or (now.before and now.executable != change.executable):
            raise BadInput(f"{change.path} has changed since. Nothing was undone.")
    try:
        undo.close()
    except OSError as error:
        raise BadInput(f"{error.filename} could not be put back ({error.strerror}).") from None


def _encoding_of(data: bytes | None) -> tuple[bytes, str]:
    return next(each for each in _ENCODINGS.items() if (data or b"").startswith(each[0]))


def _make(change: FileChange, undo: ExitStack) -> None:
    path, before, after, *_ = change
    for folder in reversed(path.parents):
        with suppress(FileExistsError):
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
    if before is None:
        path.touch(exist_ok=False)  # This gives it the user's usual permissions.
        undo.callback(path.unlink)
    found = path.stat()
    if after is not None and found.st_nlink > 1:  # A new file would part it from its other names.
        undo.callback(_overwrite, path, before or b"")
        _overwrite(path, after)
    else:
        path.unlink() if after is None else write_whole(path, after, found.st_mode)
        if before is not None:
            undo.callback(write_whole, path, before, found.st_mode)
    if after is not None and change.executable != change.was_executable:
        for_readers = (found.st_mode & _READABLE) >> 2
        path.chmod(found.st_mode & ~_EXECUTABLE | for_readers * change.executable)
        undo.callback(path.chmod, found.st_mode)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _overwrite(path: Path, data: bytes) -> None:
    """It is not emptied first, so on a full disk there is still room to put it back."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
