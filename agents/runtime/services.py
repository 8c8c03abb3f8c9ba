"""What all the steps of a running turn share."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.gateway import GatewayLike
from ponder.agents.models.messages import Message
from ponder.agents.models.settings import Model
from ponder.agents.runtime.budget import Budget
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.events import Event
from ponder.agents.runtime.journal import Journal
from ponder.agents.runtime.ledger_notes import LedgerNotes
from ponder.agents.runtime.material import Material
from ponder.agents.runtime.replies import YES, Exchange, Question, Steer, Suspended
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import parent_of
from ponder.agents.runtime.team import Team


class OverflowsLike(Protocol):
    """What a call needs of the store's `Overflows`."""

    def shortest(self, model: Model) -> int | None: ...

    def note(self, model: Model, tokens: int, is_certain: bool) -> bool: ...


class NotesLike(Protocol):
    """What reading in parts needs of the store's `Summaries`."""

    def kept(self, sources: Sequence[str]) -> dict[str, str]: ...

    async def keep(self, source: str, text: str) -> None: ...


class DryRunLike(Protocol):
    """What a turn tells the `DryRun` that runs it."""

    is_a_preview: bool
    warnings: list[str]

    def before_effect(self, changes_things: bool) -> None: ...

    def on_replay(self, step: str, model: Model, request: Request, reply: Completion) -> None: ...


@dataclass
class TurnServices:
    session: str
    team: Team
    gateway: GatewayLike
    journal: Journal
    budget: Budget
    publish: Callable[[Event], None]
    unreplayed: list[Exchange]
    """What the human has answered in this turn, until the replay comes to each question."""
    doubted: frozenset[str]
    grants: frozenset[str]
    steers: Sequence[Steer]
    """Grows while the turn runs."""
    inherited: Sequence[Step]
    """The steps of an ended turn that this one is to go on from."""
    ground_truth: str | None
    """For graders alone. It must reach no other model, variable or reply."""
    allow_downloads: bool
    material: Material
    ledger_notes: LedgerNotes
    charges_within: Callable[[str], list[Charge]]
    overflows: OverflowsLike
    notes: NotesLike
    summary_for: Callable[[Model], Awaitable[Message | None]] | None = None
    """Summarises for a model whose window has turned out to be small since the turn began."""
    reads_until: float | None = None
    """The share of the budget at which a model must stop calling tools, and answer."""
    dry_run: DryRunLike | None = None
    step_count: int = 1
    has_kept_tools_back: bool = False
    """Whether some step was denied a tool because that may change things."""
    cut_off_texts: dict[str, str] = field(default_factory=dict)
    """By step, its latest reply if that ended at the token limit."""
    fetches: dict[str, tuple[str, "asyncio.Task[Any]"]] = field(default_factory=dict)
    """The calls of tools that only read, each with the step that made it first."""

    @property
    def is_a_preview(self) -> bool:
        return self.dry_run is not None and self.dry_run.is_a_preview

    def emit(self, step: str, event: Event) -> None:
        event.step, event.parent = step, parent_of(step)
        self.publish(event)

    def needs_consent(self, model: Model) -> bool:
        return not self.allow_downloads and self.gateway.downloads.needs_consent(model)

    def answer_to(self, question: Question) -> str:
        """The human's answer to exactly this question. Without one, the turn is suspended."""
        for exchange in self.unreplayed:
            if exchange.question.fingerprint == question.fingerprint:
                self.unreplayed.remove(exchange)
                return exchange.answer
        if question.grant in self.grants:  # Only now, so that a grant never overrules a no.
            return YES
        raise Suspended(question)
