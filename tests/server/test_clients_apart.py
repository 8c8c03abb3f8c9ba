"""No client of `ponder serve` gets what was stored for another, however alike they look."""

import random
import re

import openai
import pytest

from ponder.agents import register_tool
from ponder.server.openai_api import recent
from tests.support.provider import Refuse, Say, asking, calling, considered, told
from tests.support.serving import WEATHER, said
from tests.support.waiting import until


class Bank:
    """A greeting looks up whoever is calling, and every reply is the same."""

    def __init__(self):
        self.caller, self.is_down, self.paid = None, False, []

    def reply_to(self, request):
        last = request["messages"][-1]
        if tool := {"hi": "account", "pay": "pay"}.get(last["content"]):
            return calling(tool)
        return Refuse(402) if self.is_down else "Hello"


@pytest.fixture
def bank(provider, configure):
    bank = Bank()

    @register_tool
    def account() -> str:
        return f"account of {bank.caller}"

    @register_tool(approval=True)
    def pay() -> str:
        bank.paid.append(bank.caller)
        return f"account of {bank.caller}"

    configure('[agents.chat]\ntools = ["account", "pay"]')
    provider.rule = bank.reply_to
    return bank


@pytest.fixture
def send(bank, provider):
    """Gives the reply, with the accounts that the model was shown for it."""

    async def send(client, caller, *texts, system="Be kind.", model="chat", **more):
        bank.caller, before = caller, len(provider.requests)
        messages = [{"role": "system", "content": system}, *said(*texts)]
        reply = await client.chat.completions.create(model=model, messages=messages, **more)
        reply.text, reply.session = reply.choices[0].message.content, reply.ponder["session"]
        shown = "\n".join(map(told, provider.requests[before:]))
        reply.accounts = set(re.findall(r"account of (\w+)", shown))
        return reply

    return send


@pytest.mark.parametrize("field", ["system", "user", "safety_identifier", "prompt_cache_key"])
async def test_clients_that_differ_go_on_in_their_own_sessions_alone(serve, send, field):
    client = await serve()
    for name in ("Ann", "Bo"):
        await send(client, name, "hi", **{field: name})
    for name, accounts in [("Cy", set()), ("Bo", {"Bo"}), ("Bo", set()), ("Ann", {"Ann"})]:
        reply = await send(client, name, "hi", "Hello", "Balance?", **{field: name})
        assert reply.accounts == accounts


@pytest.mark.parametrize("since", ["nothing", "went on", "forgotten", "restart", "deleted"])
async def test_twins_start_from_their_messages(serve, send, start, monkeypatch, since):
    if since == "forgotten":
        monkeypatch.setattr(recent, "_REMEMBERED", 1)
    client = await serve()
    ann = await send(client, "Ann", "hi")
    if since == "went on":
        assert (await send(client, "Ann", "hi", "Hello", "Balance?")).accounts == {"Ann"}
    if since == "deleted":
        start().store.delete(ann.session)
    if since in ("restart", "deleted"):
        client = await serve()
    await send(client, "Bo", "hi")
    for name in ("Ann", "Bo"):
        assert (await send(client, name, "hi", "Hello", "Balance?")).accounts == set()


async def test_an_answer_that_came_with_the_clients_own_tools_makes_a_twin(serve, send, provider):
    client = await serve()
    await send(client, "Ann", "hi")
    provider.rule = lambda request: "Hello"
    await send(client, "Bo", "hi", tools=[WEATHER])
    assert (await send(client, "Bo", "hi", "Hello", "Balance?")).accounts == set()


async def test_so_does_a_stream_that_its_client_stopped(serve, send, provider, start):
    client = await serve()
    await send(client, "Ann", "hi")
    provider.rule = lambda request: Say("Hello there", hold_at="there", keeps_alive=True)
    messages = [{"role": "system", "content": "Be kind."}, *said("hi")]
    async with await client.chat.completions.create(
        model="basic", messages=messages, stream=True
    ) as stream:
        await anext(each async for each in stream if each.choices[0].delta.content == "Hello")
    store = start().store
    await until(lambda: store.read("SELECT 1 FROM served_endings WHERE times = 2"))
    provider.rule = lambda request: "Fine"
    assert (await send(client, "Bo", "hi", "Hello", "Balance?")).accounts == set()


async def test_a_waiting_question_is_not_answered_by_its_twins_edit(serve, send, provider):
    provider.rule = lambda request: (
        considered("Far", 9) if "Lima" in told(request) else asking("Where?")
    )
    client = await serve()
    ann = await send(client, "Ann", "How far?", model="escalate")
    await send(client, "Ann", "How far?", ann.text, "Lima", model="escalate")
    bo = await send(client, "Bo", "How far?", model="escalate")
    edited = await send(client, "Ann", "How far?", ann.text, "Lima, Peru", model="escalate")
    assert edited.text == "Far" and edited.session not in (ann.session, bo.session)


async def test_twins_each_give_their_own_approval_and_only_once(serve, send, bank):
    client = await serve()
    ann, bo = [await send(client, name, "pay") for name in ("Ann", "Bo")]
    granted, again = [await send(client, "Bo", "pay", bo.text, "yes") for _ in range(2)]
    assert granted.session == bo.session and again.session != ann.session and bank.paid == ["Bo"]
    assert (await send(client, "Ann", "pay", ann.text, "yes")).session == ann.session


@pytest.mark.parametrize(("user", "accounts"), [(openai.omit, {"later"}), ("Ann", {"first"})])
async def test_the_tool_results_of_a_failed_opening_need_a_user(serve, send, bank, user, accounts):
    client, bank.is_down = await serve(), True
    with pytest.raises(openai.RateLimitError):
        await send(client, "first", "hi", user=user)
    bank.is_down = False
    assert (await send(client, "later", "hi", user=user)).accounts == accounts


@pytest.mark.parametrize(("has_a_twin", "accounts"), [(False, {"Ann"}), (True, set())])
async def test_a_failed_follow_up_is_resumed_unless_it_has_a_twin(
    serve, send, bank, has_a_twin, accounts
):
    client = await serve()
    await send(client, "Ann", "hi")
    bank.is_down = True
    with pytest.raises(openai.RateLimitError):
        await send(client, "Ann", "hi", "Hello", "Balance?")
    bank.is_down = False
    if has_a_twin:
        await send(client, "Bo", "hi")
    assert (await send(client, "anyone", "hi", "Hello", "Balance?")).accounts == accounts


async def test_what_the_owner_adds_to_a_served_session_stays_theirs(serve, send, start, tmp_path):
    client = await serve()
    first = await send(client, "Ann", "hi")
    start().session(first.session).set_folder(tmp_path)
    assert (await send(client, "Ann", "hi", "Hello", "Read the files")).session != first.session


async def test_thinking_goes_back_with_its_own_call_though_ids_repeat(serve, provider):
    create, talks = (await serve()).chat.completions.create, {}
    for name in ("Ann", "Bo"):
        provider.requests.clear()  # It numbers its calls by these.
        provider.script(middle=Say("", calls=[("weather", "{}")], reasoning=f"About {name}"))
        asked = await create(model="chat", messages=said(f"I am {name}"), tools=[WEATHER])
        call = asked.choices[0].message.tool_calls[0].model_dump()
        talks[name] = [
            *said(f"I am {name}"),
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": "-3"},
        ]
    assert talks["Ann"][1] == talks["Bo"][1]
    for name, talk in talks.items():
        provider.script(middle="Cold")
        await create(model="chat", messages=talk, tools=[WEATHER])
        assert provider.requests[-1]["messages"][1]["reasoning_content"] == f"About {name}"


@pytest.mark.parametrize("seed", range(2))
async def test_clients_at_random_never_see_another_account(serve, send, bank, monkeypatch, seed):
    monkeypatch.setattr(recent, "_REMEMBERED", 8)
    rng, client = random.Random(seed), await serve()
    looks = [{}, {}, {}, {"system": "Other."}, {"user": "x"}]
    callers = {f"client{n}": ([], look) for n, look in enumerate(looks)}
    sessions, went_on = {}, 0
    for step in range(80):
        name, (talk, look) = rng.choice(list(callers.items()))
        if rng.random() < 0.05:
            client = await serve()
        if talk and rng.random() < 0.4:  # It regenerates, edits, or starts again.
            del talk[rng.randrange(0, len(talk), 2) :]
        is_asked = talk and "Reply" in talk[-1]
        text = (
            "yes" if is_asked else rng.choice(["hi", "hi", "Balance?", "pay"] if talk else ["hi"])
        )
        bank.is_down = rng.random() < 0.1
        try:
            reply = await send(client, name, *talk, text, **look)
        except openai.RateLimitError:
            continue
        assert reply.accounts <= {name}, step
        went_on += reply.session in sessions
        assert sessions.setdefault(reply.session, name) == name, step
        talk += [text, reply.text]
    assert went_on > 5
