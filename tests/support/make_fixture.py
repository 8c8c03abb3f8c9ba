"""Writes a home folder in the current format: `python -m tests.support.make_fixture FOLDER`."""

import asyncio
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ponder.agents import Workspace
from ponder.agents.formats.export import Export
from ponder.agents.runtime.variables import Edit
from ponder.agents.store.drafts import Draft, DraftSlot
from tests.support.config import model_tables
from tests.support.every_agent import AGENTS, CONFIG, finish, reply_to
from tests.support.paths import ROOT
from tests.support.provider import Provider, asking, told


async def fill(home):
    (home / "map.txt").write_text("The harbour is north.")
    (home / "map.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    async with Workspace() as workspace:
        long, waiting, store = workspace.session(), workspace.session(), workspace.store
        long.edit(Edit(target="variables", key="notes", value=["A long note. " * 50] * 2))
        for agent in AGENTS:
            files = [home / "map.txt", home / "map.png"] * (agent == "chat")
            await long.send("How far is the old harbour?", agent, files)
            await finish(long)
        await long.rewrite(long.last, "And the new one?", "chat")
        assert (await waiting.send("My printer is silent.", "escalate")).question
        slot = DraftSlot(store, waiting.id)
        slot.save(waiting.id, Draft(text="Half a thought"))
        slot.release()
        workspace.preferences.theme = "paper"
        workspace.preferences.write()
        (home / "exports").mkdir()
        for info in store.sessions():
            (home / f"exports/{info.id}.json").write_bytes(Export("json").of(store, info))


if __name__ == "__main__":
    provider = Provider()
    provider.otherwise = reply_to
    provider.rule = lambda sent: asking("Which one?") if "printer" in told(sent) else None
    with TemporaryDirectory() as folder:
        os.environ["PONDER_HOME"] = folder
        Path(folder, "config.toml").write_text(CONFIG + model_tables(provider))
        shutil.copytree(
            ROOT / "tests/data/released" / "format-1/calibrations",
            Path(folder, "calibrations"),
        )
        asyncio.run(fill(Path(folder)))
        shutil.copytree(folder, sys.argv[1], ignore=shutil.ignore_patterns("config.toml", "map.*"))
