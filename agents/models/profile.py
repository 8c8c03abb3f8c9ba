"""What a model is good for. Patterns read this, and never where the model runs."""

import re
from contextlib import suppress
from typing import NamedTuple

from ponder.agents.models.discovery import ollama
from ponder.agents.models.local import engine
from ponder.agents.models.local.catalog import SMOLLM2, file_of
from ponder.agents.models.settings import Model, ProfileSettings


class Profile(NamedTuple):
    terse: bool = False
    """Hold its replies to short lengths, as it rambles."""
    judges_well: bool = True
    """Its own judgement can be used: how sure it is, whether to ask, and whom to hand over to."""
    calls_tools: bool = True
    slow: bool = False
    """It writes some ten tokens a second, so the built-in search is made smaller."""
    takes_an_opening: bool = False
    """Its reply can be begun for it."""


_SMALL = Profile(terse=True, judges_well=False)
_SMALL_UP_TO, _TOOLS_FROM = 3.5, 0.4  # In billions of parameters.
_BYTES_PER_BILLION = 0.6e9  # Of a file with four bits a weight.

# As in 135M, :1.7b and 8x7b. The a3b of 30b-a3b counts only the active weights, and is passed over.
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])")
_KNOWN_SIZES = {"tinyllama": 1.1, "smollm2": 1.7, "smollm3": 3.0, "tinydolphin": 1.1}


def profile_of(model: Model) -> Profile:
    """Guessed from the model's size, with the config's `profile` over that."""
    chosen = model.profile or ProfileSettings()
    if chosen.base:
        profile = Profile() if chosen.base == "capable" else _SMALL
    elif (size := _billions(model)) is not None and size <= _SMALL_UP_TO:
        is_smollm2 = model.is_local and file_of(model).entry in SMOLLM2
        profile = _SMALL._replace(calls_tools=size >= _TOOLS_FROM and not is_smollm2)
    else:
        profile = Profile()
    changes = {key: value for key, value in chosen if key in Profile._fields and value is not None}
    if model.is_local:
        profile = profile._replace(slow=not engine.has_gpu(), takes_an_opening=True)
    return profile._replace(**changes)


def _billions(model: Model) -> float | None:
    """By its server's listing, or else its name, or else the size of its file."""
    listed, name = ollama.listed(model), model.model.lower().rpartition("/")[2]
    sizes = _SIZE.findall(listed.parameters.lower() if listed else "") + _SIZE.findall(name)
    for experts, number, unit in sizes:
        size = int(experts or 1) * float(number) / (1000 if unit == "m" else 1)
        if size >= 0.01:  # A smaller number, as in sonnet-1m, is a context window.
            return size
    if known := [size for family, size in _KNOWN_SIZES.items() if name.startswith(family)]:
        return known[0]
    if model.is_local and file_of(model).repository is None:
        with suppress(OSError):
            return file_of(model).path.stat().st_size / _BYTES_PER_BILLION
    return None
