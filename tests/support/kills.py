"""Kills ponder at seeded points in every kind of agent, and checks what is left.

    .venv/bin/python -m tests.support.kills 100

A point is an event, or a statement sent to SQLite, so some fall within a transaction.
"""

import asyncio
import itertools
import os
import random
import signal
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

from ponder.agents import Workspace
from ponder.agents.models.gateway import litellm_loader
from ponder.agents.store.database import Store
from tests.support.every_agent import AGENTS, CONFIG, finish, reply_to
from tests.support.provider import Provider

PROMPT = "How far is the old harbour?"


def in_a_process(work):
    """Forked, so that litellm is loaded only once. Returns its exit code."""
    if (pid := os.fork()) == 0:
        try:
            asyncio.run(work())
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def run(home, agent, kill_at=None):
    """Start the turn or go on with it. Each point that it passes is noted in a file."""

    async def work():
        points = itertools.count()
        with (home / "points").open("w", buffering=1) as log:

            def passes(point):
                print(point, file=log)
                if next(points) == kill_at:
                    os.kill(os.getpid(), signal.SIGKILL)

            async with Workspace() as workspace:
                stored = workspace.store.sessions()
                session = workspace.session(stored[0].id if stored else None)
                session.subscribe(lambda e: passes(e.type + "*" * getattr(e, "replayed", False)))
                workspace.store._db.set_trace_callback(lambda statement: passes("sql"))
                if not stored:
                    await session.send(PROMPT, agent)
                await finish(session)

    code = in_a_process(work)
    return code, (home / "points").read_text().split()


def stored():
    """The turn if there is one, and how many calls its journal holds."""
    with closing(Store()) as store:
        assert store._db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        if not (sessions := store.sessions()):
            return None, 0
        turn = store.turn(sessions[0].head)
        return turn, sum(bool(entry.charges) for entry in store.journal(turn.id))


def gist(turn):
    steps = {path: (step.label, step.text, step.score) for path, step in turn.steps.items()}
    return turn.prompt, turn.reply, turn.variables, turn.beliefs, steps


def main(count):
    litellm_loader.start_loading(rehearse=True).result()
    provider, rng, whole = Provider(), random.Random(0), {}
    provider.otherwise = reply_to
    folder = tempfile.TemporaryDirectory()

    def new_home():
        home = Path(tempfile.mkdtemp(dir=folder.name))
        os.environ["PONDER_HOME"] = str(home)
        model = '[models.{0}]\nmodel = "openai/{0}"\napi_base = "{1}/v1"\n'
        roles = (model.format(role, provider.url) for role in ("basic", "advanced"))
        (home / "config.toml").write_text(CONFIG + "".join(roles))
        return home

    for agent in itertools.islice(itertools.cycle(AGENTS), count):
        if agent not in whole:
            code, points = run(new_home(), agent)
            assert code == 0
            whole[agent] = (*stored(), len(points))
        expected, calls, length = whole[agent]
        code = 0
        while code == 0:  # The number of points varies with timing, so a run may end too soon.
            home, point = new_home(), rng.randrange(length)
            code, points = run(home, agent, point)
        turn, kept = stored()
        print(f"{agent}: killed at {point} of {length}, with {kept} of {calls} calls kept")
        assert code == -signal.SIGKILL
        assert turn.prompt == PROMPT if turn else "turn_started" not in points
        assert kept >= points.count("charged") - 1  # The kill may fall within a call's own write.
        code, points = run(home, agent)
        assert code == 0
        assert points.count("charged") == calls - kept
        assert gist(stored()[0]) == gist(expected)
    print(f"All {count} resumed to the same result.")


if __name__ == "__main__":
    main(int(sys.argv[1]))
