"""Keeps the garbage collector out of large imports, but only in a process that is ponder's own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # At Python's own 700, they slow streams and launches.
_is_ours = False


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
