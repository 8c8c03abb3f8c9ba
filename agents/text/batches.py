"""Groups things, in their order, up to a size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(
    items: Iterable[T], most: int, size_of: Callable[[T], int] = lambda item: 1
) -> Iterator[list[T]]:
    """An item that is larger than `most` stands alone."""
    group, used = list[T](), 0
    for item in items:
        used += (size := size_of(item))
        if used > most and group:
            yield group
            group, used = [], size
        group.append(item)
    if group:
        yield group
