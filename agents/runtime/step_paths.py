"""Where a step stands in its turn's tree."""

ROOT = "1"


def parent_of(step: str) -> str | None:
    """A step's path is its parent's and one more number: `1`, `1.2`, `1.2.1`."""
    return step.rpartition(".")[0] or None


def order_of(step: str) -> list[int]:
    """Sorts steps as a tree lists them."""
    return [int(part) for part in step.split(".")]


def is_within(step: str, ancestor: str) -> bool:
    return step == ancestor or step.startswith(ancestor + ".")
