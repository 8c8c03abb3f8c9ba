"""Runs a turn without sending or changing anything, to see the requests that it makes.

Requests are not stored. A finished turn's are found by replaying it from its journal, and the next
turn's first by running its agent until it calls a model.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import NamedTuple, NoReturn

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Completion, Request, Watcher
from ponder.agents.models.gateway import Gateway
from ponder.agents.models.messages import ToolCall
from ponder.agents.models.settings import Model
from ponder.agents.runtime import events
from ponder.agents.runtime.apply_event import apply_event
from ponder.agents.runtime.journal import Journal
from ponder.agents.runtime.ledger_notes import LedgerNotes
from ponder.agents.runtime.replies import Suspended
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions import root_step
from ponder.agents.store.database import Store
from ponder.agents.store.ledger import recent_ledger_notes
from ponder.agents.tools.files import READ, SEARCH

_ONE_WORD = 8  # In tokens.


class Call(NamedTuple):
    step: str
    model: Model
    request: Request
    reply: Completion


class DryRun:
    """Stands in for the gateway, and ends the run where that would be called."""

    def __init__(self, store: Store, gateway: Gateway, is_a_preview: bool) -> None:
        """A preview may read the user's folder and settings. Otherwise all is from the journal."""
        self._store, self._gateway = store, gateway
        self.is_a_preview = is_a_preview
        self.downloads, self.estimate = gateway.downloads, gateway.estimate
        self.replayed: list[Call] = []
        self.first: tuple[Model, Request] | None = None
        """The first call that the journal does not have."""
        self.warnings: list[str] = []
        self._reaches_out = False
        """Whether a tool has been called that does more than read the user's files."""

    async def run(self, turn: TurnRecord, session: str, team: Team) -> None:
        """`turn` is changed, so it must not be the session's own copy."""
        self._task = asyncio.create_task(self._answer(turn, session, team))
        try:
            await asyncio.wait([self._task])
        finally:
            self._task.cancel()
        if not self._task.cancelled():
            self._task.result()

    async def _answer(self, turn: TurnRecord, session: str, team: Team) -> None:
        store, turn.steps, turn.variables = self._store, {}, dict(turn.initial.variables)
        services = root_step.services_for(
            turn,
            session=session,
            team=team,
            gateway=self,
            journal=Journal(store.journal(turn.id), lambda entry: None, store.written),
            publish=partial(self._apply, turn),
            earlier=(0, 0),
            allow_downloads=True,
            ledger=store.ledger,
            ledger_notes=LedgerNotes(partial(recent_ledger_notes, store)),
        )
        services.dry_run = self
        root = await store.read_in_a_thread(partial(root_step.open_root, turn, services))
        self.material = services.material
        with suppress(Suspended, Failure):
            await root_step.answer(turn, root, store)

    def _apply(self, turn: TurnRecord, event: events.Event) -> None:
        apply_event(turn, event)
        calls = event.round.message.all(ToolCall) if isinstance(event, events.ToolsCalled) else []
        self._reaches_out |= any(call.name not in (SEARCH, READ) for call in calls)

    def _end(self) -> NoReturn:
        """By cancelling, which no agent handles, and which ends work that runs side by side."""
        self._task.cancel()
        raise asyncio.CancelledError

    def before_effect(self, changes_things: bool) -> None:
        if changes_things or self._reaches_out or not self.is_a_preview:
            self._end()

    def on_replay(self, step: str, model: Model, request: Request, reply: Completion) -> None:
        self.replayed.append(Call(step, model, request, reply))

    async def complete(self, model: Model, request: Request, watcher: Watcher) -> Completion:
        if not (self.is_a_preview and 0 < (request.max_tokens or 0) <= _ONE_WORD):
            self.first = self.first or (model, request)
            self._end()
        return Completion(text="fact", model=model.label)  # It only sorts the message.

    async def prompt_budget(self, model: Model, prompt_tokens: int) -> int | None:
        return await self._gateway.known_prompt_budget(model)
