"""What does not fit a window is read to its end when that is needed, and stays within reach."""

import re
import threading

import pytest

from ponder.agents.runtime import effects, events
from ponder.agents.runtime.material import Material
from ponder.agents.runtime.services import TurnServices
from tests.support.documents import write_files
from tests.support.every_agent import AGENTS, CONFIG, finish, reply_to
from tests.support.provider import Refuse, calling, considered, told

CONCLUSION = "The plant should close in May."
SMALL = dict.fromkeys(("basic", "intermediate", "advanced"), "context_window = 8000")
SECTIONS = [
    f"Section {n} covers output at site{n}. " + "Figures held steady. " * 9 for n in range(300)
]
REPORT = "\n\n".join([*SECTIONS, CONCLUSION])


def is_a_part(request):
    return "You take notes" in told(request)


def parts_read(provider):
    return [told(each) for each in provider.requests if is_a_part(each)]


@pytest.fixture
def models(provider, configure, tmp_path):
    """The judge says `need`, and a part's notes are its sites and any conclusion."""

    def rule(request):
        text = told(request)
        if is_a_part(request):
            sites = re.findall(r"site\d+", text) or ["none"]
            return f"- {sites[0]} to {sites[-1]}" + f' "{CONCLUSION}"' * (CONCLUSION in text)
        return rule.need if "the one word that says" in text else None

    rule.need = "OVERVIEW"
    provider.rule, provider.otherwise = rule, lambda request: considered("Seen", 9)
    (tmp_path / "report.txt").write_text(REPORT)
    configure(**SMALL)
    return rule


@pytest.fixture
def materials(monkeypatch):
    """That of each turn, in order."""
    made, make = [], Material.in_scope
    monkeypatch.setattr(Material, "in_scope", lambda *a: made.append(make(*a)) or made[-1])
    return made


async def summarised(session, agent=None, prompt="Summarise this"):
    return await session.send(prompt, agent, attach=["report.txt"])


async def test_a_summary_rests_on_every_part(provider, models, start, materials):
    cited = f'It closes [1].\n\n[1] report.txt: "{CONCLUSION}"'
    provider.otherwise = lambda request: considered(cited, 9)
    waits, session = [], start().session()
    session.subscribe(
        lambda event: isinstance(event, events.Waiting) and waits.append(event.reason)
    )
    turn = await summarised(session)
    parts = parts_read(provider)
    assert all("".join(parts).count(section.strip()) == 1 for section in SECTIONS)
    assert {each["model"] for each in provider.requests if is_a_part(each)} == {"small"}
    assert f"reading {len(parts)} parts, 100%" in waits
    assert any("All of it was read" in told(e) and CONCLUSION in told(e) for e in provider.requests)
    assert turn.sources[0].location == "line 601" and not materials[-1].is_read_in_part


async def test_the_parts_are_read_at_once(provider, models, start):
    both, met = threading.Barrier(2, timeout=20), []

    def rule(request):
        if is_a_part(request) and len(met) < 2:
            met.append(both.wait())
        return models(request)

    provider.rule = rule
    await summarised(start().session(), "chat")
    assert len(met) >= 2


@pytest.mark.parametrize("agent", AGENTS)
async def test_every_agent_gets_the_notes_of_one_reading(provider, models, configure, start, agent):
    configure(CONFIG, **SMALL)
    provider.otherwise = reply_to
    await summarised(session := start().session(), agent)
    await finish(session)
    assert len(parts := parts_read(provider)) == len(set(parts)) > 3
    assert any("All of it was read" in told(each) for each in provider.requests)


async def test_a_lookup_is_not_worth_a_reading(provider, models, start, materials):
    models.need = "LOOKUP"
    await summarised(session := start().session(), "chat", "What of site250?")
    assert "Section 250" in provider.told()
    await session.send("Thanks", "chat")
    assert not parts_read(provider) and not materials[-1].is_read_in_part


async def test_notes_are_kept_for_later_turns(provider, models, start):
    await summarised(session := start().session(), "chat")
    calls = len(provider.requests)
    await session.send("Shorter, please", "chat")
    assert len(provider.requests) == calls + 1 and "All of it was read" in provider.told()
    parts = parts_read(provider)
    await summarised(start().session(session.id), "chat", "Fasse das zusammen")
    assert parts_read(provider) == parts


@pytest.mark.parametrize(
    ("prompt", "is_read"), [("总结一下", True), ("Figures?", True), ("Output at site250?", False)]
)
async def test_a_small_model_reads_when_search_finds_little(
    provider, models, configure, start, prompt, is_read
):
    configure(intermediate='context_window = 8000\nprofile = "small"')
    await summarised(start().session(), "chat", prompt)
    assert bool(parts_read(provider)) == is_read == (CONCLUSION in provider.told())
    assert all(prompt in part for part in parts_read(provider))


async def test_with_no_judge_a_later_request_is_known_to_be_read_in_part(
    provider, models, start, materials
):
    models.need = "I cannot say."
    await summarised(session := start().session(), "chat", "Output at site250?")
    turn = await session.send("Summarise it", "chat")
    assert materials[-1].is_read_in_part and not parts_read(provider)
    assert turn.notices[0].startswith("Only a few passages of report.txt were read.")


@pytest.mark.parametrize("limit", ["turn_calls = 7", "turn_usd = 0.03"])
async def test_it_keeps_within_the_budget_and_says_what_it_read(
    provider, models, configure, start, materials, limit
):
    configure(f"[budget]\n{limit}", intermediate="context_window = 8000")
    turn = await summarised(session := start().session(), "chat")
    places = r"Only this was read: report.txt, lines 1-\d+; report.txt, lines \d+-601\."
    assert turn.status == "finished" and materials[-1].is_read_in_part
    assert re.match(places, turn.notices[0]) and re.search(places, provider.told())
    for _ in range(3):
        if materials[-1].is_read_in_part:
            await session.send("Read on", "chat")
    assert not materials[-1].is_read_in_part
    assert len(parts := parts_read(provider)) == len({part[:400] for part in parts})


async def test_it_keeps_within_the_sessions_budget_too(models, configure, start, materials):
    configure("[budget]\nsession_calls = 7", intermediate="context_window = 8000")
    turn = await summarised(start().session(), "chat")
    assert turn.status == "finished" and materials[-1].is_read_in_part


async def test_a_part_that_fails_is_named_as_unread(provider, models, start, materials):
    provider.rule = lambda e: Refuse(400) if is_a_part(e) and CONCLUSION in told(e) else models(e)
    turn = await summarised(start().session(), "chat")
    assert re.match(r"Only this was read: report.txt, lines 1-\d+\. ", turn.notices[0])
    assert turn.status == "finished" and materials[-1].is_read_in_part


async def test_notes_that_do_not_fit_are_merged(provider, models, start):
    def rule(request):
        said = models(request)
        return said + " word" * 400 if "one part of a longer" in told(request) else said

    provider.rule = rule
    await summarised(start().session(), "chat")
    assert "Merge them" in parts_read(provider)[-1]
    assert CONCLUSION in provider.told() and "word word" not in provider.told()


async def test_a_window_that_turns_out_small_leads_to_a_reading(provider, models, configure, start):
    configure()
    too_long = Refuse(400, "This model's maximum context length is exceeded.")
    provider.rule = lambda request: too_long if len(told(request)) > 20_000 else models(request)
    await summarised(start().session(), "chat")
    assert "All of it was read" in provider.told() and CONCLUSION in provider.told()


async def test_a_model_has_a_folder_read_under_its_rules(provider, models, start, tmp_path):
    files = {f"src/{n}.txt": text for n, text in enumerate(SECTIONS[:90])}
    files |= {"src/.env": "A=hunter2", "src/b.py": 'password = "Xk29fjq81LmZ"', "top.txt": "Other"}
    provider.script(middle=[calling("read_whole", paths=["src"], focus="closures"), "Done"])
    session = start(folder=write_files(tmp_path / "work", files)).session()
    turn = await session.send("Review it", "chat")
    read = "".join(parts := parts_read(provider))
    assert len(set(re.findall(r"site\d+", read))) == 90 and all("closures" in e for e in parts)
    assert not re.search("hunter2|Xk29|top.txt", read) and "secret in src/b.py" in turn.notices[0]


@pytest.mark.parametrize("need", ["OVERVIEW", "LOOKUP"])
async def test_a_file_that_a_model_leaves_half_read_is_finished_if_need_be(
    provider, models, configure, start, tmp_path, need
):
    configure()
    models.need, folder = need, write_files(tmp_path / "work", {"long.txt": REPORT})
    provider.script(middle=[calling("read_file", path="long.txt"), "From the start", "From all"])
    turn = await start(folder=folder).session().send("Summarise long.txt", "chat")
    assert turn.answer == {"OVERVIEW": "From all", "LOOKUP": "From the start"}[need]
    assert (CONCLUSION in provider.told()) == (need == "OVERVIEW")


async def test_a_resumed_turn_reads_nothing_again(provider, models, configure, start):
    tiers = '[agents.escalate]\ntiers = ["basic", { name = "advanced", ask_first = true }]'
    configure(tiers, **SMALL)
    provider.otherwise = lambda each: considered("Seen", 9 if each["model"] == "large" else 2)
    await summarised(session := start().session())
    calls = len(provider.requests)
    turn = await start().session(session.id).answer("yes")
    assert provider.models_called[calls:] == ["large"] and CONCLUSION in provider.told()
    assert not any("afresh" in notice for notice in turn.notices)


@pytest.mark.parametrize("sections", [2, 24])
async def test_an_attachment_outlives_the_summary_of_its_turn(
    provider, models, start, tmp_path, sections
):
    fact, models.need = "The break date is 9 June 2031.", "LOOKUP"
    (tmp_path / "lease.txt").write_text("\n\n".join([*SECTIONS[:sections], fact]))
    provider.otherwise = lambda request: "Noted"
    await (session := start().session()).send("Keep this", "chat", attach=["lease.txt"])
    for n in range(5):
        await session.send(f"Story {n}. " + "More words here. " * 300, "chat")
    provider.otherwise = lambda request: f'In June [1]\n[1] lease.txt: "{fact}"'
    turn = await session.send("When is the break date?", "chat")
    assert "Keep this" not in provider.told() and fact in provider.told()
    assert turn.sources[0].verified and ("read_file" in str(provider.requests[-1]["tools"])) == (
        sections == 24
    )


@pytest.mark.parametrize("where", ["attached", "folder"])
async def test_a_follow_up_finds_its_passage(provider, models, configure, start, tmp_path, where):
    configure(intermediate='context_window = 3000\nprofile = "small"')
    fact = "Heron Lodge sleeps eight, and has a sauna."
    texts = [*SECTIONS[:150], fact, *SECTIONS[150:], "Our cabins: Otter Hut, and Heron Lodge."]
    files = {f"{n}.txt": text for n, text in enumerate(texts)}
    (tmp_path / "all.txt").write_text("\n\n".join(texts))
    folder = write_files(tmp_path / "work", files) if where == "folder" else None
    provider.otherwise = lambda request: "Otter Hut, and then Heron Lodge."
    session = start(folder=folder).session()
    await session.send("What are our cabins?", "chat", attach=[] if folder else ["all.txt"])
    assert fact not in provider.told()
    await session.send("And the second one?", "chat")
    assert fact in provider.told()


async def test_a_refused_download_is_not_asked_about_for_each_part(
    provider, models, configure, start, monkeypatch
):
    configure(intermediate='context_window = 8000\nprofile = "small"')
    monkeypatch.setattr(TurnServices, "needs_consent", lambda services, model: True)
    monkeypatch.setattr(effects, "download_of", lambda model: "")
    session = start().session()
    turn = await summarised(session, "chat", "总结一下")
    while turn.question:
        turn = await session.answer("no")
    assert len(turn.exchanges) == 2  # One for the reading, and one for the answer.
    assert not provider.requests


async def test_notes_on_one_file_do_not_pass_for_those_on_a_file_named_alike(
    provider, models, configure, start, tmp_path
):
    configure(intermediate="context_window = 16000")
    (tmp_path / "old-report.txt").write_text(REPORT.replace("site", "yard"))
    session, models.need = start().session(), "LOOKUP"
    await summarised(session, "chat", "What of site250?")
    provider.script(middle=[calling("read_whole", paths=["old-report.txt"])])
    await session.send("Summarise the old one", "chat", attach=["old-report.txt"])
    assert "yard0" in "".join(parts_read(provider)) and "site0" not in "".join(parts_read(provider))
    models.need = "OVERVIEW"
    await session.send("And the new one?", "chat")
    assert "site0" in "".join(parts_read(provider))
