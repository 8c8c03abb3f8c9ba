import asyncio
import json
import threading

import pytest

from ponder.agents.runtime.commands import CommandCall
from ponder.tui.pattern_commands import commands_in
from tests.support.checks import found_by, verdicts
from tests.support.provider import Refuse, Say, calling, shape_of, told
from tests.support.research import (
    FACTS,
    QUESTION,
    citing,
    diligent,
    is_the_writers,
    part_on,
    plan,
    worker_of,
    write_files,
)
from tests.support.waiting import until

SMALL = 'profile = "small"'


@pytest.fixture
def research(configure, start, provider, tmp_path):
    """A session on the village's folder. The models are diligent wherever `rule` gives None."""
    folder = write_files(tmp_path / "village", filler=300)

    def research(rule=lambda request: None, more="", **role_lines):
        configure(f'default_agent = "research"\n{more}', **role_lines)
        provider.rule = lambda request: rule(request) or diligent(request)
        return start(folder=folder).session()

    return research


def states(turn):
    return [step.data.get("state") for step in turn.steps.values() if step.kind == "research part"]


def sent_to(provider, model):
    return [told(each) for each in provider.requests if each["model"] == model]


def workers(provider):
    return [(worker_of(each), each["model"]) for each in provider.requests if worker_of(each)]


def command(session, name, at="1", text="", turn=None):
    turn = turn or session.last
    [found] = [each for each in commands_in(session.team) if each.name == name]
    assert found.why_not(turn) is None
    step = next(each for each in turn.steps.values() if at in (each.path, each.label))
    return found.run(CommandCall(turn, step, text, session.team.agents))


def holding(*names):
    """A rule under which the workers of these parts never finish."""
    return lambda request: worker_of(request) in names and Say("Hm", hold_at="Hm")


async def running(session, until_states):
    task = asyncio.create_task(session.send(QUESTION))
    await until(lambda: session.last and states(session.last) == until_states)
    return task


async def test_workers_read_at_once_and_the_top_model_reads_only_findings(research, provider):
    all_four = threading.Barrier(4, timeout=20)
    turn = await research(lambda r: worker_of(r) and all_four.wait() is None).send(QUESTION)

    assert states(turn) == ["supported"] * 4
    assert (turn.reply.standing, turn.reply.model) == ("checked", "large")
    assert [(s.source, s.verified) for s in turn.sources] == [(f"{n}.md", True) for n in FACTS]
    assert len(sent_to(provider, "large")) == 2
    assert not any("Sheep" in each for each in sent_to(provider, "large"))
    for request in filter(worker_of, provider.requests):
        others = (fact for name, fact in FACTS.items() if name != worker_of(request))
        assert not any(fact in told(request) for fact in others)


async def test_attachments_go_to_the_workers_alone_also_in_a_follow_up(
    research, provider, tmp_path
):
    (tmp_path / "letter.txt").write_text("The vicar keeps bees.")
    session = research()
    await session.send(QUESTION, attach=["letter.txt"])
    await session.send("And again?")

    assert all("keeps bees" in told(each) for each in filter(worker_of, provider.requests))
    assert not any("bees" in each or "Sheep" in each for each in sent_to(provider, "large"))
    assert 'the attachment "letter.txt"' in sent_to(provider, "large")[2]


@pytest.mark.parametrize(
    "fault",
    [
        "I found nothing.",
        'In 1999 [1].\n\n[1] mill.md: "The mill was built in 1999 by the king."',
        Refuse(400),
    ],
)
async def test_a_part_that_comes_to_nothing_is_tried_a_rung_higher(research, provider, fault):
    session = research(lambda r: worker_of(r) == "mill" and r["model"] == "small" and fault)
    turn = await session.send(QUESTION)

    assert {name for name, model in workers(provider) if model == "middle"} == {"mill"}
    assert (states(turn), turn.reply.standing) == (["supported"] * 4, "checked")
    assert "1999" not in sent_to(provider, "large")[-1]


async def test_a_part_with_no_source_is_named_and_its_guess_is_not_passed_on(research, provider):
    turn = await research(lambda r: worker_of(r) == "mill" and "In 1999, I think.").send(QUESTION)

    assert turn.answer.endswith(f"**Still open**\n- {part_on('mill')} (No source was found for it)")
    assert "1999" not in sent_to(provider, "large")[-1]
    assert turn.reply.standing == "unchecked"
    assert [each.detail for each in turn.reply.checks][-1] == "The sources support 3 of 4 parts."


async def test_a_finding_that_its_passage_contradicts_is_left_out(research, provider):
    def rule(request):
        is_judged = shape_of(request) == "Judgements" and part_on("mill") in told(request)
        return is_judged and verdicts("contradicted", is_cited=True)

    turn = await research(rule).send(QUESTION)

    assert states(turn) == ["open", "supported", "supported", "supported"]
    assert "1821" not in sent_to(provider, "large")[-1]


async def test_a_writer_that_departs_from_sound_findings_is_disputed(research):
    def rule(request):
        is_judged = shape_of(request) == "Judgements" and QUESTION in told(request)
        return is_judged and verdicts("contradicted", is_cited=True)

    assert (await research(rule).send(QUESTION)).reply.standing == "disputed"


async def test_a_writer_that_cites_nothing_is_unchecked(research):
    turn = await research(lambda r: is_the_writers(r) and "All are old.").send(QUESTION)
    assert turn.reply.standing == "unchecked"


async def test_a_part_whose_calls_fail_can_be_retried_alone(research, provider):
    down = ["mill"]
    session = research(lambda r: worker_of(r) in down and Refuse(400))
    turn = await session.send(QUESTION)
    assert turn.is_unsure and turn.problems and part_on("mill") in turn.answer

    down.clear()
    provider.requests.clear()
    assert (await session.resume()).reply.standing == "checked"
    assert set(workers(provider)) == {("mill", "small")}


async def test_nothing_is_written_if_every_part_fails(research, provider):
    turn = await research(lambda r: worker_of(r) and Refuse(400)).send(QUESTION)
    assert turn.status == "failed" and len(sent_to(provider, "large")) == 1


async def test_the_planner_asks_first_and_workers_hear_the_answer(research, provider):
    def rule(request):
        is_unanswered = shape_of(request) == "Plan" and "Ashby" not in told(request)
        return is_unanswered and plan(question_for_user="Which village?")

    session = research(rule)
    assert (await session.send(QUESTION)).question.text == "Which village?"
    assert not workers(provider)
    assert (await session.answer("Ashby")).reply.standing == "checked"
    assert all("Ashby" in told(each) for each in filter(worker_of, provider.requests))


async def test_a_follow_up_is_written_from_the_earlier_findings(research, provider):
    def rule(request):
        if is_the_writers(request) and "oldest" not in told(request):
            return citing({"mill": FACTS["mill"]})
        return shape_of(request) == "Plan" and FACTS["tower"] in told(request) and plan()

    session = research(rule)
    await session.send(QUESTION)
    provider.requests.clear()
    turn = await session.send("Which is the oldest?")

    assert not workers(provider)
    assert "1433" in turn.answer and turn.reply.standing == "checked"


async def test_parts_are_added_and_pruned_while_others_run(research, provider):
    hold = holding("bridge")
    session = research(lambda r: plan("mill", "bridge") if shape_of(r) == "Plan" else hold(r))
    task = await running(session, ["supported", None])
    session.steer(command(session, "add", text=part_on("tower")))
    await until(lambda: states(session.last) == ["supported", None, "supported"])
    session.steer(command(session, "prune", part_on("bridge")))
    turn = await task

    assert "1433" in turn.answer and "Still open" not in turn.answer
    assert turn.reply.standing == "checked"
    assert turn.view.remarks == [f"You pruned “{part_on('bridge')}”."]


async def test_answer_now_stops_the_workers_and_holds_after_a_stop(research, provider, start):
    held, hold = [is_the_writers], holding("school", "tower")
    session = research(lambda r: Say("Hm", hold_at="Hm") if held and held[0](r) else hold(r))
    task = await running(session, ["supported", "supported", None, None])
    session.steer(command(session, "now"))
    await until(lambda: is_the_writers(provider.requests[-1]))
    task.cancel()
    await asyncio.wait([task])
    held.clear()
    provider.requests.clear()
    turn = await session.resume()

    assert states(turn) == ["supported", "supported", "stopped", "stopped"]
    assert not workers(provider)
    assert "1764" in turn.answer and f"- {part_on('tower')} (You asked" in turn.answer


async def test_a_stopped_turn_goes_on_with_its_unfinished_parts(research, provider):
    session = research(holding("tower"))
    task = await running(session, ["supported"] * 3 + [None])
    task.cancel()
    await asyncio.wait([task])
    provider.rule = diligent
    provider.requests.clear()

    assert (await session.resume()).reply.standing == "checked"
    assert set(workers(provider)) == {("tower", "small")}


async def test_an_ended_turn_is_steered_without_looking_anything_up_again(research, provider):
    session = research(lambda r: shape_of(r) == "Plan" and plan("mill", "bridge"))
    turn = await session.send(QUESTION)
    provider.requests.clear()
    turn = await session.rerun(turn, command(session, "prune", part_on("mill")))
    turn = await session.rerun(turn, command(session, "add", text=part_on("tower")))

    assert states(turn) == ["pruned", "supported", "supported"]
    assert [each.source for each in turn.sources] == ["bridge.md", "tower.md"]
    assert set(workers(provider)) == {("tower", "small")}
    assert "Plan" not in map(shape_of, provider.requests)


async def test_quotes_from_the_web_hold_in_a_new_version_and_a_follow_up(
    configure, start, provider
):
    def rule(request):
        if shape_of(request) == "Plan":
            return plan() if "<findings>" in told(request) else plan("mill")
        if worker_of(request) and request["messages"][-1]["role"] != "tool":
            return calling("search_web", query="mill")
        return diligent(request).replace("mill.md", "https://mill.example/")

    hit = {"url": "https://mill.example/", "title": "Mill", "content": FACTS["mill"]}
    provider.pages["/search"], provider.rule = {"results": [hit]}, rule
    configure(f'[web]\nsearch = "searxng"\napi_base = "{provider.url}"')
    session = start().session()
    first = await session.send(QUESTION, "research")
    follow_up = await session.send("In short?", "research")
    again = await session.rerun(first, command(session, "now", turn=first))

    assert [each.reply.standing for each in (first, follow_up, again)] == ["checked"] * 3


@pytest.mark.parametrize("limit", ["turn_calls = 24", "turn_usd = 0.008", "daily_usd = 0.008"])
async def test_near_its_budget_it_writes_what_it_has(research, provider, limit):
    def never_done(request):
        name = worker_of(request)
        return name and "tools" in request and calling("read_file", path=f"{name}.md")

    turn = await research(never_done, f"[budget]\n{limit}").send(QUESTION)

    assert turn.status == "finished" and "1821" in turn.answer
    assert "The reading was cut short, to stay within the budget." in turn.notices


def test_with_nothing_to_look_in_it_says_how_to_give_it_some(ponder, configure, provider):
    provider.script(large="About 1800.")
    said = ponder("ask", "--json", "--agent", "research", QUESTION).json

    assert (said["answer"], said["standing"]) == ("About 1800.", "unchecked")
    assert said["checks"][0]["detail"] == "It is from memory."
    assert "--folder" in said["notices"][0]


def small_model(request):
    if shape_of(request) == "Questions":
        return json.dumps({"parts": [part_on("mill"), part_on("tower"), part_on("castle")]})
    if "Yes or No" in told(request):
        return Say("Yes", probabilities={})
    if "<findings>" in told(request):
        return "The tower is older."
    asked = (fact for name, fact in FACTS.items() if part_on(name) in told(request))
    return next(asked, "It dates from 1066.")


async def test_a_small_model_gets_a_search_for_each_question(research, provider):
    session = research(
        small_model,
        basic=SMALL,
        advanced=SMALL,
        more='[agents.research]\nworkers = ["basic", "basic"]',
    )
    questions = list(map(part_on, ["mill", "tower", "castle"]))
    turn = await session.send(" ".join(questions))

    searches = [s.details["Arguments"] for s in turn.steps.values() if s.kind == "tool"]
    assert sorted(json.loads(each)["query"] for each in searches) == sorted(questions)
    assert turn.answer.splitlines()[:3] == [
        f"- {FACTS['mill']} [1]",
        f"- {FACTS['tower']} [2]",
        "- It dates from 1066. *(unchecked)*",
    ]
    assert [each.source for each in turn.sources] == ["mill.md", "tower.md"]
    assert found_by(turn) == [("sources", "unknown")]
    assert len(provider.requests) == 6  # The plan, three parts, and two checks.


async def test_a_small_model_concludes_from_findings_without_their_quotes(research, provider):
    session = research(small_model, basic=SMALL, intermediate=SMALL, advanced=SMALL)
    turn = await session.send("Which is the oldest: the mill, the tower or the castle?")

    [written] = [each for each in sent_to(provider, "large") if "<findings>" in each]
    assert FACTS["tower"] in written and "tower.md" not in written and "1066" not in written
    assert turn.answer.startswith("The tower is older.")


async def test_a_worker_is_not_told_to_offer_a_diff(research, provider):
    await research().send(QUESTION)
    told_so = [each for each in provider.requests if "unified diff" in told(each)]
    assert workers(provider) and not any(map(worker_of, told_so))
