"""`ponder check`: the claims of any text, each with a verdict."""

import asyncio
import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, cast

from ponder.agents.checks.claims import Claim
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text
from ponder.agents.formats.byline import usage_text
from ponder.agents.material.masking import masked, masking_notices
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.text.clean import one_line, printable
from ponder.cli.main import ANSWERED, FAILED, NEEDS_HUMAN, STOPPED
from ponder.cli.output import say
from ponder.cli.piped import piped_text
from ponder.cli.progress import Progress
from ponder.cli.termination import unless_terminated


def run(options: Namespace) -> int:
    turn = asyncio.run(_checked(options, _text_in(options)))
    if turn is None or turn.reply is None:
        return _why_not(turn)
    listed = cast(list[dict[str, Any]], turn.reply.data)
    claims = [Claim(**each) for each in listed]
    if options.json:
        print(json.dumps({"claims": listed, "usage": turn.usage.model_dump()}))
    else:
        for each in claims:
            print(printable(f"{each.mark} {one_line(each.claim, 1000)}"))
            print(printable(f"    {each.by}: {one_line(each.evidence, 400)}"))
    say(f"— {turn.reply.checks[-1].detail.rstrip('.')} · {usage_text(turn.usage)}")
    is_all_supported = {each.verdict for each in claims} == {"supported"}
    return ANSWERED if is_all_supported else NEEDS_HUMAN


def _text_in(options: Namespace) -> str:
    if options.file in (None, "-"):
        name, text = "the piped input", piped_text(waits_for_ever=options.file == "-")
    else:
        name, text = options.file, read_text(Path(options.file))
    if not text.strip():
        raise BadInput("There is no text to check. Name a file, or pipe one in.")
    for notice in masking_notices(text := masked(text), name):
        say(notice)
    return text


async def _checked(options: Namespace, text: str) -> TurnRecord | None:
    with redirect_stdout(sys.stderr):  # Plugins and tools may print.
        async with Workspace(options.config, options.model, folder=options.folder) as workspace:
            workspace.bills_unsaved_sessions = True
            session = workspace.session(save=False)
            session.allow_downloads = options.yes
            session.subscribe(Progress(session, sys.stderr, False, False).show)
            return await unless_terminated(session.check(text, attach=options.attach or []))


def _why_not(turn: TurnRecord | None) -> int:
    if turn and turn.problem:
        say(f"ponder: {turn.problem}")
        return FAILED
    if turn and turn.question:
        cure = (
            "--yes allows it." if turn.question.kind == "download" else "The text was not checked."
        )
        say(f"{turn.question.text} {cure}")
        return NEEDS_HUMAN
    return STOPPED
