"""Each field of a request is applied or passed on. Those that are refused are in test_refusals."""

import base64

import pytest

from tests.support import documents, every_agent
from tests.support import provider as scripted
from tests.support.checks import sure
from tests.support.config import STATED
from tests.support.provider import Refuse, Say, told
from tests.support.serving import AS_CITY, said

SETTINGS = {"temperature": 0.3, "max_tokens": 77, "top_p": 0.5}


@pytest.fixture
def ask(serve):
    clients = []

    async def ask(messages, model="escalate", **more):
        clients[:] = clients or [await serve()]
        reply = await clients[0].chat.completions.create(model=model, messages=messages, **more)
        reply.text = reply.choices[0].message.content
        return reply

    return ask


def has_the_settings(request):
    return SETTINGS.items() <= request.items()


async def test_settings_reach_each_tier_that_answers_and_no_check(ask, provider, configure):
    configure(rising_prices=True)
    provider.script(small=sure("11"), middle=sure("12"), large=sure("12"))
    await ask(said("How many?"), **SETTINGS)
    answering = [each["model"] for each in provider.requests if has_the_settings(each)]
    assert answering == ["small", "large"] and "middle" in provider.models_called
    assert not any("top_p" in each for each in provider.requests if each["model"] == "middle")


@pytest.mark.parametrize("agent", ["reason", "reflect", "clarify", "troubleshoot"])
async def test_settings_reach_only_what_writes_another_agents_answer(ask, provider, agent):
    provider.otherwise = every_agent.reply_to
    talk = ["What is the code?"]
    while (reply := await ask(said(*talk), agent, **SETTINGS)).ponder["question"]:
        talk += [reply.text, "In Lisbon"]
    assert set(map(has_the_settings, provider.requests)) == {True, False}


async def test_settings_reach_a_fallback_and_a_rewriting(ask, provider, configure):
    configure(intermediate='fallbacks = ["advanced"]')
    provider.script(middle=Refuse(402), large=["Paris", '{"city": "Paris"}'])
    await ask(said("Capital?"), "chat", response_format=AS_CITY, **SETTINGS)
    assert list(map(has_the_settings, provider.requests)) == [True] * 3


@pytest.mark.parametrize(("confidence", "calls"), [(9, 1), (3, 3)])
async def test_max_tokens_alone_makes_no_climb(ask, provider, confidence, calls):
    provider.otherwise = lambda request: Say(f"[sure {confidence}]\nIt began", finish="length")
    reply = await ask(said("Tell me all"), max_tokens=5)
    assert (reply.text, reply.choices[0].finish_reason) == ("It began", "length")
    assert len(provider.requests) == calls


async def test_nor_where_the_tiers_answer_in_json(ask, provider, configure):
    configure(STATED)
    provider.script(small=Say('{"answer": "It began', finish="length"))
    reply = await ask(said("Tell me all"), max_tokens=5)
    assert (reply.text, reply.choices[0].finish_reason) == ("It began", "length")
    assert len(provider.requests) == 1


async def test_a_ladders_answer_is_cut_at_a_stop_and_the_rest_is_forgotten(serve, provider):
    provider.script(small=["[sure 2]", "[open]\nYes"], middle="[sure 2]")
    provider.script(large="[sure 9]\nOne\nTwo END three")
    create = (await serve()).chat.completions.create
    stream = await create(model="escalate", messages=said("Count"), stop=["END", "\n"], stream=True)
    assert "".join([each.choices[0].delta.content or "" async for each in stream]) == "One"
    await create(model="escalate", messages=said("Count", "One", "Is that all?"))
    assert "Two" not in provider.told() and not any("stop" in r for r in provider.requests)


async def test_what_changes_no_answer_is_accepted(ask, provider):
    provider.script(middle="Hi")
    idle = {"metadata": {"a": "b"}, "store": True, "n": 1, "logprobs": False, "audio": None}
    idle["functions"] = []
    await ask(said("Hi"), "chat", max_tokens=-1, logit_bias={"7": 1}, **idle)
    [sent] = provider.requests
    assert sent["logit_bias"] == {"7": 1} and not sent.keys() & {"max_tokens", *idle}


async def test_an_images_detail_is_not_dropped_in_silence(ask, provider):
    provider.script(middle="A cat")
    image = {"url": "data:image/png;base64,iVBORw0KGgo=", "detail": "low"}
    reply = await ask(said([{"type": "image_url", "image_url": image}]), "chat")
    assert "detail" in reply.ponder["notices"][0]


async def test_a_doubt_is_the_last_line_and_no_model_is_shown_it(serve, provider):
    provider.otherwise = lambda request: "[sure 2: a pure\tguess]\nTake 40 mg."
    create = (await serve()).chat.completions.create
    first = await create(model="escalate", messages=said("How much?"))
    answer, _, doubt = (text := first.choices[0].message.content).splitlines()
    assert answer == "Take 40 mg." and doubt.startswith("[ponder] No model is sure. basic: ")
    assert doubt.endswith(" intermediate: a pure guess. advanced: a pure guess.")
    followed, again = [
        await create(model="escalate", messages=said("How much?", text, "Sure?")) for _ in range(2)
    ]
    assert followed.ponder["session"] == first.ponder["session"] != again.ponder["session"]
    assert not any("[ponder]" in told(each) for each in provider.requests)


async def test_a_disputed_answer_says_so(ask, provider, configure):
    configure(rising_prices=True)
    provider.script(small=sure("11"), middle=sure("12"), large=sure("13"))
    reply = await ask(said("How many?"))
    assert reply.ponder["standing"] == "disputed"
    assert reply.text.splitlines()[-1].startswith("[ponder] Disputed. ")


async def test_json_has_no_line_of_doubt(ask, provider):
    provider.otherwise = lambda request: '[sure 2]\n{"city": "Lyon"}'
    reply = await ask(said("Capital?"), response_format=AS_CITY)
    assert (reply.text, reply.ponder["outcome"]) == ('{"city": "Lyon"}', "unsure")


async def test_speakers_keep_their_names_and_a_refusal_its_words(ask, provider):
    provider.script(middle="Bo")
    refusal = {
        "role": "assistant",
        "name": "bot",
        "content": [{"type": "refusal", "refusal": "No"}],
    }
    ann, bo = ({"role": "user", "name": name, "content": "Me"} for name in ("Ann", "Bo"))
    await ask([ann, refusal, ann, bo], "chat")
    assert provider.told() == "Ann: Me\nNo\nAnn: Me\n\nBo: Me"


async def test_a_system_message_alone_is_answered(ask, provider):
    provider.script(small="[open]\nBees")
    assert (await ask([{"role": "system", "content": "Write a title."}])).text == "Bees"
    assert provider.told().count("Write a title.") == 1


@pytest.mark.parametrize("after", [[], [{"role": "system", "content": "Go on."}]])
async def test_a_reply_that_is_begun_goes_to_a_plain_model(ask, provider, monkeypatch, after):
    monkeypatch.setattr(scripted, "fault_in", lambda messages: None)
    provider.script(middle="the Nile")
    assert (await ask([*said("A river?", "The longest is"), *after], "chat")).text == "the Nile"
    assert provider.requests[0]["messages"][-1] == {
        "role": "assistant",
        "content": "The longest is",
    }


@pytest.mark.parametrize("later", [(), ("Noted.", "And when?")])
async def test_a_file_is_an_attachment_whose_quotes_are_checked(ask, provider, monkeypatch, later):
    monkeypatch.setenv("SHOP_API_KEY", key := "made-up-key-0123456789")
    pdf = base64.b64encode(documents.pdf(f"Delivery is on Tuesday. Use {key}.")).decode()
    file = {"filename": "note.pdf", "file_data": f"data:application/pdf;base64,{pdf}"}
    provider.script(middle='Tuesday [1].\n\n[1] note.pdf: "Delivery is on Tuesday."')
    parts = [{"type": "text", "text": "When?"}, {"type": "file", "file": file}]
    reply = await ask(said(parts, *later), "chat")
    assert "Delivery is on Tuesday" in provider.told() and key not in provider.told()
    assert reply.ponder["sources"][0]["verified"] and "SHOP_API_KEY" in str(reply.ponder["notices"])
