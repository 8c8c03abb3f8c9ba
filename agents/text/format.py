"""Counts, dollars and times, as they are shown."""

from collections.abc import Sequence
from datetime import datetime


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def count_text(count: int) -> str:
    """As in 412, 1.2k, 24k and 1M."""
    if count < 1000:
        return str(count)
    scaled, unit = (count / 1000, "k") if count < 999_500 else (count / 1_000_000, "M")
    return f"{scaled:.{int(scaled < 10)}f}".removesuffix(".0") + unit


def cost_text(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    if cost == 0:
        return "free"
    if cost < 0.00005:
        return "<$0.0001"
    return f"${cost:.4f}" if cost < 1 else f"${cost:,.2f}"


def seconds_text(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def elapsed_text(seconds: int) -> str:
    return f"{seconds} s" if seconds < 60 else seconds_text(seconds)


def time_text(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def listed(names: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """The first few, and how many others there are."""
    others = [f"and {plural(len(names) - most, 'other')}"] * (len(names) > most)
    return separator.join([*names[:most], *others])
