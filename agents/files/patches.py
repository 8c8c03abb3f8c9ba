"""From diffs to the changes that they would make to the files in a folder."""

import os
from collections.abc import Callable
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.agents.files.changes import FileChange
from ponder.agents.files.diffs import FileDiff, Row, read_diff
from ponder.agents.files.hunks import patched

Unmask = Callable[[str, FileChange], str]
"""From lines that a model wrote for a file to those that they stand for."""


def changes_in(
    patches: list[str], root: Path, unmask: Unmask = lambda text, file: text
) -> list[FileChange]:
    """What the patches would do to the files under `root`, one after the other."""
    root, changes = root.resolve(), dict[Path, FileChange]()
    for diff in (diff for patch in patches for diff in read_diff(patch)):
        path = _path_of(diff, root)
        change = changes.get(path) or FileChange.none_to(path)
        if change.after is None and not diff.creates:
            raise BadInput(f"{diff.name} is not in {root}, so the diff does not fit.")
        _unmask(diff, change, unmask)
        text, notes = patched("" if diff.creates else change.text, diff)
        if diff.creates and change.after is not None:
            fault = "is already applied" if text == change.text else "does not fit"
            raise BadInput(f"{diff.name} exists already, so the diff {fault}.")
        if diff.deletes and text.strip():
            raise BadInput(f"{diff.name} has lines that the diff which deletes it does not.")
        change = change._replace(after=None) if diff.deletes else change.to(text)
        if diff.executable is not None:
            change = change._replace(executable=diff.executable)
        changes[path] = change._replace(notes=(*change.notes, *notes))
    return [change for change in changes.values() if not change.is_none]


def _unmask(diff: FileDiff, file: FileChange, unmask: Unmask) -> None:
    """All its lines in one go, since that searches the whole file."""
    texts = ("\n".join([hunk.heading, *(row.text for row in hunk.rows)]) for hunk in diff.hunks)
    real = iter(unmask("\n".join(texts), file).split("\n"))
    for hunk in diff.hunks:
        hunk.heading, hunk.rows = next(real), [Row(sign, next(real)) for sign, _ in hunk.rows]


def _path_of(diff: FileDiff, root: Path) -> Path:
    name, path = diff.name, Path(os.path.realpath(root / diff.name))
    if not path.is_relative_to(root) or ".git" in map(str.lower, path.relative_to(root).parts):
        raise BadInput(f"The diff would change {name}, which is outside {root} or in .git.")
    # Unlike pathlib's, this function takes any name.
    if (diff.creates or diff.deletes) and os.path.islink(root / name):  # noqa: PTH114
        raise BadInput(f"{name} is a link, which a diff cannot make or delete here.")
    return path
