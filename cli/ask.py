"""`ponder ask`: one turn, for scripts."""

import asyncio
import json
import shlex
import sys
from argparse import Namespace
from contextlib import AsyncExitStack, redirect_stdout
from pathlib import Path

from pydantic import ValidationError

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text
from ponder.agents.files.json_text import parse_json
from ponder.agents.formats.byline import facts_of, signature_of, source_line
from ponder.agents.material.mentions import Note
from ponder.agents.models.response_format import NamedSchema, ResponseFormat
from ponder.agents.runtime.budget import cause_of, setting_of
from ponder.agents.runtime.events import Event
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.conclusion import mask_notice
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.cli.asking.lines import STANDARD_INPUT
from ponder.cli.asking.prompt import Prompt
from ponder.cli.asking.result import Result, exit_code
from ponder.cli.main import ANSWERED, NEEDS_HUMAN, STOPPED
from ponder.cli.open_session import open_session
from ponder.cli.output import say
from ponder.cli.piped import piped_text
from ponder.cli.progress import Progress
from ponder.cli.termination import on_termination
from ponder.server.hand_over.address import socket_for
from ponder.server.hand_over.client import HandingGateway


def run(options: Namespace) -> int:
    if options.each is not None and (options.events or options.latest or options.session):
        raise BadInput("--each goes without --events, --session and --continue.")
    options.format = options.schema and _read_schema(options.schema)
    reads_the_pipe = options.stdin is not False and options.each not in STANDARD_INPUT
    piped = piped_text(waits_for_ever=bool(options.stdin)) if reads_the_pipe else ""
    return asyncio.run(_ask(options, piped))


def _read_schema(path: Path) -> ResponseFormat:
    text = read_text(path, limits.SETTINGS_BYTES)
    try:
        if not isinstance(schema := parse_json(text), dict):
            raise BadInput("is no JSON schema, as it holds no object.")
        return ResponseFormat(type="json_schema", json_schema=NamedSchema(schema=schema))
    except ValidationError as error:
        raise BadInput(f"{path}: {error.errors()[0]['ctx']['error']}.") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


async def _ask(options: Namespace, piped: str) -> int:
    out = sys.stdout
    async with AsyncExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Plugins and tools may print.
        workspace = await stack.enter_async_context(
            Workspace(options.config, options.model, effort=options.effort, folder=options.folder)
        )
        if (socket := socket_for(workspace.config.path)) and socket.exists():
            workspace.gateway = HandingGateway(socket)
        session = open_session(workspace, options)
        session.allow_downloads, session.unmasked = options.yes, options.unmasked
        session.checks_thoroughly, session.response_format = options.check, options.format
        if options.each is not None:
            from ponder.cli.asking.each import ask_each  # One question has no need of it.

            return await ask_each(workspace, session, options, piped, out)
        is_prose = not (options.json or options.events or options.code or options.format)
        progress = Progress(session, out, is_prose, options.quiet)
        words = Prompt(session, " ".join(options.prompt), has_input=bool(piped.strip()))
        prompt, notes = words.with_input(piped, "the piped input")
        named = [*words.mentions, *map(Note, notes)]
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

    result = Result(turn, options)
    if options.json and result.code != STOPPED:
        print(json.dumps(result.as_json(session.id if options.save else None)))
    elif not options.events:
        progress.finish(turn, result.answer if result.code in (ANSWERED, NEEDS_HUMAN) else "")
    for notice in result.left_out:
        say(notice)
    if options.quiet and (masked := mask_notice(turn.answer)):
        say(masked)
    if not options.save and (question := turn.question) and question.kind == "budget":
        say(f"{cause_of(question)} To allow it, raise {setting_of(question)} in the config.")
    elif turn.reply and result.error:
        say(f"ponder: {result.error}")
    elif not (options.quiet and turn.reply):
        _explain(turn)
        if way_on := _way_on(turn, _command(session, options)):
            say(way_on if options.save else "It cannot go on from here, as it was not saved.")
    return result.code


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
    elif turn is None or exit_code(turn) == ANSWERED:
        raise BadInput('There is nothing to ask. Give a prompt: ponder ask "…"')
    elif turn.status in ("failed", "stopped") or (
        question and question.kind == "download" and session.allow_downloads
    ):
        await session.resume()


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
