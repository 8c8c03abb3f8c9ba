"""A ladder whose client brings tools of its own."""

import json

import pytest

from tests.support.checks import sure
from tests.support.protocols.anthropic import Anthropic
from tests.support.provider import Provider, Refuse, Say, calling
from tests.support.serving import AS_CITY, WEATHER, said

CALL = calling("weather", city="Oslo")


@pytest.fixture
def ask(serve):
    async def ask(*texts, model="escalate", tools=(WEATHER,), **more):
        create = (await serve()).chat.completions.create
        reply = await create(model=model, messages=said(*texts), tools=tools, **more)
        reply.message = reply.choices[0].message
        return reply

    return ask


@pytest.mark.parametrize("choice", ["auto", "none"])
async def test_a_greeting_costs_one_call_to_the_first_tier(ask, provider, choice):
    provider.script(small="[open]\nHello!")
    assert (await ask("Hi", tool_choice=choice)).message.content == "Hello!"
    [sent] = provider.requests
    assert ("tools" in sent) == (choice == "auto")


async def test_an_answer_in_words_is_checked_without_the_tools(ask, provider, configure):
    configure(rising_prices=True)
    provider.script(small=sure("Paris"), middle=sure("Paris"))
    assert (await ask("Capital of France?")).ponder["standing"] == "checked"
    assert ["tools" in each for each in provider.requests] == [True, False]


async def test_a_lower_tiers_call_is_not_given_out_and_the_top_tier_gets_the_request(ask, provider):
    provider.script(small=calling("weather", city="Olso"), large=CALL)
    reply = await ask("Weather in Oslo?")
    [call] = reply.message.tool_calls
    assert json.loads(call.function.arguments) == {"city": "Oslo"}
    assert provider.models_called == ["small", "large"] and provider.told() == "Weather in Oslo?"
    assert "wants to call weather" in reply.message.reasoning_content


async def test_the_top_tier_may_then_answer_in_words_which_stream(serve, provider):
    provider.script(small=CALL, large=(held := Say("Look outside", hold_at="outside")))
    stream = await (await serve()).chat.completions.create(
        model="escalate", messages=said("Weather?"), tools=[WEATHER], stream=True
    )
    pieces = []
    async for chunk in stream:
        if piece := chunk.choices[0].delta.content:
            pieces.append(piece)
            held.release.set()
    assert "".join(pieces) == "Look outside" and len(pieces) > 1


@pytest.mark.parametrize("passing", ["[sure 2]", "[needs access: the weather]"])
async def test_a_top_tier_that_the_climb_reached_is_not_paid_twice(ask, provider, passing):
    provider.script(small=passing, middle=passing, large=Say("[sure 9]\nI look.", calls=CALL.calls))
    message = (await ask("Weather in Oslo?")).message
    assert (message.content, message.tool_calls[0].function.name) == ("I look.", "weather")
    assert provider.models_called == ["small", "middle", "large"]


async def test_a_tier_that_cannot_call_tools_does_not_answer_without_them(ask, provider, configure):
    configure(basic="profile = { calls_tools = false }")
    provider.script(middle=[Refuse(400, "middle does not support tools"), "[open]\nDone!"])
    provider.script(large=CALL)
    assert (await ask("Weather?")).message.tool_calls and "small" not in provider.models_called


async def test_a_tier_that_asks_first_is_not_sent_a_call_unasked(ask, provider, configure):
    configure('[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]')
    provider.script(small=CALL)
    assert (await ask("Weather?")).message.tool_calls and provider.models_called == ["small"]


async def test_a_call_need_not_fit_the_format_but_the_answer_must(serve, provider):
    provider.script(small=CALL, large=[CALL, "Oslo", '{"city": "Oslo"}'])
    create, talk = (await serve()).chat.completions.create, said("Where is it cold?")
    same = {"model": "escalate", "tools": [WEATHER], "response_format": AS_CITY}
    message = (await create(messages=talk, **same)).choices[0].message
    talk += [message, {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "-3"}]
    assert (await create(messages=talk, **same)).choices[0].message.content == '{"city": "Oslo"}'


async def test_after_an_exchange_the_first_tier_answers_again_and_sees_it(serve, provider):
    provider.script(small=[CALL, "[open]\nAny time."], large=[CALL, "Cold."])
    create, talk = (await serve()).chat.completions.create, said("Weather?")
    for _ in range(3):
        message = (
            (await create(model="escalate", messages=talk, tools=[WEATHER])).choices[0].message
        )
        calls = message.tool_calls or ()
        results = [{"role": "tool", "tool_call_id": each.id, "content": "-3"} for each in calls]
        talk += [message, *(results or said("Thanks"))]
    assert provider.models_called == ["small", "large", "large", "small"]
    assert provider.told().endswith("Weather?\n\n-3\nCold.\nThanks")


async def test_strict_is_passed_on_and_left_out_with_a_notice_where_it_is_refused(ask, provider):
    provider.script(middle=[Refuse(400, "Unknown field: strict"), CALL])
    strict = {"type": "function", "function": WEATHER["function"] | {"strict": True}}
    reply = await ask("Weather?", model="chat", tools=[strict])
    assert [r["tools"][0]["function"].get("strict") for r in provider.requests] == [True, None]
    assert "strict" in reply.ponder["notices"][0]


@pytest.mark.parametrize("agent", ["chat", "escalate"])
async def test_the_latest_messages_are_marked_for_caching(ask, home, monkeypatch, agent):
    monkeypatch.setenv("OWN", "made-up-key-0123456789")
    claude = Provider(Anthropic)
    claude.otherwise = lambda request: "[open]\nFine"
    table = f'model = "anthropic/claude-haiku-5-5"\napi_base = "{claude.url}"\napi_key_env = "OWN"'
    (home / "config.toml").write_text(f"[models.basic]\n{table}")
    try:
        await ask("one " * 900, "Yes", "two " * 900, "Yes", "three", model=agent)
    finally:
        claude.close()
    marked = [m for m in claude.requests[0]["raw"]["messages"] if "cache_control" in str(m)]
    assert [each["content"][-1]["text"][:3] for each in marked[-2:]] == ["two", "thr"]
