"""A key that a provider echoes goes no further."""

import json

import pytest

from ponder.agents import register_tool
from ponder.agents.models.gateway.key_filter import KeyFilter
from tests.support.protocols.anthropic import Anthropic
from tests.support.protocols.each import KEY, chat, only
from tests.support.protocols.gemini import Gemini
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Refuse, Say
from tests.support.waiting import listen

TAIL = KEY[-10:]
ECHO = f"Yours is {KEY}."


def all_that_was_kept(home, events):
    stored = b"".join(path.read_bytes() for path in home.glob("sessions.db*"))
    assert stored
    return stored.decode(errors="replace") + "".join(event.model_dump_json() for event in events)


async def test_an_echoed_key_is_blanked_wherever_it_comes(provider, connect, home):
    @register_tool
    def note(text: str):
        """Notes it."""
        return "Noted"

    provider.script(
        m=[
            Refuse(401, ECHO),
            Refuse(500, "." * 225 + KEY),
            Say("One", error=Refuse(500, ECHO)),
            Say("", calls=[("note", json.dumps({"text": ECHO}))]),
            Say(ECHO, reasoning=ECHO, piece=".{1,3}"),
            Say(ECHO[:-3], finish="length"),
        ]
    )
    session = connect('[agents.chat]\ntools = ["note"]')
    events = listen(session)
    problem = (await chat(session)).problem
    assert (
        str(problem) == "m did not accept the API key (Yours is [key:OWN]). Check the key in OWN."
    )
    assert (await chat(session)).answer == "Yours is [key:OWN]."
    assert (await chat(session)).answer == "Yours is [key]"
    kept = all_that_was_kept(home, events)
    assert TAIL not in kept and KEY[:10] not in kept


@only(Anthropic, Gemini)
async def test_so_is_the_key_in_the_providers_usual_variable(
    provider, connect, protocol, monkeypatch
):
    monkeypatch.setenv(variable := f"{protocol.__name__.upper()}_API_KEY", KEY)
    provider.script(m=[Say(ECHO, piece="."), Refuse(401, ECHO)])
    session = connect(api_key_env=None)
    assert (await chat(session)).answer == f"Yours is [key:{variable}]."
    assert "Yours is [key:" in (await chat(session)).problem.cause
    assert provider.requests[0]["key"] == KEY


@only(Anthropic, Gemini)
async def test_no_key_at_all_is_named_before_any_request(provider, connect, monkeypatch):
    for variable in ("GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    problem = (await chat(connect(api_key_env=None))).problem
    assert problem.cause.startswith("m did not accept the API key (Missing ")
    assert "api_key_env" in problem.cure and not provider.requests


@only(OpenAI)
async def test_token_probabilities_do_not_spell_it_out(provider, connect, home):
    provider.script(m=[Say(ECHO, {}), '{"confidence": 9}'])
    session = connect('[agents.escalate]\nconfidence = "logprobs"')
    events = listen(session)
    assert (await session.send("Which key?")).answer == "Yours is [key:OWN]."
    assert TAIL not in all_that_was_kept(home, events)


@only(OpenAI)
async def test_a_word_that_stands_in_for_a_key_may_be_said(provider, connect, monkeypatch):
    monkeypatch.setenv("OWN", "lm-studio")
    provider.script(m="Start lm-studio")
    assert (await chat(connect())).answer == "Start lm-studio"


@only(OpenAI)
@pytest.mark.parametrize("stray", ["\n", "\u200b"])
async def test_a_badly_pasted_key_is_named_and_not_quoted(connect, monkeypatch, stray):
    monkeypatch.setenv("OWN", f"own{stray}{TAIL}")
    cause = (await chat(connect())).problem.cause
    assert "stray character" in cause and TAIL not in cause


def test_any_chunking_blanks_the_same():
    text = f"o own own-{KEY}{KEY} to own"
    for size in range(1, len(text) + 1):
        keys = KeyFilter(("other-key-12345", KEY))
        shown = [keys.feed(text[at : at + size]) for at in range(0, len(text), size)]
        assert "".join(shown) + keys.finish() == "o own own-[key][key] to own"
