"""What an agent notes of each question, for the receipt and for its own later turns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar

from pydantic import Field, JsonValue

from ponder.agents.runtime.replies import Record

ShapeT = TypeVar("ShapeT", bound=Record)


class LedgerNote(Record):
    """It outlives its session, so it must hold no words of the conversation."""

    settled_by: str
    """Whose answer was shown."""
    audit_agreed: bool | None = None
    """Whether a second opinion was the same, if one was taken."""
    top_tier_usd: float | None = None
    """What the answer would have cost from a ladder's top tier alone."""
    data: JsonValue = None
    """The agent's own."""
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    def data_as(self, shape: type[ShapeT]) -> ShapeT:
        """Parsed once, as each line of a batch reads hundreds of the same notes."""
        parsed: dict[type[ShapeT], ShapeT] = self._parsed
        return parsed.get(shape) or parsed.setdefault(shape, shape.model_validate(self.data))

    @cached_property
    def _parsed(self) -> dict[Any, Any]:
        return {}


@dataclass
class LedgerNotes:
    recent: Callable[[str, int], list[LedgerNote]]
    """Up to so many of an agent's, from all sessions, newest first."""
    new: dict[str, tuple[str, LedgerNote]] = field(default_factory=dict)
    """By step, each with its agent. They are stored once the turn has finished."""

    def add(self, step: str, agent: str, note: LedgerNote) -> None:
        self.new[step] = agent, note
