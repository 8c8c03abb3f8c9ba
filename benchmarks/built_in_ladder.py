"""How often the built-in ladder is sure, and how often it is then right.

    .venv/bin/python benchmarks/built_in_ladder.py [--skip N] [--limit N] [FILE.jsonl ...]

Each line of a file has a `question`, and an `answer` or a list of accepted ones. The messages
in OPEN_ENDED are always run as well: none of them should end with no tier sure.
"""

import argparse
import asyncio
import json
import os
import re
import tempfile
from pathlib import Path

from ponder.agents.config.lineup import PROVIDERS
from ponder.agents.workspace import Workspace

# Written by a model for this check, and not used in choosing the prompt or the threshold.
OPEN_ENDED = [
    "Hello there",
    "good night",
    "Hiya! How's your day been?",
    "thank you so much",
    "yo",
    "See you tomorrow!",
    "Hola, buenos días",
    "How are you doing today?",
    "I just got a new job!",
    "lol that's great",
    "Write a poem about winter.",
    "Could you write a haiku on coffee?",
    "Give me a four-line verse about trains",
    "Write me a love poem",
    "Tell me a very short story about a robot.",
    "Make up a limerick about a frog.",
    "Write a two-line birthday wish for my uncle",
    "Invent a name for a rock band.",
    "Say something nice.",
    "Got any good jokes?",
]


def is_right(reply: str, accepted: str | list[str]) -> bool:
    if isinstance(accepted, list):
        return any(answer.casefold() in reply.casefold() for answer in accepted)
    numbers = re.findall(r"\d+(?:\.\d+)?", reply.replace(",", ""))
    return bool(numbers) and float(numbers[-1]) == float(accepted)


async def measure(sets: dict[str, list[dict]]) -> None:
    async with Workspace() as workspace:

        async def ask(question: str):
            session = workspace.session()
            session.allow_downloads = True
            return await session.send(question)

        for name, rows in sets.items():
            turns = [await ask(row["question"]) for row in rows]
            right = [is_right(t.answer, row["answer"]) for t, row in zip(turns, rows, strict=True)]
            sure = [bool(t.reply and t.reply.confidence) and not t.is_unsure for t in turns]
            unrated = sum(bool(t.reply) and t.reply.confidence is None for t in turns)
            both = sum(r and s for r, s in zip(right, sure, strict=True))
            print(
                f"{name}: {len(rows)} asked, {sum(right)} right, {sum(sure)} shown as sure "
                f"({both} of them right), {unrated} taken for open-ended"
            )
        unsure = [message for message in OPEN_ENDED if (await ask(message)).is_unsure]
        print(f"open-ended: {len(OPEN_ENDED)} sent, {len(unsure)} ended unsure {unsure}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--limit", type=int, default=40)
    options = parser.parse_args()
    rows = slice(options.skip, options.skip + options.limit)
    sets = {
        file.name: [json.loads(line) for line in file.read_text().splitlines()[rows]]
        for file in options.files
    }
    with tempfile.TemporaryDirectory() as home:
        for variable in (*PROVIDERS, "OLLAMA_HOST"):
            os.environ.pop(variable, None)
        os.environ |= {"PONDER_HOME": home, "PATH": ""}  # No config, and no Ollama to find.
        asyncio.run(measure(sets))


if __name__ == "__main__":
    main()
