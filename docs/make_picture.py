"""Makes the README's picture: the real app, on the built-in model, which it fetches if need be.

.venv/bin/python docs/make_picture.py
"""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from ponder.agents import Escalation, Workspace
from ponder.tui.app import PonderApp

QUESTIONS = [
    "A jacket costs 84 euros after a 30% discount. What did it cost before?",
    "How do I undo my last git commit but keep the changes?",
]


async def main():
    agents = {"escalate": Escalation(tiers=["basic"])}  # No tier that thinks, which takes minutes.
    async with Workspace(model="local/HuggingFaceTB/SmolLM3-3B", agents=agents) as workspace:
        session = workspace.session()
        session.allow_downloads = True
        for question in QUESTIONS:
            turn = await session.send(question)
        if turn.reply.standing != "disputed":
            raise SystemExit("No mistake was caught this time. Ask something harder.")
        app = PonderApp(workspace, session)
        async with app.run_test(size=(128, 36)) as pilot:
            while not (app.chat.state.preview and app.chat.previews.is_current):
                await pilot.pause(0.1)
            await pilot.pause()
            picture = app.export_screenshot()
    # The picture loads nothing: the reader's own monospaced font does.
    picture = re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")
    Path(__file__).with_name("ponder.svg").write_text(picture, encoding="utf-8")


with tempfile.TemporaryDirectory() as home:
    os.environ["PONDER_HOME"] = home
    asyncio.run(main())
