import pytest

from tests.support.provider import considered


async def save(user, name, text=""):
    await user.say(f"/persona {name}")
    await user.see(f"Persona {name}")
    await user.type(text)
    await user.press("ctrl+s")


async def test_a_system_message_becomes_an_agent_that_lasts(app, provider, start):
    provider.otherwise = lambda request: considered("Arr", 9)
    async with app() as user:
        await user.say("/system Talk like a pirate.")
        await save(user, "pirate")
        await user.see("pirate ▾")
        await user.ask("Hello")
        assert provider.told().count("Talk like a pirate.") == 1
    turn = await start().session().send("Hello", "pirate")
    assert turn.reply.by == "basic" and "Talk like a pirate." in provider.told()


async def test_a_persona_is_changed_and_deleted(app, provider, echo, home):
    async with app() as user:
        await user.say("/persona Be brief.")
        await user.type("terse")
        await user.press("enter", "ctrl+s")
        await save(user, "terse", "Be kind. ")
        assert (home / "personas/terse.md").read_text() == "@chat\nBe kind. Be brief.\n"
        await user.say("/persona terse")
        await user.press("ctrl+k", "ctrl+s")
        await user.see("chat ▾")
        assert "terse" not in user.app.session.team.agents


@pytest.mark.parametrize("name", ["reflect", "basic", "../up"])
async def test_a_name_that_is_taken_or_no_word_is_refused(app, home, name):
    async with app() as user:
        await user.say("/persona")
        await user.type(name)
        await user.press("enter")
        await user.see("one word" if "/" in name else "There is an agent")
    assert not (home / "personas").exists()


@pytest.mark.parametrize("text", ["Be kind.", "@gone\r\nBe kind.", "@advanced\nBe kind."])
async def test_a_personas_file_works_with_any_config(start, provider, home, text):
    (home / "personas").mkdir()
    (home / "personas/kind.md").write_text(text)
    provider.otherwise = lambda request: considered("Yes", 9)
    await start().session().send("Hello", "kind")
    assert provider.models_called == ["large" if "advanced" in text else "small"]
    assert "Be kind." in provider.told() and "@" not in provider.told()
