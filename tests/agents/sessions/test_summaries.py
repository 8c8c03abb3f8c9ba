import asyncio
import re

import pytest

from ponder.agents.models.tokens import estimate_tokens
from ponder.agents.runtime.variables import Edit
from tests.support.provider import Refuse, Say, asking, considered, told
from tests.support.waiting import stopped

WINDOW = 2000
FILLER = "word " * 140


def is_for_notes(request):
    return "You keep the notes" in told(request)


def reply(request):
    """Notes keep each fact once. They also ramble, so that they must be shortened at times."""
    facts = dict.fromkeys(re.findall(r"fact:\w+", told(request).split("</notes>\n\n<conv")[-1]))
    return "\n".join([*facts, "- chatter " * 12]) if is_for_notes(request) else "Fine"


@pytest.fixture
def chat(provider, configure, start):
    def chat(more="", **roles):
        roles = roles or {"intermediate": f"context_window = {WINDOW}"}
        configure(f'default_agent = "chat"\n{more}', **roles)
        provider.otherwise = reply
        return start().session()

    return chat


async def talk(session, turns):
    for _ in range(turns):
        turn = await session.send(FILLER)
        assert turn.status == "finished", turn.problem
    return turn


async def test_a_first_fact_outlasts_ten_windows(chat, provider):
    session = chat()
    await session.send("fact:cat")
    await talk(session, 100)
    assert estimate_tokens(FILLER) * 100 >= 10 * WINDOW
    answers = [request for request in provider.requests if not is_for_notes(request)]
    assert all("fact:cat" in told(request) for request in answers)
    assert all(estimate_tokens(told(request)) < WINDOW for request in provider.requests)
    assert not any(turn.notices for turn in session.turns)
    assert any("Rewrite these notes" in told(request) for request in provider.requests)
    assert session.usage.calls == len(provider.requests)
    assert sum(turn.usage.calls > 1 for turn in session.turns) <= 100 / 3


async def test_a_tier_that_asks_first_does_not_write_the_notes(chat, provider):
    tiers = '["basic", { name = "advanced", ask_first = true }]'
    session = chat(f"[agents.escalate]\ntiers = {tiers}", basic="profile = { terse = true }")
    provider.script(small="[sure 9]\nFine")
    await session.send(f"fact:cat {FILLER}", "escalate")
    session.agent = "escalate"
    assert "fact:cat" in (await session.compact()).answer
    assert provider.models_called == ["small", "small"]


async def test_each_branch_has_its_own_notes(chat, provider):
    session = chat()
    await session.send("fact:shared")
    left = await session.send("fact:left")
    await talk(session, 10)
    await session.rewrite(left, "fact:right")
    await talk(session, 10)
    assert re.findall(r"fact:(\w+)", provider.told()) == ["shared", "right"]
    session.switch_branch(left.id)
    await talk(session, 1)
    assert re.findall(r"fact:(\w+)", provider.told()) == ["shared", "left"]


async def test_compacting_sends_the_notes_alone_with_the_users_correction(chat, provider):
    session = chat(basic="")
    await session.send(f"fact:cat {FILLER}")
    turn = await session.compact()
    assert "fact:cat" in turn.answer and turn.usage.calls == 1
    session.edit(Edit(target="variables", key="history_summary", value="fact:dog"))
    await session.send("Well?")
    assert "fact:dog" in provider.told()
    assert not re.search("fact:cat|word|/compact", provider.told())
    session.edit(Edit(target="variables", key="history_summary", delete=True))
    await session.send("Well?")
    assert f"fact:cat {FILLER}".strip() in provider.told()


async def test_a_summary_is_budgeted_and_not_paid_for_twice(chat, provider):
    session = chat("[budget]\nturn_calls = 1")
    while (turn := await session.send(FILLER)).status == "finished":
        assert turn.number < 10
    assert turn.question.kind == "budget" and is_for_notes(provider.requests[-1])
    while turn.question:
        turn = await session.answer("yes")
    assert turn.answer == "Fine" and len(provider.requests) == turn.number - 1 + turn.usage.calls
    assert len(set(map(told, provider.requests))) == len(provider.requests)
    assert [step.label for step in turn.asides] == ["summary"]


async def test_a_tier_with_room_still_gets_every_turn(chat, provider):
    session = chat(basic=f"context_window = {WINDOW}")
    await session.send("fact:cat, in the very words")
    await talk(session, 10)
    provider.rule = lambda request: (
        None if is_for_notes(request) else considered("A", 9 if request["model"] == "middle" else 2)
    )
    await session.send("Well?", "escalate")
    *writers, small, middle = provider.requests[11:]
    assert {request["model"] for request in writers} == {"small"}
    assert "fact:cat" in told(small) and "the very words" not in told(small)
    assert "the very words" in told(middle)


@pytest.mark.parametrize("more", ["", "summarise = false"], ids=["it fails", "it is off"])
async def test_without_a_summary_both_the_user_and_the_model_are_told(chat, provider, more):
    session = chat(more)
    provider.rule = lambda request: Refuse(404) if is_for_notes(request) else None
    turn = await talk(session, 10)
    assert "did not fit" in turn.notices[-1] and "Earlier turns are left out" in provider.told()
    assert any(map(is_for_notes, provider.requests)) == (not more)


def long_chat(turns=30):
    said = ["fact:cat", *(f"Number {number}. {FILLER}" for number in range(turns))]
    return [
        {"role": role, "content": text}
        for prompt in said
        for role, text in (("user", prompt), ("assistant", "Fine"))
    ]


def times_read(provider):
    """How often the oldest turns have been read for notes, at most."""
    asked = "".join(told(request) for request in provider.requests if is_for_notes(request))
    return max(asked.count(f"Number {number}.") for number in range(20))


class TestPaidOnce:
    @pytest.fixture
    def session(self, chat, start):
        windows = {"basic": WINDOW, "intermediate": WINDOW, "advanced": 2 * WINDOW}
        chat(**{role: f"context_window = {size}" for role, size in windows.items()})
        return start().session(messages=long_chat())

    async def test_by_a_turn_that_is_asked_again_or_rewritten(self, session, provider, start):
        first = await session.send("Well?")
        again = await start().latest_session().ask_again(first)
        other = await session.rewrite(first, "Well, then?")
        assert again.usage.calls == other.usage.calls == 1 < first.usage.calls
        assert "fact:cat" in provider.told() and again.variables == first.variables

    async def test_by_agents_that_answer_at_once(self, session, provider):
        agents = ["advanced", "basic", "intermediate"]
        turns = await asyncio.gather(*(session.twin().send("Well?", each) for each in agents))
        assert all("fact:cat" in turn.variables["history_summary"] for turn in turns)
        assert times_read(provider) == 1

    @pytest.mark.parametrize("then", ["send", "resume"])
    async def test_after_a_stop(self, session, provider, then):
        held = Say("Never", hold_at="Never")
        provider.rule = lambda request: held if len(provider.requests) == 4 else None
        await stopped(session.send("Well?"), lambda: len(provider.requests) == 4)
        del provider.requests[3]
        provider.rule = None
        turn = await (session.send("Now?") if then == "send" else session.resume())
        assert times_read(provider) == 1 and "fact:cat" in provider.told() and not turn.notices

    async def test_unless_the_user_has_emptied_it(self, session, provider):
        await session.send("Well?")
        session.edit(Edit(target="variables", key="history_summary", value=""))
        await session.send("Now?")
        assert times_read(provider) == 2

    async def test_and_is_deleted_with_its_session(self, session, provider, start, home):
        provider.rule = lambda request: "zebra-notes" if is_for_notes(request) else None
        await session.send("Well?")
        await asyncio.to_thread(start().store.delete, session.id)
        assert not any(b"zebra-notes" in file.read_bytes() for file in home.glob("sessions.db*"))


def refuses(request):
    return Refuse(400, "This model's maximum context length is 2000 tokens.")


def cuts_in_silence(request):
    return Say("Sure, from a part", usage={"prompt_tokens": WINDOW})


class TestAnUnknownWindow:
    @pytest.mark.parametrize("server", [refuses, cuts_in_silence])
    async def test_is_summarised_for_before_the_retry_and_remembered(
        self, chat, provider, start, server
    ):
        chat(basic="")
        overflows = []

        def rule(request):
            if estimate_tokens(told(request)) <= WINDOW:
                return None
            overflows.append(request)
            return server(request)

        provider.rule = rule
        turn = await start().session(messages=long_chat(60)).send("Well?")
        assert turn.answer == "Fine" and "fact:cat" in provider.told()
        assert "fact:cat" in turn.variables["history_summary"]
        assert ["read only 2,000" in each for each in turn.notices] == [True] * (server != refuses)
        overflows.clear()
        for _ in range(3):
            turn = await start().latest_session().send("And now?")
            assert "fact:cat" in provider.told() and not turn.notices
        assert not overflows

    async def test_costs_nothing_again_when_the_turn_is_replayed(self, chat, provider, start):
        chat(basic="")
        answers = [asking("Which?"), considered("That", 9)]

        def rule(request):
            if estimate_tokens(told(request)) > WINDOW:
                return refuses(request)
            return None if is_for_notes(request) else answers.pop(0)

        provider.rule = rule
        await start().session(messages=long_chat()).send("Well?", "escalate")
        before = len(provider.requests)
        turn = await start().latest_session().answer("This")
        assert (turn.answer, turn.notices, len(provider.requests)) == ("That", [], before + 1)
        assert "fact:cat" in provider.told()

    async def test_a_message_that_was_cut_in_silence_gets_no_answer(self, chat, provider):
        session, provider.rule = chat(basic=""), cuts_in_silence
        assert "read only 2,000 tokens" in (await session.send(FILLER * 100)).problem.cause

    @pytest.mark.parametrize(
        ("earlier", "text", "usage"),
        [
            (0, FILLER * 100, {"prompt_tokens_details": {"cached_tokens": 12_000}}),
            (60, FILLER * 13, {}),
            (0, f"| a{' ' * 200}|\n{'-' * 200}\n" * 400, {}),
            (0, "அனைவருக்கும் வணக்கம் " * 700, {}),
        ],
        ids=["cached", "cached and not said", "padding", "a script with long tokens"],
    )
    async def test_a_low_count_with_another_cause_is_no_overflow(
        self, chat, provider, start, earlier, text, usage
    ):
        chat(basic="")
        provider.script(middle=Say("Fine", usage={"prompt_tokens": WINDOW} | usage))
        turn = await start().session(messages=long_chat(earlier)).send(text)
        assert (turn.answer, turn.notices, len(provider.requests)) == ("Fine", [], 1)
