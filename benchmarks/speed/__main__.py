"""ponder's speed, beside a bare Textual app and the best peers, in one run.

    make bench [ARGS="launch stream"]

It needs tmux, and installs Elia, parllama, llm and the LiteLLM proxy in the temporary folder.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import serving
from apps import NEWEST, PONDER, Apps
from pane import time_until, tmux
from provider import FIRST, LAST, Provider

RUNS = 7
BARE_CALL = """
import litellm, os
asked = {"messages": [{"role": "user", "content": "hi"}], "stream": True}
for chunk in litellm.completion("openai/mock", api_base=os.environ["OPENAI_BASE_URL"], **asked):
    print(chunk.choices[0].delta.content or "", end="")
"""


def show(what, ours, unit, beside=None, other=""):
    ratio = f"{ours / beside:6.2f}x {other} ({beside:.3g} {unit})" if beside else ""
    print(f"{what:<50}{ours:>7.3g} {unit:<3}{ratio}", flush=True)


def in_turn(*measures, runs=RUNS):
    """The median of each. They take turns, so that a slow spell of the machine hits them alike."""
    return map(median, zip(*([each() for each in measures] for _ in range(runs)), strict=True))


def launch_of(app, *flags):
    def measure():
        pane, seconds = app.start(*flags)
        with pane:
            return seconds + (pane.see(NEWEST) if flags and NEWEST not in pane.screen else 0)

    return measure


def submit(pane, text):
    provider.began = provider.ended = None
    pane.press("-l", text)
    pane.see(text)
    time.sleep(0.3)


def streamed(app, shape, tokens, *flags, rate=200):
    """The CPU, the lag behind the last token, the median echo of a key, and the megabytes."""
    with app.start(*flags)[0] as pane:
        submit(pane, "hello")  # So that nothing is still to be loaded.
        pane.answer_to("Enter", FIRST)
        pane.settle()
        submit(pane, f"send-{shape}-{tokens}-{rate}")
        cpu, echoes = pane.cpu, []
        pane.press("Enter")
        time_until(lambda: provider.began)
        for number, key in enumerate("¶§¤¢£", 1):
            time.sleep(max(provider.began + tokens / rate * number / 6 - time.monotonic(), 0))
            echoes.append(pane.answer_to(key, key, 4))
        while provider.ended is None:
            time.sleep(0.002)
        lag = pane.see(LAST)
        lag = time.monotonic() - provider.ended if lag < 60 else lag
        return pane.cpu - cpu, lag, median(echoes), pane.megabytes


def launch():
    launches = map(launch_of, [apps.ponder(), apps.bare(), apps.elia()])
    ours, bare, elia = in_turn(*launches, runs=3 * RUNS)
    show("launch until a typed key shows", ours, "s", bare, "the bare app")
    show("", ours, "s", elia, "Elia")


def warm():
    firsts, waits = [], []
    for _ in range(3):
        with apps.ponder().start()[0] as pane:
            while time.monotonic() - pane.started < 6:
                waits.append(pane.answer_to("¶", "¶"))
                waits.append(pane.answer_to("BSpace", "Ask anything"))
                time.sleep(0.05)
            pane.settle()
            submit(pane, "hello")
            firsts.append(pane.answer_to("Enter", FIRST))
    show(f"slowest of {len(waits)} keys while litellm loads", max(waits), "s")
    show("Enter to the first token, once it has", median(firsts), "s")


def stream():
    ours, peer = (streamed(app, "prose", 4000) for app in (apps.ponder(), apps.parllama()))
    names = ["CPU for 4,000 tokens", "lag behind the last token", "key echo meanwhile"]
    for name, own, theirs in zip(names, ours, peer, strict=False):
        show(name, own, "s", theirs, "parllama")


def long_reply():
    for shape in ("prose", "code", "table"):
        short, long = (streamed(apps.ponder(), shape, n, rate=1000)[0] for n in (4000, 40_000))
        show(f"CPU for 40,000 tokens of {shape}", long, "s", short, "4,000")


def long_session():
    few, some, many = (apps.ponder(count) for count in (200, 2000, 20_000))
    opening = [launch_of(app, "--continue") for app in (few, some, many)]
    empty, *opened = in_turn(launch_of(apps.ponder()), *opening)
    show("open 2,000 messages", opened[1], "s", empty, "an empty launch")
    show("open 20,000 messages", opened[2], "s", opened[0], "200")

    def cpu_of(pane, act):
        pane.settle()
        cpu = pane.cpu
        for number in range(40):
            act(number)
            time.sleep(0.1)
        pane.settle()
        return pane.cpu - cpu

    def handled(app):
        with app.start("--continue")[0] as pane:
            scrolling = cpu_of(pane, lambda number: pane.press("PPage"))
            resizing = cpu_of(pane, lambda number: pane.resize(101 + number))
        cpu, _, _, megabytes = streamed(app, "prose", 4000, "--continue")
        return scrolling, resizing, cpu, megabytes

    names = ["CPU to scroll 40 pages", "CPU for 40 resizes", "CPU for 4,000 tokens", "memory"]
    for name, short, long in zip(names, handled(few), handled(many), strict=True):
        show(f"{name}, 20,000 messages", long, "MB" if name == "memory" else "s", short, "200")


def save():
    app = apps.ponder(6000)

    def saved(ending):
        with app.start("--continue")[0] as pane:
            pane.settle()
            pane.press("C-u")  # A slow launch may have been sent its first key twice.
            submit(pane, f"/save {ending}")
            cpu, waits, megabytes = pane.cpu, [], []
            pane.press("Enter")
            while not any(Path(app.environment["HOME"]).glob(f"ponder-*{ending}")):
                waits.append(pane.answer_to("§", "§"))
                megabytes.append(pane.megabytes)
                pane.press("BSpace")
                time_until(lambda: "§" not in pane.screen)
                time.sleep(0.1)
            return max(waits), pane.cpu - cpu, max(megabytes)

    names = {"longest wait of a key": "s", "CPU": "s", "memory": "MB"}
    for name, markdown, html in zip(names, saved(".md"), saved(".html"), strict=True):
        show(f"/save of 3,000 turns, {name}", markdown, names[name], html, "HTML")


def many_sessions():
    def browsing(app):
        def measure():
            with app.start()[0] as pane:
                pane.settle()
                return pane.answer_to("F7", NEWEST)

        return measure

    both = apps.ponder(2, sessions=5000), apps.ponder(2, sessions=200)
    many, few = in_turn(*map(launch_of, both))
    show("launch with 5,000 sessions", many, "s", few, "200")
    many, few = in_turn(*map(browsing, both), runs=3)
    show("open the browser on 5,000 sessions", many, "s", few, "200")


def ask():
    environment = apps.ponder().environment

    def timed(*command):
        start = time.monotonic()
        done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
        assert FIRST in done.stdout, done.stderr
        return time.monotonic() - start

    ours, bare = in_turn(
        lambda: timed(PONDER, "ask", "--agent", "chat", "hi"),
        lambda: timed(sys.executable, "-c", BARE_CALL),
        runs=5,
    )
    show("ask, exit included", ours, "s", bare, "a bare litellm script")


def serve():
    serving.requests_a_second(apps.ponder().environment, show, in_turn)


def serve_streams():
    serving.streams_at_once(apps.ponder().environment, show)


def serve_memory():
    serving.memory(apps.ponder().environment, show)


def served_ask():
    serving.ask(apps.ponder().environment, show, in_turn)


def idle():
    with apps.ponder(200).start("--continue")[0] as pane:
        submit(pane, "hello")
        pane.answer_to("Enter", FIRST)
        pane.settle()
        cpu = pane.cpu
        time.sleep(20)
        show("share of a core when idle", (pane.cpu - cpu) / 20 * 100, "%")


def runtime():
    command = [sys.executable, Path(__file__).with_name("runtime.py")]
    printed = subprocess.check_output(command, env=apps.ponder().environment)
    show("the runtime's own CPU for a call", float(printed), "ms")


ALL = [launch, warm, stream, long_reply, long_session, save, many_sessions, ask, idle]
ALL += [runtime, serve, serve_streams, serve_memory, served_ask]
MEASURES = {measure.__name__: measure for measure in ALL}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help=f"of {', '.join(MEASURES)}; all by default")
chosen = parser.parse_args().names or MEASURES
if unknown := set(chosen) - set(MEASURES):
    parser.error(f"there is no measure named {', '.join(unknown)}")
with tempfile.TemporaryDirectory() as folder:
    provider = Provider()
    apps = Apps(folder, provider.url)
    try:
        for name in chosen:
            MEASURES[name]()
    finally:
        tmux("kill-server")
