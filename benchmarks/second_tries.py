"""What helps the built-in model on problems that its first rung got wrong.

    .venv/bin/python benchmarks/second_tries.py svamp.jsonl:100:100 gsm8k.jsonl:100:40

Each argument is a file, the rows to skip and the rows to try. The files take turns to give a wrong
answer. It shares the recordings of `ponder eval`, so it goes on where it was stopped.
"""

import argparse
import asyncio
from contextlib import closing
from itertools import chain, zip_longest
from pathlib import Path

from ponder.agents import Escalation, Pattern, Reply, Workspace
from ponder.agents.evaluation.budget import with_budget
from ponder.agents.evaluation.reading.layout import Layout
from ponder.agents.evaluation.reading.question_sets import read_questions
from ponder.agents.evaluation.recording import Recording
from ponder.agents.evaluation.runner import EvalRunner
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.parallel import at_once
from ponder.agents.text.answers.agreement import agree
from ponder.agents.text.answers.verdict import Verdict

PROBLEMS, SAMPLES = 20, 5


class Vote(Pattern):
    async def reply(self, turn):
        messages = turn.conversation("Work in short plain steps, and end with the result.")
        steps = [turn.step("sample", "call") for _ in range(SAMPLES)]
        calls = (step.call("basic", messages, sample=n) for n, step in enumerate(steps, 1))
        texts = [said.text for said in await at_once(calls)]

        def votes(text):
            return sum(agree(text, other, turn.prompt) is Verdict.RIGHT for other in texts)

        return Reply(text=max(texts, key=votes))


def questions_in(file):
    path, skip, limit = file.rsplit(":", 2)
    return read_questions(Path(path), Layout()).questions[int(skip) :][: int(limit)]


async def main(files, ways):
    config = Path(__file__).with_name("built_in.toml")
    reason = Workspace(config).config.team.agents["reason"]
    agents = {
        "first": Escalation(tiers=["basic"]),
        "think": Escalation(tiers=["advanced"]),
        "vote": Vote(),
        "search": reason.model_copy(update={"answer_model": "basic"}),
    }
    async with Workspace(config, agents=agents) as workspace:
        with closing(Recording(workspace.gateway)) as recording:

            async def results_of(agent, questions):
                runner = EvalRunner(
                    with_budget(workspace.config.team, 10_000, 1000), agent, recording
                )
                return await runner.run(questions, 4, lambda: None)

            firsts = [await results_of("first", questions_in(file)) for file in files]
            missed = [[each.question for each in first if not each.right] for first in firsts]
            wrong = list(filter(None, chain(*zip_longest(*missed))))[:PROBLEMS]
            for way in ways:
                results = await results_of(way, wrong)
                usage = Usage.total(each.turn.usage for each in results)
                read = usage.input_tokens - usage.cached_tokens
                print(
                    f"{way}: {sum(each.right for each in results)} of {len(wrong)} right. "
                    f"A problem took {usage.calls / len(wrong):.1f} calls, "
                    f"{read / len(wrong):.0f} new tokens read "
                    f"and {usage.output_tokens / len(wrong):.0f} written.",
                    flush=True,
                )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+")
parser.add_argument("--ways", nargs="+", default=["think", "vote", "search", "reason"])
asyncio.run(main(**vars(parser.parse_args())))
