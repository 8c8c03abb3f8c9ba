import asyncio
import signal
import subprocess
from datetime import UTC, datetime

import pytest

from ponder.agents.runtime.budget import setting_of
from ponder.agents.store import ledger
from ponder.agents.store.receipts import read_receipt
from tests.support.landscape import Landscape
from tests.support.paths import PONDER
from tests.support.provider import Refuse, Say, considered
from tests.support.waiting import listen, stopped, until

DAILY = 'default_agent = "chat"\n[budget]\ndaily_usd = 1.0'
TEN_CENTS = {
    "output": {"completion_tokens": 9990},
    "input that only the server knows of": {"prompt_tokens": 99_800},
    "what the provider bills": {"cost": 0.1},
}


def receipt(workspace):
    return read_receipt(workspace.store, None)


def costly(usage, **more):
    return lambda request: Say("Fine", usage=usage, **more)


async def test_calls_at_once_stop_at_the_limit_and_ask_once(provider, team, start):
    provider.rule = Landscape()
    session = team("reasoning", "max_depth = 3\n[budget]\nturn_calls = 12")
    turn = await session.send("Solve")
    assert (turn.question.kind, len(provider.requests)) == ("budget", 12)
    turn = await start().latest_session().answer("yes")
    assert turn.status == "finished" and 12 < turn.usage.calls == len(provider.requests) <= 24


async def test_no_keeps_the_best_so_far_and_a_retry_asks_again(provider, configure, start):
    configure("[budget]\nturn_usd = 0.0005")
    provider.script(small=considered("Lyon", 3))
    session = start().session()
    assert "budget of $0.0005. Go on, up to $" in (await session.send("Go")).question.text
    turn = await session.answer("no")
    assert (turn.answer, turn.is_unsure, len(provider.requests)) == ("Lyon", True, 1)


@pytest.mark.parametrize("limit", ["session_calls = 2", "session_usd = 0.00059"])
async def test_a_sessions_limit_counts_every_branch_and_a_yes_lasts(
    provider, configure, start, limit
):
    configure(f'default_agent = "chat"\n[budget]\n{limit}')
    provider.rule = lambda request: "Fine"
    session = start().session()
    await session.ask_again(await session.send("One"))
    assert "This session has reached" in (await session.send("Two")).question.text
    assert (await session.answer("no")).status == "failed"
    assert (await session.resume()).question is not None
    await session.answer("yes")
    assert (await session.send("Three")).status == "finished"
    assert (await session.send("Four")).question is not None and len(provider.requests) == 4


@pytest.mark.parametrize(
    ("text", "usd"), [("a few plain words ", 4), ("1,27.4,9\n", 12)], ids=["prose", "figures"]
)
async def test_a_call_whose_input_would_pass_the_budget_asks_first(
    provider, configure, start, home, tmp_path, text, usd
):
    config = home / "config.toml"
    config.write_text(config.read_text().replace("input = 1,", "input = 100,"))
    (tmp_path / "long.txt").write_text(text * (155_000 // len(text)))
    provider.script(middle="Read")
    session = start().session()
    asked = (await session.send("Well?", "chat", ["long.txt"])).question.text
    assert asked.endswith(f"past its budget of $2. Go on, up to ${usd + 2 * (usd > 4)}?")
    assert not provider.requests and not receipt(start()).calls
    assert (await session.answer("yes")).answer == "Read"


@pytest.mark.parametrize("cost", TEN_CENTS)
async def test_turns_at_once_share_the_days_budget(provider, configure, start, home, cost):
    configure(DAILY, intermediate="max_concurrency = 100")
    if cost == "what the provider bills":
        config = home / "config.toml"
        config.write_text(config.read_text().replace("price =", "# price ="))
    provider.rule = costly(TEN_CENTS[cost])
    ponders = [start(), start()]
    turns = await asyncio.gather(*(ponders[n % 2].session().send("Hi") for n in range(30)))
    assert [turn.status for turn in turns].count("finished") == len(provider.requests) == 10
    assert receipt(ponders[0]).cost_usd == pytest.approx(1)


async def test_searches_at_once_share_it_too(provider, configure, start):
    configure(DAILY)
    landscape, workspace = Landscape(), start()
    provider.rule = lambda request: Say(landscape(request), usage=TEN_CENTS["output"])
    await asyncio.gather(*(workspace.session().send("Solve", "reason") for _ in range(5)))
    assert receipt(workspace).cost_usd == pytest.approx(1)


async def test_calls_that_only_might_pass_it_wait_and_are_not_asked(provider, configure, start):
    configure('default_agent = "chat"\n[budget]\ndaily_usd = 0.02')
    provider.rule, workspace = costly({}), start()
    turns = await asyncio.gather(*(workspace.session().send("Hi") for _ in range(20)))
    assert {turn.status for turn in turns} == {"finished"}


async def test_with_room_to_spare_calls_run_at_once(provider, configure, start):
    configure('default_agent = "chat"\n[budget]\ndaily_usd = 20.0')
    held, workspace = Say("Fine", hold_at="Fine"), start()
    provider.rule = lambda request: held
    turns = asyncio.gather(*(workspace.session().send("Hi") for _ in range(10)))
    await until(lambda: len(provider.requests) == 10)
    held.release.set()
    await turns


async def test_versions_at_once_share_their_sessions_budget(provider, configure, start):
    configure('default_agent = "chat"\n[budget]\nsession_usd = 0.3')
    provider.rule, session = costly(TEN_CENTS["output"]), start().session()
    first = await session.send("Hi")
    await asyncio.gather(*(session.twin().ask_again(first) for _ in range(5)))
    assert len(provider.requests) == 3


async def test_the_question_names_what_such_a_call_has_cost(provider, configure, start):
    configure(DAILY)
    provider.rule, workspace = costly({"completion_tokens": 29_990}), start()
    turns = [await workspace.session().send("Hi") for _ in range(4)]
    assert "would cost about $0.3000," in turns[3].question.text
    assert setting_of(turns[3].question) == "budget.daily_usd"


async def test_one_dear_call_does_not_bar_the_next_turn(provider, configure, start):
    provider.script(middle=[Say("Long", usage={"completion_tokens": 300_000}), "Short"])
    session = start().session()
    await session.send("One", "chat")
    assert (await session.send("Two", "chat")).answer == "Short"


async def test_a_free_model_answers_when_the_budget_is_spent(provider, configure, start, home):
    configure(DAILY)
    config = home / "config.toml"
    config.write_text(config.read_text().replace("input = 1, output = 10", "input=0, output=0", 1))
    provider.script(middle=Say("Dear", usage={"cost": 1.5}), small="Free")
    await start().session().send("One")
    assert (await start().session().send("Two", "basic")).answer == "Free"


async def test_refused_attempts_are_not_billed_and_hold_nothing(provider, configure, start):
    configure(DAILY, intermediate='max_concurrency = 1\nfallbacks = ["advanced"]')
    provider.script(middle=[Refuse(500), Refuse(500), Refuse(404), "Mine"], large="Fallback")
    workspace = start()
    turns = await asyncio.gather(*(workspace.session().send("Hi") for _ in "12"))
    assert {turn.answer for turn in turns} == {"Mine", "Fallback"}
    assert receipt(workspace).calls == 2


async def test_a_no_is_not_taken_to_a_fallback(provider, configure, start):
    configure("[budget]\nturn_usd = 1e-9", intermediate='fallbacks = ["advanced"]')
    session = start().session()
    await session.send("Hi", "chat")
    turn = await session.answer("no")
    assert (turn.status, turn.notices, provider.requests) == ("failed", [], [])


async def test_a_long_call_keeps_its_reservation(provider, configure, start, monkeypatch):
    monkeypatch.setattr(ledger, "_LEASE", 0.3)
    configure(DAILY)
    provider.script(middle=Say("One two", hold_at="two"))
    workspace, long_ago = start(), datetime(2000, 1, 1, tzinfo=UTC)
    leases = set()

    def was_renewed():
        leases.update(workspace.store.read("SELECT until FROM reservations"))
        return len(leases) > 2

    await stopped(workspace.session().send("Hi"), was_renewed)
    assert workspace.store.ledger.standing(long_ago) == (receipt(workspace).cost_usd, 0)


async def test_a_killed_call_stays_billed_and_its_reservation_lapses(provider, configure, start):
    configure(DAILY)
    provider.script(middle=[Say("One two", hold_at="two"), "Next"])
    command = [PONDER, "ask", "--no-save", "--no-stdin", "Hi"]
    killed = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL)
    await until(lambda: provider.requests)
    killed.send_signal(signal.SIGKILL)
    await killed.wait()
    workspace = start()
    assert receipt(workspace).calls == 1 and receipt(workspace).cost_usd > 0
    session = workspace.session()
    events, turn = listen(session), asyncio.create_task(session.send("Hi"))
    await until(lambda: any("other calls" in getattr(each, "reason", "") for each in events))
    workspace.store.change("UPDATE reservations SET until = until - ?", [[ledger._LEASE]])
    assert (await turn).answer == "Next" and receipt(workspace).calls == 2
