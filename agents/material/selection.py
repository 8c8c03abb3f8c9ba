"""Turns what a user names for attaching into files: paths, globs, folders and dragged paths."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import image_address
from ponder.agents.material.access import IGNORED, SECRET, Access, Entry, LeftOut
from ponder.agents.material.folder import Folder
from ponder.agents.material.ignore_rules import IgnoreRules
from ponder.agents.material.loading import has_document_suffix, read_regular_file
from ponder.agents.material.projects import repository_of
from ponder.agents.material.secret_files import holds_private_key, is_secret_folder
from ponder.agents.text.clean import decode, one_line, well_formed
from ponder.agents.text.format import listed

_WILDCARD = re.compile(r"[*?\[{]")
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_ALL_LEFT_OUT = "covers no file that can be attached"


@dataclass
class Selection:
    files: dict[str, Path] = field(default_factory=dict)
    """By name: the path from the working folder, or else from `~` or the root."""
    addresses: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    """What a glob or a folder covers, but was not taken."""


def split_names(line: str, base: Path) -> list[str]:
    """Split a typed line as a shell would, since terminals quote a dragged path for one.

    A line that is the path of one file is left whole, whatever spaces and quotes it has.
    """
    line = line.strip()
    if line and _exists(_path_of(line, base)):
        return [line]
    if _WEB_ADDRESS.match(line) and len(line.split()) == 1:
        return [line]
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""
    try:
        return [word for word in words if word]
    except ValueError:
        raise BadInput(f"{line}: has an open quote, or ends in a backslash.") from None


def select_files(names: Iterable[str], base: Path) -> Selection:
    """A file that is named by itself is taken, even if it is secret or ignored."""
    base, selection = Path(os.path.realpath(base)), Selection()
    covered = defaultdict[str, list[Path | LeftOut]](list)
    for name in names:
        if _WEB_ADDRESS.match(name):
            selection.addresses = list(dict.fromkeys([*selection.addresses, name]))
            _check_count(selection, name)
            continue
        for found in covered_by(name, base):
            covered[name].append(found)
            if isinstance(found, LeftOut):
                selection.left_out.append(found)
            else:
                selection.files[_name_of(found, base)] = found
                _check_count(selection, name)
        if not covered[name]:
            verb = "holds" if _exists(_path_of(name, base)) else "matches"
            raise BadInput(f"{name}: {verb} no files.")
    left_out = dict.fromkeys(selection.left_out)
    selection.left_out = [each for each in left_out if each.name not in selection.files]
    for name, everything in covered.items():
        if set(everything) <= set(selection.left_out):
            note = left_out_note(each for each in everything if isinstance(each, LeftOut))
            raise BadInput(f"{name}: {_ALL_LEFT_OUT}. {note}")
    return selection


def left_out_note(left_out: Iterable[LeftOut]) -> str:
    names = [f"{one_line(each.name, 60)} ({each.reason})" for each in left_out]
    return f"Not attached: {listed(names, separator='; ')}. Name a file by itself to attach it."


def why_withheld(name: str, folder: str | None) -> str | None:
    """Why a folder that held this path, or what it leads to, would not give it to a model."""
    here = working_folder()
    if not _exists(path := _path_of(name, here)):
        return _why_empty(name, here)  # It is a glob, which leaves such files out by itself.
    real = Path(os.path.realpath(path))
    for each in dict.fromkeys([Path(os.path.realpath(path.parent), path.name), real]):
        if is_secret_folder(each.as_posix()) or ".git" in each.parts:
            return SECRET
        # The rules of the repository hold, or else those of the folder that the user works in.
        tops = [repository_of(each.parent), folder and Path(folder), here, each.parent]
        top = next(top for top in tops if top and each.parent.is_relative_to(top))
        if reason := Access(top).rule_against(each):
            return reason
    with suppress(BadInput):
        if holds_private_key(decode(read_regular_file(real, name), "replace")):
            return "holds a private key"
    return _why_empty(name, here)


def _why_empty(name: str, base: Path) -> str | None:
    has_a_file = any(isinstance(found, Path) for found in covered_by(name, base))
    return None if has_a_file else _ALL_LEFT_OUT


def working_folder() -> Path:
    """That from which names are read."""
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path.home()


def _check_count(selection: Selection, name: str) -> None:
    if len(selection.files) + len(selection.addresses) > (limit := limits.ATTACHMENTS):
        cure = "Name fewer, or give access to the folder so that it can be searched."
        raise BadInput(f"{name}: makes more than {limit} attachments, the limit. {cure}")


def covered_by(name: str, base: Path) -> Iterator[Path | LeftOut]:
    """The file of this name, or all that the glob or folder covers."""
    path = _path_of(name, base)
    exists = _exists(path)
    if exists and not path.is_dir():
        if not path.is_file():
            raise BadInput(f"{name}: is not a regular file.")
        yield path
        return
    if not (exists or _WILDCARD.search(name)):
        raise BadInput(f"{name}: does not exist.")
    # The folder is the longest start that exists, so that one such as `[id]` is no wildcard.
    top = path if exists else next(each for each in path.parents if _exists(each))
    pattern = "**" if exists else path.relative_to(top).as_posix()
    yield from _matches(top, pattern, base, takes_images=not exists)


def _matches(top: Path, pattern: str, base: Path, takes_images: bool) -> Iterator[Path | LeftOut]:
    from wcmatch import glob

    folder = Folder(top, unmasked=True)  # What is taken is masked when it is read.
    if IgnoreRules.in_repository(folder.root) is None:
        yield LeftOut(f"{_name_of(top, base)}/", IGNORED)
        return
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX
    parts = pattern.split("/")
    try:
        files = glob.compile(pattern, flags=flags)
        starts = ["/".join(parts[:count]) for count in range(1, len(parts))]
        folders = glob.compile([*starts, pattern] if parts[-1] == "**" else starts, flags=flags)
    except Exception:  # wcmatch does not export the error for too many patterns.
        raise BadInput(f"{pattern}: has too many choices in braces.") from None

    def enters(name: str) -> bool:
        return folders.match(name.removesuffix("/"))

    for found in Access(folder.root).walk(enters=enters):
        if not (enters if found.name.endswith("/") else files.match)(found.name):
            continue
        path = top / found.name
        reason = found.reason if isinstance(found, LeftOut) else _unfit(folder, found, takes_images)
        slash = "/" if found.name.endswith("/") else ""
        yield LeftOut(_name_of(path, base) + slash, reason) if reason else path


def _unfit(folder: Folder, entry: Entry, takes_images: bool) -> str | None:
    """Why a file is of no use, if it is binary or holds a key. Documents are not converted yet."""
    if has_document_suffix(entry.name):
        return None
    try:
        path = folder.root / entry.real_name
        if not (takes_images and image_address(read_regular_file(path, entry.name))):
            folder.load(entry)
    except BadInput as error:
        return str(error).removeprefix(f"{entry.name}: ").removesuffix(".")
    return None


def _path_of(name: str, base: Path) -> Path:
    if name.startswith(("file:///", "file://localhost/")):
        from urllib.request import url2pathname  # Slow to import.

        name = url2pathname(urlsplit(name).path)
    # Unlike Path's, this leaves a name such as Word's `~$notes.docx` alone.
    name = os.path.expanduser(name) if "\0" not in name else name  # noqa: PTH111
    return Path(os.path.normpath(base / name))


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, this raises no error for a name that is too long."""
    return os.path.exists(path)  # noqa: PTH110


def _name_of(path: Path, base: Path) -> str:
    if path.is_relative_to(base):
        return well_formed(path.relative_to(base).as_posix())
    if path.is_relative_to(Path.home()):
        return well_formed(f"~/{path.relative_to(Path.home()).as_posix()}")
    return well_formed(path.as_posix())
