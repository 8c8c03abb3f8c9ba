import asyncio
import json
import random

import pytest

from ponder.agents import register_action
from ponder.agents.runtime.replies import ANSWER_ANYWAY
from ponder.agents.runtime.variables import Edit
from ponder.cli.main import run
from tests.support.machine_replies import (
    ANSWER,
    ASK,
    FINISH,
    RETRIEVE,
    SHERPA,
    choose,
    edge,
    fact,
    machine,
    question,
    transitions_of,
)
from tests.support.provider import Refuse, Say, considered
from tests.support.waiting import until

WHICH_A = question("Which city is A?", "city.a", "Paris", "Rome")


def belief(key, value=None, **more):
    return Edit(target="beliefs", key=key, value=value, **more)


async def test_a_clear_question_costs_a_choice_and_an_answer(provider, guide):
    provider.script(middle=[ANSWER, "Tokyo"])
    turn = await guide().send("Capital of Japan?")
    assert (turn.answer, turn.reply.by, turn.usage.calls) == ("Tokyo", "guide", 2)
    assert transitions_of(turn) == [
        "Start_question_answering  Waiting → QA.Thinking",
        "Answer_question  QA.Thinking → Waiting",
    ]


async def test_sherpas_machine_offers_only_legal_triggers_with_the_inherited_one(provider, guide):
    provider.script(
        middle=[ASK, ASK, WHICH_A, choose("Update_belief"), fact("Toronto"), FINISH, ANSWER, "Far"]
    )
    session = guide(SHERPA)
    turn = await session.send("How far is A?")
    assert turn.variables["machine_state"] == "QA.Clarification"
    turn = await session.answer("A is Toronto")
    schemas = [
        request.get("response_format", {}).get("json_schema", {}) for request in provider.requests
    ]
    offered = [
        each["schema"]["properties"]["trigger"]["enum"]
        for each in schemas
        if each.get("name") == "Choice"
    ]
    assert offered[:3] == [
        ["Ask_for_clarification", "Answer_question", "Retrieve_belief"],
        ["Ask_for_clarification", "Finish_clarification", "Retrieve_belief"],
        ["Update_belief", "Retrieve_belief"],
    ]
    assert (turn.answer, turn.beliefs) == ("Far", {"city.a": "Toronto"})


async def test_a_path_that_skips_update_belief_still_keeps_the_reply(provider, guide):
    provider.script(middle=[ASK, ASK, WHICH_A, RETRIEVE, ANSWER, "Far"])
    session = guide(SHERPA)
    await session.send("How far is A?")
    assert (await session.answer("It is Toronto")).beliefs == {"city.a": "It is Toronto"}


@pytest.mark.parametrize(
    "extraction", [Refuse(404), fact("Paris"), fact(None, **{"city.b": "Oslo"})]
)
async def test_the_users_words_are_stored_when_the_model_fails_or_invents(
    provider, guide, extraction
):
    provider.script(middle=[ASK, WHICH_A, extraction, FINISH, "Far"])
    session = guide()
    await session.send("How far is A?")
    assert (await session.answer("It is Toronto")).beliefs == {"city.a": "It is Toronto"}


async def test_one_reply_can_give_two_facts(provider, guide):
    provider.script(middle=[ASK, WHICH_A, fact("Toronto", **{"city.b": "Beijing"}), FINISH, "Far"])
    session = guide()
    await session.send("From A to B?")
    turn = await session.answer("A is Toronto and B is Beijing")
    assert turn.beliefs == {"city.a": "Toronto", "city.b": "Beijing"}


async def test_a_suggested_answer_is_stored_without_a_call(provider, guide):
    provider.script(middle=[ASK, WHICH_A, FINISH, "Near"])
    session = guide()
    assert (await session.send("How far is A?")).question.options == [
        "Paris",
        "Rome",
        ANSWER_ANYWAY,
    ]
    turn = await session.answer("rome")
    assert (turn.answer, turn.beliefs) == ("Near", {"city.a": "Rome"})


async def test_a_held_key_is_never_asked_for_however_it_is_spelt(provider, guide):
    provider.script(middle=[ASK, question("Which is A?", "cityA"), question("A?", "City_A"), "Far"])
    session = guide()
    session.edit(belief("city.a", "Toronto"))
    turn = await session.send("How far is A?")
    assert (turn.status, turn.exchanges, turn.answer) == ("finished", [], "Far")
    assert "city.a is known to be Toronto" in provider.told(2)


@pytest.mark.parametrize(("file", "choices"), [(None, [ASK]), (SHERPA, [ASK, ASK])])
async def test_just_answer_leaves_the_machine(provider, guide, file, choices):
    provider.script(middle=[*choices, WHICH_A, "It depends"])
    session = guide(file)
    await session.send("How far is A?")
    turn = await session.answer("just answer with what you have")
    assert (turn.answer, turn.reply.outcome, turn.beliefs) == ("It depends", "done", {})
    assert turn.variables["machine_state"] == "Waiting"


async def test_an_illegal_choice_is_fed_back(provider, guide):
    provider.script(middle=[choose("Update_belief"), ANSWER, "Tokyo"])
    assert (await guide().send("Capital?")).answer == "Tokyo"
    assert '"Update_belief" is not possible now' in provider.told(1)


async def test_illegal_choices_are_bounded(provider, guide):
    provider.script(middle=[*[choose("Dance")] * 3, "Tokyo"])
    turn = await guide().send("Capital?")
    assert (turn.answer, turn.reply.outcome) == ("Tokyo", "limit")
    assert "no legal transition" in turn.notices[0]


async def test_running_out_of_steps_is_said_with_the_best_answer(provider, guide):
    provider.script(middle=[*[RETRIEVE] * 3, "A guess"])
    turn = await guide(SHERPA, "max_steps = 4").send("Capital?")
    assert (turn.answer, turn.reply.outcome) == ("A guess", "limit")
    assert "ran out of steps after 4 transitions" in turn.notices[0]


async def test_a_bounded_history_makes_it_retrieve(provider, guide):
    provider.script(
        middle=[ANSWER, "word " * 200, RETRIEVE, '{"keys": ["cityB"]}', ANSWER, "China"]
    )
    session = guide(more="history_tokens = 100")
    await session.send("Remember that B is Beijing")
    for key, value in {"city.a": "Toronto", "city.b": "Beijing"}.items():
        session.edit(belief(key, value))
    await session.send("Which country is B in?")
    assert "city.b" in provider.told(2) and "Beijing" not in provider.told(2)
    assert "Beijing" in provider.told() and "Toronto" not in provider.told()


async def test_the_answer_can_be_handed_to_another_agent(provider, guide):
    provider.script(middle=[ASK, WHICH_A, FINISH], small=considered("Near", 9))
    session = guide(more='answer_agent = "escalate"')
    await session.send("How far is A?")
    turn = await session.answer("Rome")
    assert (turn.answer, turn.reply.by, turn.reply.confidence) == ("Near", "basic", 9)
    assert "city.a: Rome" in provider.told() and "escalation_count" not in turn.variables


async def test_guards_read_variables_and_beliefs(provider, guide):
    file = machine(
        ["Hard", "Easy"],
        edge(
            "go",
            "Waiting",
            "Hard",
            conditions="${escalation_count} > 1",
            unless="${user.mood} == 'calm'",
        ),
        edge("go", "Waiting", "Easy"),
        edge("reply", ["Hard", "Easy"], "Waiting", after="answer_question"),
    )
    provider.rule, session, went = lambda request: "Fine", guide(file), []
    for edit in (
        belief("x", "y"),
        Edit(target="variables", key="escalation_count", value=2),
        belief("user.mood", "calm"),
    ):
        session.edit(edit)
        went.append(transitions_of(await session.send("Hi"))[0].split()[-1])
    assert went == ["Easy", "Hard", "Easy"] and len(provider.requests) == 3


async def test_registered_actions_run_in_order_and_once(provider, guide):
    ran = []
    for name in ("before", "leave", "enter", "after"):

        def action(situation, name=name):
            ran.append(name)
            situation.beliefs[name] = situation.prompt
            return f"result of {name}"

        action.__name__ = name
        register_action(action)
    file = machine(
        [{"name": "First_stop", "on_exit": "leave"}, {"name": "Next", "on_enter": ["enter"]}],
        edge("one", "Waiting", "First_stop"),
        edge("two", "First_stop", "Next", before="before", after="after"),
        edge("three", "Next", "Waiting", before=["clarify_question", "answer_question"]),
    )
    provider.script(middle=[WHICH_A, "Done"])
    session = guide(file)
    await session.send("Go")
    turn = await session.answer("Rome")
    assert ran == ["before", "leave", "enter", "after"]
    assert turn.beliefs["enter"] == "Go" and "result of after" in provider.told()


async def test_stopping_is_not_swallowed_by_the_machine(provider, guide):
    provider.script(middle=[ANSWER, Say("One two", hold_at=" two")])
    session = guide()
    task = asyncio.create_task(session.send("Count"))
    await until(lambda: session.last and session.last.answer)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and session.last.status == "stopped"


async def test_beliefs_outlive_a_restart_and_reach_every_agent(provider, guide, start):
    provider.script(middle=[ASK, WHICH_A, FINISH, "Near", "Italy", "No idea"])
    session = guide()
    await session.send("How far is A?")
    await session.answer("Rome")

    session = start().session(session.id)
    await session.send("Which country?", "chat")
    assert "city.a: Rome" in provider.told()
    provider.rule = lambda request: (
        '{"steps": [], "finished": true}' if "response_format" in request else "Ok"
    )
    await session.send("And its river?", "reason")
    assert "city.a: Rome" in provider.told(-2)


async def test_each_branch_has_its_own_beliefs(provider, guide):
    provider.script(middle=[ASK, WHICH_A, FINISH, "Near", "No idea"])
    session = guide()
    await session.send("How far is A?")
    first = await session.answer("Rome")
    await session.ask_again(session.last, "chat")
    assert session.context.beliefs == {}
    session.switch_branch(first.id)
    assert session.context.beliefs == {"city.a": "Rome"}


async def test_an_edit_during_a_question_applies_to_the_next_turn_and_repeats_no_call(
    provider, guide, start
):
    provider.script(middle=[ASK, WHICH_A, FINISH, "Near", "Hello"])
    session = guide()
    await session.send("How far is A?")
    session.edit(belief("name", "Sam"))
    session = start().session(session.id)
    turn = await session.answer("Rome")
    assert (turn.notices, "Sam" in provider.told()) == ([], False)
    session.edit(belief("city.a", delete=True))
    assert (await session.send("Hi", "chat")).beliefs == {"name": "Sam"}


def test_ask_exits_3_with_the_question_and_goes_on(provider, configure, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    provider.script(middle=[ASK, WHICH_A, fact("Toronto"), FINISH, "Far"])
    assert run(["ask", "--agent", "clarify", "How far is A?"]) == 3
    assert "Which city is A?\n  - Paris" in capsys.readouterr().err
    assert run(["ask", "--continue", "--json", "A is Toronto"]) == 0
    assert json.loads(capsys.readouterr().out)["beliefs"] == {"city.a": "Toronto"}


LEGAL = {
    ("Start_question_answering", "Waiting", "QA.Thinking"),
    ("Ask_for_clarification", "QA.Thinking", "QA.Clarification"),
    ("Ask_for_clarification", "QA.Clarification", "Clarified"),
    ("Update_belief", "Clarified", "QA.Clarification"),
    ("Finish_clarification", "QA.Clarification", "QA.Thinking"),
    ("Answer_question", "QA.Thinking", "Waiting"),
    *(("Retrieve_belief", state, "QA.Thinking") for state in ("QA.Thinking", "QA.Clarification")),
}


@pytest.mark.parametrize("file", [None, SHERPA], ids=["built-in", "sherpa"])
@pytest.mark.parametrize("seed", range(6))
async def test_no_replies_take_an_illegal_transition_or_loop_without_bound(
    provider, guide, file, seed
):
    dice = random.Random(seed)
    triggers = [
        *sorted({trigger for trigger, _, _ in LEGAL}),
        "start",
        "to_Waiting",
        "os.mkdir",
        "",
    ]

    def anything(request):
        if dice.random() < 0.05:
            return dice.choice(["Words", "{}", "[]", Refuse(404)])
        key = dice.choice(["city.a", "city.b", "cityA", "?"])
        fields = {
            "trigger": dice.choice(triggers[: dice.choice([6, 10])]),
            "question": "Which?",
            "key": key,
        }
        return json.dumps(fields | {"keys": [key], "value": dice.choice(["X", None])})

    provider.rule, session = (
        anything,
        guide(file, "max_steps = 12\nhistory_tokens = 50\nmax_retries = 4"),
    )
    legal = LEGAL | ({("Retrieve_belief", "Clarified", "QA.Thinking")} if file else set())
    for _ in range(2):
        provider.requests.clear()
        turn, asked = await session.send("How far?"), []
        while turn.question and len(asked) <= 12:
            asked.append(dice.choice(["X", "Y", "Z", ANSWER_ANYWAY]))
            turn = await session.answer(asked[-1])
        assert turn.status in ("finished", "failed") and len(provider.requests) <= 12 * 14 + 1

        state = "Waiting"
        taken = [
            step for step in turn.steps.values() if "→" in step.label and step.status == "done"
        ]
        for step in taken:
            trigger, source, _, dest = step.label.replace("QA.Clarified", "Clarified").split()
            assert source == state and (trigger, source, dest) in legal
            state = dest
        assert len(taken) <= 12
        assert len(turn.beliefs) - len(turn.initial.beliefs) >= len(set(asked) - {ANSWER_ANYWAY})


async def test_several_facts_are_asked_in_one_card_and_stored_apart(provider, guide):
    more = [{"question": "Which city is B?", "key": "city.b"}, {"question": "When?", "key": "day"}]
    card = json.dumps(json.loads(WHICH_A) | {"more_questions": more})
    found = [{"key": "city.a", "value": "Oslo"}, {"key": "city.b", "value": "Bergen"}]
    found.append({"key": "day", "value": "Monday"})  # Which the user never said.
    provider.script(middle=[ASK, card, json.dumps({"answers": found}), FINISH, "Far"])
    session = guide()
    turn = await session.send("How far is A from B?")
    assert turn.question.text == "1. Which city is A? (Paris / Rome)\n2. Which city is B?\n3. When?"
    turn = await session.answer("From Oslo to Bergen")
    assert (turn.answer, turn.beliefs) == ("Far", {"city.a": "Oslo", "city.b": "Bergen"})


@pytest.mark.parametrize("second", ["Bergen", "It is Bergen"])
async def test_the_suggestions_of_several_questions_are_picked_in_turn(provider, guide, second):
    more = [{"question": "Which city is B?", "key": "city.b", "suggestions": ["Oslo", "Bergen"]}]
    card = json.dumps(json.loads(WHICH_A) | {"more_questions": more})
    picking_out = [] if second == "Bergen" else [fact("Bergen")]
    provider.script(middle=[ASK, card, *picking_out, FINISH, "Far"])
    session = guide()
    turn = await session.send("How far is A from B?")
    assert turn.question.options == ["Paris", "Rome", ANSWER_ANYWAY]
    turn = await session.answer("Rome")
    assert (turn.question.text, turn.question.options[0]) == ("Which city is B?", "Oslo")
    turn = await session.answer(second)
    assert (turn.answer, turn.beliefs) == ("Far", {"city.a": "Rome", "city.b": "Bergen"})
