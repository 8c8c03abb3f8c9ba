"""The default ladder on recorded replies of hosted models, and the time that a check takes.

    .venv/bin/python -m benchmarks.checks mmlu recorded-mmlu.jsonl
    .venv/bin/python -m benchmarks.checks simpleqa recorded-simpleqa.jsonl
    .venv/bin/python -m benchmarks.checks time

A loopback provider replays the recordings. All else is ponder as it runs, with an empty home.
"""

import argparse
import asyncio
import json
import os
import re
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from ponder.agents import Workspace
from tests.support.provider import Provider, Say, told, wants_a_first_line

ROLES = ("basic", "intermediate", "advanced")
MMLU = {
    "Claude": {"claude-haiku-4.5": 1, "claude-sonnet-4.6": 3, "claude-opus-4.6": 5},
    "Gemini": {"gemini-3.1-flash-lite": 1, "gemini-3-flash": 2, "gemini-3.1-pro": 8},
    "GPT": {"gpt-5.4-nano": 1, "gpt-5.4-mini": 3.6, "gpt-5.4": 12},
}
PAIR = {"gpt-5-mini": (0.25, 2), "gemini-3-flash": (0.5, 3)}
TOP_TIERS = {"gemini-3.1-pro": (2, 12), "claude-opus-4.6": (5, 25)}
OLD_RULE = '[agents.escalate]\nchecks = ["program"]\n'
LATENCY = 0.3


@asynccontextmanager
async def ladder(prices, rule, more=""):
    """Each model has a neutral name, so that nothing but its price is assumed of it."""
    with TemporaryDirectory() as home, closing(Provider()) as provider:
        os.environ["PONDER_HOME"], names = home, dict(zip(ROLES, prices, strict=True))
        provider.rule = lambda request: rule(names[request["model"]], request)
        tables = (
            f'[models.{role}]\nmodel = "openai/{role}"\napi_base = "{provider.url}/v1"\n'
            "price = {{ input = {}, output = {} }}\n".format(*prices[name])
            for role, name in names.items()
        )
        await asyncio.to_thread(Path(home, "config.toml").write_text, more + "".join(tables))
        async with Workspace() as workspace:
            yield lambda question: workspace.session().send(question), workspace


def billed(text, read, written, thought=0):
    details = {"completion_tokens_details": {"reasoning_tokens": thought}}
    usage = {"prompt_tokens": read, "completion_tokens": written, **details}
    return Say(text, piece=r"(?s).+", usage=usage)


def row_asked(rows, request):
    return rows[int(re.search(r"Question (\d+)", told(request))[1])]


async def mmlu(recorded):
    for name, ratios in MMLU.items():
        rows = [row for row in recorded if all(model in row["replies"] for model in ratios)]

        def replay(model, request, rows=rows):
            said = row_asked(rows, request)["replies"][model]
            text = f"[sure {max(round(said['confidence'] / 10), 1)}]\nAnswer: {said['answer']}"
            return billed(text if wants_a_first_line(request) else "different", 200, 4)

        top = list(ratios)[-1]
        prices = {model: (ratio, ratio) for model, ratio in ratios.items()}
        async with ladder(prices, replay) as (ask, _):
            options = "Which is right?\nA. north\nB. east\nC. south\nD. west"
            turns = [await ask(f"Question {n}. {options}") for n in range(len(rows))]
        right = [turn.answer[-1] == row["answer"] for turn, row in zip(turns, rows, strict=True)]
        alone = mean(row["replies"][top]["answer"] == row["answer"] for row in rows)
        checked = [turn.reply.standing == "checked" for turn in turns]
        wrong_and_sure = mean(c and not r for c, r in zip(checked, right, strict=True))
        cost = mean(turn.usage.cost_usd for turn in turns) / (204 * ratios[top] / 1e6)
        print(
            f"{name}: {len(rows)} items, {100 * (mean(right) - alone):+.1f} points, "
            f"wrong and sure {wrong_and_sure:.1%}, cost {cost:.0%}, checked {mean(checked):.0%}"
        )


async def simpleqa(rows):
    def replay(model, request):
        replies, case = row_asked(rows, request)["replies"], told(request)
        if not wants_a_first_line(request):  # Two replies agree when both are marked right.
            compared = [replies[name]["right"] for name in re.findall(r"that of (\S+?)</", case)]
            return billed("same" if all(compared) else "different", len(case) // 4, 10)
        said = replies[model]
        thought = max(said["output_tokens"] - len(said["text"]) // 4, 0)
        text = f"[sure 9]\n{said['text']}\nAnswer: that of {model}"
        return billed(text, said["input_tokens"], said["output_tokens"], thought)

    for top, (read, written) in TOP_TIERS.items():
        async with ladder(PAIR | {top: (read, written)}, replay) as (ask, _):
            turns = [await ask(f"Question {n}. {row['question']}") for n, row in enumerate(rows)]
        alone = [row["replies"][top] for row in rows]
        usd = sum(each["input_tokens"] * read + each["output_tokens"] * written for each in alone)
        dropped = [n for n, turn in enumerate(turns, 1) if "cost more" in str(turn.notices)]
        kept = [row["replies"][t.answer.split()[-1]] for row, t in zip(rows, turns, strict=True)]
        print(
            f"{top}: bill {sum(turn.usage.cost_usd for turn in turns) / usd * 1e6:.2f}, right "
            f"{mean(each['right'] for each in kept):.1%} against "
            f"{mean(each['right'] for each in alone):.1%}, "
            f"pair left out {len(dropped)} times, first at question {dropped[:1]}"
        )


async def timing(_):
    def slowly(model, request):
        """The first line comes at once, and the answer after the latency."""
        said = Say("[sure 9]\nIt was in Münster.\nAnswer: 1648", hold_at="Answer")
        loop.call_soon_threadsafe(loop.call_later, LATENCY, said.release.set)
        return said

    async def seconds(workspace):
        session, started, first = workspace.session(), time.perf_counter(), None
        async for event in session.stream(session.send("In which year was it signed?")):
            first = first or (event.type == "delta" and time.perf_counter() - started)
        return first, time.perf_counter() - started

    loop, prices, medians = asyncio.get_running_loop(), {"a": (1, 1), "b": (2, 2), "c": (9, 9)}, []
    for more in (OLD_RULE, ""):
        async with ladder(prices, slowly, more) as (_, workspace):
            runs = [await seconds(workspace) for _ in range(21)][1:]
        medians.append([median(each) for each in zip(*runs, strict=True)])
    (first, whole), (first_checked, whole_checked) = medians
    print(
        f"first token {1000 * (first_checked - first):+.0f} ms, whole {whole_checked / whole:.2f}"
    )


if __name__ == "__main__":
    measures = {"mmlu": mmlu, "simpleqa": simpleqa, "time": timing}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("file", nargs="?", type=Path)
    options = parser.parse_args()
    lines = options.file.read_text().splitlines() if options.file else []
    asyncio.run(measures[options.measure]([json.loads(line) for line in lines]))
