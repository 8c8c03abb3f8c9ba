"""Measures the CPU of the turns that follow an attachment of 10 million characters.

    .venv/bin/python -m benchmarks.long_attachment

The text is the standard library's source. The provider's CPU is counted too.
"""

import asyncio
import os
import sysconfig
import tempfile
import time
from pathlib import Path

from ponder.agents import Workspace, limits
from tests.support.config import model_tables
from tests.support.provider import Provider, told

PROMPTS = ["How is a timeout handled?", "Thanks", "Where are arguments parsed?", "And the second?"]


def long_text():
    text = ""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py")):
        text += path.read_text(encoding="utf-8", errors="replace")
        if len(text) > limits.DOCUMENT_CHARACTERS:
            break
    return text[: limits.DOCUMENT_CHARACTERS - 10_000]  # Masks may lengthen it.


async def timed(label, sending):
    start = time.process_time()
    turn = await sending
    assert turn.status == "finished", turn.problem
    print(f"{label}: {time.process_time() - start:.2f} s")


async def main(home):
    provider = Provider()
    provider.otherwise = lambda sent: "LOOKUP" if "LOOKUP" in told(sent) else "[open]\nSeen."
    os.environ["PONDER_HOME"] = str(home)
    (home / "config.toml").write_text(model_tables(provider))
    (file := home.parent / "long.txt").write_text(long_text(), encoding="utf-8")
    async with Workspace() as workspace:
        await workspace.session().send("Warm up.")
        await timed("A turn with no attachment", workspace.session().send("Thanks"))
        session = workspace.session()
        await timed("The turn that attaches", session.send(PROMPTS[0], attach=[file]))
        for prompt in PROMPTS[1:]:
            await timed(prompt, session.send(prompt))
    provider.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch, "home")).mkdir()
        asyncio.run(main(home))
