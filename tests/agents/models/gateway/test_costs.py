"""The bill: what the provider reports, and what its prompt cache saves."""

import pytest

from ponder.agents.runtime.variables import Edit
from tests.support.config import STATED
from tests.support.protocols.anthropic_cache import CachingAnthropic
from tests.support.protocols.each import chat, only
from tests.support.protocols.openai import OpenAI
from tests.support.protocols.responses import Responses
from tests.support.provider import Say, considered, told
from tests.support.searches import worded_reply

SONNET = "claude-sonnet-5-5"


@only(OpenAI)
@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.5}, 0.5),
        ({"cost": {"total_cost": 0.25}}, 0.25),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.1),
        ({"cost": 0.1, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.1}}, 0.1),
        ({"cost": -1}, 0.0003),
        ({"cost": 0}, 0.0003),
    ],
)
async def test_a_reported_cost_comes_before_any_price(provider, connect, usage, cost):
    provider.script(m=Say("Hi", usage=usage))
    assert (await chat(connect(model="openrouter/m"))).usage.cost_usd == pytest.approx(cost)


@only(OpenAI)
async def test_a_reported_cost_counts_against_the_budget(provider, connect):
    provider.rule = lambda sent: Say("", calls=[("run_python", '{"code": "1"}')], usage={"cost": 3})
    more = '[agents.chat]\ntools = ["run_python"]'
    turn = await chat(connect(more, model="openrouter/m", price=None))
    assert (turn.question.kind, len(provider.requests)) == ("budget", 1)


@only(Responses)
async def test_cached_and_thinking_tokens_are_counted_priced_and_kept(provider, connect, start):
    provider.rule = lambda request: "Hi"
    session = connect(price={"input": 1, "output": 10, "cached_input": 0.1})
    for _ in range(2):
        turn = await chat(session)
    assert turn.usage.cost_usd == pytest.approx((40 + 6 + 200) / 1e6)
    usage = start().session(session.id).usage
    assert (usage.cached_tokens, usage.thinking_tokens) == (120, 10)


@pytest.fixture
def report(tmp_path):
    (path := tmp_path / "report.txt").write_text("".join(f"Line {n:06}.\n" for n in range(5700)))
    return path


def uncached(turn):
    """What the same tokens cost at Sonnet's plain prices."""
    return (turn.usage.input_tokens * 2 + turn.usage.output_tokens * 10) / 1e6


@only(CachingAnthropic)
@pytest.mark.parametrize("forest", [1, 3])
async def test_a_search_pays_for_a_long_file_once(provider, connect, report, forest):
    provider.rule = worded_reply
    session = connect(f"[agents.reason]\nforest_size = {forest}", name=SONNET, price=None)
    session.edit(Edit(target="variables", key="system_message", value="Be kind."))
    turn = await session.send("What stands out?", "reason", attach=[report])
    assert turn.status == "finished" and turn.usage.calls >= 9
    assert sum(not each.usage.cached_tokens for each in turn.charges.values()) == 1
    assert turn.usage.cost_usd < uncached(turn) / 4


@only(CachingAnthropic)
@pytest.mark.parametrize("agent", ["chat", "escalate"])
async def test_a_chat_keeps_its_file_cached_as_beliefs_and_variables_change(
    provider, connect, report, agent
):
    provider.rule = lambda request: "Yes" if agent == "chat" else considered("Yes", 9)
    more = f'[agents.{agent}]\nsystem_message = "The mood is ${{mood}}."'
    session = connect(more, name=SONNET, price=None)
    for number in range(10):
        session.edit(Edit(target="beliefs", key=f"fact{number}", value=number))
        session.edit(Edit(target="variables", key="mood", value=f"mood {number}"))
        turn = await session.send("And?", agent, attach=[] if number else [report])
        assert not number or turn.usage.cost_usd < uncached(turn) / 8
    assert "fact9: 9" in provider.told() and "The mood is mood 9." in provider.told()


@only(CachingAnthropic)
async def test_tool_rounds_read_the_rounds_before_from_the_cache(provider, connect):
    long_output = Say("", calls=[("run_python", '{"code": "print(\'x \' * 990)"}')])
    provider.script(**{SONNET: [long_output] * 3 + ["Done"]})
    turn = await chat(connect('[agents.chat]\ntools = ["run_python"]', name=SONNET))
    *_, before, last = (charge.usage for charge in turn.charges.values())
    assert last.cached_tokens == before.input_tokens


@only(OpenAI)
@pytest.mark.parametrize(
    ("model", "mark"),
    [
        ("openrouter/anthropic/claude-sonnet-5.5", "cache_control"),
        ("openai/gpt-6.2-sol", "prompt_cache_breakpoint"),
        ("openai/m", None),
    ],
)
async def test_only_those_that_need_marks_get_them(provider, connect, report, model, mark):
    provider.rule = lambda request: "Hi"
    await connect(model=model).send("And?", "chat", attach=[report])
    content = provider.requests[0]["messages"][-1]["content"]
    assert [mark in each for each in content] == [True, True] if mark else isinstance(content, str)


@only(OpenAI)
async def test_earlier_attempts_follow_what_the_tiers_share(provider, connect):
    provider.rule = lambda request: considered("Lima", 3)
    tiers = '[{ name = "basic", reasoning_effort = "low" }, "basic"]'
    await connect(f"{STATED}tiers = {tiers}").send("Where?")
    lower, upper = provider.requests
    assert lower["messages"][0] == upper["messages"][0] and "<attempt" in told(upper)
