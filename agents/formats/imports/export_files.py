"""The JSON files in what the user named: one file, a zip archive, or an unpacked one."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_bytes

# ChatGPT splits a large export into conversations-000.json and so on. Its privacy portal and
# Claude put them into archives of their own.
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json", re.IGNORECASE)
_INNER_ARCHIVE = re.compile(r"conversations.*\.zip", re.IGNORECASE)
_ANY_JSON = re.compile(r"[^.].*\.jsonl?", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def export_files(path: Path) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each."""
    try:
        if path.is_dir():
            for name in _wanted(str(path), (each.name for each in path.iterdir())):
                yield from export_files(path / name)
        elif path.is_file() and zipfile.is_zipfile(path):
            yield from _members(str(path), zipfile.ZipFile(path))
        else:
            yield str(path), read_bytes(path, limits.EXPORT_BYTES)
    except _DAMAGE as error:
        raise BadInput(f"{path}: cannot be read ({getattr(error, 'strerror', error)}).") from None


def _members(
    name: str, archive: zipfile.ZipFile, may_nest: bool = True
) -> Iterator[tuple[str, bytes]]:
    with archive:
        members = [archive.getinfo(each) for each in _wanted(name, archive.namelist())]
        if sum(member.file_size for member in members) > limits.EXPORT_BYTES:
            raise _too_large(name, max(members, key=lambda member: member.file_size))
        for member in members:
            inner, data = f"{name}/{member.filename}", archive.read(member)
            if may_nest and inner.lower().endswith(".zip"):
                yield from _members(inner, zipfile.ZipFile(io.BytesIO(data)), may_nest=False)
            else:
                yield inner, data


def _too_large(name: str, largest: zipfile.ZipInfo) -> BadInput:
    fault = f"unpacks to more than {limits.EXPORT_BYTES // limits.MB} MB"
    if largest.file_size > limits.EXPORT_BYTES and _ANY_JSON.fullmatch(largest.filename):
        cure = "Split its conversations among smaller files, and import each."
        return BadInput(f"{name}/{largest.filename}: {fault}, which is the limit. {cure}")
    return BadInput(f"{name}: {fault}. Unpack it, and import that.")


def _wanted(holder: str, names: Iterable[str]) -> list[str]:
    """An export also holds the account's details and the user's uploads, which are left alone."""
    names = sorted(set(names))
    for pattern in (_CONVERSATIONS, _INNER_ARCHIVE, _ANY_JSON):
        if found := [name for name in names if pattern.fullmatch(PurePosixPath(name).name)]:
            return found
    raise BadInput(f"{holder}: holds no conversations.json, and no other JSON.")
