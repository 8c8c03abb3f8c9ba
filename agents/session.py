"""A conversation: starts turns, resumes them, and keeps the store in step with their events."""

import asyncio
import time
from collections import ChainMap
from collections.abc import AsyncIterator, Callable, Coroutine
from copy import deepcopy
from functools import partial
from typing import Any

from pydantic import JsonValue

from ponder.agents.config.tuning import tuned
from ponder.agents.errors import BadInput, Failure, Problem, StoreError
from ponder.agents.models.calls import Usage
from ponder.agents.models.gateway import Gateway
from ponder.agents.patterns.reasoning.agent import Reasoning
from ponder.agents.runtime import events, steering
from ponder.agents.runtime.context import Context, Edit
from ponder.agents.runtime.events import ROOT, Event
from ponder.agents.runtime.journal import Journal
from ponder.agents.runtime.run import Run, Suspended
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.state import TurnState
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.thoughts import Steer
from ponder.agents.runtime.turn import Turn
from ponder.agents.store.branch import Branch
from ponder.agents.store.database import SessionInfo, Store, new_session_id, title_for
from ponder.agents.text import well_formed

_SAVE_EVERY = 0.25
_GROUND_TRUTH = "GROUND_TRUTH:"


class Session:
    """Each coroutine runs the last turn until it ends or needs the human. Cancel it to stop."""

    def __init__(
        self, store: Store, gateway: Gateway, team: Team, stored: SessionInfo | None = None
    ) -> None:
        self._store = store
        self._gateway = gateway
        self.is_running = False
        self._next_save: asyncio.TimerHandle | None = None
        self.team = team
        self.id = stored.id if stored else new_session_id()
        self.title = stored.title if stored else ""
        self.agent = stored.agent if stored and stored.agent in team.agents else team.default_agent
        self.turns = Branch(store, stored.head if stored else None)
        self.options: dict[str, dict[str, JsonValue]] = {}
        """By agent, the settings to change in the turns to come."""
        self._opening_context = Context()
        self.allow_downloads = False
        self.listener: Callable[[Event], None] = lambda event: None
        self._count_earlier_usage()

    @property
    def last(self) -> TurnState | None:
        return self.turns[-1] if self.turns else None

    @property
    def usage(self) -> Usage:
        return Usage.total([self._earlier_usage, self.last.usage if self.last else Usage()])

    @property
    def context(self) -> Context:
        """The variables and beliefs that the next turn will start with."""
        return self.last.context if self.last else self._opening_context

    def edit(self, edit: Edit) -> None:
        """Change a variable or a belief. A turn that is under way keeps those it started with."""
        if self.last is None:
            self._opening_context = self._opening_context.edited([edit])
        else:
            self._publish(self.last, events.Edited(edit=edit))

    def switch_agent(self, name: str) -> None:
        self.team.agent(name)
        self.agent = name
        self._store.set_agent(self.id, name)

    async def send(self, prompt: str, agent: str | None = None) -> TurnState:
        """Start a turn. `agent` answers this one alone."""
        prompt, _, truth = prompt.partition(_GROUND_TRUTH)
        turn = self._next_turn(_words(prompt), agent or self.agent, self.last)
        turn.ground_truth = well_formed(truth).strip() or None
        return await self._start(turn)

    async def hand_to(self, agent: str) -> TurnState:
        """Put the last prompt to another agent, on a new branch."""
        return await self._start(self._in_place_of(self._last_turn(), agent))

    async def stream(self, work: Coroutine[Any, Any, object]) -> AsyncIterator[Event]:
        """Yield the events of one of the coroutines here. Closing it early stops the turn."""
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        listener, self.listener = self.listener, queue.put_nowait
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while event := await queue.get():
                listener(event)
                yield event
            task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
            self.listener = listener

    def steer(self, steer: Steer) -> None:
        """Steer a search of the running turn, which takes it up at its next checkpoint."""
        if not self.is_running or self.last is None:
            raise BadInput("No search is running.")
        search = steering.search_for(self.last, steer)
        if search.status != "running":
            raise BadInput("That search has finished. Steer it once this turn has ended.")
        self._publish(self.last, events.Steered(steer=steering.aimed(steer, search)))

    async def steer_anew(self, finished: TurnState, steer: Steer) -> TurnState:
        """Steer a copy of a search that has ended, on a new branch."""
        search = steering.search_for(finished, steer)
        is_searcher = isinstance(self.team.agents.get(search.author), Reasoning)
        turn = self._in_place_of(finished, search.author if is_searcher else "reason")
        turn.options = finished.options
        turn.inherited, turn.steers = steering.transplanted(finished, search, steer)
        return await self._start(turn)

    async def answer(self, text: str) -> TurnState:
        """Answer the pending question, and go on with its turn."""
        turn = self._last_turn()
        if turn.question is None:
            raise BadInput("No question is waiting for an answer.")
        self.team.agent(turn.agent)
        exchange = turn.question.answered(_words(text))
        self._publish(turn, events.Answered(exchange=exchange))
        return await self._run(turn)

    async def resume(self) -> TurnState:
        """Go on with a turn that failed or was stopped. No finished call is made again."""
        turn = self._last_turn()
        self.team.agent(turn.agent)
        self._store.forget(
            turn.id, [place for problem in turn.problems for place in problem.effects]
        )
        return await self._run(turn)

    async def escalate(self) -> TurnState:
        """Send the last answer to the next tier."""
        turn = self._last_turn()
        if turn.reply is None or turn.reply.next_tier is None or turn.reply.step is None:
            raise BadInput("There is no higher tier to ask.")
        if turn.correction is not None:
            raise BadInput("You have given the right answer. Hand the question on for another.")
        self.team.agent(turn.agent)
        step = turn.reply.step
        self._publish(turn, events.Doubted(step=step, parent=events.parent_of(step)))
        return await self._run(turn)

    def settle(self, correction: str | None = None) -> None:
        """Keep the last answer though it is unsure, or replace it with the right one."""
        turn = self._last_turn()
        if turn.reply is None:
            raise BadInput("There is no answer yet.")
        self._publish(turn, events.Settled(correction=correction and _words(correction)))
        self._save(turn)

    def dismiss_question(self) -> None:
        """Leave the pending question unanswered. Resuming the turn brings it back."""
        turn = self._last_turn()
        if turn.question is not None:
            self._publish(turn, events.TurnEnded(status="stopped", seconds=0))
            self._save(turn)

    def versions(self, turn: TurnState) -> list[int]:
        """The ids of `turn` and of the turns that stand in its place on other branches."""
        return self._store.children(self.id, turn.parent)

    def switch_branch(self, turn_id: int) -> None:
        """Make active the newest branch that goes through the given turn."""
        self._check_idle()
        while children := self._store.children(self.id, turn_id):
            turn_id = children[-1]
        self._store.set_head(self.id, turn_id)
        self.turns = Branch(self._store, turn_id)
        self._count_earlier_usage()

    def _check_idle(self) -> None:
        if self.is_running:
            raise BadInput("A turn is still running.")

    def _last_turn(self) -> TurnState:
        self._check_idle()
        if self.last is None:
            raise BadInput("This session has no messages yet.")
        return self.last

    def _next_turn(self, prompt: str, agent: str, before: TurnState | None) -> TurnState:
        self._check_idle()
        self.team.agent(agent)
        turn = TurnState(number=1, agent=agent, prompt=prompt, options=deepcopy(self.options))
        turn.initial = before.context if before else self._opening_context
        if before is not None:
            turn.number, turn.parent = before.number + 1, before.id
        return turn

    def _in_place_of(self, old: TurnState, agent: str) -> TurnState:
        turn = self._next_turn(
            old.prompt, agent, self.turns[old.number - 2] if old.parent else None
        )
        turn.ground_truth, turn.initial = old.ground_truth, old.initial.edited(old.edits)
        turn.exchanges = [each for each in old.exchanges if not each.question.is_approval]
        return turn

    async def _start(self, turn: TurnState) -> TurnState:
        turn.variables, turn.beliefs = dict(turn.initial.variables), dict(turn.initial.beliefs)
        self.title = self.title or title_for(turn.prompt)
        self._store.add_turn(self.id, self.title, self.agent, turn)
        self.turns.put(turn)
        self._count_earlier_usage()
        return await self._run(turn)

    def _count_earlier_usage(self) -> None:
        self._earlier_usage = self._store.usage(self.id, self.last.id if self.last else None)

    async def _run(self, turn: TurnState) -> TurnState:
        ended = events.TurnEnded(status="stopped", seconds=0)
        started, self.is_running = time.monotonic(), True
        try:
            with self._root_of(turn) as root:
                reply = await root.team.agent(turn.agent).reply(root)
                if reply.outcome == "unsure":
                    root.report(status="unsure")
            ended.status, ended.reply = "finished", reply
        except Suspended as suspended:
            ended.status, ended.question = "waiting", suspended.question
        except Failure as failure:
            ended.status, ended.problem = "failed", failure.problem
        except StoreError as error:
            ended.status, ended.problem = "failed", Problem(cause=str(error))
        finally:
            self.is_running = False
            ended.seconds = round(time.monotonic() - started, 3)
            self._publish(turn, ended)
            self._save(turn)
        return turn

    def _root_of(self, turn: TurnState) -> Turn:
        variables, beliefs = dict(turn.initial.variables), dict(turn.initial.beliefs)
        self._publish(
            turn,
            events.TurnStarted(
                session=self.id,
                agent=turn.agent,
                prompt=turn.prompt,
                variables=variables,
                beliefs=beliefs,
                resumed=bool(turn.steps),
            ),
        )
        run = Run(
            team=tuned(self.team, turn.options),
            gateway=self._gateway,
            journal=Journal(self._store.journal(turn.id), partial(self._store.record, turn.id)),
            publish=partial(self._publish, turn),
            unreplayed=list(turn.exchanges),
            doubted=frozenset(turn.doubted),
            grants=set(turn.initial.grants),
            steers=turn.steers,
            inherited=turn.inherited,
            ground_truth=turn.ground_truth,
            allow_downloads=self.allow_downloads,
        )
        history = self._store.history(turn.parent)
        greeting = None if history else self.team.agent(turn.agent).greeting
        # Told, and not put in the history, because strict servers want the user to speak first.
        told = [f'The user was greeted with: "{greeting}"'] if greeting else []
        scope = Scope(ROOT, history, turn.prompt, ChainMap(variables), ChainMap(beliefs), told)
        root = Turn(
            run,
            scope,
            ROOT,
            events.StepStarted(kind="agent", label=turn.agent, author=turn.agent, speaks=True),
        )
        if turn.ground_truth:
            root.notice(f"What follows {_GROUND_TRUTH} goes only to the grader of a search.")
        return root

    def _publish(self, turn: TurnState, event: Event) -> None:
        event.turn = turn.number
        turn.apply(event)
        if isinstance(event, events.Answered | events.Doubted | events.Steered | events.Edited):
            self._save(turn)  # What the human did is on disk before anything is sent.
        elif self.is_running and self._next_save is None:
            loop = asyncio.get_running_loop()
            self._next_save = loop.call_later(_SAVE_EVERY, self._save_progress, turn)
        self.listener(event)

    def _save(self, turn: TurnState) -> None:
        if self._next_save is not None:
            self._next_save.cancel()
            self._next_save = None
        self._store.save_turn(self.id, turn)

    def _save_progress(self, turn: TurnState) -> None:
        try:
            self._save(turn)
        except StoreError as error:
            self._publish(turn, events.Notice(text=str(error)))


def _words(text: str) -> str:
    if not text.strip():
        raise BadInput("The message is empty.")
    return well_formed(text).strip("\n").rstrip()
