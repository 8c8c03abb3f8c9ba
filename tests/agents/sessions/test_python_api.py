import json
import subprocess
from contextlib import aclosing

import pytest

import ponder.agents
from ponder.agents import BadInput, Chat, Reflection, Workspace
from tests.support.paths import PONDER
from tests.support.provider import Say, asking, considered
from tests.support.team_replies import APPROVED
from tests.support.waiting import until


async def test_a_team_is_built_in_python_with_no_config(provider):
    provider.script(own=["Draft", APPROVED])
    async with Workspace(
        models={"basic": {"model": "openai/own", "api_base": provider.url}},
        agents={"the poet": Chat(system_message="Rhyme"), "editor": Reflection(writer="the poet")},
    ) as workspace:
        turn = await workspace.session().send("Write", "editor")
    assert (turn.answer, turn.reply.by) == ("Draft", "the poet")


async def test_events_are_streamed_and_questions_answered(provider, session):
    provider.script(small=[asking("Which?"), considered("That one", 9)])
    events = [event async for event in session.stream(session.send("Pick"))]
    assert (events[0].type, events[-1].question.text) == ("turn_started", "Which?")
    events = [event async for event in session.stream(session.answer("Left"))]
    assert "".join(event.text for event in events if event.type == "delta") == "That one"
    with pytest.raises(BadInput):
        await anext(session.stream(session.answer("Again")))


async def test_leaving_the_stream_stops_the_turn(provider, session):
    provider.script(middle=Say("One two", hold_at=" two"))
    async with aclosing(session.stream(session.send("Count", "chat"))) as events:
        async for event in events:
            if event.type == "delta":
                break
    assert (session.last.status, session.last.answer) == ("stopped", "One")
    await until(provider.hung_up.is_set)


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("\nimport no_such_module", "line 2: ModuleNotFoundError"),
        ("\n\ndef (", "line 3: SyntaxError"),
        ("from ponder.agents import *\nregister_pattern('chat')", "line 2: register_pattern needs"),
    ],
)
def test_a_faulty_plugin_is_named_with_its_line(configure, start, home, source, complaint):
    (home / "mine.py").write_text(source)
    configure('plugins = ["mine.py"]')
    with pytest.raises(BadInput, match=rf"mine\.py, {complaint}"):
        start()


def test_every_exported_name_is_documented(request):
    page = (request.config.rootpath / "docs/python.md").read_text()
    for name in ponder.agents.__all__:
        assert getattr(ponder.agents, name).__name__ == name and f"`{name}" in page


@pytest.mark.parametrize(("body", "complaint"), [("{}['x']", "KeyError"), ("'x'", "not a Reply")])
def test_a_plugins_bug_fails_the_turn_and_its_prints_stay_out_of_the_json(
    configure, home, body, complaint
):
    (home / "mine.py").write_text(
        "from ponder.agents import *\n@register_pattern('odd')\nclass Odd(Pattern):\n"
        f"    async def reply(self, turn):\n        print('debug')\n        return {body}"
    )
    configure('plugins = "mine.py"\n[agents.odd]\nkind = "odd"')
    command = [PONDER, "ask", "--json", "--agent", "odd", "Go"]
    done = subprocess.run(command, capture_output=True, input=b"")
    assert done.returncode == 1 and complaint in json.loads(done.stdout)["error"]


async def test_a_local_model_takes_its_default_for_a_setting_that_is_none():
    table = {"model": "local/HuggingFaceTB/SmolLM3-3B", "context_window": None, "max_tokens": 50}
    async with Workspace(models={"basic": table}) as workspace:
        model = workspace.config.team.models["basic"]
    assert (model.context_window, model.max_tokens) == (8192, 50)
