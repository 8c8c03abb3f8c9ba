"""A turn whose requests have changed, as after an upgrade, repeats nothing that changes things."""

import shutil

import pytest

from ponder.agents import Chat, Pattern, Reply, side_by_side
from tests.support.paths import ROOT
from tests.support.provider import Refuse, asking, calling, considered
from tests.support.waiting_turns import furnish, questions

STORES = sorted((ROOT / "tests/data/released/waiting").glob("*.db"))
HELLO, SUM = calling("send", text="Hello"), calling("run_python", code="1 + 1")


@pytest.fixture(params=STORES, ids=lambda path: path.stem)
def waiting(request, home, provider, start):
    """Gives an agent's session of a released ponder, each time after a restart."""
    shutil.copy(request.param, home / "sessions.db")
    furnish(home, provider)

    def waiting(agent):
        workspace = start()
        [id] = [each.id for each in workspace.store.sessions() if each.agent == agent]
        return workspace.session(id)

    return waiting


@pytest.fixture
def done(home):
    path = home / "done.txt"
    return lambda: path.read_text().split() if path.exists() else []


@pytest.mark.parametrize("before", [[], [SUM], [SUM, SUM]], ids=len)
async def test_the_same_call_gets_its_result_wherever_it_comes(waiting, provider, done, before):
    provider.script(middle=[*before, HELLO, Refuse(401), calling("send", text="Bye"), "Written"])
    assert (await waiting("chat").answer("yes")).problem
    assert "Sent Hello" in provider.told() and done() == []
    assert (await waiting("chat").resume()).answer == "Written"
    assert done() == ["Bye"]


@pytest.mark.parametrize(("said", "sent"), [("no", []), ("yes", ["Hi"])])
@pytest.mark.parametrize("before", [[], [SUM]], ids=len)
async def test_a_reworded_call_waits_for_the_user(waiting, provider, done, before, said, sent):
    provider.script(middle=[*before, calling("send", text="Hi"), "Written"])
    turn = await waiting("chat").answer("yes")
    assert "send may do the same a second time" in turn.question.text and done() == []
    assert (await waiting("chat").answer(said)).answer == "Written"
    assert done() == sent and ("was not run" in provider.told()) == (said == "no")


async def test_a_machine_keeps_its_answers_and_its_actions_result(waiting, provider, done):
    provider.rule = questions("Which printer?", "Since when?")
    turn = await waiting("desk").answer("Monday")
    assert (turn.answer, turn.variables["ticket"], done()) == ("Filed", 7, [])
    assert "The blue one" in provider.told() and "Monday" in provider.told()


async def test_a_machine_that_asks_anew_can_end_without_acting_again(waiting, provider, done):
    provider.rule = questions("What make is it?", "Since when?")
    await waiting("desk").answer("Monday")
    assert "The blue one" in provider.told() and "Monday" in provider.told()
    turn = await waiting("desk").answer("A Brother")
    assert "open_ticket may do the same" in turn.question.text
    turn = await waiting("desk").answer("no")
    assert (turn.answer, turn.variables["ticket"], done()) == ("Filed", 7, [])


@pytest.mark.parametrize("again", [[], [asking("Which city?")]], ids=len)
async def test_the_answer_to_a_ladders_question_reaches_its_model(waiting, provider, again):
    provider.script(small=[*again, considered("No", 9)])
    assert (await waiting("escalate").answer("Lima")).answer == "No"
    assert "Lima" in provider.told()


async def test_a_changed_config_repeats_no_call_either(provider, start):
    sent = []

    def send(text: str):
        sent.append(text)

    def workspace(told):
        return start(agents={"clerk": Chat(tools=[send], system_message=told)})

    provider.script(middle=[HELLO, Refuse(401), Refuse(401), calling("sned"), HELLO, "Written"])
    await workspace("Be brief.").session().send("Write to Ann", "clerk")
    assert (await workspace("Be kind.").latest_session().resume()).problem
    assert (await workspace("Be kind.").latest_session().resume()).answer == "Written"
    assert sent == ["Hello"]


async def test_an_answer_is_found_when_its_question_has_moved(provider, start):
    class Asker(Pattern):
        calls: int

        async def reply(self, turn):
            for _ in range(self.calls):
                await turn.call("basic", turn.conversation(f"You have {self.calls} tries."))
            return Reply(text=await turn.ask("Which city?"))

    provider.otherwise = lambda request: "Hm"
    await start(agents={"asker": Asker(calls=1)}).session().send("Go", "asker")
    turn = await start(agents={"asker": Asker(calls=2)}).latest_session().answer("Lima")
    assert turn.answer == "Lima"


async def test_a_call_does_not_take_the_result_of_one_beside_it(start):
    sent = []

    async def send():
        sent.append("letter")
        return "Sent"

    async def first(step):
        await step.ask("Ready?")
        await second(step)

    async def second(step):
        await step.effects.run("letter", send, once="letter")

    class Both(Pattern):
        async def reply(self, turn):
            await side_by_side(turn, "work", [("first", first), ("second", second)])
            return Reply(text="Both")

    session = start(agents={"both": Both()}).session()
    await session.send("Go", "both")
    assert (await session.answer("Yes")).answer == "Both" and len(sent) == 2
