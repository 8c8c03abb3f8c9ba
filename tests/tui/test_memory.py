import pytest
from filelock import FileLock

from ponder.agents.config.kept_facts import KeptFact, KeptFacts
from tests.support.machine_replies import ASK, question

pytestmark = pytest.mark.usefixtures("echo")


async def test_a_fact_is_kept_edited_and_forgotten_across_sessions(app, provider):
    async with app() as user:
        await user.say("/remember I am vegetarian")
        await user.say("/remember city = Toronto")
    async with app() as user:
        await user.see(" kept", "Toronto")
        await user.ask("Dinner?")
        assert "I am vegetarian" in provider.told() and "city: Toronto" in provider.told()
        await user.say("/forget note1")
        await user.press("tab", "down", "e")
        await user.type("Lima")
        await user.press("enter", "escape")
        await user.ask("And now?")
        last_message = provider.requests[-1]["messages"][-1]["content"]
        assert "city: Lima" in last_message and "vegetarian" not in last_message


async def test_a_model_offers_a_fact_and_one_key_keeps_it(app, provider):
    offer = "Soll ich das speichern?\n\n`/remember Ich nutze fish`\n```\n/remember code\n```"
    provider.script(middle=offer)
    async with app((80, 24)) as user:
        await user.ask("Merk dir, dass ich fish nutze")
        assert "Never say that you will remember" in provider.told()
        await user.see("Remember this in every session?", "ctrl+k keeps it")
        assert not KeptFacts().keys and len(provider.requests) == 1
        await user.press("ctrl+k", "ctrl+k")
        assert "Remember this" not in user.screen
    assert [each.value for each in KeptFacts().holding_in(None).values()] == ["Ich nutze fish"]


async def test_outside_the_app_a_model_offers_no_fact_and_promises_none(session, provider):
    await session.send("Remember that I use fish", "escalate")
    assert "Never say that you will" in provider.told(0) and "/remember" not in provider.told(0)


async def test_a_fact_that_another_window_keeps_at_that_moment_stays(app, monkeypatch):
    acquire = FileLock.acquire

    def after_the_other(lock, *arguments, **options):
        monkeypatch.setattr(FileLock, "acquire", acquire)
        KeptFacts().change(keep=KeptFact(key="note1", value="No nuts"))
        return acquire(lock, *arguments, **options)

    async with app() as user:
        monkeypatch.setattr(FileLock, "acquire", after_the_other)
        await user.say("/remember No meat")
        await user.see("Kept note2")
    assert [fact.value for fact in KeptFacts().holding_in(None).values()] == ["No nuts", "No meat"]


async def test_a_belief_is_kept_only_with_its_key_and_is_then_not_asked_for(app, provider):
    async with app() as user:
        await user.say("/believe city = Toronto")
        await user.say("/believe mood = low")
        await user.press("tab", "down", "r")
        await user.see("Kept city")
        await user.press("escape")
        await user.ask("Hi")
    provider.script(middle=[ASK, *[question("Which city?", "city")] * 2, "Near"])
    async with app() as user:
        await user.ask("@clarify How far is the sea?")
        assert user.app.session.last.answer == "Near"
        assert "Toronto" in provider.told() and "mood" not in provider.told()


async def test_a_folders_fact_holds_within_it_alone(app, start, provider, tmp_path, monkeypatch):
    for name in ("shop/src", "other"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    async with app() as user:
        await user.say("/here Use make test")
        await user.see("note1 (here)")
    for name, holds in (("shop/src", True), ("other", False)):
        monkeypatch.chdir(tmp_path / name)
        await start().session().send("How?")
        assert ("Use make test" in provider.told()) == holds


def test_kept_facts_reach_ask_and_no_export_and_a_damaged_file_is_left_alone(
    ponder, provider, home
):
    (home / "facts.json").write_text('{"facts": [{"key": "city", "value": "Toronto"}]}')
    provider.script(middle="Far")
    assert ponder("ask", "How far?").out == "Far\n" and "Toronto" in provider.told()
    exported = ponder("export", ponder("sessions").out.split()[0], "--format", "json").out
    assert "Far" in exported and "Toronto" not in exported
    (home / "facts.json").write_text('{"facts": [')
    assert "facts.json: is not valid JSON" in ponder("ask", "Hi").err


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["80x24", "140x42"])
async def test_the_summary_is_read_and_corrected(app, provider, size, snapshot):
    provider.script(middle=["A fine name.", "- The user's cat is Mio.\n- They live in Lima."])
    async with app(size) as user:
        await user.say("/remember I am vegetarian")
        await user.ask("My cat is called Mio.")
        await user.ask("/compact")
        assert user.screen == snapshot(name="compacted")
        await user.say("/summary")
        await user.see("ctrl+s save")
        assert user.screen == snapshot(name="dialog")
        await user.type("- It is a dog.\n")
        await user.press("ctrl+s")
        await user.ask("Well?")
        assert "- It is a dog.\n- The user's cat" in provider.told()


async def test_a_saved_prompt_is_offered_and_filled(app, provider, home):
    (home / "prompts").mkdir()
    (home / "prompts" / "to-french.md").write_text("@advanced For ${reader}, translate: ${input}")
    async with app() as user:
        await user.type("/to-")
        await user.see("/to-french", "a saved prompt")
        await user.press("tab")
        await user.say("Good day")
        await user.see("needs more: /to-french reader=…")
        await user.press("ctrl+c")
        await user.ask("/to-french reader=Ann Good day")
        assert provider.talk() == "For Ann, translate: Good day"
        assert provider.models_called == ["large"]
