"""How often the built-in model is right on arithmetic questions about tables of TAT-QA.

    .venv/bin/python benchmarks/table_questions.py tables.jsonl results.jsonl [--ponder PATH]

It takes the first arithmetic question of each table, and asks it with the table attached as CSV.
Each result is added to the second file, so it goes on where it was stopped. `--ponder` names the
command of another version, which needs a file of its own.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def questions_in(path):
    for line in path.read_text().splitlines():
        report = json.loads(line)
        arithmetic = [each for each in report["questions"] if each["answer_type"] == "arithmetic"]
        yield from ((report["table"], each) for each in arithmetic[:1])


def is_right(answer, question):
    """Whether the last figure that is no year is the key, within rounding and whatever its sign.

    "Fell by 12.6" is right for -12.6, and so is 0.125 for 12.5 per cent.
    """
    figures = re.findall(r"\d[\d,]*(?:\.\d+)?", re.sub(r"(?m)^\[\d+\].*|\[\d+\]", "", answer))
    figures = [each for each in figures if not re.fullmatch(r"(19|20)\d\d,?", each)]
    key = abs(question["answer"])
    factors = (1, 100) if question["scale"] == "percent" else (1,)
    return any(
        abs(float(figure.replace(",", "")) * factor - key) <= max(0.0051, key * 0.005)
        for figure in figures[-1:]
        for factor in factors
    )


def ask(options, table, question):
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "table.csv").open("w", newline="") as file:
            csv.writer(file).writerows(table)
        command = [options.ponder, "ask", "--json", "--no-save", "--config", options.config]
        began = time.monotonic()
        ran = subprocess.run(
            [*command, "-a", "table.csv", question["question"]],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
    if not ran.stdout:
        sys.exit(ran.stderr)
    return question | {"result": json.loads(ran.stdout), "seconds": time.monotonic() - began}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--ponder", default=Path(sys.executable).with_name("ponder"))
    parser.add_argument("--config", type=Path, default=Path(__file__).with_name("built_in.toml"))
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--limit", type=int, default=40)
    options = parser.parse_args()
    options.config = options.config.resolve()
    options.results.touch()
    done = [json.loads(line) for line in options.results.read_text().splitlines()]
    chosen = list(questions_in(options.tables))[options.skip :][: options.limit]
    for table, question in chosen[len(done) :]:
        done.append(ask(options, table, question))
        with options.results.open("a") as results:
            print(json.dumps(done[-1]), file=results)
    right = sum(is_right(each["result"]["answer"] or "", each) for each in done)
    print(f"{right} of {len(done)} right, in {sum(each['seconds'] for each in done):.0f} s")
