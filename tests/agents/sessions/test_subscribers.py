import asyncio

import psutil

from tests.support.provider import Say, asking, considered
from tests.support.waiting import listen, until


async def test_a_subscribers_fault_reaches_no_call_and_no_other_subscriber(
    provider, session, caplog
):
    provider.script(middle="One two three")
    errors = []
    session.subscribe(lambda event: {}["my_ui_bug"])
    session.subscribe(lambda event: 1 / 0, on_error=errors.append)
    events = listen(session)
    session.subscribe(errors.append)()  # This one has left again.
    turn = await session.send("Count", "chat")
    assert (turn.answer, len(provider.requests)) == ("One two three", 1)
    assert len(errors) == len(events) and caplog.text.count("KeyError: 'my_ui_bug'") == 1


async def test_a_typed_text_answers_what_waits_or_starts_a_turn(provider, session):
    provider.script(small=[asking("Where?"), considered("Far", 9), asking("When?")], middle="Hi")
    await session.submit("How far?")
    assert (await session.submit("Lima")).number == 1
    await session.submit("How long?")
    assert (await session.submit("Never mind", "chat")).number == 3


async def test_a_session_runs_from_given_messages_and_leaves_no_file(provider, start, home):
    provider.script(small=[considered("Ann", 9), considered("Yes", 9)])
    said = [
        ("system", "Be brief."),
        ("user", "I am Ann."),
        ("assistant", "Hi."),
        ("user", "Who am I?"),
    ]
    messages = [{"role": role, "content": content} for role, content in said]
    session = start().session(messages=messages, save=False)
    assert (await session.resume()).answer == "Ann"
    assert (await session.send("Sure?")).number == 3
    assert all(content in provider.told() for _, content in said)
    assert [path.name for path in home.iterdir()] == ["config.toml"]


async def test_many_sessions_at_once_hold_few_files(provider, start):
    held = Say("One two", hold_at=" two")
    provider.otherwise = lambda request: held
    workspace = start()
    sessions = [workspace.session() for _ in range(120)]
    before = psutil.Process().num_fds()
    work = asyncio.gather(*(session.send("Count", "chat") for session in sessions))
    await until(lambda: all(session.is_running for session in sessions) and provider.requests)
    opened = psutil.Process().num_fds() - before
    held.release.set()
    assert {turn.answer for turn in await work} == {"One two"} and opened < 100
