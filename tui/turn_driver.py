"""Runs the session's turns for the app, one at a time, with the messages that queue behind them."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ponder.agents.errors import BadInput, SessionDeleted
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.sessions.new_turn import Attachable
from ponder.agents.store.drafts import CommandOutput
from ponder.agents.text.clean import one_line
from ponder.tui.composer import Composer
from ponder.tui.error_guard import ReportingApp
from ponder.tui.input_parser import TypedMessage
from ponder.tui.state import ChatState, Correcting, Editing, Unsent, Waiting, Writing

if TYPE_CHECKING:
    from ponder.agents.runtime.events import Event


class TurnDriver:
    def __init__(self, app: ReportingApp, state: ChatState, composer: Composer) -> None:
        self._app = app
        self._state = state
        self._composer = composer
        self._task: asyncio.Task[object] | None = None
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
        self._state.mode, self._unsent = Writing(), unsent
        self.follow(asyncio.create_task(work))

    def follow(self, task: asyncio.Task[object]) -> None:
        self._task, self._state.is_busy = task, True
        task.add_done_callback(self._after_turn)

    def let_go(self) -> asyncio.Task[object] | None:
        """Hand over the running turn. What was queued behind it goes back to the prompt."""
        task, self._task, self._state.is_busy = self._task, None, False
        if task is not None:
            task.remove_done_callback(self._after_turn)
            queue, self._state.queue = self._state.queue, ()
            self._composer.give_back(*queue)
        return task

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
                    self._send_the_queue(went_well)

        before, state.preparing = state.files, state.preparing or doing
        self._preparations.append(task := asyncio.create_task(run()))
        task.add_done_callback(after)

    def stop_preparing(self) -> None:
        for preparation in self._preparations:
            preparation.cancel()

    def _send_the_queue(self, went_well: bool) -> None:
        state = self._state
        queue, state.queue = state.queue, ()
        if went_well:
            state.queue, files, state.files = queue[1:], (*queue[0].files, *state.files), ()
            self.say(Unsent(queue[0].text, files))
        else:
            self._composer.give_back(*queue)

    def stop(self) -> None:
        self._app.clear_notifications()
        self.stop_preparing()
        if self._task is not None:
            self._task.cancel()

    async def stopped(self) -> None:
        if (task := self._task) is not None:
            task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        self._state.queue = ()  # The draft has it.
        self.stop_preparing()
        await asyncio.gather(*self._preparations, return_exceptions=True)
        if (task := self._task) is not None:
            task.remove_done_callback(self._after_turn)
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    @property
    def unsent(self) -> tuple[Unsent, ...]:
        return (*self._unsent, *self._state.queue)

    def note(self, event: "Event") -> None:
        if event.type in ("turn_started", "answered"):
            self._unsent = ()

    def _after_turn(self, task: asyncio.Task[Any]) -> None:
        state, queue, has_started, went_well = self._state, self.unsent, not self._unsent, False
        self._task, self._unsent, state.queue, state.is_busy = None, (), (), False
        with self._app.guarded():
            error = None if task.cancelled() else task.exception()
            if state.session.is_deleted:
                raise SessionDeleted
            if error is not None:
                raise error
            if not task.cancelled():
                last = state.session.last
                went_well = has_started and last is not None and last.status == "finished"
        if queue and went_well:
            state.queue = queue[1:]
            self.say(queue[0])
        else:  # It was written for a turn that went well, and is no answer to a question.
            self._composer.give_back(*queue)


def attachable(waiting: Waiting) -> Attachable:
    if isinstance(waiting, CommandOutput):
        return Attachment(name=f"$ {one_line(waiting.command, 200)}", text=waiting.text)
    return waiting
