"""Which turns are running, in any ponder. The system drops a lock however its holder ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ponder.agents.errors import BadInput

ELSEWHERE = "That turn is running in another ponder. Wait for it, or stop it there."


@contextmanager
def claimed(database: Path, turn: int) -> Iterator[None]:
    from filelock import FileLock, Timeout  # A launch has no need of it.

    path = _lock_file(database, turn)
    try:
        lock = FileLock(path, blocking=False, mode=0o600)
        lock.acquire()
    except Timeout:
        raise BadInput(ELSEWHERE) from None
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()


def check_unclaimed(database: Path, turn: int) -> None:
    if _lock_file(database, turn).exists():
        with claimed(database, turn):
            pass


def _lock_file(database: Path, turn: int) -> Path:
    return database.with_name(f".{database.name}-turn-{turn}.lock")
