import json
import runpy
from datetime import date

import pytest

from ponder.agents import Workspace
from tests.support.config import MODELS
from tests.support.paths import ROOT
from tests.support.provider import calling, shape_of
from tests.support.team_replies import next_question, obliging

EXAMPLES = ROOT / "examples"


@pytest.fixture
def example(provider):
    models = {
        role: {"model": f"openai/{MODELS[role]}", "api_base": provider.url} for role in MODELS
    }
    return lambda name: Workspace(EXAMPLES / name, models=models)


@pytest.mark.parametrize("name", [path.name for path in sorted(EXAMPLES.glob("*.toml"))])
async def test_each_config_runs_to_an_answer(provider, example, name):
    provider.rule = lambda request: (
        next_question(f"Question {len(provider.requests)}?")
        if shape_of(request) == "Question"
        else '{"answer": "Text"}'
        if shape_of(request) == "Ballot"
        else obliging(request)
    )
    async with example(name) as workspace:
        session = workspace.session()
        turn = await session.send("Help")
        while turn.question:
            turn = await session.answer("So")
    assert (turn.answer, turn.reply.outcome, turn.notices) == ("Text", "done", [])
    assert len(turn.exchanges) == 6 * (name == "medical_intake.toml")


async def test_a_plugins_tool_and_pattern_are_used(provider, example):
    provider.script(middle=[calling("today"), "Soon"], small="Yes", large="No")
    async with example("additions.toml") as workspace:
        session = workspace.session()
        assert str(date.today().year) in (await session.send("When?")).asides[0].text
        turn = await session.send("Sure?", "panel")
    assert turn.answer == "**basic**: Yes\n\n**advanced**: No"


async def test_the_team_built_by_hand_escalates_as_its_source_does(provider, configure, capsys):
    provider.script(
        small=[
            calling("take_question", question="Hard?"),
            calling("submit", answer="a", confidence=3, doubt="Too deep"),
            "It is c.",
        ],
        middle=calling("submit", answer="b", confidence=7, doubt="Unproven"),
        large=[calling("submit", answer="c", confidence=n) for n in (85, "high", 9)],
    )
    assert await runpy.run_path(str(EXAMPLES / "escalation_by_hand.py"))["main"]("Hard?") == 0
    order, variables = capsys.readouterr().out.split("It is c.")
    assert order.split() == [
        f"{name}_agent" for name in ("triage", "basic", "intermediate", "advanced", "triage")
    ]
    assert json.loads(variables) == {
        "basic_agent_confidence": 3,
        "intermediate_agent_confidence": 7,
        "advanced_agent_confidence": 9,
        "escalation_count": 2,
        "last_escalation_reason": "Unproven",
        "last_escalating_agent": "intermediate_agent",
        "current_question": "Hard?",
        "team_speaker": "triage_agent",
    }


async def test_a_plugins_check_is_used_by_the_ladder_and_by_reflect(provider, example):
    broken, whole = (f"```json\n{text}\n```" for text in ("{'a': 1}", '{"a": 1}'))
    provider.script(
        small=f"[sure 9, code]\n{broken}", middle=[f"[sure 9, code]\n{whole}", broken, whole]
    )
    provider.script(small="the quotes")  # On what the second tier contradicts it.
    provider.otherwise = lambda request: '{"critique": "Fine", "approved": true}'
    async with example("json_check.toml") as workspace:
        climbed = await workspace.session().send("An object?", "escalate")
        revised = await workspace.session().send("An object?", "reflect")
    assert (climbed.answer, revised.answer) == (whole, whole)
    assert climbed.asides[0].note.startswith("Its JSON does not parse")
    assert revised.variables["last_critique"] == climbed.asides[0].note
