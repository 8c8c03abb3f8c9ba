"""`ponder ask`: one turn, for scripts."""

import asyncio
import json
import re
import shlex
import sys
from argparse import Namespace
from contextlib import AsyncExitStack, redirect_stdout

from ponder.agents.config.saved_prompts import prompt_call
from ponder.agents.errors import BadInput
from ponder.agents.formats.byline import facts_of, signature_of, source_line
from ponder.agents.material.masking import masked, masking_notices
from ponder.agents.material.mentions import Note
from ponder.agents.patterns import ground_truth
from ponder.agents.runtime.budget import cause_of, setting_of
from ponder.agents.runtime.events import Event
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.conclusion import mask_notice
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.cli.main import ANSWERED, FAILED, NEEDS_HUMAN, STOPPED
from ponder.cli.open_session import open_session
from ponder.cli.output import say
from ponder.cli.piped import piped_text
from ponder.cli.progress import Progress
from ponder.cli.termination import on_termination
from ponder.server.hand_over.address import socket_for
from ponder.server.hand_over.client import HandingGateway

_STATUS = {ANSWERED: "answered", NEEDS_HUMAN: "needs_human", FAILED: "failed"}
_PIPED = "\0"  # Holds the place of the piped text. No argument or text file can have it.


def run(options: Namespace) -> int:
    words = " ".join(options.prompt)
    piped = "" if options.stdin is False else piped_text(waits_for_ever=bool(options.stdin))
    return asyncio.run(_ask(options, words, piped))


def _message(session: Session, words: str, piped: str) -> tuple[str, list[str | Note]]:
    """Its text, and the files and pages that it names. Piped text is material, and names none."""
    if call := prompt_call(words):
        words = call.filled(session.known, _PIPED if piped.strip() else "")
        if (mention := re.match(r"@([\w-]+)\s+", words)) and mention[1] in session.team.agents:
            session.switch_agent(mention[1])
            words = words[mention.end() :]
    named = session.mentions_in(words)
    if piped and not session.unmasked:
        piped = masked(piped)
        named += map(Note, masking_notices(piped, "the piped input"))
    can_grade = ground_truth.has_a_grader(session.team, session.agent)
    if _PIPED in words:
        return words.replace(
            _PIPED, ground_truth.joined(piped, None) if can_grade else piped
        ), named
    return _joined(words, piped, can_grade), named


def _joined(words: str, piped: str, can_grade: bool) -> str:
    """Beside a prompt, piped text is material: it is neither a ground truth nor part of one."""
    if can_grade and words.strip() and piped.strip():
        prompt, truth = ground_truth.split(words)
        return ground_truth.joined(f"{prompt.rstrip()}\n\n{piped}", truth)
    return "\n\n".join(part for part in (words, piped) if part.strip())


async def _ask(options: Namespace, words: str, piped: str) -> int:
    out = sys.stdout
    async with AsyncExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Plugins and tools may print.
        workspace = await stack.enter_async_context(
            Workspace(options.config, options.model, effort=options.effort, folder=options.folder)
        )
        if (socket := socket_for(workspace.config.path)) and socket.exists():
            workspace.gateway = HandingGateway(socket)
        if news := workspace.take_news():
            say(news)
        session = open_session(workspace, options)
        session.allow_downloads, session.unmasked = options.yes, options.unmasked
        session.checks_thoroughly = options.check
        progress = Progress(session, out, not (options.json or options.events), options.quiet)
        prompt, named = _message(session, words, piped)
        work = asyncio.create_task(_advance(session, prompt, options.attach or [], named))
        on_termination(work.cancel)
        closed: list[Exception] = []

        def stop(error: Exception) -> None:
            """With no one left to read the output, the turn is not worth paying for."""
            closed.append(error)
            work.cancel()

        def print_event(event: Event) -> None:
            print(json.dumps(event.model_dump(mode="json")), file=out, flush=True)

        session.subscribe(print_event if options.events else progress.show, on_error=stop)
        await asyncio.wait([work])
        if closed:
            raise closed[0]
        if not work.cancelled():
            work.result()
        if (turn := session.last) is None:
            return STOPPED

    code = _exit_code(turn)
    if options.json and code != STOPPED:
        print(json.dumps(_result(session.id if options.save else None, turn, _STATUS[code])))
    elif not options.events:
        progress.finish(turn, has_an_answer=code in (ANSWERED, NEEDS_HUMAN))
    if options.quiet and (notice := mask_notice(turn.answer)):
        say(notice)
    if not options.save and (question := turn.question) and question.kind == "budget":
        say(f"{cause_of(question)} To allow it, raise {setting_of(question)} in the config.")
    elif not (options.quiet and turn.reply):
        _explain(turn)
        if way_on := _way_on(turn, _command(session, options)):
            say(way_on if options.save else "It cannot go on from here, as it was not saved.")
    return code


async def _advance(
    session: Session, prompt: str, attach: list[str], named: list[str | Note]
) -> None:
    """Do what the prompt, or the lack of one, means for the session's last turn."""
    turn = session.last
    question = turn.question if turn else None
    if attach and not prompt:
        raise BadInput("--attach goes with a prompt that starts a new turn.")
    if prompt:
        await session.submit(prompt, attach=attach, mentioned=named)
    elif turn is None or _exit_code(turn) == ANSWERED:
        raise BadInput('There is nothing to ask. Give a prompt: ponder ask "…"')
    elif turn.status in ("failed", "stopped") or (
        question and question.kind == "download" and session.allow_downloads
    ):
        await session.resume()


def _exit_code(turn: TurnRecord) -> int:
    if turn.status == "finished":
        return NEEDS_HUMAN if turn.is_unsure else ANSWERED
    return {"waiting": NEEDS_HUMAN, "failed": FAILED}.get(turn.status, STOPPED)


def _result(session: str | None, turn: TurnRecord, status: str) -> dict[str, object]:
    reply = turn.reply
    return {
        "session": session,
        "turn": turn.number,
        "status": status,
        "outcome": reply.outcome if reply else None,
        "agent": turn.agent,
        "answered_by": signature_of(turn) if turn.written else None,
        "answer": turn.answer or None,
        "standing": reply.standing if reply else None,
        "checks": [
            {"check": each.check, "verdict": each.verdict, "detail": each.detail}
            for each in (reply.checks if reply else ())
        ],
        "confidence": reply.confidence if reply else None,
        "confidence_method": reply.confidence_method if reply else None,
        "calibrated": bool(reply and reply.calibrated),
        "question": turn.question and turn.question.model_dump(include={"kind", "text", "options"}),
        "error": turn.problem and str(turn.problem),
        "context": turn.context.variables,
        "beliefs": turn.context.beliefs,
        "sources": [each.model_dump(exclude={"passage"}) for each in turn.sources],
        "notices": turn.notices,
        "usage": turn.usage.model_dump(),
    }


def _command(session: Session, options: Namespace) -> str:
    words = ["ponder", "ask"]
    for flag, value in (("--config", options.config), ("--model", options.model)):
        words += [flag, str(value)] if value else []
    return shlex.join([*words, "--session", session.id])


def _explain(turn: TurnRecord) -> None:
    """Say on standard error how the turn ended."""
    for source in turn.sources:
        say(source_line(source))
    if turn.reply is not None:
        say("— " + " · ".join([signature_of(turn), *facts_of(turn)]))
        if turn.is_unsure:
            title = turn.unsure_title
            is_whole = (
                turn.reply.needs_access or turn.reply.cut_off or turn.reply.standing == "disputed"
            )
            title += ":" if is_whole else " of this answer:"
            say("\n  ".join([title, *turn.reply.reasons]))
    elif (question := turn.question) is not None:
        options = [] if question.is_approval else question.options
        say("\n  - ".join([question.text, *options]))
    else:
        say(f"ponder: {turn.problem}" if turn.problem else "Stopped.")


def _way_on(turn: TurnRecord, command: str) -> str | None:
    if turn.reply is not None:
        more = "--folder DIR " if turn.reply.needs_access else ""
        return f'To go on: {command} {more}"…"' if turn.is_unsure else None
    if turn.question is None:
        return f"To resume: {command}"
    if turn.question.kind == "download":
        return f"To allow the downloads that this answer needs: {command} --yes"
    if turn.question.is_approval:
        others = " or ".join(map(shlex.quote, turn.question.options[1:]))
        return f"To go on: {command} yes (or {others})"
    return f'To reply: {command} "…"'
