"""How the scoring rules do on recorded replies that someone else has labelled.

    .venv/bin/python benchmarks/scoring.py --gsm8k test.jsonl replies.csv

`test.jsonl` is GSM8K's, and `replies.csv` is RouteLLM's file of two models' replies to it. Each of
its rows has the question, the two labels and the two replies.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from ponder.agents.evaluation.reading.layout import Layout
from ponder.agents.evaluation.reading.question_sets import read_questions
from ponder.agents.text.answers.compare import compare
from ponder.agents.text.answers.verdict import Verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gsm8k", nargs=2, type=Path, required=True)
    questions, replies = parser.parse_args().gsm8k
    keys = {each.text: each.key for each in read_questions(questions, Layout()).questions}
    with replies.open(newline="") as file:
        _, *rows = csv.reader(file)
    counts = Counter(
        (label, compare(reply, keys[row[0].strip()]))
        for row in rows
        for label, reply in zip(row[1:3], row[3:5], strict=True)
    )
    for label in ("True", "False"):
        print(f"labelled {label}:", *(f"{counts[label, each]} {each.value}" for each in Verdict))


if __name__ == "__main__":
    main()
