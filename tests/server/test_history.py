"""A client's earlier messages reach the models whole, and are stored once."""

import openai
import pytest

from tests.support.provider import Refuse
from tests.support.serving import WEATHER, said

LONG = said("I am allergic to nuts.", "Noted.", *["word " * 400] * 12, "What may I eat?")
SMALL = "context_window = 2000"


def is_too_long(error):
    return error.code == "context_length_exceeded"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("more", [{}, {"model": "chat"}, {"model": "chat", "tools": [WEATHER]}])
async def test_a_history_over_every_window_is_refused(serve, provider, configure, more, stream):
    configure(basic=SMALL, intermediate=SMALL, advanced=SMALL)
    with pytest.raises(openai.BadRequestError, check=is_too_long):
        create = (await serve()).chat.completions.create
        await create(messages=LONG, stream=stream, **{"model": "escalate"} | more)
    assert not provider.requests


async def test_so_is_one_that_only_the_provider_finds_too_long(serve, provider):
    provider.script(middle=[Refuse(400, "maximum context length is 2000 tokens"), "Nuts"])
    with pytest.raises(openai.BadRequestError, check=is_too_long):
        await (await serve()).chat.completions.create(model="chat", messages=LONG)


async def test_so_is_a_session_that_has_outgrown_the_window(serve, provider, configure):
    configure(intermediate=SMALL)
    provider.otherwise = lambda request: "word " * 400
    create, talk = (await serve()).chat.completions.create, said("I am allergic to nuts.")
    with pytest.raises(openai.BadRequestError, check=is_too_long):
        for _ in range(9):
            talk += [(await create(model="chat", messages=talk)).choices[0].message, *said("More")]
    assert "allergic" in provider.told()


async def test_a_tier_whose_window_is_too_small_is_passed_over(serve, provider, configure):
    configure(basic=SMALL)
    provider.script(middle="[sure 9]\nApples")
    await (await serve()).chat.completions.create(model="escalate", messages=LONG)
    assert provider.models_called == ["middle"] and "allergic" in provider.told()


async def test_a_client_may_ask_for_the_oldest_to_be_left_out(serve, provider, configure):
    configure(intermediate=SMALL)
    provider.script(middle="Anything")
    reply = await (await serve()).responses.create(model="chat", input=LONG, truncation="auto")
    assert "left out" in reply.ponder["notices"][0] and "allergic" not in provider.told()


async def test_a_history_longer_than_a_usual_window_is_sent_whole(serve, provider):
    provider.script(middle="Apples")
    talk = said("I am allergic to nuts.", "Noted.", *["word " * 40_000] * 6, "What may I eat?")
    await (await serve()).chat.completions.create(model="chat", messages=talk)
    assert "allergic" in provider.told()


async def test_a_history_from_elsewhere_is_stored_and_sent_once(serve, provider, start):
    provider.script(middle=["Four", "Six"])
    create = (await serve()).chat.completions.create
    await create(model="chat", messages=said("One", "Two", "Three"))
    reply = await create(model="chat", messages=said("One", "Two", "Three", "Four", "Five"))
    assert provider.told().split() == ["One", "Two", "Three", "Four", "Five"]
    turns = start().session(reply.ponder["session"]).turns
    assert [turn.answer for turn in turns] == ["Two", "Four", "Six"]


@pytest.mark.parametrize("kept", [5, 6])
async def test_a_client_that_trims_has_each_turn_stored_once(serve, provider, start, kept):
    provider.rule = lambda request: f"Answer {len(provider.requests)}"
    create, talk = (await serve()).chat.completions.create, []
    for number in range(12):
        talk += said(f"Question {number}")
        message = (await create(model="chat", messages=talk[-kept:])).choices[0].message
        sent = provider.told().removeprefix("(no message)\n").splitlines()
        assert sent == [each["content"] for each in talk[-kept:]]
        talk.append({"role": "assistant", "content": message.content})
    assert len(start().store.read("SELECT id FROM turns")) == 12
