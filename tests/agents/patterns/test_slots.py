"""Any agent fits any slot."""

import json
import subprocess

import pytest

from tests.support.machine_replies import ASK, FINISH, question
from tests.support.paths import PONDER
from tests.support.team_replies import obliging

KINDS = {
    "chat": "",
    "escalation": 'tiers = ["basic"]',
    "state_machine": "",
    "reasoning": "max_depth = 1",
    "reflection": "",
    "nested": 'chats = [{ name = "one" }]',
    "group": 'agents = ["basic"]',
}
SLOTS = {
    "tier": ("escalation", 'tiers = ["inner"]'),
    "writer": ("reflection", 'writer = "inner"'),
    "critic": ("reflection", 'critic = "inner"'),
    "inner chat": ("nested", 'chats = [{ name = "a", recipient = "inner" }]'),
    "member": ("group", 'agents = [{ name = "advanced", after_work = "inner" }, "inner"]'),
    "answer": ("state_machine", 'answer_agent = "inner"'),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("slot", SLOTS)
async def test_each_kind_fills_each_slot(provider, team, slot, kind):
    provider.rule = obliging
    outer, keys = SLOTS[slot]
    inner = f'[agents.inner]\nkind = "{kind}"\nsystem_message = "I am inner"\n{KINDS[kind]}'
    session = team(outer, f"{keys}\n{inner}")
    turn = await session.send("The request")
    assert (turn.status, turn.answer, turn.reply.outcome) == ("finished", "Text", "done")
    calls = len(provider.requests)
    own = [text for text in map(provider.told, range(calls)) if "I am inner" in text]
    assert own and all("The request" in text for text in own)
    assert (await session.resume()).answer == "Text" and len(provider.requests) == calls


def test_a_question_from_three_levels_down_survives_a_restart(provider, configure, ponder):
    configure("""default_agent = "desk"
[agents.desk]
kind = "group"
agents = ["office"]
[agents.office]
kind = "nested"
chats = [{ name = "a", recipient = "reflect" }]
[agents.reflect]
writer = "clarify"
""")
    provider.script(middle=[ASK, question("Which city?", "city", "Rome"), FINISH])
    first = ponder("ask", "--json", "How far?")
    assert (first.code, first.json["question"]["text"]) == (3, "Which city?")
    provider.rule = lambda request: None if len(provider.requests) == 3 else obliging(request)
    command = [PONDER, "ask", "--json", "--session", first.json["session"], "Rome"]
    done = subprocess.run(command, capture_output=True, input=b"")
    code, result = done.returncode, json.loads(done.stdout)
    assert (code, result["answer"], result["beliefs"]) == (0, "Text", {"city": "Rome"})
    assert result["usage"]["calls"] == len(provider.requests) == 6
    assert all("Rome" in provider.told(call) for call in range(2, 6))
