"""The `${env:NAME}` references in a config's values."""

import os
import re

REFERENCE = r"\$\{env:(\w+)(?::-([^}]*))?\}"
"""`${env:NAME}` or `${env:NAME:-default}`. A plain `${NAME}` is left for a shell to read."""


def expanded(text: str) -> str:
    """The text with its references filled in. Raises `LookupError` for one that has no value."""
    return re.sub(REFERENCE, lambda found: variable(found[1], found[2]), text)


def variable(name: str, default: str | None = None) -> str:
    if (value := os.environ.get(name, default)) is None:
        raise LookupError(f"the environment variable {name} is not set")
    return value
