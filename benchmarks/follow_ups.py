"""Measures how often the search of a folder finds the passage for a follow-up question.

    .venv/bin/python benchmarks/follow_ups.py FILE

Each line of FILE has a conversation's `messages`, the `passages` for its last question, and its
`answerability`, as in MTRAG. Every passage becomes a file of one folder.
"""

import argparse
import json
import tempfile
from pathlib import Path

from ponder.agents.material.folder import Folder
from ponder.agents.material.index import FolderIndex
from ponder.agents.models.history import History
from ponder.agents.models.messages import Message


def last_exchange(row):
    said = [Message.model_validate(each) for each in row["messages"][-3:-1]]
    return History([said] if said else []).last_exchange


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    rows = [json.loads(line) for line in parser.parse_args().file.read_bytes().splitlines()]
    passages = list(dict.fromkeys(text for row in rows for text in row["passages"]))
    rows = [row for row in rows if row["answerability"] == "ANSWERABLE"]
    exchanges, half = [last_exchange(row) for row in rows], len(rows) // 2
    ways = {
        "the question alone": [""] * len(rows),
        "with the exchange before it": exchanges,
        "after another conversation's exchange": exchanges[half:] + exchanges[:half],
    }
    with tempfile.TemporaryDirectory() as scratch:
        for number, text in enumerate(passages):
            Path(scratch, f"{number}.txt").write_text(text, encoding="utf-8")
        index = FolderIndex(Folder(Path(scratch)), on_disk=False)
        print(f"{len(rows)} questions, {len(passages)} passages. Among the top three:")
        for way, said_before in ways.items():
            hits = 0
            for row, earlier in zip(rows, said_before, strict=True):
                found = index.search(row["messages"][-1]["content"], 3, earlier=earlier)
                hits += any(passages[int(Path(e.source).stem)] in row["passages"] for e in found)
            print(f"{way}: {hits}, or {hits / len(rows):.1%}")


if __name__ == "__main__":
    main()
