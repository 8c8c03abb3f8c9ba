"""`ponder`: the app."""

import asyncio
import os
import sys
from argparse import Namespace
from pathlib import Path

from ponder.agents.errors import BadInput, StoreError
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.text.terminal import is_dumb
from ponder.cli.main import FAILED
from ponder.cli.open_session import open_session
from ponder.cli.output import say, write
from ponder.cli.termination import on_termination
from ponder.tui.app import PonderApp
from ponder.tui.opening import Opening


def run(options: Namespace) -> int:
    return asyncio.run(_chat(options))


async def _chat(options: Namespace) -> int:
    async with Workspace(
        options.config, options.model, effort=options.effort, folder=options.folder
    ) as workspace:
        app = PonderApp(workspace, open_session(workspace, options), _attached(options.attach))
        if not sys.stdout.isatty():
            raise BadInput("The app needs a terminal. In a script or a pipe, use `ponder ask`.")
        if is_dumb():
            raise BadInput(
                "The app needs a terminal that can move its cursor, and TERM says that this one "
                "cannot. Use `ponder ask`, or set TERM."
            )
        app.opening = Opening(" ".join(options.prompt), _piped_text())
        on_termination(app.terminate)
        await app.run_async()
        for bug in app.bugs.values():
            say(f"ponder went on after this bug:\n{bug}\n")
        is_saved = _say_what_is_saved(app)
        return app.return_code or (0 if is_saved else FAILED)


def _piped_text() -> str:
    """Once that is read, standard input becomes the terminal, so that the app gets its keys."""
    if sys.stdin.isatty():
        return ""
    if sys.platform == "win32":
        raise BadInput("The app cannot take piped input on Windows. Use `ponder ask`.")
    from ponder.cli.piped import piped_text  # Most launches have no need of it.

    text = piped_text()
    os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR), sys.stdin.fileno())
    return text


def _attached(names: list[str] | None) -> list[Path | str]:
    """They wait for the first message."""
    if not names:
        return []
    from ponder.agents.sessions.attaching import checked  # Most launches have no need of it.

    found, notes = checked(names)
    for note in notes:
        say(note)
    return found


def _say_what_is_saved(app: PonderApp) -> bool:
    """What could not be stored is printed, so that it is not lost."""
    session, unsaved = app.session, app.unsaved_draft
    if unsaved is not None:
        say("Your draft could not be saved. Here it is:")
        write(unsaved + "\n")
    try:
        session.save()
    except StoreError as error:
        say(f"The last turn could not be saved: {error}")
        write(f"{session.last.answer}\n" if session.last else "")
        return False
    if session.turns and not session.is_deleted:
        say(f"{'' if unsaved else 'Saved. '}To come back: ponder --session {session.id}")
    return unsaved is None
