"""One message put to several agents at once. Each answer is a version of the same turn."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any

from ponder.agents.runtime import events
from ponder.agents.runtime.parallel import cancel_all
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.new_turn import Attachable
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.subscriptions import Listener


class Comparison:
    def __init__(self, session: Session, agents: Sequence[str], listener: Listener) -> None:
        """`listener` gets the events of all the turns."""
        self.turns: dict[str, TurnRecord | None] = dict.fromkeys(agents)
        """By agent. None until it has started."""
        self.chosen: str | None = None
        self.is_over = False
        self._session = session
        self._listener = listener
        self._tasks: dict[str, asyncio.Task[TurnRecord]] = {}
        self._is_decided = asyncio.Event()

    async def of_turn(self, turn: TurnRecord) -> None:
        """Its own answer takes part as it is, if its agent is named. Returns once one is chosen."""
        if turn.agent in self.turns and turn.status == "finished":
            self.turns[turn.agent] = turn
        await self._run(self._ask_the_rest(turn))

    async def of_message(self, prompt: str, attach: Sequence[Attachable] = ()) -> None:
        async def ask_all() -> None:
            agent, twin = next(iter(self.turns)), self._session.twin()
            if first := await self._begin(agent, twin, twin.send(prompt, agent, attach)):
                self._session.title = twin.title
                await self._ask_the_rest(first, twin)

        await self._run(ask_all())

    def choose(self, agent: str | None) -> None:
        """The others stop, and can be resumed as versions. None leaves the session where it was."""
        self.chosen = agent
        self._is_decided.set()
        for name, task in self._tasks.items():
            if name != agent:
                task.cancel()

    async def _run(self, asking: Coroutine[Any, Any, None]) -> None:
        before = self._session.last
        try:
            await asking
            await self._is_decided.wait()
            if self.chosen in self._tasks:
                await self._tasks[self.chosen]
        finally:
            await cancel_all(self._tasks.values())
            self.is_over = True
            chosen = self.turns.get(self.chosen or "")
            if head := next(filter(None, [chosen, before, *self.turns.values()]), None):
                self._session.switch_branch(head.id)

    async def _ask_the_rest(self, turn: TurnRecord, source: Session | None = None) -> None:
        for agent in [name for name, answered in self.turns.items() if answered is None]:
            if not self._is_decided.is_set() or agent == self.chosen:
                twin = (source or self._session).twin()
                await self._begin(agent, twin, twin.ask_again(turn, agent))

    async def _begin(
        self, agent: str, twin: Session, work: Coroutine[Any, Any, TurnRecord]
    ) -> TurnRecord | None:
        """Returns as soon as the turn has started, or raises what kept it from that."""
        settled = asyncio.Event()

        def note(event: events.Event) -> None:
            if isinstance(event, events.TurnStarted):
                self.turns[agent] = twin.last
                settled.set()
            self._listener(event)

        twin.subscribe(note)
        self._tasks[agent] = task = asyncio.create_task(work)
        task.add_done_callback(lambda _: settled.set())
        await settled.wait()
        if task.done() and not task.cancelled():
            task.result()
        return self.turns[agent]
