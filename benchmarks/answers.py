"""The default agent's answers on the built-in model, with the tokens and time that each took.

    .venv/bin/python benchmarks/answers.py benchmarks/everyday.jsonl results.jsonl --skip 20

Each result is added to the second file, so it goes on where it was stopped. To measure another
version, run it with that version's Python, and with its --config.
"""

import argparse
import asyncio
import json
import time
from pathlib import Path

from ponder.agents import Workspace


def parse_options(description):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("questions", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--config", type=Path, default=Path(__file__).with_name("built_in.toml"))
    parser.add_argument("--agent")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--limit", type=int, default=40)
    parser.add_argument("--at-once", type=int, default=1, help="more makes the times meaningless")
    return parser.parse_args()


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


async def answers_to(rows, options):
    """Each row has a `question`, and perhaps files to `attach`."""
    rows = rows[options.skip :][: options.limit]
    options.results.touch()
    done = {each["question"]: each for each in rows_in(options.results)}
    places = asyncio.Semaphore(options.at_once)

    async def ask(row):
        async with places:
            began, session = time.monotonic(), workspace.session(save=False)
            turn = await session.send(row["question"], options.agent, row.pop("attach", ()))
            done[row["question"]] = row | {
                "reply": turn.answer or "",
                "standing": getattr(turn.reply, "standing", None),
                "confidence": getattr(turn.reply, "confidence", None),
                "usage": turn.usage.model_dump(),
                "seconds": time.monotonic() - began,
            }
            with options.results.open("a") as results:
                print(json.dumps(done[row["question"]]), file=results)

    async with Workspace(options.config, folder=options.folder) as workspace:
        await asyncio.gather(*(ask(row) for row in rows if row["question"] not in done))
    return [done[row["question"]] for row in rows]


if __name__ == "__main__":
    options = parse_options(__doc__)
    results = asyncio.run(answers_to(rows_in(options.questions), options))
    for each in results:
        print(f"{each['question']}\nKey: {each['answer']}\n{each['standing']}: {each['reply']}\n")
    seconds = sum(each["seconds"] for each in results)
    by_tokens = sum(each["usage"]["cost_usd"] for each in results) * 1000  # See built_in.toml.
    print(f"{len(results)} answers in {seconds:.0f} s, or {by_tokens:.0f} s by their tokens")
