"""Makes the README's picture: the real app, on the built-in model, which it fetches if need be.

.venv/bin/python docs/make_picture.py
"""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from ponder.agents import Workspace
from ponder.tui.app import PonderApp

QUESTIONS = [
    "What is the capital of Japan?",
    "I owe $2,400 at 7% a year, compounded. What will I owe after 3 years?",
]


async def main():
    async with Workspace() as workspace:
        if workspace.config.lineup.origin != "built-in":
            raise SystemExit("Unset your API keys and stop Ollama first.")
        session = workspace.session()
        session.allow_downloads = True
        for question in QUESTIONS:
            await session.send(question)
        app = PonderApp(workspace, session)
        async with app.run_test(size=(118, 30)) as pilot:
            await pilot.pause()
            picture = app.export_screenshot()
    # The picture loads nothing: the reader's own monospaced font does.
    picture = re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")
    Path(__file__).with_name("ponder.svg").write_text(picture, encoding="utf-8")


with tempfile.TemporaryDirectory() as home:
    os.environ["PONDER_HOME"] = home
    asyncio.run(main())
