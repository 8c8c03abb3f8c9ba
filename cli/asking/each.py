"""`ask --each`: the prompt for each line of a file, and a JSON line for each, in their order."""

import asyncio
import json
from argparse import Namespace
from collections import Counter
from typing import Never, TextIO

from tqdm import tqdm

from ponder.agents.errors import BadInput, Problem
from ponder.agents.formats.byline import usage_text
from ponder.agents.models.calls import Usage
from ponder.agents.runtime import events
from ponder.agents.runtime.budget import cause_of, setting_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.batch import Batch, sample_turn
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.text.clean import well_formed
from ponder.agents.text.format import plural
from ponder.cli.asking.lines import Lines, check_line
from ponder.cli.asking.prompt import Prompt
from ponder.cli.asking.result import Result
from ponder.cli.main import ANSWERED, FAILED, NEEDS_HUMAN, STOPPED
from ponder.cli.output import drawn, say
from ponder.cli.termination import unless_terminated

_MOST_AHEAD = 500
"""The lines that may be under way, or wait in memory behind one that is slow."""
_GO_ON = "The same command goes on from here."


async def ask_each(
    workspace: Workspace, session: Session, options: Namespace, piped: str, out: TextIO
) -> int:
    """`session` is new, and only says how each line is to be asked."""
    prompt, lines = Prompt(session, " ".join(options.prompt), has_input=True), Lines(options.each)

    async def ask() -> int:
        sample = await sample_turn(session, [*(options.attach or []), *prompt.mentions])
        first = await lines.next()
        # A pipe has no name, so its first line stands for it.
        sample.prompt = ascii([prompt.words, piped, str(lines.path or first)])
        title = f"Each line of {lines.path.name if lines.path else 'a pipe'}: {prompt.words}"
        store = workspace.store if options.save else workspace.unsaved_store()
        batch = Batch(store, workspace.gateway, session.team, sample, title)
        batch.allow_downloads = options.yes
        with tqdm(
            total=lines.total, unit="line", leave=False, disable=options.quiet or None
        ) as bar:
            run = _Run(batch, prompt, piped, options, out, bar)
            try:
                await run.answer_all(first, lines)
            except BaseExceptionGroup as group:
                raise group.exceptions[0] from None
        return run.conclude()

    if (code := await unless_terminated(ask())) is None:
        say(f"Stopped. {_GO_ON}" if options.save else "Stopped.")
        return STOPPED
    return code


class _Run:
    def __init__(
        self,
        batch: Batch,
        prompt: Prompt,
        piped: str,
        options: Namespace,
        out: TextIO,
        bar: "tqdm[Never]",
    ) -> None:
        self._batch, self._prompt, self._piped = batch, prompt, piped
        self._options, self._out, self._bar = options, out, bar
        self._running = asyncio.Semaphore(batch.at_once)
        self._unprinted = asyncio.Semaphore(_MOST_AHEAD + batch.at_once)
        self._statuses = Counter[str]()
        self._reused, self._paid = 0, Usage()
        self._obstacle: str | None = None
        """What would keep every later line waiting too."""
        batch.subscriptions.add(self._note, None)

    async def answer_all(self, line: str | None, lines: Lines) -> None:
        before = None
        async with asyncio.TaskGroup() as tasks:
            while line is not None:
                await self._unprinted.acquire()
                await self._running.acquire()
                if self._obstacle:
                    return
                before = tasks.create_task(self._answer(line, await self._turn_for(line), before))
                line = await lines.next()

    def conclude(self) -> int:
        options, statuses = self._options, self._statuses
        if not options.quiet:
            counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
            facts = [plural(statuses.total(), "line") + (counts and f": {counts}")]
            facts += [f"{self._reused:,} from an earlier run"] if self._reused else []
            say("— " + " · ".join([*facts, usage_text(self._paid)]))
        if self._obstacle:
            say(f"{self._obstacle} {_GO_ON}" if options.save else self._obstacle)
        return (
            FAILED if statuses["failed"] else NEEDS_HUMAN if statuses["needs_human"] else ANSWERED
        )

    async def _turn_for(self, line: str) -> TurnRecord:
        """A line that cannot be asked gets a turn that has failed, and is not stored."""
        try:
            check_line(line)
            if not line.strip():
                raise BadInput("The line is blank.")
            text = f"{self._piped}\n\n{line}" if self._piped.strip() else line
            message, notes = self._prompt.with_input(text, "the input")
            return await self._batch.turn_for(message, notes, self._is_of_use)
        except BadInput as error:
            problem, agent = Problem(cause=str(error)), self._batch.sample.agent
            return TurnRecord(number=0, agent=agent, prompt="", status="failed", problem=problem)

    def _is_of_use(self, turn: TurnRecord) -> bool:
        """An answer with no code, or with half its JSON, would fail the same way in every run."""
        return turn.status != "finished" or Result(turn, self._options).code != FAILED

    async def _answer(self, line: str, turn: TurnRecord, before: asyncio.Task[None] | None) -> None:
        if turn.status == "finished" and not turn.problems:
            self._reused += 1
        elif turn.number:
            await self._batch.finish(turn)
        self._obstacle = self._obstacle or _obstacle_to(turn)
        self._running.release()
        self._bar.set_postfix_str(drawn(usage_text(self._paid)), refresh=False)
        self._bar.update()
        session = self._batch.id if self._options.save and turn.number else None
        result = Result(turn, self._options).as_json(session)
        if not line.strip():
            result |= {"status": "skipped", "error": None}
        if before is not None:
            await before
        self._statuses[str(result["status"])] += 1
        number = self._statuses.total()
        result = {"line": number, "input": well_formed(line)} | result
        with self._bar.external_write_mode():
            print(json.dumps(result), file=self._out, flush=True)
            if result["error"]:
                say(f"Line {number}: {result['error']}")
        self._unprinted.release()

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.Charged) and not event.replayed:
            self._paid = Usage.total([self._paid, event.charge.usage])
        elif isinstance(event, events.Waiting) and event.reason and not self._bar.n:
            self._bar.set_postfix_str(drawn(event.reason))  # As for a download.


def _obstacle_to(turn: TurnRecord) -> str | None:
    question = turn.question
    if question and question.kind == "download":
        return f"{question.text} Add --yes to allow that."
    if question and question.kind == "budget" and "turn_" not in setting_of(question):
        return f"{cause_of(question)} Its limit is {setting_of(question)} in the config."
    return None
