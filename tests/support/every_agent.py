"""An agent of every kind, and a model whose reply depends on nothing but the request."""

import json
import random

from ponder.agents.models.briefing import briefing
from tests.support.provider import calling, told

AGENTS = [
    "chat",
    "escalate",
    "reason",
    "explore",
    "clarify",
    "reflect",
    "troubleshoot",
    "panel",
    "research",
]
CONFIG = """
[agents.chat]
tools = ["run_python"]
[agents.escalate]
confidence = ["stated", "agreement"]
[agents.explore]
kind = "reasoning"
method = "mcts"
max_depth = 2
branching = 2
[agents.panel]
kind = "group"
agents = [{ name = "basic" }, { name = "advanced" }]
after_work = "end"
max_rounds = 3
"""


def reply_to(request):
    briefed = briefing(with_setting=True, may_offer_facts=False)
    rng = random.Random(request["model"] + told(request).replace(f"{briefed}\n\n", ""))
    if schema := request.get("response_format", {}).get("json_schema", {}).get("schema"):
        return json.dumps(_filled(schema, schema.get("$defs", {}), rng))
    tools = [tool["function"]["name"] for tool in request.get("tools", ())]
    if "run_python" in tools and request["messages"][-1]["role"] != "tool":
        return calling("run_python", code="print(6 * 7)")
    return _words(rng)


async def finish(session):
    """Go on with the last turn, whatever it waits for."""
    while (turn := session.last).status != "finished":
        assert turn.problem is None, turn.problem
        if turn.question is None:
            await session.resume()
        else:
            await session.answer("yes" if turn.question.is_approval else "In Lisbon")
    return turn


def _words(rng):
    return " ".join(rng.choices(["red", "green", "stone", "river", "slow", "seven", "lamp"], k=6))


def _filled(schema, named, rng):
    match schema:
        case {"$ref": ref}:
            return _filled(named[ref.rpartition("/")[2]], named, rng)
        case {"anyOf": kinds}:
            return _filled(rng.choice(kinds), named, rng)
        case {"enum": choices}:
            return rng.choice(choices)
        case {"const": only}:
            return only
        case {"properties": fields}:
            # One would end a climb, and the other start a program that hears nothing of the talk.
            wanted = (name for name in fields if name not in ("needs_access", "sum"))
            return {name: _filled(fields[name], named, rng) for name in wanted}
        case {"type": "array"}:
            count = min(max(schema.get("minItems", 0), 2), schema.get("maxItems", 99))
            return [_filled(schema["items"], named, rng) for _ in range(count)]
        case {"type": "integer" | "number"}:
            return rng.randint(schema.get("minimum", 1), min(schema.get("maximum", 7), 7))
        case {"type": "boolean"}:
            return rng.random() < 0.3
        case {"type": "null"}:
            return None
    return _words(rng)
