import pytest

from tests.support.machine_replies import ANSWER, ASK, FINISH, RETRIEVE, fact, question


@pytest.fixture(autouse=True)
def clarifier(configure):
    configure('default_agent = "clarify"\n[agents.clarify]\nhistory_tokens = 100')


async def test_the_conversation_about_three_cities(app, provider, snapshot):
    def beliefs():
        return user.app.session.context.beliefs

    provider.script(middle=[ASK, question("Which city is A?", "city.a")])
    async with app() as user:
        await user.ask("What is the distance between city A and city B?")
        await user.see("clarify asks", "state QA.Clarification", "→ QA.Clarification")

        provider.script(middle=[fact("Toronto"), ASK, question("And city B?", "city.b")])
        await user.ask("City A is Toronto")
        assert beliefs() == {"city.a": "Toronto"}

        provider.script(middle=[fact("Beijing"), FINISH, "About 10,600 km."])
        await user.ask("City B is Beijing")
        assert beliefs() == {"city.a": "Toronto", "city.b": "Beijing"}

        provider.script(middle=[RETRIEVE, '{"keys": ["city.b"]}', ANSWER, "Beijing is in China."])
        await user.ask("Which country is city B in?")

        provider.script(middle=[ASK, ASK, question("Which city is C?", "city.c")])
        await user.ask("What is the distance between city A and city C?")
        provider.script(
            middle=[fact("New York"), RETRIEVE, '{"keys": ["city.a"]}', ANSWER, "About 550 km."]
        )
        await user.ask("City C is New York")
        assert beliefs() == {"city.a": "Toronto", "city.b": "Beijing", "city.c": "New York"}
        assert user.screen == snapshot


async def test_a_suggestion_is_picked_and_the_machine_shows_where_it_waits(app, provider):
    provider.script(middle=[ASK, question("Which city?", "city", "Paris", "Rome"), FINISH, "Near"])
    async with app((80, 24)) as user:
        await user.ask("How far?")
        await user.press("f6")
        await user.see("│ ● QA.Clarification")
        await user.press("escape", "down", "down", "enter")
        await user.see("Near")
        assert user.app.session.context.beliefs == {"city": "Rome"}


async def test_beliefs_and_variables_are_edited_in_the_panel(app, provider):
    provider.script(middle=[ANSWER, "Hello"])
    async with app() as user:
        await user.ask("/believe pet = cat")
        await user.ask("Hi")
        await user.press("tab", "a", *"home.town=Oslo", "enter")
        await user.press("down", "e", *"dog", "enter")
        await user.see("home.town", "dog")
        await user.press("down", "delete", "end", "up", "enter", "down", "e", "7", "enter")
    async with app(reopen=True) as user:
        context = user.app.session.context
        assert (context.beliefs, context.variables["questions_asked"]) == ({"pet": "dog"}, 7)


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["80x24", "140x42"])
async def test_the_machine_is_drawn_as_boxes_and_arrows(app, provider, size, snapshot):
    provider.script(middle=[ASK, question("Which city?", "city", "Paris", "Rome")])
    async with app(size) as user:
        await user.ask("How far?")
        await user.press("f6")
        await user.see("│ ● QA.Clarification")
        assert user.screen == snapshot
