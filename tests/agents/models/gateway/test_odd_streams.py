"""Streams that real servers send, and that litellm alone cannot read."""

import json

import pytest

from tests.support.paths import ROOT
from tests.support.protocols.each import chat, only
from tests.support.protocols.gemini import Gemini
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Refuse, Say

ADDRESS = "https://tides.example/hull"


async def play(name, provider, connect):
    case = json.loads((ROOT / f"tests/data/streams/{name}.json").read_text())
    finish = case.get("finish", "stop") or "done alone"
    first = Say("", deltas=case["chunks"], beside=case.get("beside", {}), finish=finish)

    def reply(request):
        if len(provider.requests) == 1:
            return first
        return "At six." if case.get("must_return", "") in str(request) else Refuse(418)

    provider.rule = reply
    tools = '[agents.chat]\ntools = ["run_python"]' if "agent" in case else ""
    return await chat(connect(tools, model=case.get("model", "openai/m")))


@only(OpenAI)
@pytest.mark.parametrize(
    ("name", "thinking", "requests"),
    [
        ("closing-think-only", "Maybe 5, no.", 1),
        ("thought-tag", "Maybe 5, no.", 1),
        ("content-parts", "hmm", 1),
        ("done-without-finish", "", 1),
        ("reasoning-not-returned", "", 2),
        ("signature-not-returned", "", 2),
    ],
)
async def test_the_answer_is_found(provider, connect, name, thinking, requests):
    turn = await play(name, provider, connect)
    assert (turn.answer, turn.writer.thinking.strip()) == ("At six.", thinking)
    assert len(provider.requests) == requests and not turn.notices


@only(OpenAI)
async def test_calls_with_one_index_and_no_ids_stay_apart(provider, connect):
    await play("same-index-no-ids", provider, connect)
    assert [each["content"] for each in provider.requests[1]["messages"][2:]] == ["42", "4"]


@only(OpenAI)
async def test_citations_are_kept(provider, connect, start):
    await play("citations", provider, connect)
    assert [each.source for each in start().latest_session().last.sources] == [ADDRESS]


@only(OpenAI)
def test_citations_are_shown_and_exported(provider, configure, ponder):
    note = {"type": "url_citation", "url_citation": {"url": ADDRESS, "title": "Tides"}}
    provider.rule = lambda request: Say("At six[1].", deltas=[{"annotations": [note, note]}])
    assert f"[1] Tides · {ADDRESS}" in ponder("ask", "--agent", "chat", "When?").err
    result = ponder("ask", "--agent", "chat", "--json", "When?").json
    assert [(each["source"], each["verified"]) for each in result["sources"]] == [(ADDRESS, False)]
    for format in ("md", "html", "json"):
        assert ADDRESS in ponder("export", result["session"], "--format", format).out


@pytest.mark.parametrize(
    ("protocol", "reason"), [(OpenAI, "insufficient_system_resource"), (Gemini, "OTHER")]
)
async def test_an_unknown_finish_reason_gives_a_notice(provider, connect, reason):
    provider.script(m=Say("At", finish=reason))
    turn = await chat(connect())
    assert turn.answer == "At" and reason.lower() in turn.notices[0]


def ending(*events):
    """All in one piece, as from a quick server."""
    lines = [*(json.dumps({"id": "c", "model": "m"} | each) for each in events), "[DONE]"]
    return Say("At", junk="".join(f"data: {line}\n\n" for line in lines), finish="unfinished")


FINISH = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
SIX = {"choices": [{"index": 0, "delta": {"content": " six."}}]}
COUNTS = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}


@only(OpenAI)
@pytest.mark.parametrize("order", [(SIX, FINISH), (FINISH, SIX)])
async def test_an_ending_that_comes_at_once_is_read_whole(provider, connect, order):
    usage = COUNTS | {"prompt_tokens_details": {"cached_tokens": 60}}
    provider.script(m=ending(*order, {"choices": [], "usage": usage}))
    turn = await chat(connect())
    counted = (turn.usage.input_tokens, turn.usage.cached_tokens, turn.usage.output_tokens)
    assert (turn.answer, counted) == ("At six.", (100, 60, 20))


@only(OpenAI)
async def test_thinking_that_is_counted_apart_is_billed(provider, connect):
    usage = COUNTS | {"total_tokens": 150, "completion_tokens_details": {"reasoning_tokens": 30}}
    provider.script(m=ending(SIX, FINISH, {"choices": [], "usage": usage}))
    assert (await chat(connect(model="xai/m"))).usage.output_tokens == 50
