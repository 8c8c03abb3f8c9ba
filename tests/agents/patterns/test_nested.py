import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from ponder.agents import BadInput, register_action
from ponder.agents.runtime.replies import ANSWER_ANYWAY
from tests.support.provider import Say, told
from tests.support.team_replies import ENOUGH, next_question, obliging
from tests.support.waiting import stopped, until


def chats(*tables):
    return "".join(f"[[agents.team.chats]]\n{table}\n" for table in tables)


async def test_troubleshoot_interviews_diagnoses_and_recommends(provider, session):
    asking = [next_question("Any error?", "Yes", "No"), next_question("What changed?"), ENOUGH]
    provider.script(middle=[*asking, "The driver.", "It is the driver, so roll it back."])
    turn = await session.send("My wifi drops", "troubleshoot")
    assert (turn.question.by, turn.question.options) == ("symptoms", ["Yes", "No", ANSWER_ANYWAY])
    for answer in ("Error 51", "A new driver"):
        turn = await session.answer(answer)
    assert turn.answer == "It is the driver, so roll it back."
    assert turn.variables["diagnosis"] == "The driver." and len(provider.requests) == 5
    for request in provider.requests:
        assert "My wifi drops" in told(request) and "What is going wrong?" in told(request)
    assert all(found in provider.told() for found in ("Error 51", "new driver", "The driver."))


async def test_troubleshoot_takes_three_calls_if_it_has_nothing_to_ask(provider, session):
    provider.rule = obliging
    turn = await session.send("ssh says: Bad permissions on ~/.ssh/config", "troubleshoot")
    assert turn.status == "finished" and len(provider.requests) == 3


async def test_just_answer_ends_every_interview(provider, team):
    provider.script(middle=next_question("Any error?"))
    session = team("nested", chats('name = "a"\ninterview = true', 'name = "b"\ninterview = true'))
    await session.send("My wifi drops")
    provider.rule = obliging
    turn = await session.answer(ANSWER_ANYWAY)
    assert turn.status == "finished" and len(provider.requests) == 2


async def test_the_human_is_never_asked_the_same_thing_twice(provider, team):
    provider.script(middle=[next_question("Why?"), next_question("Why?"), "Done"])
    session = team("nested", chats('name = "a"\ninterview = true'))
    await session.send("Go")
    turn = await session.answer("Because")
    assert (turn.answer, turn.variables["a"]) == ("Done", "Why?\nBecause")


async def test_an_agent_with_tools_interviews_until_it_says_that_it_is_done(provider, team):
    more = chats('name = "a"\nrecipient = "clerk"\ninterview = true')
    more += '[agents.clerk]\nkind = "chat"\nmodel = "basic"\ntools = ["run_python"]'
    provider.script(small=["Tell me what you have done.", "Thank you. DONE"], middle="End")
    session = team("nested", more)
    assert (await session.send("Go")).question.text == "Tell me what you have done."
    assert (await session.answer("Nothing")).answer == "End"


async def test_an_inner_chat_knows_a_fact_from_two_turns_back(provider, team):
    provider.rule = obliging
    session = team("nested", chats('name = "a"\nrecipient = "basic"'))
    await session.send("My router is a Fritz", "chat")
    await session.send("Nice day", "chat")
    await session.send("Fix it")
    assert provider.models_called[2] == "small" and "Fritz" in provider.told(2)


async def test_chats_with_no_prerequisites_run_at_once_and_carry_over_in_order(provider, team):
    slow = Say("from a", hold_at="from")
    provider.script(small=slow, large="from b", middle=["from c", "End"])
    tables = (
        'name = "a"\nrecipient = "basic"',
        'name = "b"\nrecipient = "advanced"\nprerequisites = []',
        'name = "c"\nprerequisites = ["b"]',
    )
    session = team("nested", chats(*tables))
    task = asyncio.create_task(session.send("Go"))
    await until(lambda: len(provider.requests) == 2)
    slow.release.set()
    turn = await task
    assert "from b" in provider.told(2) and "from a" not in provider.told(2)
    assert "a: from a\n\nb: from b\n\nc: from c" in provider.told(3)
    assert turn.reply.data == {"a": "from a", "b": "from b", "c": "from c"}


async def test_questions_that_arise_together_queue(provider, team):
    provider.script(small=next_question("A?"), large=next_question("B?"), middle="End")
    table = 'name = "{0}"\nrecipient = "{0}"\ninterview = true\nmax_turns = 1\nprerequisites = []'
    session = team("nested", chats(table.format("basic"), table.format("advanced")))
    assert (await session.send("Go")).question.text == "A?"
    assert (await session.answer("one")).question.text == "B?"
    await session.answer("two")
    assert len(provider.requests) == 3 and "A?\none\nB?\ntwo" in provider.told()


async def test_opening_messages_are_templates_or_functions(provider, team):
    @register_action
    def opener(situation):
        return f"{len(situation.messages)} message, {situation.variables['a']}"

    provider.script(middle=["it's", "x", "y", "End"])
    tables = (
        'name = "a"',
        'name = "b"\nmessage = "${a} / ${prompt} / ${HOME}"',
        'name = "c"\nmessage = { action = "opener" }',
    )
    await team("nested", chats(*tables)).send("Go")
    assert provider.told(1).endswith("it's / Go / ${HOME}")
    assert provider.told(2).endswith("1 message, it's")


async def test_the_coordinator_follows_up_within_max_turns(provider, team):
    provider.script(small=["Half", "Whole"], middle=['{"message": "And the rest"}', "End"])
    turn = await team("nested", chats('name = "a"\nrecipient = "basic"\nmax_turns = 2')).send("Go")
    assert turn.variables["a"] == "Whole" and provider.told(2).endswith("Half\nAnd the rest")


@pytest.mark.parametrize("clear", [True, False])
async def test_clear_history_decides_whether_an_agent_recalls_its_inner_chat(provider, team, clear):
    provider.script(small=["Secret", "Again"], middle=["End", "End"])
    table = f'name = "a"\nrecipient = "basic"\nclear_history = {json.dumps(clear)}'
    session = team("nested", chats(table))
    await session.send("One")
    await session.send("Two")
    assert ("Secret" in provider.told(2)) is not clear


async def test_stopping_ends_every_level_and_resuming_repeats_nothing(provider, team):
    more = chats('name = "a"\nrecipient = "inner"') + '[agents.inner]\nkind = "nested"\n'
    more += 'chats = [{ name = "x" }, { name = "y", recipient = "basic" }]'
    provider.script(middle=["x", "Inner", "Outer"], small=[Say("y z", hold_at=" z"), "y"])
    session = team("nested", more)
    await stopped(
        session.send("Go"),
        once=lambda: session.last and any(s.text == "y" for s in session.last.steps.values()),
    )
    await until(provider.hung_up.is_set)
    assert "running" not in {step.status for step in session.last.steps.values()}
    assert (await session.resume()).answer == "Outer" and len(provider.requests) == 5


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        (['name = "a"', 'name = "a"'], 'two chats named "a"'),
        (['name = "first"', 'name = "b"\nprerequisites = ["frist"]'], 'Did you mean "first"'),
        (['name = "a"\nrecipient = "team"'], "cycle"),
        (['name = "a"\nsummary_shape = { x = [] }'], "needs summary_method"),
        (['name = "a"\nmessage = { action = "os.system" }'], 'no action "os.system"'),
    ],
)
def test_a_wrong_table_is_refused_at_load(team, tables, complaint):
    with pytest.raises(BadInput, match=complaint):
        team("nested", chats(*tables))


@pytest.mark.parametrize("message", ["${prompt}", "Plan this: ${ prompt }", "${conversation}"])
async def test_a_message_that_quotes_the_prompt_sends_it_once(provider, team, tmp_path, message):
    (tmp_path / "map.txt").write_text("the coast road")
    provider.otherwise = lambda request: "Fine"
    session = team("nested", chats(f'name = "a"\nmessage = "{message}"'))
    await session.send("A week in Wales", attach=["map.txt"])
    assert [told(each).count("A week in Wales") for each in provider.requests] == [1, 1]
    assert "the coast road" in provider.told(0)


async def test_a_remembered_chat_grows_the_store_in_step_with_its_turns(
    provider, team, start, home
):
    provider.otherwise = lambda request: f"{len(provider.requests)} " + "word" * 250
    session = team("nested", chats('name = "a"\nclear_history = false'))
    sizes = []
    for number in range(1, 41):
        turn = await session.send(f"Question {number}")
        if number % 20 == 0:
            with closing(sqlite3.connect(home / "sessions.db")) as db:
                sizes.append(db.execute("PRAGMA page_count").fetchone()[0])
    assert sizes[1] < 2.1 * sizes[0]
    reopened = start().latest_session().turns
    assert reopened[-1].model_dump() == turn.model_dump()
    assert len(reopened[9].variables["intermediate_chat_history"]) == 20
