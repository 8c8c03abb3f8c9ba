"""`ponder`: the app."""

import asyncio
import sys
from argparse import Namespace

from ponder.agents.errors import BadInput
from ponder.agents.workspace import Workspace
from ponder.cli.opening import open_session
from ponder.cli.output import say
from ponder.cli.signals import on_termination
from ponder.tui.app import PonderApp


def run(options: Namespace) -> int:
    return asyncio.run(_chat(options))


async def _chat(options: Namespace) -> int:
    async with Workspace(options.config, options.model) as workspace:
        app = PonderApp(workspace, open_session(workspace, options))
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise BadInput("The app needs a terminal. In a script or a pipe, use `ponder ask`.")
        on_termination(app.exit)
        await app.run_async()
        if app.session.turns:
            say(f"Saved. To come back: ponder --session {app.session.id}")
        return app.return_code or 0
