"""The built-in model through ponder, beside a bare llama.cpp server with and without drafting.

    .venv/bin/python benchmarks/built_in_speed.py

It takes about five minutes, needs Linux, and expects the model to have been fetched.
"""

import asyncio
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil

from ponder.agents import Workspace
from ponder.agents.models.local.catalog import SMOLLM3, file_of

TOKENS = 120
FILE = file_of(SMOLLM3.model).path
CODE = "".join(
    f"def get_{n}(row):\n    return row['{n}'].strip()\n\n" for n in ("a", "b", "c", "d", "e", "f")
)
PROMPTS = {
    "prose": "Explain at length why the sky is blue.",
    "a sum": "What do 14 pens at $3 and 9 pads at $5 a day come to in 4 weeks? Show each step.",
    "an edit": f"Repeat this code with row renamed to record:\n\n{CODE}",
}
BARE = """
import os, sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.port, params.n_ctx, params.verbosity = sys.argv[1], 0, 8192, 1
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = len(os.sched_getaffinity(0))
if sys.argv[2:]:
    params.speculative.types = [getattr(xllamacpp.common_speculative_type, sys.argv[2])]
print((server := xllamacpp.Server(params)).listening_address, flush=True)
sys.stdin.read()
"""


def start_bare(stack, *drafting):
    command = [sys.executable, "-c", BARE, FILE, *drafting]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = stack.enter_context(subprocess.Popen(command, **pipes))
    stack.callback(process.kill)
    process.url = process.stdout.readline().strip()
    return process


def bare_speed(server, prompt):
    request = {"messages": [{"role": "user", "content": prompt}], "max_tokens": TOKENS}
    request |= {"temperature": 0, "chat_template_kwargs": {"enable_thinking": False}}
    reply = httpx.post(
        f"{server.url}/v1/chat/completions", json=request, timeout=600, trust_env=False
    )
    return reply.json()["timings"]["predicted_per_second"]


async def own_speed(session, prompt):
    times = []
    session.subscribe(lambda event: event.type == "delta" and times.append(time.monotonic()))
    turn = await session.send(prompt, "chat")
    return (turn.usage.output_tokens - 1) / (times[-1] - times[0])


def peak_over_file(pid):
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(kilobytes) * 1024 / FILE.stat().st_size


async def main():
    models = {"basic": {"model": SMOLLM3.model.model, "max_tokens": TOKENS}}
    with ExitStack() as stack:
        bare = start_bare(stack)
        drafting = start_bare(stack, "COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE")
        async with Workspace(models=models) as workspace:
            for kind, prompt in PROMPTS.items():
                session = workspace.session(save=False)
                ours = await own_speed(session, prompt)
                plain, drafted = (bare_speed(server, prompt) for server in (bare, drafting))
                print(
                    f"{kind}: {ours:.1f} tokens a second, {ours / plain:.2f}x the bare server. "
                    f"With n-gram drafting, that runs at {drafted / plain:.2f}x."
                )
            usage = (await session.send("Thanks. Say OK.", "chat")).usage
            read = usage.input_tokens - usage.cached_tokens
            print(f"A follow-up read {read} of its {usage.input_tokens} tokens.")
            [own] = {each.pid for each in psutil.Process().children()} - {bare.pid, drafting.pid}
            ours, plain = peak_over_file(own), peak_over_file(bare.pid)
            print(f"Peak memory: {ours:.2f}x the file. The bare server's: {plain:.2f}x.")


asyncio.run(main())
