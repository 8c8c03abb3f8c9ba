import itertools
import json
import re
from collections import Counter

import pytest

from ponder.agents.patterns.reasoning.commands import steered
from ponder.agents.patterns.reasoning.thought import thought_of
from tests.support.landscape import Landscape, role_of
from tests.support.provider import told


@pytest.fixture
def searcher(provider, configure, start):
    """A session whose agent, `search`, has the given settings and works on the landscape."""
    provider.rule = Landscape()

    def searcher(more="", **settings):
        settings = {"max_depth": 3, "branching": 2, "beam_size": 2} | settings
        lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        configure("\n".join(['[agents.search]\nkind = "reasoning"', *lines, more]))
        session = start().session()
        session.switch_agent("search")
        return session

    return searcher


def thoughts(turn):
    return {
        thought_of(step).content: thought_of(step)
        for step in turn.steps.values()
        if step.kind == "thought"
    }


def path_of(turn, content):
    return next(step.path for step in turn.steps.values() if step.label == content)


def best_line(turn):
    return sorted(
        name for name, thought in thoughts(turn).items() if thought.best and not thought.is_answer
    )


def roles(provider):
    return Counter(map(role_of, provider.requests))


def requests_to(provider, role):
    return [request for request in provider.requests if role_of(request) == role]


def steer_live(session, steer):
    session.steer(steered(session.last, steer, session.team.agents))


async def steer_anew(session, turn, steer):
    return await session.rerun(turn, steered(turn, steer, session.team.agents))


def worded_reply(request):
    """Fills whichever shape of a search the request asks for in words."""
    text, count = told(request), next(_numbers)
    if batch := re.search(r"Rate each of the (\d+)", text):
        return json.dumps({"ratings": [{"comment": "Fine", "rating": 7}] * int(batch[1])})
    if '"options"' in text:
        return json.dumps({"kind": "other"})
    if '"rating"' in text:
        return json.dumps({"comment": "Fine", "rating": 7})
    if '"steps"' in text:
        return json.dumps({"steps": [f"Step {count}.{n}" for n in range(3)]})
    return "The answer"


_numbers = itertools.count()
