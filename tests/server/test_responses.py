"""`/v1/responses`, as OpenAI's own client and types read it."""

import json

import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from tests.support.provider import Refuse, Say, calling
from tests.support.serving import CITY, said

WEATHER = {"type": "function", "name": "weather", "parameters": CITY, "strict": False}
IMAGE = "data:image/png;base64,iVBORw0KGgo="
EVENT = TypeAdapter(ResponseStreamEvent)


@pytest.fixture(params=["whole", "streamed"])
def respond(request):
    """The client checks no type by itself, so this does."""

    async def respond(client, model="chat", **fields):
        if request.param == "whole":
            raw = await client.responses.with_raw_response.create(model=model, **fields)
            return Response.model_validate_json(raw.text)
        create = client.responses.with_streaming_response.create
        async with create(model=model, stream=True, **fields) as raw:
            lines = [line async for line in raw.iter_lines() if line.startswith("data: ")]
        events = [EVENT.validate_json(line[6:]) for line in lines]
        response = events[-1].response
        assert [each.sequence_number for each in events] == list(range(len(events)))
        assert [e.item for e in events if e.type == "response.output_item.done"] == response.output
        deltas = (each.delta for each in events if each.type == "response.output_text.delta")
        assert "".join(deltas) == response.output_text
        return response

    return respond


async def test_a_climb_is_reasoning_and_then_a_message(serve, respond, provider):
    provider.script(small="[sure 3]\nLyon", middle="[sure 9]\nParis")
    response = await respond(await serve(), "escalate", input="Capital?")
    reasoning, _ = response.output
    assert "Lyon" in reasoning.summary[0].text and response.output_text == "Paris"
    assert (response.status, response.usage.total_tokens) == ("completed", 240)
    assert response.ponder["answered_by"] == "intermediate"


async def test_the_fields_mean_what_a_chat_completions_do(serve, respond, provider):
    provider.script(middle=Say("A cat", finish="length"))
    seen = [{"type": "input_text", "text": "And?"}, {"type": "input_image", "image_url": IMAGE}]
    response = await respond(
        await serve(),
        input=said("I am Ann.", [{"type": "output_text", "text": "Hi."}], seen),
        instructions="Be brief.",
        max_output_tokens=20,
        temperature=0.5,
        metadata={"a": "b"},
        include=["reasoning.encrypted_content"],
    )
    [sent] = provider.requests
    assert [each["content"] for each in sent["messages"][:3]] == ["Be brief.", "I am Ann.", "Hi."]
    assert IMAGE in provider.told() and (sent["max_tokens"], sent["temperature"]) == (20, 0.5)
    assert (response.status, response.metadata) == ("incomplete", {"a": "b"})
    assert response.incomplete_details.reason == "max_output_tokens"


@pytest.mark.parametrize("way", ["by id", "as items", "by reference"])
async def test_calls_come_back_and_their_results_go_on(serve, respond, provider, way):
    calls = [("weather", '{"city": "Oslo"}'), ("weather", '{"city": "Rome"}')]
    provider.script(small=calling("weather"), large=[Say("I look.", calls=calls), "Oslo"])
    client, talk = await serve(), said("Which is colder?")
    first = await respond(client, "escalate", input=talk, tools=[WEATHER])
    made = [each for each in first.output if each.type == "function_call"]
    assert [(each.name, each.arguments) for each in made] == calls
    results = [{"type": "function_call_output", "call_id": c.call_id, "output": "3"} for c in made]
    references = [{"type": "item_reference", "id": each.id} for each in first.output]
    fields = {
        "by id": {"previous_response_id": first.id, "input": results},
        "as items": {"input": [*talk, *first.output, *results]},
        "by reference": {"input": [*talk, *references, *results]},
    }[way]
    assert (await respond(client, "escalate", tools=[WEATHER], **fields)).output_text == "Oslo"
    _, calling_message, *answers = provider.requests[-1]["messages"]
    assert calling_message["content"] == "I look." and len(answers) == 2


async def test_a_response_can_be_followed_twice_and_after_a_restart(serve, respond, provider):
    provider.script(middle=["Two", "Four", "Other"])
    client = await serve()
    first = await respond(client, input="One", instructions="Count.")
    await respond(client, input="Three", previous_response_id=first.id)
    await respond(await serve(), input="Else", previous_response_id=first.id)
    assert [provider.told(n) for n in (1, 2)] == ["One\nTwo\nThree", "One\nTwo\nElse"]


@pytest.mark.parametrize("why", ["store", "--no-save", "deleted"])
async def test_a_response_that_is_not_kept_is_not_found(serve, provider, start, home, why):
    provider.script(middle="Noted")
    create = (await serve(saves=why != "--no-save")).responses.create
    first = await create(model="chat", input="My PIN is quince", store=why != "store")
    if why == "deleted":
        start().store.delete(first.ponder["session"])
        assert not any(b"quince" in path.read_bytes() for path in home.glob("sessions.db*"))
    with pytest.raises(openai.BadRequestError) as raised:
        await create(model="chat", input="And?", previous_response_id=first.id)
    assert raised.value.code == "previous_response_not_found"


async def test_a_message_that_is_sent_again_is_kept_once(serve, provider, start):
    provider.script(middle=["Two", "Four"])
    create = (await serve()).responses.create
    first = await create(model="chat", input="One")
    await create(model="chat", input=[*said("One"), *first.output, *said("Three")])
    assert len(start().store.read("SELECT 1 FROM served_messages WHERE message LIKE '%One%'")) == 1


async def test_a_schema_is_parsed_by_the_clients_own_stream(serve, provider):
    class City(BaseModel):
        city: str

    provider.script(middle=["Paris", '{"city": "Paris"}'])
    client = await serve()
    async with client.responses.stream(model="chat", input="Capital?", text_format=City) as stream:
        assert (await stream.get_final_response()).output_parsed == City(city="Paris")
    assert provider.requests[0]["response_format"]["json_schema"]["name"] == "City"


async def test_a_doubt_is_the_last_line(serve, respond, provider):
    provider.otherwise = lambda request: "[sure 2]\nLyon"
    response = await respond(await serve(), "escalate", input="Capital?")
    assert response.output_text.splitlines()[-1].startswith("[ponder] ")


async def test_an_early_fault_has_a_status_and_a_late_one_fails_the_response(
    serve, respond, provider, configure
):
    configure(intermediate="max_retries = 0")
    provider.script(middle=[Refuse(402), *[Say("One tw", finish=None)] * 2])
    client = await serve()
    with pytest.raises(openai.RateLimitError):
        await respond(client, input="Hi")
    with pytest.raises(openai.APIError, match="broke off"):
        async for _ in await client.responses.create(model="chat", input="Count", stream=True):
            pass
    create = client.responses.with_streaming_response.create
    async with create(model="chat", input="Again", stream=True) as raw:
        last = json.loads((await raw.text()).rpartition("data: ")[2])
    assert EVENT.validate_python(last).response.status == "failed"


async def test_what_cannot_be_done_is_refused(serve, provider):
    create = (await serve()).responses.create
    for fields, words in [
        ({"input": []}, "no message"),
        ({"input": [{"type": "computer_call"}]}, "each item must be"),
        ({"input": [{"id": "odd"}]}, "no response"),
        ({"input": said([{"type": "input_file", "file_url": provider.url}])}, "file_data"),
        ({"input": said([{"type": "input_image", "file_id": "f"}])}, "data: address"),
        ({"tools": [{"type": "web_search"}]}, "function"),
        ({"tool_choice": {"type": "web_search"}}, "tool_choice"),
        ({"background": True}, "background"),
        ({"conversation": "c"}, "conversation"),
        ({"reasoning": {"mode": "pro"}}, "reasoning.mode"),
        ({"include": ["message.output_text.logprobs"]}, "logprobs"),
        ({"extra_body": {"messages": said("Hi")}}, "messages"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words):
            await create(model="chat", **{"input": "Hi"} | fields)
    assert not provider.requests and not provider.listings
