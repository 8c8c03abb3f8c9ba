"""Tools on every kind of agent, and what becomes of what they find."""

import asyncio
import json
import re
import threading

import pytest

from ponder.agents import Chat, Failure, Pattern, Reply, ToolContext, register_tool
from tests.support.every_agent import finish, reply_to
from tests.support.provider import Say, calling, considered, shape_of, told
from tests.support.waiting import until


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


@pytest.fixture
def runs():
    """Registers a tool that only reads and one that does not, and lists their calls."""
    runs = []

    @register_tool(reads_only=True)
    def look(city: str):
        runs.append("look")
        return f"It rains in {city}."

    @register_tool
    def book():
        runs.append("book")
        return "Booked."

    return runs


LOOK = calling("look", city="Lima")
KINDS = {
    "escalation": 'tiers = ["basic", "advanced"]',
    "reasoning": "max_depth = 2\nbranching = 2\nforest_size = 2",
    "state_machine": "",
    "reflection": "",
    "nested": 'chats = [{ name = "a" }, { name = "b", prerequisites = [] }]',
    "group": 'agents = ["basic"]',
}


@pytest.mark.parametrize("kind", KINDS)
async def test_every_kind_has_tools_and_fetches_nothing_twice(provider, team, runs, kind):
    def reply(request):
        if "look" in offered(request) and request["messages"][-1]["role"] != "tool":
            return LOOK
        if shape_of(request) == "ConsideredResponse":
            return considered("Rain", 5)
        return "Rain" if "tools" in request else reply_to(request)  # No JSON: it is asked again.

    provider.otherwise = reply
    session = team(kind, f'tools = ["look"]\n{KINDS[kind]}')
    await session.send("Weather?")
    await finish(session)
    assert runs == ["look"] and "It rains in Lima." in provider.told()


async def test_a_plugins_agent_has_them_too(provider, start, runs):
    class Mine(Pattern):
        async def reply(self, turn):
            return Reply(text=(await turn.call("basic", turn.conversation())).text)

    provider.script(small=[LOOK, "Rain"])
    session = start(agents={"mine": Mine(tools=["look"])}).session()
    assert (await session.send("Weather?", "mine")).answer == "Rain" and runs == ["look"]


@pytest.mark.parametrize("signal", ["stated", "logprobs", "verifier"])
async def test_raters_and_the_next_tier_see_what_a_tier_found(provider, team, runs, signal):
    unsure = {
        "stated": [considered("Dry", 3)],
        "logprobs": [Say("Dry", {"Dry": 0.1})],
        "verifier": ["Dry"],
    }[signal]
    verdict = ['{"confidence": 2}'] * (signal == "verifier")
    provider.script(small=[LOOK, *unsure], large=[*verdict, LOOK, considered("Rain", 9)])
    tiers = f'tiers = [{{ name = "basic", confidence = "{signal}" }}, "advanced"]'
    turn = await team("escalation", f'tools = ["look", "book"]\n{tiers}').send("Weather?")
    assert (turn.answer, turn.notices, runs) == ("Rain", [], ["look"])
    assert all("It rains in Lima." in told(each) for each in provider.requests[1:])
    assert (offered(provider.requests[0]), offered(provider.requests[-1])) == (
        ["look"],
        ["look", "book"],
    )
    assert "can call book, but you cannot" in provider.told(0)


async def test_a_tier_keeps_the_tools_that_are_named_on_it(provider, team, runs):
    provider.script(small=[calling("book"), considered("Done", 9)])
    await team("escalation", 'tiers = [{ name = "basic", tools = ["book"] }, "advanced"]').send(
        "Go"
    )
    assert runs == ["book"]


async def test_an_agent_tiers_rater_sees_its_findings(provider, team, runs):
    provider.script(middle=[LOOK, "Rain", '{"confidence": 9}'])
    await team("escalation", 'tiers = ["chat"]\n[agents.chat]\ntools = ["look"]').send("Weather?")
    assert "It rains in Lima." in provider.told() and "tools" not in provider.requests[-1]


async def test_only_the_answer_of_a_search_may_change_things(provider, team, runs):
    thoughts = json.dumps({"steps": ["Think"]})
    provider.otherwise = lambda r: thoughts if "next step be" in told(r) else reply_to(r)
    await team("reasoning", 'tools = ["look", "book"]\nmax_depth = 2').send("Go")
    with_tools = [offered(each) for each in provider.requests if offered(each)]
    assert with_tools == [["look"], ["look"], ["look", "book"]]


async def test_a_change_makes_earlier_findings_stale(provider, team, runs):
    provider.script(
        small=[LOOK, considered("?", 1)], large=[calling("book"), LOOK, considered("Ok", 9)]
    )
    await team("escalation", 'tools = ["look", "book"]\ntiers = ["basic", "advanced"]').send("Go")
    assert runs == ["look", "book", "look"]


async def test_the_calls_of_a_round_run_at_once(provider, start):
    both = threading.Barrier(2, timeout=20)

    def meet(name: str):
        both.wait()
        return name

    def count(context_variables):
        context_variables["n"] = context_variables.get("n", 0) + 1

    calls = [("meet", '{"name": "a"}'), ("meet", '{"name": "b"}'), ("count", "{}"), ("count", "{}")]
    provider.script(middle=[Say("", calls=calls), "Done"])
    turn = await start(agents={"a": Chat(tools=[meet, count])}).session().send("Go", "a")
    assert [each["content"] for each in provider.requests[1]["messages"][2:4]] == ["a", "b"]
    assert turn.variables["n"] == 2


async def test_approval_can_depend_on_the_arguments(provider, start):
    paid = []

    def is_large(arguments):
        if arguments["amount"] > 1000:
            raise Failure("That is over the limit.")
        return arguments["amount"] > 100

    @register_tool(approval=is_large)
    def pay(amount: int):
        paid.append(amount)

    provider.script(middle=[*(calling("pay", amount=n) for n in (5, 5000, 500)), "Done"])
    session = start(agents={"a": Chat(tools=["pay"])}).session()
    assert "amount: 500" in (await session.send("Pay", "a")).question.text and paid == [5]
    await session.answer("yes")
    assert paid == [5, 500] and "Error: That is over the limit." in provider.told()


async def test_a_tool_gets_a_context(provider, start):
    seen = asyncio.Event()

    async def slow(context: ToolContext):
        context.progress("halfway")
        await seen.wait()
        context.variables["asked"] = context.prompt
        return context.session

    provider.script(middle=[calling("slow"), "Done"])
    session = start(agents={"a": Chat(tools=[slow])}).session()
    work = asyncio.create_task(session.send("Go", "a"))
    await until(
        lambda: session.last and any(s.note == "halfway" for s in session.last.steps.values())
    )
    seen.set()
    assert (await work).variables == {"asked": "Go"} and session.id in provider.told()
    assert provider.requests[0]["tools"][0]["function"]["parameters"]["properties"] == {}


async def test_later_turns_get_the_real_calls_and_results(provider, team, start):
    @register_tool
    def read():
        return "x" * 3000 + "END"

    first = Say("Let me look.", reasoning="Hmm.", calls=[("read", "{}")])
    provider.script(middle=[first, "Long.", calling("read"), "Same.", "Yes.", "Plain."])
    await team("chat", 'tools = ["read"]').send("What is in it?")
    session = start().latest_session()
    [round] = session.last.steps["1"].rounds
    assert [part.type for part in round.message.parts] == ["thinking", "text", "tool_call"]
    await session.send("Again")
    await session.send("Sure?")
    sent = provider.requests[-1]["messages"]
    assert "".join(each["role"][0] for each in sent) == "uatauatau"
    assert sent[1]["content"] == "Let me look." and sent[2]["content"].endswith("END")
    assert sent[2]["tool_call_id"] != sent[6]["tool_call_id"]

    await session.send("And you?", "chat")  # With no tools on offer, they are quoted.
    assert "END" in provider.told() and "tool_calls" not in str(provider.requests[-1])


@pytest.mark.parametrize(
    "call",
    [
        calling("log"),
        calling(
            "run_python",
            code="print('STARTED' + '\\npassed' * 20_000 + '\\nFAILED: 3 tests', end='')",
        ),
    ],
)
async def test_a_long_result_keeps_both_ends_and_the_user_is_told(provider, team, call):
    @register_tool
    def log() -> str:
        return "STARTED\n" + "passed\n" * 20_000 + "FAILED: 3 tests"

    provider.script(middle=[call, "Done"])
    turn = await team("chat", 'tools = ["log", "run_python"]').send("Test it")
    result = provider.requests[-1]["messages"][-1]["content"]
    start, lost, end = re.split(r"\n\(([\d,]+) characters are left out here\)\n", result)
    assert start.startswith("STARTED") and end.endswith("FAILED: 3 tests")
    assert len(start) + int(lost.replace(",", "")) + len(end) == len(log())
    assert "left out" in turn.notices[0]
