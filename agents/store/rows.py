"""What the store takes and gives, besides turns."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ponder.agents.models.calls import Usage
from ponder.agents.runtime.journal import JournalEntry
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.clean import one_line

EVALUATION = "eval-"
"""Starts the id of a session that `ponder eval` made, which `--continue` and recall pass over."""
BATCH = "batch-"
"""Likewise for one of `ask --each`."""
SERVED = "served-"
"""Likewise for one that a server's client made. It is listed only by a search."""


class SessionInfo(NamedTuple):
    id: str
    title: str
    agent: str
    head: int | None
    turns: int
    created: str
    updated: str


@dataclass(frozen=True)
class WholeSession:
    """One that is not stored yet. Its turns' ids need only tell them apart, parents first."""

    title: str
    agent: str
    turns: Sequence[TurnRecord]
    head: int | None = None
    created: str | None = None
    journals: Mapping[int, Sequence[JournalEntry]] = field(default_factory=dict)
    id: str = field(default_factory=lambda: new_session_id())
    """The same each time that it is imported."""
    updated: datetime | None = None
    can_grow: bool = False
    """Whether a later export may have more turns under the same id."""


class Account(NamedTuple):
    usage: Usage
    known_usd: float
    """The cost of the calls that have a price."""
    against_top_tier: tuple[float, float] | None
    """What a ladder's turns cost, and what its top tier alone would have."""


def new_session_id() -> str:
    return secrets.token_hex(5)


def title_for(prompt: str) -> str:
    return one_line(prompt, 60)
