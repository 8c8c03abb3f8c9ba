"""Times ponder's searches beside AG2's, against one loopback provider that takes 200 ms a call.

    .venv/bin/python benchmarks/search_speed.py [--runs N] [--ag2 PYTHON]

AG2 0.9.10 is installed into a throwaway environment, unless --ag2 names a Python that has it.
Each side warms up with one small search first, so start-up is excluded.
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from aiohttp import web

LATENCY = 0.2
QUESTION = "What is the expected maximum of three rolls of a six-sided die?"
WARM_UP = {"method": "beam_search", "beam_size": 3, "max_depth": 1}
SEARCHES = {
    "beam 3 × depth 3": {"method": "beam_search", "beam_size": 3, "max_depth": 3},
    "the same, batch grading": {"beam_size": 3, "max_depth": 3, "batch_grading": True},
    "dfs × depth 3": {"method": "dfs", "max_depth": 3},
    "mcts, 3 simulations": {"method": "mcts", "nsim": 3, "max_depth": 4},
    "forest of 3 dfs × depth 4": {"method": "dfs", "max_depth": 4, "forest_size": 3},
}


class Provider:
    """Gives both sides the same thoughts and ratings, each in its own format."""

    def __init__(self):
        self.calls = self.prompt_characters = 0
        self._serial = itertools.count()

    def _steps(self):
        return [f"Work out quantity {next(self._serial)} from the distribution" for _ in range(4)]

    def _reply(self, body):
        system, task = body["messages"][0]["content"], body["messages"][-1]["content"]
        shape = body.get("response_format", {}).get("json_schema", {}).get("name")
        ratings = [{"comment": "Sound and useful.", "rating": 5 + n % 5} for n in range(12)]
        if shape == "Thoughts":
            return json.dumps({"reflection": "Sound.", "steps": self._steps(), "finished": False})
        if shape == "Ratings":
            return json.dumps({"ratings": ratings[: len(re.findall(r"Candidate \d+", task))]})
        if shape == "Rating":
            return json.dumps(ratings[self.calls % 5])
        if "Possible Options" in system:
            options = (f"Option {n}: {step}" for n, step in enumerate(self._steps(), 1))
            return "REFLECTION:\nSound.\n\n**Possible Options:**\n" + "\n".join(options)
        if "each option" in system:
            return "\n".join(f"Option {n}: Sound and useful.\nRating: {4 + n}" for n in range(1, 5))
        if "Please rate" in system:
            return f"Rating: {5 + self.calls % 5}\nSound and useful."
        return "The expected maximum is 119/24, about 4.96."

    async def complete(self, request):
        body = await request.json()
        self.calls += 1
        self.prompt_characters += sum(len(message["content"]) for message in body["messages"])
        self.prompt_characters += len(json.dumps(body.get("response_format", "")).strip('"'))
        message = {"role": "assistant", "content": self._reply(body)}
        await asyncio.sleep(LATENCY)
        head = {"id": "c", "created": 1, "model": "bench"}
        usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
        if not body.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            return web.json_response(
                head | usage | {"object": "chat.completion", "choices": [choice]}
            )
        chunks = [
            {"choices": [{"index": 0, "delta": message}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
            {"choices": []} | usage,
        ]
        events = [json.dumps(head | {"object": "chat.completion.chunk"} | each) for each in chunks]
        text = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
        return web.Response(text=text, content_type="text/event-stream")


# Each worker reads one search's settings a line, runs it, and prints the seconds that it took.
AG2_WORKER = """
import contextlib, io, json, logging, sys, time
from autogen.agents.experimental import ReasoningAgent
logging.disable(logging.INFO)
url, question = sys.argv[1:]
model = {"model": "bench", "base_url": url, "api_key": "none", "price": [0, 0]}
for line in sys.stdin:
    config = {"config_list": [model], "cache_seed": None}
    agent = ReasoningAgent(name="r", llm_config=config, reason_config=json.loads(line), silent=True)
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        assert "119/24" in agent.generate_reply([{"role": "user", "content": question}])
        seconds = time.perf_counter() - start
    print(seconds, flush=True)
"""
PONDER_WORKER = """
import asyncio, json, sys, time
from ponder.agents import Workspace
async def main():
    async with Workspace() as workspace:
        while line := await asyncio.to_thread(sys.stdin.readline):
            session = workspace.session()
            session.options = {"search": json.loads(line)}
            start = time.perf_counter()
            turn = await session.send(sys.argv[2], "search")
            assert "119/24" in turn.answer and not turn.notices, turn
            print(time.perf_counter() - start, flush=True)
asyncio.run(main())
"""


async def measure(pythons, runs, home):
    provider, app = Provider(), web.Application()
    app.router.add_post("/v1/chat/completions", provider.complete)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    (home / "config.toml").write_text(
        f'[models.basic]\nmodel = "openai/bench"\napi_base = "{url}"\n'
        '[agents.search]\nkind = "reasoning"\n'
    )

    async def run(worker, settings):
        provider.calls = provider.prompt_characters = 0
        worker.stdin.write(json.dumps(settings).encode() + b"\n")
        return float(await worker.stdout.readline()), provider.calls, provider.prompt_characters

    workers = []
    for python, code in zip(pythons, (AG2_WORKER, PONDER_WORKER), strict=True):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        environment = os.environ | {"PONDER_HOME": str(home)}
        workers.append(
            await asyncio.create_subprocess_exec(
                python, "-P", "-c", code, url, QUESTION, env=environment, **pipes
            )
        )
        await run(workers[-1], WARM_UP)

    print("| search | seconds, AG2 : ponder | faster by | calls | prompt characters |")
    for name, settings in SEARCHES.items():
        results = [[await run(worker, settings) for worker in workers] for _ in range(runs)]
        theirs, ours = (
            [statistics.median(c) for c in zip(*side, strict=True)]
            for side in zip(*results, strict=True)
        )
        print(
            f"| {name} | {theirs[0]:.2f} : {ours[0]:.2f} | {theirs[0] / ours[0]:.1f}× "
            f"| {theirs[1]:.0f} : {ours[1]:.0f} | {theirs[2]:,.0f} : {ours[2]:,.0f} |"
        )
    for worker in workers:
        worker.stdin.close()
        await worker.wait()
    await runner.cleanup()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--ag2", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ag2 = options.ag2 or f"{folder}/ag2/bin/python"
        if not options.ag2:
            subprocess.run([sys.executable, "-m", "venv", f"{folder}/ag2"], check=True)
            subprocess.run([ag2, "-m", "pip", "install", "-q", "ag2[openai]==0.9.10"], check=True)
        asyncio.run(measure((ag2, sys.executable), options.runs, Path(folder)))


if __name__ == "__main__":
    main()
