"""`ask --each`, `import` and `eval --limit`, on small inputs and on large ones.

python -m benchmarks.large_inputs [each] [import] [eval] [--ponder PATH] [--scale SHARE]
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from tests.support.config import model_tables
from tests.support.paths import PONDER
from tests.support.provider import Provider, Say

SECONDS_A_CALL, AT_ONCE = 0.2, 16


def run(what, *arguments):
    """In a new home. Returns the seconds that it took."""
    home = Path(tempfile.mkdtemp(dir="."))
    (home / "config.toml").write_text(f"[budget]\nsession_calls = 99999\n{model_tables(provider)}")
    began, quiet = time.monotonic(), subprocess.DEVNULL
    environment = os.environ | {"PONDER_HOME": str(home.resolve())}
    command = [options.ponder, *arguments]
    process = subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
    _, status, used = os.wait4(process.pid, 0)
    seconds, cpu = time.monotonic() - began, used.ru_utime + used.ru_stime
    if status:
        sys.exit(f"{command} failed.")
    stored = sum(each.stat().st_size for each in home.glob("sessions.db*")) / 1e6
    memory = f"{used.ru_maxrss / 1e3:.0f} MB of memory"
    print(f"{what}: {seconds:.1f} s, {cpu:.1f} s of CPU, {memory}, {stored:.0f} MB stored")
    provider.requests.clear()
    return seconds


def each():
    for count in (1, round(1000 * options.scale), round(10_000 * options.scale)):
        Path("lines.txt").write_text("".join(f"Ticket {n} is late.\n" for n in range(count)))
        seconds = run(f"ask --each, {count:,} lines", "ask", "--each", "lines.txt", "Urgent?")
        if count > 1:
            print(
                f"  {seconds / (count * SECONDS_A_CALL / AT_ONCE):.2f} times the provider's limit"
            )


def conversation(rng, text):
    """Twenty exchanges, with the fields that ChatGPT writes."""
    mapping, parent = {}, None
    for number in range(40):
        id, is_user = str(uuid.UUID(int=rng.getrandbits(128))), number % 2 == 0
        message = {
            "id": id,
            "author": {"role": "user" if is_user else "assistant", "name": None, "metadata": {}},
            "create_time": 1.7e9 + number,
            "content": {"content_type": "text", "parts": [text(30 if is_user else 250)]},
            "status": "finished_successfully",
            "metadata": {"model_slug": "gpt-4o"},
            "recipient": "all",
        }
        mapping[id], parent = {"id": id, "message": message, "parent": parent, "children": []}, id
    return {"id": id, "title": text(4), "create_time": 1.7e9, "mapping": mapping}


def imports():
    """The words are those of the manual, drawn as often as it uses them."""
    rng = random.Random(0)
    words = " ".join(page.read_text() for page in sorted(DOCS.glob("*.md"))).split()

    def text(count):
        return " ".join(rng.choices(words, k=count))

    for megabytes in (1.22, 122 * options.scale):
        with Path("conversations.json").open("w") as file:
            while file.tell() < megabytes * 1e6:
                file.write(("," if file.tell() else "[") + json.dumps(conversation(rng, text)))
            file.write("]")
        run(f"import, {megabytes:.0f} MB", "import", "conversations.json")


def evaluations():
    for count in (10, round(500_000 * options.scale)):
        rows = ((f"What is {n} plus {n}?", 2 * n) for n in range(count))
        with Path("set.csv").open("w") as table, Path("set.jsonl").open("w") as lines:
            (writer := csv.writer(table)).writerow(["question", "answer"])
            for question, answer in rows:
                writer.writerow([question, answer])
                print(json.dumps({"question": question, "answer": answer}), file=lines)
        for name in ("set.csv", "set.jsonl"):
            run(f"eval --limit 2, {count:,} rows of {name}", "eval", name, "--limit", "2")


DOCS = Path("docs").resolve()
MEASURES = {"each": each, "import": imports, "eval": evaluations}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=MEASURES)
parser.add_argument("--ponder", default=PONDER, help="another version to measure")
parser.add_argument("--scale", type=float, default=1, help="of the large inputs")
options, provider = parser.parse_args(), Provider()
reply = Say("[sure 9]\nAnswer: 0", usage={"total_tokens": 120})
provider.otherwise = lambda request: time.sleep(SECONDS_A_CALL) or reply
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name in options.names:
        MEASURES[name]()
