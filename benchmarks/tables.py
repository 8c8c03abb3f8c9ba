"""What sums by region cost, over tables of several sizes and forms, attached or in a folder.

    .venv/bin/python -m benchmarks.tables

Each row is one `ponder ask` with the default agent. A scripted provider plays a capable model: it
looks for the table only if it has no outline, and writes its programs from what it is told.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import xlsxwriter

from tests.support.config import model_tables
from tests.support.provider import Provider, calling, told

HEADER = ["id", "date", "region", "product", "units", "amount"]
PROGRAM = """import csv, json
sums = {{}}
for row in {reader}:
    sums[row["region"]] = sums.get(row["region"], 0) + float(row["amount"])
for region in sorted(sums):
    print(region, round(sums[region], 2))
"""
CASES = [
    (5_000, "clean.csv"),
    (500_000, "clean.csv"),
    (500_000, "saved.csv"),
    (500_000, "lines.jsonl"),
    (5_000, "book.xlsx"),
    (500_000, "book.xlsx"),
]


def write_table(path, count):
    """Returns the cents of each region. `saved.csv` is as a German spreadsheet saves it."""
    chance, cents = random.Random(1), Counter()

    def rows():
        for number in range(count):
            region, amount = chance.choice(["North", "South", "East"]), chance.randrange(500_000)
            cents[region] += amount
            day = f"2024-03-{chance.randint(10, 31)}"
            yield [number, day, region, "Widget", chance.randint(1, 9), amount / 100]

    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet("Sales")
            for number, row in enumerate([HEADER, *rows()]):
                sheet.write_row(number, 0, row)
    elif path.suffix == ".jsonl":
        path.write_text(
            "".join(json.dumps(dict(zip(HEADER, r, strict=True))) + "\n" for r in rows())
        )
    elif path.stem == "clean":
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in [HEADER, *rows()]))
    else:
        german = str.maketrans(",.", ".,")
        lines = [";".join([*map(str, r[:-1]), f"{r[-1]:,.2f} €".translate(german)]) for r in rows()]
        total = f"Summe;;;;;{cents.total() / 100:,.2f} €".translate(german)
        path.write_text("\n".join(["Umsatz;;;;;", ";;;;;", ";".join(HEADER), *lines, total]))
    return cents


def capable_model(request):
    last, reader = request["messages"][-1], re.search(r"use (.+?\))\.\s", told(request))
    if reader is None:
        is_listed = last["role"] == "tool"
        return calling("read_file", path=last["content"]) if is_listed else calling("list_files")
    code = PROGRAM.format(reader=reader[1])
    if not request.get("tools"):
        return f"```python\n{code}```"
    if sums := re.findall(r"(?m)^\w+ [\d.]+$", told(request)):
        return "\n".join(["[sure 9, calculation]", *sums])
    return calling("run_python", code=code)


def tokens_of(request):
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or it would fetch its prices.
    from litellm import token_counter

    reply = capable_model(request)
    written = reply if isinstance(reply, str) else json.dumps(reply.calls)
    sent = told(request) + json.dumps(request.get("tools", ""))
    calls = json.dumps([each.get("tool_calls", "") for each in request["messages"]])
    return token_counter(text=sent + calls + written)


def ask(folder, flags):
    """The result, its CPU seconds and all its seconds, and its peak memory, with its children."""
    provider, peak = Provider(), 0
    provider.rule = capable_model
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.toml").write_text(model_tables(provider))
        command = [Path(sys.executable).with_name("ponder"), "ask", "--json", *flags]
        began, before = time.monotonic(), sum(os.times()[2:4])
        child = psutil.Popen(
            [*command, "What is the sum of amount for each region?"],
            cwd=folder,
            env=os.environ | {"PONDER_HOME": home},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        while child.poll() is None:
            with suppress(psutil.Error):
                processes = [child, *child.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in processes))
            time.sleep(0.03)
        seconds = sum(os.times()[2:4]) - before, time.monotonic() - began
    provider.close()
    return json.load(child.stdout), sum(map(tokens_of, provider.requests)), *seconds, peak / 1e6


if __name__ == "__main__":
    print("| rows | file | given | right | standing | tokens | CPU s | s | MB |")
    for count, name in CASES:
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            cents = write_table(Path(folder, name), count)
            wanted = "\n".join(f"{region} {cents[region] / 100}" for region in sorted(cents))
            for way, flags in {"attached": ["-a", name], "folder": ["--folder", "."]}.items():
                result, tokens, cpu, seconds, megabytes = ask(folder, flags)
                print(
                    f"| {count:,} | {name} | {way} | {result['answer'] == wanted} "
                    f"| {result.get('standing')} | {tokens:,} | {cpu:.1f} | {seconds:.1f} "
                    f"| {megabytes:.0f} |",
                    flush=True,
                )
