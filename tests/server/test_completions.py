"""What an OpenAI client gets from `ponder serve`."""

import json

import openai
import pytest

from ponder.agents.config.kept_facts import KeptFact
from ponder.server.openai_api import turn_text
from tests.support.provider import Refuse, Say, calling, considered
from tests.support.serving import AS_CITY, KEY, WEATHER, said
from tests.support.waiting import until

IMAGE = "data:image/png;base64,iVBORw0KGgo="


async def streamed(client, model, *texts, **more):
    stream = await client.chat.completions.create(
        model=model, messages=said(*texts), stream=True, **more
    )
    return [chunk async for chunk in stream]


def joined(chunks, field):
    return "".join(getattr(c.choices[0].delta, field, None) or "" for c in chunks if c.choices)


async def test_the_agents_and_models_are_listed(serve):
    client = await serve()
    assert {"escalate", "reason", "basic"} <= {each.id async for each in client.models.list()}
    assert (await client.models.retrieve("reason")).owned_by == "ponder"


async def test_usage_covers_the_whole_climb_and_the_rest_is_in_the_ponder_object(serve, provider):
    provider.script(small=considered("Lyon", 3, "a guess"), middle=considered("Paris", 9))
    reply = await (await serve()).chat.completions.create(
        model="escalate", messages=said("Capital?")
    )
    message, told = reply.choices[0].message, reply.ponder
    assert (message.content, reply.choices[0].finish_reason) == ("Paris", "stop")
    assert message.reasoning_content == "basic: Lyon\n\n↑ basic 3/10 · a guess"
    assert (reply.usage.prompt_tokens, reply.usage.total_tokens) == (200, 240)
    assert (told["answered_by"], told["confidence"], told["calls"]) == ("intermediate", 9, 2)
    assert told["cost_usd"] > 0 and told["sources"] == [] and told["status"] == "answered"


async def test_drafts_and_thinking_stream_as_reasoning_and_only_the_answer_as_content(
    serve, provider
):
    provider.script(
        small=Say(considered("Lyon", 3), reasoning="Hmm."), middle=considered("Paris", 9)
    )
    chunks = await streamed(
        await serve(), "escalate", "Capital?", stream_options={"include_usage": True}
    )
    assert joined(chunks, "content") == "Paris" and joined(chunks, "role") == "assistant"
    assert "Hmm." in (reasoning := joined(chunks, "reasoning_content")) and "Lyon" in reasoning
    assert chunks[-2].ponder["confidence"] == 9 and chunks[-1].usage.completion_tokens == 40


async def test_a_lower_tiers_answer_stands_when_the_top_breaks_off(serve, provider, configure):
    configure(advanced="max_retries = 0")
    provider.script(small=considered("Lyon", 3), middle=considered("Nice", 4))
    provider.script(large=Say("[sure 9]\nPar", finish=None))
    chunks = await streamed(await serve(), "escalate", "Capital?")
    assert joined(chunks, "content").startswith("Nice\n\n[ponder] No model is sure. ")
    assert chunks[-1].ponder["outcome"] == "unsure"


@pytest.mark.parametrize(("agent", "opening"), [("chat", ""), ("escalate", "[sure 9]\n")])
async def test_a_final_text_streams_and_a_client_that_leaves_stops_it(
    serve, provider, start, agent, opening
):
    held = Say(f"{opening}One two three", hold_at="three", keeps_alive=True)
    provider.script(small="[sure 2]", middle="[sure 2]" if opening else held, large=held)
    client = await serve()
    stream = await client.chat.completions.create(model=agent, messages=said("Count"), stream=True)
    async for chunk in stream:
        if chunk.choices[0].delta.content:
            break
    await stream.close()
    await until(provider.hung_up.is_set)
    workspace = start()
    [stored] = workspace.store.sessions("served")
    await until(lambda: workspace.session(stored.id).last.seconds)
    assert workspace.session(stored.id).last.status == "stopped"


async def test_a_client_that_gives_up_on_a_whole_reply_stops_it_too(serve, provider):
    provider.script(middle=Say("One two", hold_at="two", keeps_alive=True))
    client = await serve()
    with pytest.raises(openai.APITimeoutError):
        await client.chat.completions.create(model="chat", messages=said("Count"), timeout=1)
    await until(provider.hung_up.is_set)


async def test_a_retry_goes_on_from_what_was_sent_or_else_fails(serve, provider):
    client, broken = await serve(), Say("One tw", finish=None)
    provider.script(middle=[broken, "One two", broken, "Other"])
    assert joined(await streamed(client, "chat", "Count"), "content") == "One two"
    with pytest.raises(openai.APIError, match="cannot be taken back"):
        await streamed(client, "chat", "Count")


async def test_a_silent_turn_sends_keep_alives(serve, provider, monkeypatch):
    monkeypatch.setattr(turn_text, "KEEP_ALIVE_SECONDS", 0.02)
    provider.script(middle=(reply := Say("Late", hold_at="Late")))
    create, lines = (await serve()).chat.completions.with_streaming_response.create, []
    async with create(model="chat", messages=said("Hi"), stream=True) as response:
        async for line in response.iter_lines():
            lines += [line] if line else []
            if line == ": keep-alive":
                reply.release.set()
    assert ": keep-alive" in lines and lines[-1] == "data: [DONE]"


async def test_system_messages_history_images_and_settings_reach_a_plain_model(serve, provider):
    provider.script(middle=Say("A cat", finish="length"))
    seen = [
        {"type": "text", "text": "And this?"},
        {"type": "image_url", "image_url": {"url": IMAGE}},
    ]
    messages = [{"role": "developer", "content": "Be brief."}, *said("I am Ann.", "Hi.", seen)]
    reply = await (await serve()).chat.completions.create(
        model="chat", messages=messages, temperature=0.5, max_completion_tokens=7, stop=["END"]
    )
    [sent] = provider.requests
    assert [each["content"] for each in sent["messages"][:3]] == ["Be brief.", "I am Ann.", "Hi."]
    assert sent["messages"][3]["content"][0]["image_url"]["url"] == IMAGE
    assert (sent["temperature"], sent["max_tokens"], sent["stop"]) == (0.5, 7, ["END"])
    assert reply.choices[0].finish_reason == "length"


async def test_a_client_reads_no_file_and_hears_no_kept_fact(
    serve, provider, start, tmp_path, home
):
    (tmp_path / "notes.txt").write_text("The safe opens with 4711.")
    start().kept_facts.change(keep=KeptFact(key="name", value="Ann"))
    provider.script(middle="No")
    await (await serve()).chat.completions.create(model="chat", messages=said("Read @notes.txt"))
    assert provider.told() == "Read @notes.txt"


async def test_a_plain_model_is_sent_the_response_format(serve, provider):
    provider.script(middle='```json\n{"city": "Paris"}\n```')
    chunks = await streamed(await serve(), "chat", "Capital?", response_format=AS_CITY)
    assert json.loads(joined(chunks, "content")) == {"city": "Paris"}
    assert [each["response_format"] for each in provider.requests] == [AS_CITY]


async def test_an_answer_that_does_not_fit_the_format_is_rewritten_once(serve, provider):
    unfit = considered('{"town": "Paris"}', 9)
    provider.script(small=[unfit, '{"city": "Paris"}', unfit, "Paris"])
    create = (await serve()).chat.completions.create
    reply = await create(model="escalate", messages=said("Capital?"), response_format=AS_CITY)
    assert (
        reply.choices[0].message.content == '{"city": "Paris"}' and reply.ponder["confidence"] == 9
    )
    assert "'city' is a required property" in provider.told()
    assert ["response_format" in each for each in provider.requests] == [False, True]
    with pytest.raises(openai.InternalServerError, match="does not fit the schema"):
        await create(model="escalate", messages=said("Capital?"), response_format=AS_CITY)


async def test_a_rewriting_that_ran_out_of_tokens_ends_with_length(serve, provider):
    provider.script(small=[considered("Paris", 9), Say('{"city": "Pa', finish="length")])
    chunks = await streamed(await serve(), "escalate", "Capital?", response_format=AS_CITY)
    assert chunks[-1].choices[0].finish_reason == "length"


@pytest.mark.parametrize("reference", ["{url}/schema", "#/nope", "#"])
async def test_a_schema_is_never_fetched_nor_followed_in_circles(serve, provider, reference):
    schema = {"name": "Far", "schema": {"$ref": reference.format(url=provider.url)}}
    with pytest.raises(openai.BadRequestError, match="leads to no schema"):
        await streamed(
            await serve(), "chat", "Hi", response_format=AS_CITY | {"json_schema": schema}
        )


async def test_an_empty_reply_under_a_format_is_not_asked_for_again_and_again(serve, provider):
    provider.otherwise = lambda request: "" if len(provider.requests) < 9 else Refuse(418)
    with pytest.raises(openai.InternalServerError):
        await streamed(await serve(), "chat", "Hi", response_format={"type": "json_object"})
    assert len(provider.requests) <= 4


async def test_a_clients_tools_go_to_one_model_and_its_calls_come_back(serve, provider):
    call = calling("weather", city="Oslo")
    call.reasoning = "I must look."
    provider.script(large=[call, "Cold."])
    client, messages = await serve(), said("Weather in Oslo?")
    asked = await client.chat.completions.create(
        model="escalate", messages=messages, tools=[WEATHER], tool_choice="required"
    )
    [made] = asked.choices[0].message.tool_calls
    assert (made.function.name, json.loads(made.function.arguments)) == (
        "weather",
        {"city": "Oslo"},
    )
    assert asked.choices[0].finish_reason == "tool_calls"
    assert asked.ponder["top_tier_usd"] is None and asked.ponder["confidence"] is None
    assert provider.requests[0]["tool_choice"] == "required"

    messages += [{"role": "assistant", "tool_calls": [made.model_dump()]}]
    messages += [{"role": "tool", "tool_call_id": made.id, "content": "-3"}]
    reply = await client.chat.completions.create(
        model="escalate", messages=messages, tools=[WEATHER]
    )
    _, calling_message, result = provider.requests[1]["messages"]
    assert reply.choices[0].message.content == "Cold." and result["content"] == "-3"
    assert calling_message["reasoning_content"] == "I must look."


async def test_streamed_calls_are_whole(serve, provider):
    provider.script(middle=calling("weather", city="Oslo"))
    chunks = await streamed(await serve(), "chat", "Weather?", tools=[WEATHER])
    [call] = [call for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ()]
    assert (call.index, call.function.name) == (0, "weather")
    assert chunks[-1].choices[0].finish_reason == "tool_calls"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("refusal", "status"),
    [
        (Refuse(401, f"Bad key {KEY}"), 502),
        (Refuse(402), 429),
        (Refuse(400, "too many tokens"), 400),
    ],
)
async def test_a_providers_fault_has_a_status(
    serve, provider, monkeypatch, stream, refusal, status
):
    monkeypatch.setenv("OTHER_API_KEY", KEY)
    provider.otherwise = lambda request: refusal
    with pytest.raises(openai.APIStatusError) as raised:
        await (await serve()).chat.completions.create(
            model="escalate", messages=said("Hi"), stream=stream
        )
    assert raised.value.status_code == status and KEY not in raised.value.message
    assert raised.value.response.headers["x-should-retry"] == "false"


async def test_text_that_an_agent_may_still_change_is_not_sent(serve, provider, configure, home):
    (home / "mine.py").write_text(
        "from ponder.agents import Chat, Reply, register_pattern\n"
        "@register_pattern('loud')\nclass Loud(Chat):\n"
        "    async def reply(self, turn):\n"
        "        return Reply(text=(await super().reply(turn)).text.upper())\n"
    )
    configure(
        'plugins = "mine.py"\n[agents.loud]\nkind = "loud"\n[agents.chat]\ntools = ["run_python"]'
    )
    adding = Say("Let me add.", calls=calling("run_python", code="1 + 1").calls)
    provider.script(middle=["One two", adding, "Two"])
    client = await serve()
    assert joined(await streamed(client, "loud", "Count"), "content") == "ONE TWO"
    assert joined(await streamed(client, "chat", "Add"), "content") == "Two"
