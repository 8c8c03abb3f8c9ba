"""Opens a SQLite file that is private to the user, and that several ponders can share."""

import json
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from ponder.agents.errors import StoreError

_PATIENCE = 10  # In seconds.
_ROOM_TO_OPEN = 100_000  # In bytes.


def connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600)
    return sqlite3.connect(path, timeout=_PATIENCE, check_same_thread=False)


def share(db: sqlite3.Connection) -> None:
    """SQLite does not wait for a lock when it changes its journal mode, so this does."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    db.execute("PRAGMA synchronous = NORMAL")


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError, ValidationError, json.JSONDecodeError) as error:
        is_damage = isinstance(error, ValueError)
        cause = "a record is damaged" if is_damage else getattr(error, "strerror", None) or error
        if _is_for_lack_of_room(error, path):
            raise StoreError(
                f"{path} cannot be used, as its disk is full. Make room there."
            ) from error
        raise StoreError(
            f"{path} cannot be used ({cause}). "
            "Check that file and its disk, or set PONDER_HOME to another folder."
        ) from error


def _is_for_lack_of_room(error: Exception, path: Path) -> bool:
    """Where SQLite cannot make the files beside a database, it does not say why."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")):
        with suppress(OSError):
            return shutil.disk_usage(path.parent).free < _ROOM_TO_OPEN
    return False
