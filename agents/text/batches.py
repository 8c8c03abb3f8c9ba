"""Groups things, in their order, up to a size."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def batches(items: Iterable[T], size_of: Callable[[T], int], most: int) -> list[list[T]]:
    """An item that is larger than `most` stands alone."""
    groups: list[list[T]] = []
    used = 0
    for item in items:
        used += (size := size_of(item))
        if used > most or not groups:
            groups.append([])
            used = size
        groups[-1].append(item)
    return groups
