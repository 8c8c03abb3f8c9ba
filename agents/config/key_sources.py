"""Makes the keys that a config names, or holds in its headers, known to the whole process."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.paths import config_file
from ponder.agents.files.saved_keys import read_keys
from ponder.agents.files.toml_text import read_toml
from ponder.agents.text.api_keys import KEY_VARIABLES, could_be_secret, held_keys, register_key
from ponder.agents.text.config_secrets import header_secrets
from ponder.agents.text.env_references import REFERENCE

_LONGEST_LINE = 2000  # tomllib's memory grows with the square of a dotted key's length.


def note_keys_in(table: Mapping[str, Any], name: str = "") -> None:
    """The table need not be valid. Those within it are searched too."""
    for key, value in table.items():
        if key == "api_key_env" and isinstance(value, str):
            KEY_VARIABLES.add(value)
        elif key == "headers" and isinstance(value, dict):
            for header, text in value.items():
                _note_header(name, header, str(text))
        elif isinstance(value, dict):
            note_keys_in(value, key)


def note_keys_of(config: Path | None) -> None:
    """For a command that needs nothing else of the config, and works even if that is broken."""
    read_keys()
    path = config or config_file()
    if config is None and not path.is_file():
        return
    try:
        note_keys_in(read_toml(path))
    except BadInput:
        if not path.is_file():
            raise
        with path.open(encoding="utf-8", errors="replace") as file:
            for table in _sound_lines(file.read(limits.SETTINGS_BYTES)):
                note_keys_in(table)


def _note_header(owner: str, header: str, text: str) -> None:
    secrets = list(filter(could_be_secret, header_secrets(header, text)))
    if secrets:
        KEY_VARIABLES.update(variable for variable, _ in re.findall(REFERENCE, text))
    for number, secret in enumerate(secrets):
        if secret not in held_keys():
            register_key(f"{owner}.{header}" + (f".{number}" if number else ""), secret)


def _sound_lines(text: str) -> Iterator[dict[str, Any]]:
    """Each line that is TOML by itself, within its table if that has a sound heading."""
    heading = ""
    for line in text.splitlines():
        is_heading = line.lstrip().startswith("[")
        heading = "" if is_heading else heading
        with suppress(ValueError, RecursionError):
            yield tomllib.loads(f"{heading}\n{line[:_LONGEST_LINE]}")
            heading = line if is_heading else heading
