"""A conversation: starts turns, branches them, and goes on with the last."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from ponder.agents.config.kept_facts import KeptFact, KeptFacts
from ponder.agents.errors import BadInput, SessionDeleted, suggest
from ponder.agents.files.json_text import well_formed_value
from ponder.agents.material.mentions import Note, Origins, mentions_in
from ponder.agents.models.calls import Usage
from ponder.agents.models.gateway import GatewayLike
from ponder.agents.models.response_format import ResponseFormat
from ponder.agents.models.settings import EFFORTS
from ponder.agents.patterns import ground_truth
from ponder.agents.patterns.ground_truth import has_a_grader
from ponder.agents.runtime.commands import Rerun
from ponder.agents.runtime.replies import CheckRequest, Steer
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import EFFORT, FOLDER, LEFT_OUT, Context, Edit
from ponder.agents.sessions import new_turn
from ponder.agents.sessions.new_turn import Attachable, Options, checked_words
from ponder.agents.sessions.subscriptions import Listener, OnError, Subscriptions
from ponder.agents.store.branch import Branch
from ponder.agents.store.database import Store
from ponder.agents.store.rows import SessionInfo, new_session_id, title_for
from ponder.agents.text.clean import one_line, well_formed

if TYPE_CHECKING:
    from ponder.agents.runtime.events import Event
    from ponder.agents.sessions.runner import Runner


class Session:
    """Each coroutine runs the last turn until it ends or needs the human. Cancel it to stop."""

    def __init__(
        self,
        store: Store,
        gateway: GatewayLike,
        team: Team,
        stored: SessionInfo | None = None,
        id: str | None = None,
    ) -> None:
        self._store = store
        self._gateway = gateway
        self.team = team
        self.id = stored.id if stored else id or new_session_id()
        self.title = stored.title if stored else ""
        self.agent = stored.agent if stored and stored.agent in team.agents else team.default_agent
        self.lost_agent = stored.agent if stored and stored.agent != self.agent else None
        """The agent that it was left with, if the config no longer has that."""
        self.turns = Branch(store, stored.head if stored else None)
        self.options: Options = {}
        """By agent, the settings to change in the turns to come."""
        self.opening_context = Context()
        """The variables and beliefs that the first turn will start with."""
        self.allow_downloads = False
        self.checks_thoroughly = False
        """Whether each new answer gets every check, as `check` would give it."""
        self.response_format: ResponseFormat | None = None
        """The JSON that each new answer must be."""
        self.unmasked = False
        """Whether material is sent with its secrets."""
        self.kept_facts: KeptFacts | None = None
        self._subscriptions = Subscriptions()
        self._is_starting = False
        self._count_earlier_usage()

    @cached_property
    def _runner(self) -> "Runner":
        from ponder.agents.sessions.runner import Runner  # A launch has no need of the runtime.

        return Runner(self._store, self._gateway, self.id, self._subscriptions)

    @property
    def is_running(self) -> bool:
        return "_runner" in vars(self) and self._runner.is_running

    @property
    def waits_for_the_store(self) -> bool:
        return not self._store.writer.is_idle

    @property
    def is_deleted(self) -> bool:
        return bool(self.turns) and not self._store.has_session(self.id)

    @property
    def last(self) -> TurnRecord | None:
        return self.turns[-1] if self.turns else None

    @property
    def usage(self) -> Usage:
        return Usage.total([self._earlier_usage, self.last.usage if self.last else Usage()])

    @property
    def context(self) -> Context:
        """The variables and beliefs that the next turn will start with."""
        return self.last.context if self.last else self.opening_context

    @property
    def working_folder(self) -> Path | None:
        """Its folder, or else the current one, if that is still there."""
        try:
            return Path(self.context.folder or Path.cwd())
        except OSError:
            return None

    @property
    def kept(self) -> dict[str, KeptFact]:
        """The facts from other sessions that hold in this one."""
        facts = self.kept_facts
        return facts.holding_in(self.working_folder) if facts and facts.keys else {}

    @property
    def known(self) -> dict[str, JsonValue]:
        """By name, every kept fact, belief and variable."""
        kept = {key: fact.value for key, fact in self.kept.items()}
        return kept | self.context.beliefs | self.context.variables

    def edit(self, edit: Edit) -> None:
        """Change a variable or a belief. A turn that is under way keeps those it started with."""
        edit = Edit(**well_formed_value(dict(edit)))
        if self.last is None:
            self._check_idle()  # The first turn, which waits for its files, has taken its context.
            self.opening_context = self.opening_context.edited([edit])
        else:
            turn = self.last if self.is_running else self._last_turn()
            self._runner.edit(turn, edit)

    def set_text(self, variable: str, text: str) -> None:
        """Such as the system message. An empty one is deleted."""
        self.edit(Edit(target="variables", key=variable, value=text, delete=not text))

    def set_effort(self, effort: str | None) -> None:
        """Have all models think this hard from the next turn on. None goes back to the config."""
        if effort is not None and effort not in EFFORTS:
            raise BadInput(f'"{effort}" is no effort. {suggest(effort, EFFORTS)}')
        if effort != self.context.effort:
            self.edit(Edit(target="settings", key=EFFORT, value=effort, delete=effort is None))

    def set_folder(self, path: Path | str | None) -> None:
        """Let every agent list, search and read this folder from the next turn on, or none."""
        from ponder.agents.material.folder import Folder  # A launch has no need of it.

        root = None if path is None else str(Folder(Path(path)).root)
        if root and root != well_formed(root):
            raise BadInput(f"{root}: has a name that is not valid text.")
        if root != self.context.folder:
            had_one = self.context.folder is not None
            self.edit(Edit(target="settings", key=FOLDER, value=root, delete=root is None))
            if had_one:
                self._store.remove_unused_indexes()

    def leave_out(self, name: str, is_left_out: bool = True) -> None:
        """Send no later turn the attachment of this name, unless it is attached again."""
        names = {each: until for each, until in self.context.left_out.items() if each != name}
        names |= {name: len(self.turns)} if is_left_out else {}
        self.edit(Edit(target="settings", key=LEFT_OUT, value={**names}, delete=not names))

    def save(self) -> None:
        """Try again to store the last turn, if that failed. All else is stored as it happens."""
        self._runner.saver.retry()

    def rename(self, title: str) -> None:
        self.title = one_line(checked_words(title))
        self._store.rename(self.id, self.title)

    def switch_agent(self, name: str) -> None:
        self.team.check_agent(name)
        self.agent = name
        self._store.set_agent(self.id, name)

    def subscribe(self, listener: Listener, on_error: OnError | None = None) -> Callable[[], None]:
        """Have `listener` told of each event, until the returned function is called.

        An exception in it goes to `on_error`, or else to the log, and never to the turn.
        """
        return self._subscriptions.add(listener, on_error)

    def mentions_in(self, text: str, origins: Origins | None = None) -> list[str | Note]:
        """The files and pages that a typed text asks to have attached."""
        return mentions_in(text, self.context.folder, origins)

    def takes_as_answer(self, agent: str | None = None) -> bool:
        """Whether `submit` would answer a question. Naming an agent starts a new turn instead."""
        return agent is None and self.last is not None and self.last.question is not None

    async def submit(
        self,
        text: str,
        agent: str | None = None,
        attach: Sequence[Attachable] = (),
        mentioned: Sequence[str | Note] = (),
    ) -> TurnRecord:
        """Do what a typed text means: answer the question that waits, or else start a turn.

        `mentioned` are the files and pages that the text itself names. A text with any starts a
        turn, which hears of the question that it leaves.
        """
        has_files = any(isinstance(each, str) for each in mentioned)
        if not self.takes_as_answer(agent) or (has_files and not self._waits_for_approval):
            return await self.send(text, agent, [*attach, *mentioned])
        if attach:
            raise BadInput("A file goes with a message that starts a turn, and not with an answer.")
        self._last_turn().attachment_notes += new_turn.notes_in(mentioned)
        return await self.answer(text)

    @property
    def _waits_for_approval(self) -> bool:
        return bool(self.last and self.last.question and self.last.question.is_approval)

    async def send(
        self, prompt: str, agent: str | None = None, attach: Sequence[Attachable] = ()
    ) -> TurnRecord:
        """Start a turn. `agent` answers this one alone. `attach` names files, folders or pages."""
        await self._store.written()
        if self.last and not self.is_running and not self._store.is_current(self.last):
            self.turns.forget()
        await self._attach(turn := self.unsent_turn(prompt, agent), attach)
        return await self._start(turn)

    def unsent_turn(
        self, prompt: str, agent: str | None = None, old: TurnRecord | None = None
    ) -> TurnRecord:
        """The turn that `send` would start, or `rewrite` in place of an `old` one."""
        if old is None:
            turn = self._next_turn(agent or self.agent, self.last)
            turn.check = CheckRequest() if self.checks_thoroughly else None
            turn.response_format = self.response_format
        else:
            turn = self._in_place_of(old, agent)
            turn.exchanges = []
        new_turn.write_message(turn, self.team, prompt)
        return turn

    async def check(
        self,
        text: str = "",
        question: str = "",
        attach: Sequence[Attachable] = (),
        of: TurnRecord | None = None,
    ) -> TurnRecord:
        """Check a text in every way, in a new turn. Or else the answer `of` a turn, or the last."""
        await self._store.written()
        turn = self._next_turn(self.agent, self.last)
        new_turn.write_check(turn, of or self.last, text, question)
        await self._attach(turn, attach)
        return await self._start(turn)

    async def rewrite(
        self,
        old: TurnRecord,
        prompt: str,
        agent: str | None = None,
        attach: Sequence[Attachable] = (),
    ) -> TurnRecord:
        """Say something else in place of an earlier message, on a new branch."""
        await self._attach(turn := self.unsent_turn(prompt, agent, old), attach)
        return await self._start(turn)

    async def ask_again(self, old: TurnRecord, agent: str | None = None) -> TurnRecord:
        """Put a turn's message to its agent or to another, on a new branch."""
        turn = self._in_place_of(old, agent)
        if not (old.ground_truth or has_a_grader(self.team, old.agent)):
            new_turn.write_message(turn, self.team, old.prompt)  # The new agent may have a grader.
        turn.compacts, turn.check = old.compacts, old.check
        return await self._start(turn)

    async def compact(self) -> TurnRecord:
        """Summarise the conversation in a turn of its own. Later turns get only the summary."""
        await self._store.written()
        turn = self._next_turn(self.agent, self._last_turn())
        turn.prompt, turn.compacts = "/compact", True
        return await self._start(turn)

    def as_typed(self, turn: TurnRecord) -> str:
        """The text that `rewrite` would make this turn's message of."""
        if not has_a_grader(self.team, turn.agent):
            return turn.prompt
        return ground_truth.joined(turn.prompt, turn.ground_truth)

    def stream(self, work: Coroutine[Any, Any, object]) -> AsyncGenerator["Event"]:
        """Yield the events of one of the coroutines here. Closing it early stops the turn."""
        return self._subscriptions.during(work)

    def steer(self, steer: Steer) -> None:
        """Steer the running turn, whose agent takes that up at its next checkpoint."""
        if not self.is_running or self.last is None:
            raise BadInput("No turn is running.")
        self._runner.steer(self.last, steer)

    async def rerun(self, ended: TurnRecord, rerun: Rerun) -> TurnRecord:
        """Make the new version of a turn that a pattern's command has asked for."""
        turn = self._in_place_of(ended, rerun.agent)
        turn.options = ended.options
        turn.inherited, turn.steers = list(rerun.inherited), list(rerun.steers)
        return await self._start(turn)

    async def answer(self, text: str) -> TurnRecord:
        """Answer the pending question, and go on with its turn."""
        await self._store.written()
        turn = self._last_turn()
        if turn.question is None:
            raise BadInput("No question is waiting for an answer.")
        self.team.check_agent(turn.agent)
        exchange = turn.question.answered(new_turn.checked_answer(self.team, turn.agent, text))
        self._runner.answer(turn, exchange)
        return await self._run(turn)

    async def resume(self) -> TurnRecord:
        """Go on with a turn that failed or was stopped. No finished call is made again."""
        await self._store.written()
        turn = self._last_turn()
        self.team.check_agent(turn.agent)
        self._store.forget(
            turn.id, [place for problem in turn.problems for place in problem.effects]
        )
        return await self._run(turn)

    async def escalate(self) -> TurnRecord:
        """Send the last answer to the next tier."""
        await self._store.written()
        turn = self._last_turn()
        if turn.reply is None or turn.next_tier is None or turn.reply.step is None:
            raise BadInput("There is no higher tier to ask.")
        if turn.correction is not None:
            raise BadInput("You have given the right answer. Hand the question on for another.")
        self.team.check_agent(turn.agent)
        self._runner.doubt(turn, turn.reply.step)
        return await self._run(turn)

    def settle(self, correction: str | None = None) -> None:
        """Keep the last answer though it is unsure, or replace it with the right one."""
        turn = self._last_turn()
        if turn.reply is None:
            raise BadInput("There is no answer yet.")
        self._runner.settle(turn, correction and checked_words(correction))

    def mark(self, turn: TurnRecord, right: bool | None) -> None:
        if turn.reply is None:
            raise BadInput("There is no answer to mark.")
        self._check_current(turn)
        self._runner.mark(turn, turn.reply.step or ROOT, right)

    def dismiss_question(self) -> None:
        """Leave the pending question unanswered. Resuming the turn brings it back."""
        turn = self._last_turn()
        if turn.question is not None:
            self._runner.dismiss_question(turn)

    def versions(self, after: int | None) -> list[int]:
        """The ids of the turns that follow the given one, each on a branch of its own."""
        if not (ids := self._store.children(self.id, after)) and self.is_deleted:
            raise SessionDeleted
        return ids

    def twin(self) -> "Session":
        """The same session at the same turn, which can run a turn while this one runs another."""
        twin = Session(self._store, self._gateway, self.team, id=self.id)
        twin.title, twin.agent = self.title, self.agent
        twin.kept_facts = self.kept_facts
        twin.options, twin.opening_context = self.options, self.opening_context
        twin.turns = Branch(self._store, self.last.id if self.last else None)
        return twin

    def switch_branch(self, turn_id: int) -> None:
        """Make active the newest branch that goes through the given turn."""
        self._check_idle()
        self.save()
        while children := self._store.children(self.id, turn_id):
            turn_id = children[-1]
        self._store.set_head(self.id, turn_id)
        self.turns = Branch(self._store, turn_id)
        self._count_earlier_usage()

    def _check_idle(self) -> None:
        if self.is_running or self._is_starting:
            raise BadInput("A turn is still running.")

    def _last_turn(self) -> TurnRecord:
        self._check_idle()
        if self.last is None:
            raise BadInput("This session has no messages yet.")
        self._check_current(self.last)
        return self.last

    def _check_current(self, turn: TurnRecord) -> None:
        if not self._store.is_current(turn):
            self.turns.forget()
            raise BadInput("Another ponder has gone on with that turn. Look at it, and try again.")

    def _next_turn(self, agent: str, before: TurnRecord | None) -> TurnRecord:
        self._check_idle()
        self.save()  # The next turn's history is read from the store.
        turn = new_turn.turn_after(before, self.team, agent, self.options)
        if before is None:
            turn.initial = self.opening_context
        if self.kept_facts is not None:
            self.kept_facts.reload()
            turn.kept_facts = {key: fact.value for key, fact in self.kept.items()}
        return turn

    def _in_place_of(self, old: TurnRecord, agent: str | None) -> TurnRecord:
        agent = agent or (old.agent if old.agent in self.team.agents else self.agent)
        turn = self._next_turn(agent, self.turns[old.number - 2] if old.parent else None)
        new_turn.copy_message(turn, old, self._store.attachments(old.id))
        return turn

    async def _start(self, turn: TurnRecord) -> TurnRecord:
        new_turn.set_starting_context(turn, self.team)
        title = self.title or title_for(turn.prompt)
        adding = self._store.add_turn(self.id, title, self.agent, turn, is_first=not self.turns)
        try:
            if not adding.done():
                self._is_starting = True
                await asyncio.wrap_future(adding)
        except asyncio.CancelledError:
            turn.mark_interrupted()
            raise
        finally:
            self._is_starting = False
            # A write that has begun cannot be called off, and is over in a moment.
            if not adding.cancel() and adding.exception() is None:
                self.title = title
                self.turns.put(turn)
        adding.result()
        self._count_earlier_usage()
        return await self._run(turn)

    def _count_earlier_usage(self) -> None:
        accounts = self._store.accounts(self.id, self.last.id if self.last else None).values()
        self._earlier_usage = Usage.total(account.usage for account in accounts)
        self._earlier_usd = sum(account.known_usd for account in accounts)

    async def _run(self, turn: TurnRecord) -> TurnRecord:
        earlier = (self._earlier_usage.calls, self._earlier_usd)
        turn.unmasked = self.unmasked
        await self._store.written()  # The journal and the history are read back.
        with self._store.claim(turn):
            await self._runner.run(turn, self.team, earlier, self.allow_downloads)
        if turn.reply and turn.check and turn.check.turn:
            checked = self.turns[turn.check.turn - 1]
            if checked.correction is None and self._store.is_current(checked):
                self._runner.add_checks(checked, turn.reply.checks)
        return turn

    async def _attach(self, turn: TurnRecord, named: Sequence[Attachable]) -> None:
        if named:
            self._is_starting = True
            try:
                await new_turn.add_attachments(turn, named, self.unmasked)
            finally:
                self._is_starting = False
