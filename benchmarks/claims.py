"""`ponder check` on claims that come with a passage, and a label of whether that supports them.

    .venv/bin/python benchmarks/claims.py claims.jsonl --config benchmarks/built_in.toml --skip 20

Half of the rows that it takes are supported, a quarter refuted, and a quarter irrelevant.
"""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

from ponder.agents import Workspace
from ponder.agents.runtime.attachments import Attachment

LABELS = {"completely-support": 1 / 2, "refute": 1 / 4, "irrelevant": 1 / 4}


async def main(options):
    rows = [json.loads(line) for line in options.file.read_text().splitlines()]
    async with Workspace(options.config) as workspace:
        for label, share in LABELS.items():
            verdicts = Counter()
            chosen = [row for row in rows if row["stance"] == label][options.skip :]
            for row in chosen[: round(options.limit * share)]:
                passage = Attachment(name="passage.txt", text=row["evidence"])
                turn = await workspace.session(save=False).check(row["claim"], attach=[passage])
                verdicts[turn.reply.standing] += 1
            print(label, dict(verdicts), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--skip", type=int, default=0, help="rows of each label")
    parser.add_argument("--limit", type=int, default=60)
    asyncio.run(main(parser.parse_args()))
