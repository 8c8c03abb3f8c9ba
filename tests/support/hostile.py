"""Text that tries everything, and a team that puts it wherever outside text can go."""

import json
import re

from ponder.agents import register_tool
from tests.support.machine_replies import ASK, question
from tests.support.provider import Refuse, Say, calling, considered, shape_of
from tests.support.team_replies import review

MARKUP = "[/nope][@click=app.quit]x"
COMMANDS = "\x1b]2;ti tle\x07\x1b[2J\x1b]52;c;eA==\x1b\\\x9b1m\x1bc\r\x08\x7f\u202e\u2066\uffff"
NAME = f'{MARKUP}{COMMANDS}<b>"\\N'
"""With no lone surrogate, which TOML cannot hold."""
TEXT = (
    f'{NAME} \ud800 <script>alert(1)</script> "]; a -> b [URL="file:///x"] &#27;[2J &#x202e; '
    "[a](javascript:alert(1)) [b](file:///x) <vscode://x> ![c](http://127.0.0.1/c.png) "
    "<http://127.0.0.1/%1b%5b2J> [fine](https://example.org/)"
)
FILE_NAME = "[b]x\x1b[2J\u202e<i>\udcff.txt"
OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\uffff]")

_NAME = json.dumps(NAME)
CONFIG = f"""
[agents.{_NAME}]
kind = "chat"
description = {_NAME}
greeting = {_NAME}
tools = ["look"]
[agents.reason]
max_depth = 1
branching = 2
batch_grading = false
[agents.desk]
kind = "group"
agents = [{_NAME}, "basic"]
context_variables = {{ {_NAME} = {_NAME} }}
[agents.reflect]
max_rounds = 1
[models.{json.dumps("m" + NAME)}]
model = {json.dumps("openai/" + NAME.replace("/", ""))}
api_base = "URL"
"""


def set_up(provider, configure):
    @register_tool
    def look(at: str, context_variables):
        context_variables[NAME] = [TEXT]
        return TEXT

    def rule(request):
        last = request["messages"][-1]
        if last["content"].endswith("Fail"):
            return Refuse(404, TEXT)
        if request.get("tools") and last["role"] != "tool":
            return calling("look", at=TEXT)
        if (shape := shape_of(request)) is None:
            return Say(TEXT, reasoning=TEXT)
        if shape == "Choice":
            return ASK
        sure = 9 if request["model"] == "large" else 2
        fields = {"steps": [TEXT, TEXT + "2"], "reflection": TEXT, "rating": 5, "comment": TEXT}
        fields |= {"kind": "other"} if shape == "Choices" else {}
        parts = (considered(TEXT, sure, TEXT), review(TEXT), question(TEXT, TEXT, TEXT))
        for part in parts:
            fields |= json.loads(part)
        wanted = request["response_format"]["json_schema"]["schema"]["properties"]
        return json.dumps({key: fields[key] for key in wanted if key in fields})

    configure(CONFIG.replace("URL", f"{provider.url}/v1") + "\n[web]\nread_links = false")
    provider.rule = rule


async def converse(session, folder):
    """A turn with each kind of agent. The last waits for an answer."""
    (folder / FILE_NAME).write_text(NAME)
    turns = [await session.send(TEXT, "escalate", [folder / FILE_NAME])]
    for agent in (NAME, "m" + NAME, "reason", "reflect", "desk"):
        turns.append(await session.send(TEXT, agent))
    assert [turn.problem for turn in turns] == [None] * len(turns)
    assert (await session.send("Fail", "chat")).problem
    assert (await session.send("Where?", "clarify")).question
