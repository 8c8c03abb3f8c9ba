"""Runs turns for the app: one at a time in a session, with the messages that queue behind them.

A turn goes on when its session is left, and the user is told when it ends.
"""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from ponder.agents.errors import BadInput, SessionDeleted
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.sessions.new_turn import Attachable
from ponder.agents.sessions.session import Session
from ponder.agents.store.drafts import CommandOutput
from ponder.agents.text.clean import one_line
from ponder.tui.composer import Composer
from ponder.tui.error_guard import ReportingApp
from ponder.tui.input_parser import TypedMessage
from ponder.tui.state import ChatState, Correcting, Editing, Unsent, Waiting, Writing

if TYPE_CHECKING:
    from ponder.agents.runtime.events import Event


RUNNING = "running"
_ENDINGS = {
    "finished": ("done", "is answered"),
    "waiting": ("waiting", "needs you"),
    "failed": ("failed", "has failed"),
}


class TurnDriver:
    def __init__(
        self, app: ReportingApp, state: ChatState, composer: Composer, ring: Callable[[], None]
    ) -> None:
        self._app = app
        self._state = state
        self._composer = composer
        self._ring = ring
        self._running: dict[Session, asyncio.Task[object]] = {}
        self._preparations: list[asyncio.Task[bool | None]] = []
        self.before_a_message: Callable[[], None] = lambda: None
        self._unsent: tuple[Unsent, ...] = ()
        """The message of a turn that has yet to start. It comes back if the turn never does."""

    def say(self, message: Unsent, as_is: bool = False) -> None:
        """Do what a message means in the present mode, or queue it behind the running turn."""
        state, session = self._state, self._state.session
        with self._app.guarded(lambda: self._composer.give_back(message)):
            files = list(map(attachable, message.files))
            read = TypedMessage(message.text) if as_is else self._composer.read(message.text)
            named = [] if as_is else self._composer.mentions_in(read.text)
            self.before_a_message()
            if state.is_busy or state.preparing:
                state.queue = (*state.queue, message)
            elif isinstance(state.mode, Editing):
                turn = state.mode.turn
                self.start(session.rewrite(turn, read.text, read.agent, [*files, *named]), message)
            elif isinstance(state.mode, Correcting):
                session.settle(read.text)
                state.mode, state.files = Writing(), (*message.files, *state.files)
            elif session.takes_as_answer(read.agent) and not any(isinstance(n, str) for n in named):
                state.files = (*message.files, *state.files)  # They wait for the next turn.
                self.start(session.submit(read.text, mentioned=named), Unsent(message.text))
            else:
                self.start(session.submit(read.text, read.agent, files, named), message)

    def start(self, work: Coroutine[Any, Any, object], *unsent: Unsent) -> None:
        if self._state.is_busy:  # A queued message may have started a turn behind a dialog.
            work.close()
            raise BadInput("A turn is still running.")
        self._app.clear_notifications()
        self._state.mode, self._state.is_busy, self._unsent = Writing(), True, unsent
        task = self._running[self._state.session] = asyncio.create_task(work)
        task.add_done_callback(partial(self._after_turn, self._state.session))

    def running_session(self, id: str) -> Session | None:
        return next((each for each in self._running if each.id == id), None)

    def on_session_left(self) -> None:
        """What was queued behind its turn goes back to the prompt."""
        if self._state.is_busy:
            self._send_the_queue(went_well=False)
            self._note_elsewhere(self._state.session.id, RUNNING)

    def on_session_opened(self) -> None:
        self._state.is_busy = self._state.session in self._running
        self._note_elsewhere(self._state.session.id, None)

    def prepare(self, work: Coroutine[Any, Any, bool | None], doing: str) -> None:
        """Get something ready for the next message, which waits for it if it is sent meanwhile.

        That message goes out if the work attaches something or returns true.
        """
        state, earlier = self._state, self._preparations[-1:]

        async def run() -> bool | None:
            with closing(work), self._app.guarded():
                await asyncio.gather(*earlier, return_exceptions=True)
                state.preparing = doing
                return await work
            return False

        def after(task: asyncio.Task[bool | None]) -> None:
            self._preparations.remove(task)
            if not self._preparations:
                state.preparing = ""
                if state.queue and not state.is_busy:
                    went_well = not task.cancelled() and (task.result() or state.files != before)
                    if went_well:
                        (text, files), *rest = state.queue
                        state.queue, state.files = (Unsent(text, files + state.files), *rest), ()
                    self._send_the_queue(went_well)

        before, state.preparing = state.files, state.preparing or doing
        self._preparations.append(task := asyncio.create_task(run()))
        task.add_done_callback(after)

    def stop_preparing(self) -> None:
        for preparation in self._preparations:
            preparation.cancel()

    def _send_the_queue(self, went_well: bool) -> None:
        queue, self._state.queue = self._state.queue, ()
        if queue and went_well:
            self._state.queue = queue[1:]
            self.say(queue[0])
        else:  # It was written for a turn that went well, and is no answer to a question.
            self._composer.give_back(*queue)

    def stop(self) -> None:
        self._app.clear_notifications()
        self.stop_preparing()
        self.stop_in(self._state.session.id)

    def stop_in(self, id: str) -> None:
        self._note_elsewhere(id, None)
        if session := self.running_session(id):
            self._running[session].cancel()

    async def stopped(self) -> None:
        if task := self._running.get(self._state.session):
            task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        self._state.queue = ()  # The draft has it.
        tasks, self._running = [*self._preparations, *self._running.values()], {}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    @property
    def unsent(self) -> tuple[Unsent, ...]:
        return (*self._unsent, *self._state.queue)

    def note(self, event: "Event") -> None:
        if event.type in ("turn_started", "answered"):
            self._unsent = ()

    def _after_turn(self, session: Session, task: asyncio.Task[object]) -> None:
        if self._running.pop(session, None) is None:
            return  # The app is closing.
        if session is not self._state.session:
            self._after_turn_elsewhere(session, task)
            return
        state, has_started, went_well = self._state, not self._unsent, False
        state.queue, state.is_busy, self._unsent = self.unsent, False, ()
        with self._app.guarded():
            error = None if task.cancelled() else task.exception()
            if session.is_deleted:
                raise SessionDeleted
            if error is not None:
                raise error
            if has_started and session.last and not task.cancelled():
                went_well = session.last.status == "finished"
        self._send_the_queue(went_well)

    def _after_turn_elsewhere(self, session: Session, task: asyncio.Task[object]) -> None:
        self._note_elsewhere(session.id, None)
        with self._app.guarded():
            if task.cancelled() or isinstance(task.exception(), SessionDeleted):
                return
            task.result()
            session.save()
            if session.last is not None and session.last.status in _ENDINGS:
                note, news = _ENDINGS[session.last.status]
                self._note_elsewhere(session.id, note)
                key = self._state.styles.keys["sessions"]
                self._app.tell(f"“{one_line(session.title, 40)}” {news}. {key} opens it.")
                self._ring()

    def _note_elsewhere(self, id: str, note: str | None) -> None:
        others = {each: said for each, said in self._state.elsewhere.items() if each != id}
        self._state.elsewhere = others | ({id: note} if note else {})


def attachable(waiting: Waiting) -> Attachable:
    return as_attachment(waiting) if isinstance(waiting, CommandOutput) else waiting


def as_attachment(output: CommandOutput) -> Attachment:
    return Attachment(name=f"$ {one_line(output.command, 200)}", text=output.text)
