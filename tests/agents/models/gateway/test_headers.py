"""A model's headers take values from the environment, and their secrets count as keys."""

import pytest

from ponder.agents.text.api_keys import without_keys
from tests.support.protocols.each import chat, only
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Refuse, Say

SECRET = "gate-5e1f9c-07b2aa41"


async def test_references_are_filled_in(provider, connect, monkeypatch):
    monkeypatch.setenv("GATE", f"{SECRET}\n")
    provider.script(m="Hi")
    await chat(connect(headers={"X-Auth": "Key ${env:GATE}", "X-Team": "${env:NO_TEAM:-blue}"}))
    sent = provider.requests[0]["headers"]
    assert (sent["X-Auth"], sent["X-Team"]) == (f"Key {SECRET}", "blue")


@pytest.mark.parametrize(("value", "said"), [(None, "GATE is not set"), ("a\nb", "a line break")])
async def test_a_value_that_cannot_be_sent_is_named(provider, connect, monkeypatch, value, said):
    if value:
        monkeypatch.setenv("GATE", value)
    problem = (await chat(connect(headers={"X-Auth": "${env:GATE}"}))).problem
    assert "X-Auth" in problem.cause and said in problem.cause and not provider.requests


@only(OpenAI)
@pytest.mark.parametrize(
    ("header", "value", "secret", "place"),
    [
        ("X-Auth", "${env:GATE}", SECRET, "GATE, for this model's X-Auth header"),
        (
            "Authorization",
            "Bearer one-4f1c-77aa",
            "one-4f1c-77aa",
            "this model's Authorization header",
        ),
        ("Cookie", "a=1; sid=two-4f1c-77aa", "two-4f1c-77aa", "this model's Cookie header"),
        ("X-Door", "b81f0c6e2d7a49f3", "b81f0c6e2d7a49f3", "this model's X-Door header"),
    ],
)
async def test_an_echoed_secret_is_kept_out_of_everything(
    provider, connect, home, monkeypatch, header, value, secret, place
):
    monkeypatch.setenv("GATE", SECRET)
    provider.script(m=[Refuse(401, f"Bad token {secret}"), Say(f"It is {secret}.", piece="...?")])
    session = connect(headers={header: value, "X-Team": "blue"}, api_key_env=None)
    failed, answered = await chat(session), await chat(session, f"Is it {secret}?")
    assert secret in provider.requests[0]["headers"][header]
    assert failed.problem.cure == f"Check the key in {place}."
    assert secret not in failed.problem.cause + answered.answer
    stored = [each for each in home.rglob("*") if each.is_file() and each.suffix != ".toml"]
    assert stored and not any(secret.encode() in each.read_bytes() for each in stored)


@only(OpenAI)
async def test_an_ordinary_header_is_no_key(connect, monkeypatch):
    monkeypatch.setenv("TEAM", "platform-team-2")
    connect(headers={"X-Team": "${env:TEAM}", "X-Version": "release-2026-08"})
    assert without_keys(text := "platform-team-2 release-2026-08") == text
