"""Tunes the garbage collector, but only in a process that is ponder's own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # At Python's own 700, they slow streams and launches.
_BYTES_BETWEEN_COLLECTIONS = 4_000_000
_is_ours, _bytes_sent = False, 0


def take_over() -> None:
    """For ponder's commands. A program that imports ponder keeps its collector as it set it."""
    global _is_ours
    _is_ours = True
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def paused() -> Iterator[None]:
    """An import makes many objects and no garbage, and each collection stalls the event loop."""
    if _is_ours:
        gc.disable()
    try:
        yield
    finally:
        if _is_ours:
            gc.freeze()
            gc.enable()


def note_request(size: int) -> None:
    """litellm leaves copies of a request in reference cycles, and Python counts objects, not bytes.

    As ponder's commands collect seldom, a chat about a photo would hold on to hundreds of MB.
    """
    global _bytes_sent
    _bytes_sent += size
    if _is_ours and _bytes_sent > _BYTES_BETWEEN_COLLECTIONS:
        _bytes_sent = 0
        gc.collect()
