"""Decides which files of a folder may be read. Listing, reading and indexing all ask here."""

import os
import stat
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ponder.agents import limits
from ponder.agents.errors import BadInput, nearest
from ponder.agents.files.paths import own_files
from ponder.agents.material.ignore_rules import IgnoreRules
from ponder.agents.material.secret_files import is_secret_file, is_secret_folder
from ponder.agents.text.clean import printable

SECRET = "may hold secrets"
IGNORED = "is ignored"
OWN = "is one of ponder's own files"
HOME_SETTINGS = "is among the settings of your home folder"
OUTSIDE = "leads outside the folder"

_VERSION_CONTROL = (".git", ".hg", ".svn", ".jj")


@dataclass(frozen=True, slots=True)
class Entry:
    """A file or folder that may be read."""

    name: str
    """Relative to the root, with `/` between the parts. Empty for the root itself."""
    real_name: str
    """The same, with links followed."""
    status: os.stat_result

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str
    """Completes a sentence that starts with the name, as "is ignored" does."""
    is_unreadable: bool = False
    """Whether that is by a fault, and not by a rule."""

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}."


class Refused(BadInput):
    def __init__(self, name: str, reason: str) -> None:
        self.reason = reason
        super().__init__(str(LeftOut(name or ".", reason)))


class Access:
    """Remembers the rules and names that it has read, so each operation makes a new one."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # A user who opens an ignored folder means to have it read.
        self._rules = {"": IgnoreRules.in_repository(root) or IgnoreRules.starting_at(root)}
        self._names: dict[str, set[str]] = {}
        self._own = {_relative(Path(path), root) for path in own_files()}
        self._home = _relative(Path(os.path.realpath(Path.home())), root)

    def entry(self, path: str) -> Entry:
        """Check a path from outside. Both it and what it leads to must be allowed."""
        if "\0" in path:
            raise Refused(path, "is not a path")
        wanted = Path(os.path.normpath(self._root / path))
        if not wanted.is_relative_to(self._root):
            raise Refused(path, OUTSIDE)
        try:
            name = self._checked(wanted)
            real = Path(os.path.realpath(self._root / name, strict=True))
            real_name = self._checked(real)
            status = real.lstat()
        except Refused as refusal:
            raise Refused(path, refusal.reason) from None
        except OSError as error:
            raise Refused(path, f"cannot be read ({error.strerror})") from None
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            raise Refused(path, "is not a regular file")
        return Entry(name, real_name, status)

    def rule_against(self, path: Path) -> str | None:
        """For a path that the user names, which may be among the settings of the home folder."""
        folder = ""
        for name in path.relative_to(self._root).parts:
            reached = f"{folder}/{name}" if folder else name
            reason = self._reason_against(folder, name, (self._root / reached).is_dir())
            if reason not in (None, HOME_SETTINGS):
                return reason
            folder = reached
        return None

    def children(self, folder: str) -> Iterator[Entry | LeftOut]:
        """What is directly in a folder, by name. `folder` is the `real_name` of an entry."""
        prefix, root = f"{folder}/" if folder else "", str(self._root)
        try:
            names = sorted(self._names_in(folder))
            self._rules_in(folder)
        except OSError as error:
            yield LeftOut(prefix or ".", f"cannot be read ({error.strerror})", True)
            return
        except BadInput:
            yield LeftOut(prefix, "has a .gitignore that cannot be read", True)
            return
        for name in names:
            path = prefix + name
            try:
                status = os.lstat(f"{root}/{path}")
            except OSError as error:
                yield LeftOut(path, f"cannot be read ({error.strerror})", True)
                continue
            is_folder = stat.S_ISDIR(status.st_mode)
            if reason := self._reason_against(folder, name, is_folder):
                yield LeftOut(f"{path}/" if is_folder else path, reason)
            elif is_folder or stat.S_ISREG(status.st_mode):
                yield Entry(path, path, status)
            else:
                try:
                    yield self.entry(path)
                except Refused as refusal:
                    yield LeftOut(path, refusal.reason)

    def walk(
        self, folder: str = "", enters: Callable[[str], bool] = lambda name: True
    ) -> Iterator[Entry | LeftOut]:
        """Every file below a folder, and what is left out. No link to a folder is followed."""
        waiting, count = [folder], 0
        while waiting:
            folders = []
            for child in self.children(waiting.pop()):
                if isinstance(child, LeftOut):
                    yield child
                    continue
                if (count := count + 1) > limits.FOLDER_FILES:
                    limit = f"{limits.FOLDER_FILES:,} files, the limit"
                    raise BadInput(f"{self._root}: has more than {limit}. Choose a folder in it.")
                if not child.is_folder:
                    yield child
                elif child.name == child.real_name and enters(child.name):
                    folders.append(child.name)
            waiting += reversed(folders)

    def _checked(self, path: Path) -> str:
        """Check each step from the root, and return the relative name as the disk spells it."""
        if not path.is_relative_to(self._root):
            raise Refused(str(path), OUTSIDE)
        reached = ""
        for part in path.relative_to(self._root).parts:
            folder, name = reached, self._spelling(reached, part)
            reached = f"{folder}/{name}" if folder else name
            step = self._root / reached
            if step.is_symlink():
                self._check_link(step)
            if reason := self._reason_against(folder, name, step.is_dir()):
                raise Refused(reached, reason)
        return reached

    def _check_link(self, link: Path) -> None:
        """Check the target before looking into it, so that no error tells what it holds."""
        if not Path(os.path.realpath(link)).is_relative_to(self._root):
            raise Refused(link.name, OUTSIDE)
        self._checked(Path(os.path.realpath(link, strict=True)))

    def _spelling(self, folder: str, name: str) -> str:
        """Insist on a listed name: a disk may open `BUILD` for `build`, which no rule matches."""
        names = self._names_in(folder)
        for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
            if spelling in names:
                return spelling
        allowed = (each for each in names if not self._reason_against(folder, each, False))
        near = nearest(name, (e for e in allowed if not self._reason_against(folder, e, True)))
        raise Refused(name, f'does not exist, though "{near}" does' if near else "does not exist")

    def _reason_against(self, folder: str, name: str, is_folder: bool) -> str | None:
        if not name.isprintable() and (printable(name) != name or "\n" in name):
            return "has a name that cannot be shown"
        path = f"{folder or self._root.name}/{name}"
        if is_secret_folder(path) if is_folder else is_secret_file(path):
            return SECRET
        if (path if folder else name) in self._own:
            return OWN
        if name.casefold() in _VERSION_CONTROL or self._rules_in(folder).ignores(name, is_folder):
            return IGNORED
        return HOME_SETTINGS if folder == self._home and name.startswith(".") else None

    def _rules_in(self, folder: str) -> IgnoreRules:
        if folder not in self._rules:
            parent = folder.rpartition("/")[0]
            self._rules[folder] = self._rules_in(parent).within(self._root / folder)
        return self._rules[folder]

    def _names_in(self, folder: str) -> set[str]:
        if folder not in self._names:
            with os.scandir(self._root / folder) as entries:
                self._names[folder] = {entry.name for entry in entries}
        return self._names[folder]


def _relative(path: Path, root: Path) -> str | None:
    """As an entry's name is written. None if it lies outside the root."""
    return "/".join(path.relative_to(root).parts) if path.is_relative_to(root) else None
