"""Thinking models: waiting for them, showing their thinking, and giving it back."""

import asyncio
import json
import time

import pytest

from ponder.agents.models.gateway.inline_thinking import ThinkingSplitter
from tests.support.config import STATED
from tests.support.protocols.anthropic import Anthropic
from tests.support.protocols.each import chat, only
from tests.support.protocols.gemini import SIGNATURE, Gemini
from tests.support.protocols.ollama import Ollama
from tests.support.protocols.openai import OpenAI
from tests.support.protocols.responses import ENCRYPTED, Responses
from tests.support.provider import Refuse, Say, considered
from tests.support.waiting import listen, until

TOOLS = '[agents.chat]\ntools = ["run_python"]'
CALL = [("run_python", '{"code": "6 * 7"}')]
STREAMED = "ponder.agents.models.gateway.streamed_request"


async def test_keep_alives_outlast_the_timeout_and_the_wait_is_shown(
    provider, connect, monkeypatch
):
    monkeypatch.setattr(f"{STREAMED}._WAIT_WORTH_SHOWING", 1)
    provider.script(m=["Warm", reply := Say("Hi", hold_at="Hi", keeps_alive=True)])
    await chat(connect())  # A protocol's first call loads code, which the timeout would count.
    events = listen(session := connect(timeout=0.5))
    turn = asyncio.create_task(chat(session))
    await until(lambda: any(event.type == "waiting" for event in events))
    assert session.last.activity.startswith("m is thinking · 1 s")
    reply.release.set()
    assert ((await turn).answer, len(provider.requests)) == ("Hi", 2)


@only(OpenAI)
@pytest.mark.parametrize("keeps_alive", [True, False])
async def test_endless_thinking_is_ended_once_and_counted(provider, connect, keeps_alive):
    provider.rule = lambda request: Say("Hi", hold_at="Hi", keeps_alive=keeps_alive)
    turn = await chat(connect(thinking_timeout=0.5))
    assert turn.problem.cause == "m had not begun its answer after 0.5 s."
    assert len(provider.requests) == turn.usage.calls == 1 and turn.usage.cost_usd > 0


@only(OpenAI)
async def test_a_reply_that_came_while_ponder_was_frozen_is_kept(provider, connect):
    provider.script(m=(reply := Say("One two three", hold_at=" two")))
    session = connect(timeout=0.5, max_retries=0)
    turn = asyncio.create_task(chat(session))
    await until(lambda: session.last and session.last.written)
    reply.release.set()
    time.sleep(1)  # noqa: ASYNC251 - this is the freeze
    assert (await turn).answer == "One two three"


@pytest.mark.parametrize(
    ("protocol", "name", "path"),
    [
        (Anthropic, "claude-sonnet-5-5", ["thinking", "display"]),
        (Gemini, "gemini-pro-latest", ["generationConfig", "thinkingConfig", "includeThoughts"]),
        (Responses, "gpt-6-luna", ["reasoning", "summary"]),
    ],
)
async def test_a_summary_is_asked_for(provider, connect, name, path):
    provider.rule = lambda request: Say("Hi", reasoning="Hm")
    turn = await chat(connect(name=name))
    asked = provider.requests[0]
    for key in path:
        asked = asked[key]
    assert asked and turn.writer.thinking == "Hm"


@only(Responses)
async def test_an_account_that_may_have_no_summaries_goes_on_without(provider, connect):
    refusal = Refuse(400, "Your organization must be verified to generate reasoning summaries.")
    provider.rule = lambda request: refusal if "summary" in request.get("reasoning", {}) else "Hi"
    session = connect(name="gpt-6-luna")
    assert [(await chat(session)).answer for _ in range(2)] == ["Hi", "Hi"]
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    ("protocol", "name", "state"),
    [
        (OpenAI, "m", '"reasoning_content": "Let me see"'),
        (Ollama, "m", '"thinking": "Let me see"'),
        (Anthropic, "claude-haiku-5-5", '"thinking": "Let me see", "signature": "c2lnbmVk"'),
        (Gemini, "gemini-pro-latest", SIGNATURE),
        (Responses, "gpt-6-luna", ENCRYPTED),
    ],
)
async def test_thinking_goes_back_with_its_calls_and_to_no_other_model(
    provider, connect, protocol, name, state
):
    spare = (
        f'[models.spare]\nmodel = "{protocol.model.format("spare")}"\n'
        f'api_base = "{provider.url}{protocol.base}"\napi_key_env = "OWN"'
    )
    provider.script(**{name: [Say("", reasoning="Let me see", calls=CALL), Refuse(401)]})
    provider.script(spare="42")
    turn = await chat(connect(f"{TOOLS}\n{spare}", name=name, fallbacks=["spare"]))
    own, other = (json.dumps(request["raw"]) for request in provider.requests[1:])
    assert turn.answer == "42" and state in own
    assert state not in other and "Let me see" not in other
    assert "<tool_result>" in provider.told() and "tool_calls" not in str(provider.requests[-1])


@only(OpenAI)
async def test_plain_thinking_goes_back_in_later_turns_too(provider, connect, start):
    provider.script(m=[Say("", reasoning="Let me see", calls=CALL), "42", "Yes"])
    await chat(session := connect(TOOLS))
    await chat(start().session(session.id), "Sure?")
    assert provider.requests[-1]["messages"][1]["reasoning_content"] == "Let me see"


@only(OpenAI)
async def test_openrouters_details_go_back_joined(provider, connect):
    piece = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    deltas = [
        {"reasoning": "Let me", "reasoning_details": [piece | {"text": "Let me"}]},
        {"reasoning": " see", "reasoning_details": [piece | {"text": " see"}]},
        {"reasoning_details": [piece | {"signature": "signed"}]},
    ]
    provider.script(m=[Say("", deltas=deltas, calls=CALL), "42"])
    await chat(connect(TOOLS, model="openrouter/m"))
    returned = provider.requests[1]["messages"][1]["reasoning_details"]
    assert returned == [piece | {"text": "Let me see", "signature": "signed"}]


@only(OpenAI)
async def test_a_server_that_refuses_the_rounds_gets_them_as_text(provider, connect):
    refusal = Refuse(400, "Function call is missing a thought_signature in functionCall parts.")
    provider.script(m=[Say("", calls=CALL), refusal, "42"])
    assert (await chat(connect(TOOLS))).answer == "42"
    assert "<tool_result>" in provider.told()


@only(Anthropic)
async def test_thinking_that_no_longer_fits_is_left_out_of_that_request_alone(provider, connect):
    refusal = Refuse(400, "messages.1.content.0: Invalid `signature` in `thinking` block.")
    call = Say("", reasoning="Let me see", calls=CALL)
    provider.script(**{"claude-sonnet-5-5": [call, refusal, "42", call, "42"]})
    first = await chat(session := connect(TOOLS, name="claude-sonnet-5-5"))
    second = await chat(session)
    retried, unrelated = (str(provider.requests[n]["raw"]["messages"]) for n in (2, 4))
    assert "'tool_use'" in retried and "signature" not in retried
    assert "'tool_use'" in unrelated and "signature" in unrelated
    assert "refused its earlier thinking" in first.notices[0] and not second.notices


@only(OpenAI)
async def test_a_server_with_no_field_for_thinking_is_sent_it_once(provider, connect):
    refusal = Refuse(400, "'messages.1': property 'reasoning_content' is unsupported")
    provider.script(m=[call := Say("", reasoning="Hm", calls=CALL), refusal, call, "42"])
    turn = await chat(connect(TOOLS))
    assert (turn.answer, turn.notices) == ("42", [])
    last = str(provider.requests[-1]["messages"])
    assert "tool_calls" in last and "reasoning_content" not in last


def phases(request):
    said = (each for each in request["input"] if each.get("role") == "assistant")
    return [(each.get("phase"), each["content"][0]["text"]) for each in said]


@only(Responses)
async def test_commentary_is_thinking_and_hides_no_first_line(provider, connect):
    provider.script(m=Say("[sure 9]\nParis.", commentary="Let me check."))
    turn = await connect().send("Where?")
    assert (turn.answer, turn.reply.confidence, turn.usage.calls) == ("Paris.", 9, 1)
    assert turn.writer.thinking == "Let me check."


@only(Responses)
async def test_commentary_is_the_answer_if_nothing_follows_it(provider, connect):
    provider.script(m=Say("", commentary="It is Paris."))
    assert (await chat(connect())).answer == "It is Paris."


@only(Responses)
async def test_commentary_does_not_replace_a_reply_under_a_schema(provider, connect):
    provider.script(m=Say(considered("Lima", 9), commentary="Let me check."))
    turn = await connect(STATED).send("Where?")
    assert (turn.answer, turn.usage.calls) == ("Lima", 1)


@only(Responses)
@pytest.mark.parametrize("reasoning", ["", "Hm"])
async def test_earlier_words_go_back_with_their_phases(provider, connect, reasoning):
    provider.script(
        m=[Say("", reasoning=reasoning, commentary="One moment.", calls=CALL), "42", "Yes"]
    )
    await chat(session := connect(TOOLS))
    assert phases(provider.requests[-1]) == [("commentary", "One moment.")]
    await chat(session, "Sure?")
    assert phases(provider.requests[-1]) == [("final_answer", "42")]


@only(Responses)
async def test_a_server_that_knows_no_phases_goes_on_without(provider, connect):
    provider.script(m=["Hi", Refuse(400, "Unknown parameter: 'input[1].phase'."), "Yes"])
    await chat(session := connect())
    assert (await chat(session)).answer == "Yes" and phases(provider.requests[-1]) == [(None, "Hi")]


INLINE = [
    "<think>Maybe 5.</think>At six.",
    "\n<thinking>Maybe 5.</thinking>\n\nAt six.",
    "<thought>Maybe 5.</thought>At six.",
    "<reasoning>Maybe 5.</reasoning> At six.",
    "[THINK]Maybe 5.[/THINK]At six.",
    "◁think▷Maybe 5.◁/think▷At six.",
    "<|channel>thought\nMaybe 5.<channel|>At six.",
    "<|channel|>analysis<|message|>Maybe 5.<|end|><|start|>assistant<|channel|>final<|message|>"
    "At six.",
]


QUOTING = [
    "End with `</think>`.",
    "Use </think> last.",
    "```\n</think>\n```",
    "~~~\n</think>\n~~~",
    "[T] or <t>",
    "Try this:\n\n    ^(.*?)</think>\n\nIt matches lazily.",
    "Try this:\n\n\tdone</think>\n\nIt ends there.",
    "The pattern .*?</think> matches lazily.",
    "It splits `a</think>b` in two.",
    "The last line is:\n</think>",
]


@pytest.mark.parametrize("text", INLINE)
def test_inline_thinking_is_found_however_it_is_cut(text):
    for size in range(1, len(text) + 1):
        splitter = ThinkingSplitter()
        parts = [splitter.feed(text[at : at + size]) for at in range(0, len(text), size)]
        thinking, answer = map("".join, zip(*parts, splitter.finish(), strict=True))
        assert (thinking.strip(), answer) == ("Maybe 5.", "At six."), size


@only(OpenAI)
@pytest.mark.parametrize("piece", [r"(?s).", r"(?s).+"])
async def test_a_lone_closing_tag_ends_the_thinking_unless_it_is_quoted(provider, connect, piece):
    session = connect()
    for text in ("Maybe 5.\n</think>\n\nAt six.", "Maybe 5.</think>At six."):
        provider.script(m=Say(text, piece=piece))
        turn = await chat(session)
        assert (turn.writer.thinking.strip(), turn.writer.text) == ("Maybe 5.", "At six.")
        assert turn.answer == "At six."
    for text in QUOTING:
        provider.script(m=Say(text, piece=piece))
        assert (await chat(session)).answer == text


@only(OpenAI)
@pytest.mark.parametrize(
    ("name", "prompts", "text"),
    [
        ("m", ["Use a <reasoning> element."], "<reasoning>Tides.</reasoning>\nAt six."),
        ("m", ["Put your reasoning in XML."], "<reasoning>Tides.</reasoning>\nAt six."),
        ("m", ["Always open with <Thought>.", "When?"], "<thought>Tides.</thought>\nAt six."),
        ("m", ["Write a sample with <think>."], "<think>Tides.</think>\nAt six."),
        ("m", ["What precedes </think>?"], "Tides.\n</think>\nAt six."),
        ("gpt-4o", ["When?"], "<thinking>Tides.</thinking>\nAt six."),
        ("gpt-4o", ["When?"], "Tides.\n</think>\nAt six."),
    ],
)
async def test_a_tag_stays_if_the_user_names_it_or_the_model_never_thinks_inline(
    provider, connect, name, prompts, text
):
    provider.rule = lambda request: text
    session = connect(name=name)
    assert {(await chat(session, prompt)).answer for prompt in prompts} == {text}


@only(OpenAI)
async def test_a_mention_of_a_models_own_mark_holds_for_one_turn(provider, connect):
    provider.script(m=["A mark.", "<think>Maybe 5.</think>At six."])
    await chat(session := connect(), "What is <think>?")
    assert (await chat(session, "When?")).answer == "At six."
