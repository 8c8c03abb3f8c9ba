"""Runs a turn from its root, and keeps the store in step with its events."""

import asyncio
import time
from functools import partial

from ponder.agents.errors import BadInput, Failure, Problem, StoreError, place_of
from ponder.agents.formats.released_keys import add_released_keys
from ponder.agents.models.gateway import GatewayLike
from ponder.agents.runtime import events
from ponder.agents.runtime.apply_event import apply_event
from ponder.agents.runtime.budget import Spending
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.events import Event
from ponder.agents.runtime.journal import Journal
from ponder.agents.runtime.ledger_notes import LedgerNotes
from ponder.agents.runtime.replies import Exchange, Steer, Suspended
from ponder.agents.runtime.step_paths import ROOT, parent_of
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord, TurnStatus
from ponder.agents.runtime.variables import Edit
from ponder.agents.sessions import root_step
from ponder.agents.sessions.subscriptions import Subscriptions
from ponder.agents.store.database import Store
from ponder.agents.store.ledger import recent_ledger_notes
from ponder.agents.store.turn_saver import TurnSaver
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.clean import one_line

_SAVE_EVERY = 0.25


class Runner:
    def __init__(
        self, store: Store, gateway: GatewayLike, session: str, subscriptions: Subscriptions
    ) -> None:
        self._store = store
        self._gateway = gateway
        self._session = session
        self._subscriptions = subscriptions
        self._next_save: asyncio.TimerHandle | None = None
        self.saver = TurnSaver(store, session)
        self.is_running = False

    async def run(
        self, turn: TurnRecord, team: Team, earlier: Spending, allow_downloads: bool
    ) -> TurnRecord:
        ended = events.TurnEnded(status="stopped", seconds=0)
        started, self.is_running = time.monotonic(), True
        notes = LedgerNotes(partial(recent_ledger_notes, self._store))
        try:
            with self._begin(turn, team, earlier, allow_downloads, notes) as root:
                reply = await root_step.answer(turn, root, self._store)
            ended.status, ended.reply = "finished", reply
            ended.top_tier_usd = notes.new[ROOT][1].top_tier_usd if ROOT in notes.new else None
        except Suspended as suspended:
            ended.status, ended.question = "waiting", suspended.question
        except Failure as failure:
            ended.status, ended.problem = "failed", failure.problem
        except (StoreError, BadInput) as error:
            ended.status, ended.problem = "failed", Problem(cause=str(error))
        except Exception as error:
            ended.status, ended.problem = "failed", _bug(turn.agent, error)
        finally:
            self.is_running = False
            ended.seconds = round(time.monotonic() - started, 3)
            self.publish(turn, ended)
            self.save(turn)
        if ended.status == "finished":
            self.saver.add_to_ledger(turn, notes.new)
        await self.saver.stored()
        return turn

    def edit(self, turn: TurnRecord, edit: Edit) -> None:
        self.publish(turn, events.Edited(edit=edit))

    def steer(self, turn: TurnRecord, steer: Steer) -> None:
        self.publish(turn, events.Steered(steer=steer))

    def answer(self, turn: TurnRecord, exchange: Exchange) -> None:
        self.publish(turn, events.Answered(exchange=exchange))

    def doubt(self, turn: TurnRecord, step: str) -> None:
        self.publish(turn, events.Doubted(step=step, parent=parent_of(step)))

    def settle(self, turn: TurnRecord, correction: str | None) -> None:
        self.publish(turn, events.Settled(correction=correction))
        self.save(turn)

    def mark(self, turn: TurnRecord, step: str, right: bool | None) -> None:
        self.publish(turn, events.Marked(step=step, right=right))
        self.save(turn)

    def add_checks(self, turn: TurnRecord, checks: list[CheckResult]) -> None:
        self.publish(turn, events.Checked(checks=checks))
        self.save(turn)

    def dismiss_question(self, turn: TurnRecord) -> None:
        reply = turn.doubted_reply
        status: TurnStatus = "finished" if reply else "stopped"
        self.publish(turn, events.TurnEnded(status=status, seconds=0, reply=reply))
        self.save(turn)

    def publish(self, turn: TurnRecord, event: Event) -> None:
        event.turn = turn.number
        apply_event(turn, event)
        self.saver.note(event)
        if isinstance(event, events.Answered | events.Doubted | events.Steered | events.Edited):
            self.save(turn)  # What the human did is on disk before anything is sent.
        elif self.is_running and self._next_save is None:
            loop = asyncio.get_running_loop()
            self._next_save = loop.call_later(_SAVE_EVERY, self._save_progress, turn)
        add_released_keys(event)
        self._subscriptions.publish(event)

    def save(self, turn: TurnRecord) -> None:
        if self._next_save is not None:
            self._next_save.cancel()
            self._next_save = None
        self.saver.save(turn)

    def _save_progress(self, turn: TurnRecord) -> None:
        if self.saver.is_waiting:  # The changes add up until the store is free again.
            self._next_save = None
            return
        try:
            self.save(turn)
        except StoreError as error:
            self.publish(turn, events.Notice(text=str(error)))

    def _begin(
        self,
        turn: TurnRecord,
        team: Team,
        earlier: Spending,
        allow_downloads: bool,
        notes: LedgerNotes,
    ) -> Turn:
        initial = turn.initial
        started = events.TurnStarted(
            session=self._session,
            agent=turn.agent,
            prompt=turn.prompt,
            variables=initial.variables,
            beliefs=initial.beliefs,
            resumed=bool(turn.steps),
        )
        self.publish(turn, started)
        saver = self.saver
        services = root_step.services_for(
            turn,
            session=self._session,
            team=team,
            gateway=self._gateway,
            journal=Journal(
                self._store.journal(turn.id), partial(saver.record, turn.id), saver.stored
            ),
            publish=partial(self.publish, turn),
            earlier=earlier,
            allow_downloads=allow_downloads,
            ledger=self._store.ledger,
            ledger_notes=notes,
        )
        return root_step.open_root(turn, services, self._store)


def _bug(agent: str, error: Exception) -> Problem:
    """An agent may be the user's own code. Its fault ends the turn, and not the app."""
    said = without_keys(one_line(f"{type(error).__name__}: {error}"))
    return Problem(cause=f"{agent} has a bug ({said}).", cure=f"See {place_of(error)}.")
