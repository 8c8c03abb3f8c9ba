"""Requests that go on from each other, and what `ponder serve` keeps of them."""

import asyncio

import openai
import pytest

from tests.support import every_agent
from tests.support.provider import Refuse, asking, considered, told
from tests.support.serving import said

ASKS_FIRST = '[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]'


async def reply_to(client, *texts, model="escalate"):
    reply = await client.chat.completions.create(model=model, messages=said(*texts))
    reply.text = reply.choices[0].message.content
    return reply


async def test_a_question_is_the_message_and_its_answer_repeats_no_call(serve, provider):
    provider.script(
        small=considered("Far", 2), middle=[asking("From where?"), considered("9 km", 9)]
    )
    client = await serve()
    first = await reply_to(client, "How far?")
    assert first.text.startswith("From where?") and first.ponder["status"] == "needs_human"
    second = await reply_to(client, "How far?", first.text, "Lima")
    assert second.text == "9 km" and provider.models_called == ["small", "middle", "middle"]
    assert (second.ponder["session"], second.ponder["turn"]) == (first.ponder["session"], 1)
    assert (first.usage.prompt_tokens, second.usage.prompt_tokens) == (200, 100)


async def test_a_follow_up_joins_its_session_and_another_history_does_not(serve, provider):
    provider.otherwise = lambda request: "Fine"
    client = await serve()
    first = await reply_to(client, "One", model="chat")
    other = await reply_to(client, "One", "Edited", "Two", model="chat")
    second = await reply_to(client, "One", "Fine", "Two", model="basic")
    again = await reply_to(client, "One", "Fine", "Two", model="chat")
    assert second.ponder["session"] == first.ponder["session"]
    assert len({each.ponder["session"] for each in (first, other, again)}) == 3
    assert provider.told(-2) == provider.told(-1) == "One\nFine\nTwo"


async def test_only_a_yes_grants_an_approval(serve, provider, configure):
    configure(ASKS_FIRST)
    provider.rule = lambda request: considered("Paris", 9 if request["model"] == "large" else 2)
    client = await serve()
    talk = ["Capital?", (await reply_to(client, "Capital?")).text]
    assert talk[1].endswith("Reply “yes” or “no”.")
    talk += ["Sure, go on", (await reply_to(client, *talk, "Sure, go on")).text]
    await reply_to(client, "Made up?", talk[1], "yes")
    assert "large" not in provider.models_called
    assert (await reply_to(client, *talk, "Yes.")).ponder["answered_by"] == "advanced"


async def test_without_saving_an_approval_is_refused_and_nothing_is_kept(
    serve, provider, configure, home
):
    configure(ASKS_FIRST)
    provider.script(small=[considered("Lyon", 2), asking("Where?"), considered("Far", 9)])
    reply = await reply_to(await serve(saves=False), "Capital?")
    assert reply.text.startswith("Lyon\n") and reply.ponder["session"] is None
    assert reply.ponder["notices"][-1].startswith("Refused, as nobody can be asked under --no-save")

    question = await reply_to(await serve(saves=False), "How far?")
    assert (
        await reply_to(await serve(saves=False), "How far?", question.text, "Lima")
    ).text == "Far"
    assert "Lima" in provider.told()
    assert not any(b"Lima" in path.read_bytes() for path in home.glob("sessions.db*"))


@pytest.mark.parametrize("saves", [True, False])
async def test_a_daily_budget_holds_across_requests(serve, provider, configure, saves):
    configure("[budget]\ndaily_usd = 0.0001")
    provider.script(middle="Hi")
    client = await serve(saves)
    await reply_to(client, "One", model="chat")
    with pytest.raises(openai.RateLimitError, match="This day has reached its budget") as refusal:
        await reply_to(client, "Two", model="chat")
    assert len(provider.requests) == 1 and "?" not in refusal.value.message


async def test_a_served_session_opens_but_is_found_only_by_a_search(serve, provider, start):
    provider.script(middle="Mine", small=considered("Paris", 9))
    workspace = start()
    await (own := workspace.session()).send("My own", "chat")
    id = (await reply_to(await serve(), "Capital?")).ponder["session"]
    store = workspace.store
    assert [each.id for each in store.sessions()] == [workspace.latest_session().id] == [own.id]
    assert [each.id for word in ("served", "capital") for each in store.sessions(word)] == [id, id]
    assert store.recent_prompts(5) == ["My own"]
    assert workspace.session(id).last.reply.confidence == 9


@pytest.mark.parametrize("saves", [True, False])
async def test_streams_at_once_are_neither_crossed_nor_lost(serve, provider, saves):
    provider.rule = lambda request: f"You said {told(request)} to me"
    client = await serve(saves)

    async def echo(text):
        stream = await client.chat.completions.create(
            model="chat", messages=said(text), stream=True
        )
        return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

    texts = [f"word{number}" for number in range(40)]
    assert await asyncio.gather(*map(echo, texts)) == [f"You said {text} to me" for text in texts]


async def test_a_request_that_failed_is_resumed_when_it_is_sent_again(serve, provider):
    provider.script(small=["[sure 2]", Refuse(402)], middle=Refuse(402), large=Refuse(402))
    client = await serve()
    with pytest.raises(openai.RateLimitError):
        await reply_to(client, "Capital?")
    provider.script(middle=considered("Paris", 9))
    assert (await reply_to(client, "Capital?")).text == "Paris"
    assert provider.models_called[4:] == ["middle"]


@pytest.mark.parametrize("agent", ["reason", "clarify", "reflect"])
async def test_every_call_hears_the_system_message(serve, provider, agent):
    provider.otherwise = every_agent.reply_to
    messages = [{"role": "system", "content": "The code is 77."}, *said("What is the code?")]
    await (await serve()).chat.completions.create(model=agent, messages=messages)
    assert len(provider.requests) > 1
    assert all("The code is 77." in told(request) for request in provider.requests)
