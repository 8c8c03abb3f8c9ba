"""The keys that the user has given ponder, by the variable that would otherwise hold each.

They are never put in the environment, where every child process would get them.
"""

import json
import os

from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text, write_whole, writing_alone
from ponder.agents.files.paths import keys_file
from ponder.agents.text.api_keys import register_key

PASTED = "PASTED_KEY"
"""The name under which a key is tried, before it is saved."""
_pasted: dict[str, str] = {}


def key_in_environment(variable: str) -> str | None:
    return os.environ.get(variable, "").strip() or None


def key_named(variable: str) -> str | None:
    """The file is read each time, so that a running ponder sees a key come and go."""
    return _pasted.get(variable) or key_in_environment(variable) or read_keys().get(variable)


def read_keys() -> dict[str, str]:
    """In the order in which they were first saved. From now on they are masked."""
    if not os.access(path := keys_file(), os.F_OK):  # `exists` fails in a folder that is barred.
        return {}
    try:
        keys = json.loads(read_text(path))
    except (ValueError, RecursionError):
        keys = None
    if not (isinstance(keys, dict) and all(isinstance(key, str) for key in keys.values())):
        raise BadInput(f"{path} is not a JSON object of names and keys. Mend it, or delete it.")
    for variable, key in keys.items():
        # A mask is turned back by its name, so two keys must not share one.
        register_key(f"saved.{variable}" if key_in_environment(variable) else variable, key)
    return keys


def take_pasted(text: str) -> str:
    """Return the key in what was pasted. It is masked from now on, and is known as `PASTED`."""
    key = text.strip().strip("\"'")
    if not (key and all("!" <= character <= "~" for character in key)):
        raise BadInput("That is not a key: a key is one word of plain ASCII. Copy it afresh.")
    register_key(PASTED, key)
    _pasted[PASTED] = key
    return key


def save_key(variable: str, key: str | None) -> str:
    """None removes it. Return what to tell the user."""
    with writing_alone(path := keys_file()):
        keys = {name: each for name, each in (read_keys() | {variable: key}).items() if each}
        write_whole(path, json.dumps(keys, indent=2).encode())
    read_keys()  # Its mask takes its name.
    done = f"{variable} is {'saved in' if key else 'removed from'} {path}."
    wins = " It is also set in your environment, and that key is the one in use."
    return done + wins * bool(key_in_environment(variable))
