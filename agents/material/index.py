"""A folder's search index: a SQLite file in the cache, which is rebuilt if it is lost or damaged.

Each call opens its own connection, so any thread or process may use the index at any time.
Files are read outside transactions and written in small batches, so locks are brief, and a build
that is cut short keeps what it has. The index of a session that is not saved is in memory alone.
"""

import json
import os
import secrets
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeVar

from ponder.agents import limits
from ponder.agents.child_process import Cancelled
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import NotText
from ponder.agents.files.paths import delete_index, index_file
from ponder.agents.material import ranking
from ponder.agents.material.access import Access, Entry, LeftOut, Refused
from ponder.agents.material.converter import Converter
from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.material.loading import has_document_suffix
from ponder.agents.material.readers.marks import has_text
from ponder.agents.text.api_keys import held_keys
from ponder.agents.text.batches import batches

ResultT = TypeVar("ResultT")
Progress = Callable[[int, int], object]
"""Is told how many of the new and changed files are done, and how many there are."""

_FORMAT = 3
"""Raise this when the terms, the passages or the masks change. Every file is then read again."""
_TABLES = (
    """CREATE TABLE files (name TEXT PRIMARY KEY, stamp TEXT, problem TEXT, is_binary INTEGER)
        WITHOUT ROWID""",
    "CREATE TABLE passages (id INTEGER PRIMARY KEY, file TEXT, packed BLOB)",
    "CREATE INDEX passages_by_file ON passages (file)",
    ranking.CREATE_TERMS,
)
_BATCH_ROWS = 500
_ATTEMPTS = 4
_LOCK_SECONDS = 30
_CLOCK_STEP_SECONDS = 2
"""On the coarsest file systems, two edits this close together can get the same time."""


class Unread(NamedTuple):
    problem: str
    """A sentence that starts with the file's name."""
    is_binary: bool


@dataclass
class _ReadFile:
    name: str
    stamp: str
    problem: str | None = None
    is_binary: bool = False
    passages: list[tuple[Document, tuple[str, str]]] = field(default_factory=list)
    """Each with its terms."""


class FolderIndex:
    def __init__(self, folder: Folder, on_disk: bool = True) -> None:
        self.folder = folder
        self.path = index_file(folder.root)
        self._on_disk = on_disk and not folder.unmasked
        # With another key to mask, every file is read again.
        way = (_FORMAT, folder.html_is_code, folder.unmasked, sorted(held_keys().values()))
        self._way_of_reading = zlib.crc32(json.dumps(way).encode())

    def update(self, progress: Progress | None = None, cancel: Event | None = None) -> int:
        """Index what is new or changed, forget what is gone, and return how many files were read.

        Raises `Cancelled` soon after `cancel` is set. The next call goes on from there.
        """
        return self._run(lambda database: self._update(database, progress, cancel or Event()))

    def search(
        self,
        query: str,
        limit: int = 8,
        *,
        earlier: str = "",
        under: str = "",
        recheck: bool = True,
        progress: Progress | None = None,
        cancel: Event | None = None,
    ) -> list[Document]:
        """The best passages, best first, from the whole folder or from one `under` it.

        It updates the index first. Without `recheck` it does so only if the index is unfinished or
        a file that was found has changed: new text may then be missed, but no old text is shown.
        """
        under = self.folder.real_folder(under) if under else ""

        def search(database: sqlite3.Connection) -> list[Document]:
            if not recheck and database.execute("PRAGMA user_version").fetchone()[0]:
                passages = _best_passages(database, query, earlier, limit, under)
                if self._are_current(database, passages):
                    return passages
            self._update(database, progress, cancel or Event())
            return _best_passages(database, query, earlier, limit, under)

        return self._run(search)

    def unread(self, under: str = "") -> list[Unread]:
        """What the last update could not read, such as scans. Binary files come last."""
        prefix = f"{real}/" if under and (real := self.folder.real_folder(under)) else ""
        query = """SELECT problem, is_binary FROM files
            WHERE problem IS NOT NULL AND instr(name, ?) = 1 ORDER BY is_binary, name"""
        return self._run(
            lambda database: [Unread(*row) for row in database.execute(query, [prefix])]
        )

    def _run(self, work: Callable[[sqlite3.Connection], ResultT]) -> ResultT:
        """Do the work, and do it again on a new index if this one turns out damaged or gone."""
        for _ in range(_ATTEMPTS):
            opened = None
            try:
                if self._on_disk:
                    opened, address = self._create_file(), _address_of(self.path)
                else:
                    address, _ = _in_memory(self.path, self._way_of_reading)
                with closing(sqlite3.connect(address, _LOCK_SECONDS, uri=True)) as database:
                    _create_tables(database)
                    return work(database)
            except (sqlite3.DatabaseError, zlib.error, UnicodeDecodeError, OSError) as error:
                cause = getattr(error, "strerror", None) or str(error)
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL):
                    break
                _in_memory.cache_clear()
                with suppress(OSError):  # Another process may have made a new one already.
                    if not self._on_disk or (opened and os.path.samestat(opened, self.path.stat())):
                        delete_index(self.path)
        raise BadInput(f"The search index cannot be kept in {self.path.parent} ({cause}).")

    def _create_file(self) -> os.stat_result:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # An existing file is not opened: closing it would drop the locks of this process's threads.
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        return self.path.stat()

    def _update(
        self, database: sqlite3.Connection, progress: Progress | None, cancel: Event
    ) -> int:
        stamps = dict(database.execute("SELECT name, stamp FROM files"))
        is_read_anew = any(
            s and not s.endswith(f" {self._way_of_reading}") for s in stamps.values()
        )
        changed, unreadable = [], []
        for entry in Access(self.folder.root).walk():
            if cancel.is_set():
                raise Cancelled
            if isinstance(entry, LeftOut):
                if entry.is_unreadable:
                    stamps.pop(entry.name, None)
                    unreadable.append(_ReadFile(entry.name, "", str(entry)))
            elif stamps.pop(entry.name, None) != self._stamp(entry):
                changed.append(entry)
        gone = list(stamps)
        for batch in batches(gone, _BATCH_ROWS):
            with database:
                for name in batch:
                    _forget(database, name)
        _store(database, unreadable)
        self._index(database, changed, progress, cancel)
        if gone or is_read_anew:  # Old words are only marked as deleted, until this is done.
            with database:
                database.execute("INSERT INTO terms (terms) VALUES ('optimize')")
        # This marks an index that has been complete.
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            database.execute("PRAGMA user_version = 1")
        return len(changed)

    def _index(
        self,
        database: sqlite3.Connection,
        entries: list[Entry],
        progress: Progress | None,
        cancel: Event,
    ) -> None:
        batch: list[_ReadFile] = []
        rows = 0
        try:
            with Converter(cancel) as converter:
                for done, entry in enumerate(entries):
                    if progress:
                        progress(done, len(entries))
                    batch.append(self._read(entry, converter, cancel))
                    rows += 1 + len(batch[-1].passages)
                    if rows >= _BATCH_ROWS:
                        _store(database, batch)
                        batch, rows = [], 0
        except Cancelled:
            _store(database, batch)
            raise
        _store(database, batch)
        if progress and entries:
            progress(len(entries), len(entries))

    def _read(self, entry: Entry, converter: Converter, cancel: Event) -> _ReadFile:
        if cancel.is_set():
            raise Cancelled
        # A file that was edited a moment ago gets no stamp, so the next update reads it again.
        is_fresh = abs(time.time() - entry.status.st_mtime) < _CLOCK_STEP_SECONDS
        file = _ReadFile(entry.name, "" if is_fresh else self._stamp(entry))
        is_document = has_document_suffix(entry.name)
        limit = limits.DOCUMENT_BYTES if is_document else limits.INDEXED_TEXT_BYTES
        try:
            document = self.folder.load(entry, limit, converter)
        except BadInput as error:
            file.problem, file.is_binary = str(error), isinstance(error, NotText)
            return file
        if document.digest and not has_text(document.text):
            file.problem = f"{entry.name}: is a scan, whose pages can only be viewed."
            return file
        for passage in ranking.split_passages(document):
            if cancel.is_set():
                raise Cancelled
            file.passages.append((passage, ranking.passage_terms(passage)))
        return file

    def _are_current(self, database: sqlite3.Connection, passages: list[Document]) -> bool:
        access = Access(self.folder.root)
        query = "SELECT 1 FROM files WHERE name = ? AND stamp = ?"
        try:
            return all(
                database.execute(query, (name, self._stamp(access.entry(name)))).fetchall()
                for name in {passage.source for passage in passages}
            )
        except Refused:
            return False

    def _stamp(self, entry: Entry) -> str:
        status = entry.status
        file = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        return f"{file} {self._way_of_reading}"


def _address_of(path: Path) -> str:
    return f"{path.absolute().as_uri()}?mode=rw"


@lru_cache(1)
def _in_memory(path: Path, way_of_reading: int) -> tuple[str, sqlite3.Connection]:
    """Its address, and the connection that keeps it alive. It starts as a copy of any saved one."""
    address = f"file:/{secrets.token_hex(8)}?vfs=memdb"
    database = sqlite3.connect(address, uri=True, check_same_thread=False)
    with (
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(_address_of(path), uri=True)) as saved,
    ):
        saved.backup(database)
    return address, database


def _create_tables(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA synchronous = OFF")  # What a power cut damages is built again.
    database.execute("PRAGMA secure_delete = ON")
    any_table = "SELECT 1 FROM sqlite_master LIMIT 1"
    if database.execute(any_table).fetchall():
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute(any_table).fetchall():  # Another process may have been first.
            for statement in _TABLES:
                database.execute(statement)


def _forget(database: sqlite3.Connection, name: str) -> None:
    deleted = database.execute("DELETE FROM passages WHERE file = ? RETURNING id", (name,))
    database.executemany("DELETE FROM terms WHERE rowid = ?", deleted.fetchall())
    database.execute("DELETE FROM files WHERE name = ?", (name,))


def _store(database: sqlite3.Connection, files: list[_ReadFile]) -> None:
    with database:
        for file in files:
            _forget(database, file.name)
        for file in files:
            row = file.name, file.stamp, file.problem, file.is_binary
            database.execute("INSERT INTO files VALUES (?, ?, ?, ?)", row)
            for passage, terms in file.passages:
                inserted = database.execute(
                    "INSERT INTO passages (file, packed) VALUES (?, ?)",
                    (file.name, _pack(passage)),
                )
                database.execute(ranking.INSERT_TERMS, (inserted.lastrowid, *terms))


def _best_passages(
    database: sqlite3.Connection, query: str, earlier: str, limit: int, under: str
) -> list[Document]:
    # The names that start with "docs/" sort between that and "docs0".
    below = "SELECT id FROM passages WHERE file > ?1 || '/' AND file < ?1 || '0'"
    packed = "SELECT CAST(ifnull(packed, '') AS BLOB) FROM passages WHERE id = ?"
    with database:
        database.execute("BEGIN")  # Another process may be replacing the rows.
        within = [row for (row,) in database.execute(below, [under])] if under else None
        best = ranking.best_rows(database, query, limit, earlier, within)
        return [_unpack(each) for row in best for (each,) in database.execute(packed, [row])]


def _pack(passage: Document) -> bytes:
    """Compression also gives a checksum, so that damage is noticed rather than quoted."""
    return zlib.compress(json.dumps(passage.as_fields(), ensure_ascii=False).encode())


def _unpack(packed: bytes) -> Document:
    return Document.from_fields(json.loads(zlib.decompress(packed)))
