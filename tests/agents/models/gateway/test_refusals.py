"""A refusal names its reason and its cure, and does not spoil the rest of the session."""

import json
import ssl
import subprocess
import sys

import pytest

from tests.support.protocols.anthropic import Anthropic
from tests.support.protocols.each import chat, only
from tests.support.protocols.gemini import Gemini
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Refuse, Say, considered, told

PNG = b"\x89PNG\r\n\x1a\n"
ZERO = Refuse(429, "You exceeded your current quota.\n* Quota exceeded for metric: x, limit: 0, m")
UPSTREAM = {"raw": json.dumps({"error": {"message": "tools.0: odd"}}), "provider_name": "Acme"}
AFFORDS = "This request requires more credits, or fewer max_tokens. It can only afford 9914."
FAULTS = {
    "upstream": (Refuse(400, "Provider returned error", metadata=UPSTREAM), "(tools.0: odd)", ""),
    "afford": (Refuse(402, AFFORDS), "credit does not cover", "max_tokens below 9914"),
    "moderation": (Refuse(403, "No", metadata={"reasons": ["violence"]}), "violence", "Rephrase"),
    "region": (Refuse(403, "Country not supported"), "was denied", "where you are"),
    "token": (Refuse(403, "The security token is invalid"), "did not accept the API key", "OWN"),
    "key as 400": (Refuse(400, "Incorrect API key provided."), "did not accept the API key", "OWN"),
    "Bedrock": (Refuse(400, "Input Tokens Exceeded: too many"), "too long", "Shorten"),
    "Perplexity": (Refuse(400, "The length of all messages is too long."), "too long", "Shorten"),
    "no model": (Refuse(400, "No such model.", code="model_not_found"), "not found", "name"),
    "in the stream": (Say("", error=Refuse(402, "Pay up", code=402)), "out of credit", "billing"),
}


@only(OpenAI)
@pytest.mark.parametrize(("reply", "cause", "cure"), FAULTS.values(), ids=FAULTS)
async def test_the_real_reason_and_its_cure_are_given(provider, connect, reply, cause, cure):
    provider.script(m=reply)
    problem = (await chat(connect())).problem
    assert cause in problem.cause and cure in problem.cure and len(provider.requests) == 1


OF_THE_ACCOUNT = [
    (Anthropic, "You have reached your specified workspace API usage limits.", "spending limit"),
    (Anthropic, "This organization has been disabled.", "was denied"),
    (Gemini, "User location is not supported for the API use.", "was denied"),
    (OpenAI, "Billing hard limit has been reached", "spending limit"),
    (OpenAI, "Budget has been exceeded! Current cost: 10.2, Max budget: 10", "spending limit"),
    (OpenAI, "Your organization must be verified to stream this model.", "was denied"),
]


@pytest.mark.parametrize(("protocol", "said", "cause"), OF_THE_ACCOUNT)
async def test_a_400_about_the_account_is_not_blamed_on_the_message(provider, connect, said, cause):
    provider.script(m=[Refuse(400, said), "Hi"])
    problem = (await (session := connect()).send("First")).problem
    assert cause in problem.cause and "settings" not in problem.cure
    assert len(provider.requests) == 1
    assert not (await chat(session, "Well?")).notices and "First" in provider.told()


@only(OpenAI)
@pytest.mark.parametrize(
    "said", ["Invalid schema for function 'billing': 'location' is required", "Bad thinking budget"]
)
async def test_a_400_that_only_has_such_words_is_still_a_refusal(provider, connect, said):
    provider.script(m=Refuse(400, said))
    assert (await chat(connect())).problem.kind == "refused"


@only(Gemini)
@pytest.mark.parametrize(("period", "requests"), [("Day", 1), ("Minute", 2)])
async def test_only_a_daily_quota_is_not_waited_for(provider, connect, period, requests):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [{"violations": [quota | {"quotaValue": "20"}]}, {"retryDelay": "0s"}]
    error = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    provider.rule = lambda request: Refuse(429, json.dumps({"error": error}), is_page=True)
    problem = (await chat(connect(max_retries=1))).problem
    assert len(provider.requests) == requests
    assert ("daily quota" in problem.cause) == (problem.kind == "no_quota") == (period == "Day")


@only(OpenAI)
async def test_a_call_that_groq_rejects_is_tried_again(provider, connect):
    failed = Refuse(400, "Tool call validation failed", code="tool_use_failed")
    provider.script(m=[failed, Say("", reasoning="Hm", error=failed), "Hi"])
    assert (await chat(connect())).answer == "Hi"


@only(Anthropic)
async def test_a_declined_turn_names_its_category_and_is_not_sent_again(provider, connect, start):
    declines = Say("Well", finish="content_filter", category="cyber")
    provider.rule = lambda request: declines if "exploit" in told(request) else "Hi"
    await chat(session := connect(), "First")
    assert (await chat(session, "An exploit")).problem.cause == "m declined to answer (cyber)."
    turn = await chat(start().session(session.id), "Third")
    assert (turn.answer, provider.told()) == ("Hi", "First\nHi\nThird")
    assert "left out" in turn.notices[0]


@only(OpenAI)
async def test_a_turn_that_one_tier_declined_is_kept_from_that_tier_alone(provider, connect):
    def reply(request):
        is_declined = request["model"] == "m" and "exploit" in told(request)
        return Say("No", finish="content_filter") if is_declined else considered("Hi", 7)

    provider.rule = reply
    top = f'[models.advanced]\nmodel = "openai/top"\napi_base = "{provider.url}/v1"'
    session = connect(top)
    await session.send("An exploit")
    await session.send("Second")
    assert ["exploit" in told(request) for request in provider.requests[2:]] == [False, True]


@only(OpenAI)
async def test_a_message_that_failed_for_another_reason_is_still_sent(provider, connect):
    provider.script(m=[Refuse(500), "Hi"])
    await chat(session := connect(max_retries=0), "First")
    await chat(session, "Well?")
    assert "First" in provider.told()


@only(OpenAI)
@pytest.mark.parametrize("is_refused_at_first", [True, False])
async def test_a_refused_image_does_not_come_back(provider, connect, tmp_path, is_refused_at_first):
    (tmp_path / "a.png").write_bytes(PNG)
    provider.script(m=Refuse(400, "Unsupported image") if is_refused_at_first else "A cat")
    await (session := connect()).send("What is it?", "chat", attach=["a.png"])
    provider.rule = lambda request: Refuse(400, "No") if "image_url" in str(request) else "Hi"
    turn = await chat(session)
    assert turn.answer == "Hi" and "left out" in turn.notices[0]


@only(Gemini)
@pytest.mark.parametrize("agent", ["escalate", "reflect"])
async def test_a_quota_of_zero_fails_at_once_and_the_others_go_on(provider, connect, agent):
    top = f'[models.advanced]\nmodel = "gemini/top"\napi_base = "{provider.url}/v1beta"'
    reply = considered("Lima", 5, critique="Fine", approved=True)
    provider.rule = lambda request: ZERO if request["model"] == "top" else reply
    turn = await connect(f'{top}\napi_key_env = "OWN"').send("Where?", agent)
    assert turn.status == "finished" and "Lima" in turn.answer
    assert provider.models_called.count("top") == 1
    assert "The key's quota for top is zero." in " ".join(turn.notices + turn.reply.reasons)


@only(Gemini)
async def test_a_missing_package_is_named(connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.auth", None)
    problem = (await chat(connect(model="vertex_ai/gemini-2.5-flash", api_base=None))).problem
    assert "google-cloud-aiplatform" in problem.cause and "pipx inject" in problem.cure


@only(OpenAI)
def test_a_private_authority_is_trusted_once_the_system_trusts_it(provider, home, tmp_path):
    """OpenSSL's folder of authorities stands in for the system's, which a test must not change."""
    (tmp_path / "trusted").mkdir()
    name = ["-subj", "/CN=local", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "trusted/own.pem"]
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    subprocess.run(["openssl", "req", "-x509", *new_key, *name, *files], check=True)
    subprocess.run(["openssl", "rehash", "trusted"], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("trusted/own.pem", "key.pem")
    provider.use_tls(context)
    provider.rule = lambda request: "Hi"
    table = f'[models.basic]\nmodel = "openai/m"\napi_base = "{provider.url}/v1"'
    (home / "config.toml").write_text(table)

    def ask(folder):
        command = ["env", f"SSL_CERT_DIR={folder}", sys.executable, "-m", "ponder.cli", "ask"]
        return subprocess.run(
            [*command, "--agent", "chat", "Hello"], capture_output=True, text=True
        )

    assert "is not trusted" in ask(tmp_path).stderr
    assert ask(tmp_path / "trusted").stdout == "Hi\n"
