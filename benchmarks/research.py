"""What `research` gains: time and tokens on a scripted provider, right parts on the built-in model.

    .venv/bin/python -m benchmarks.research
    .venv/bin/python -m benchmarks.research xquad/en.jsonl results.jsonl [--limit N]

With XQuAD's questions, each request is three of them on different articles, asked over the folder
of all the articles. Each result is added to the second file, so it goes on where it was stopped.
"""

import argparse
import asyncio
import json
import os
import re
import tempfile
import time
from collections import Counter
from itertools import chain, zip_longest
from pathlib import Path

from ponder.agents.citations.lines import without_citations
from ponder.agents.models.tokens import estimate_tokens
from ponder.agents.sessions.workspace import Workspace
from tests.support.config import model_tables
from tests.support.provider import Provider, told
from tests.support.research import FACTS, QUESTION, diligent, write_files

LATENCY = 1  # In seconds.
AGENTS = ("escalate", "research")


async def research(provider, folder):
    (config := folder.with_suffix(".toml")).write_text(model_tables(provider))
    del provider.requests[:]
    async with Workspace(config, folder=folder) as workspace:
        turn = await workspace.session().send(QUESTION, "research")
    assert turn.reply.standing == "checked"


async def on_a_scripted_provider(scratch):
    provider, tokens, starts = Provider(), Counter(), []

    def counted(request):
        reply = diligent(request)
        tokens[request["model"]] += estimate_tokens(f"{told(request)}{reply}")
        return reply

    def slowly(request):
        starts.append(time.monotonic())
        time.sleep(LATENCY)
        return diligent(request)

    provider.rule = counted
    await research(provider, write_files(scratch / "large", filler=100_000 // len(FACTS)))
    print(f"100,000 tokens of files: top model {tokens['large']:,}, workers {tokens['small']:,}")
    provider.rule = slowly
    await research(provider, write_files(scratch / "small"))
    # From the end of the plan to the start of the answer, which has one check after it.
    took, calls = starts[-2] - starts[0] - LATENCY, len(starts) - 3
    print(f"{len(FACTS)} parts take {took / (calls * LATENCY):.2f} of their calls' time in a row")


def threes_in(path):
    """Questions whose key is short enough to be looked for, from each article in turn."""
    by_article = {}
    for each in map(json.loads, path.read_text().splitlines()):
        if len(each["answer"].split()) <= 3 and not holds(each["question"], each["answer"]):
            by_article.setdefault(each["file"], []).append(each)
    in_turn = list(filter(None, chain(*zip_longest(*by_article.values()))))
    threes = zip(in_turn[::3], in_turn[1::3], in_turn[2::3], strict=False)
    return [three for three in threes if len({each["file"] for each in three}) == 3]


def holds(text, key):
    text, key = (re.findall(r"\w+", each.casefold().replace(",", "")) for each in (text, key))
    return f" {' '.join(key)} " in f" {' '.join(text)} "


async def on_the_built_in_model(options):
    options.results.touch()
    rows = [json.loads(line) for line in options.results.read_text().splitlines()]
    work = [
        (three, agent)
        for three in threes_in(options.questions)[: options.limit]
        for agent in AGENTS
    ]
    async with Workspace(options.config, folder=options.questions.with_suffix("")) as workspace:
        for three, agent in work[len(rows) :]:
            prompt = " ".join(each["question"].strip() for each in three)
            turn = await workspace.session(save=False).send(prompt, agent)
            assert turn.reply, turn.problem or turn.question
            answer = re.sub(r"\[\d+\]", "", without_citations(turn.answer))
            right = [holds(answer, each["answer"]) for each in three]
            row = {"agent": agent, "asked": three, "answer": turn.answer, "right": right}
            row |= {"standing": turn.reply.standing, "seconds": turn.seconds}
            rows.append(row | {"usage": turn.usage.model_dump()})
            with options.results.open("a") as results:
                print(json.dumps(rows[-1]), file=results)
    right = {}
    for agent in AGENTS:
        own = [row for row in rows if row["agent"] == agent]
        right[agent] = [each for row in own for each in row["right"]]
        seconds = sum(row["seconds"] for row in own)
        print(f"{agent}: {sum(right[agent])} of {len(right[agent])} parts, in {seconds:.0f} s")
    missed = [new for old, new in zip(*right.values(), strict=False) if not old]
    print(f"Of the {len(missed)} parts that escalate misses, research has {sum(missed)} right.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions", type=Path, nargs="?")
    parser.add_argument("results", type=Path, nargs="?")
    parser.add_argument("--config", type=Path, default=Path(__file__).with_name("built_in.toml"))
    parser.add_argument("--limit", type=int, default=12)
    options = parser.parse_args()
    if options.questions and not options.results:
        parser.error("name a file for the results")
    with tempfile.TemporaryDirectory() as scratch:
        if options.questions:
            asyncio.run(on_the_built_in_model(options))
        else:
            os.environ["PONDER_HOME"] = os.environ["XDG_CACHE_HOME"] = scratch
            asyncio.run(on_a_scripted_provider(Path(scratch)))
