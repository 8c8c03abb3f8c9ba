"""Whole screens as text. After a deliberate change: make test ARGS=--snapshot-update"""

import pytest

from tests.support.provider import Refuse, Say, asking, considered

pytestmark = pytest.mark.parametrize("size", [(120, 40), (80, 24)], ids=["120x40", "80x24"])

DICE = "Expected maximum of three dice?"
ANSWER = """It is **119/24**, about 4.96:

```python
sum(1 - (m / 6) ** 3 for m in range(6))
```

Each term is the chance of beating `m`."""


async def test_empty(app, size, snapshot):
    async with app(size) as user:
        await user.see("The agents")
        assert user.screen == snapshot


async def test_empty_on_the_built_in_models(app, home, size, snapshot):
    (home / "config.toml").unlink()
    async with app(size) as user:
        await user.see("Which models should answer?", "1.9 GB")
        await user.press("escape")
        await user.see("The agents")
        assert user.screen == snapshot


async def test_streaming(app, provider, size, snapshot):
    provider.script(small=considered("About 4", 3, "needs order statistics"))
    provider.script(middle=Say(considered(ANSWER, 9), hold_at=" chance"))
    async with app(size) as user:
        await user.say(DICE)
        await user.see("Each term is the")
        assert user.screen == snapshot


async def test_escalated(app, provider, size, snapshot):
    provider.script(small=considered("About 4", 3, "needs order statistics"))
    provider.script(middle=considered("4.9", 7, "unsure of the sum"), large=considered(ANSWER, 9))
    async with app(size) as user:
        await user.ask(DICE)
        assert user.screen == snapshot


async def test_asking(app, provider, size, snapshot):
    provider.script(small=asking("Which city is A?"))
    async with app(size) as user:
        await user.ask("How far is city A from Paris?")
        assert user.screen == snapshot


async def test_unsure(app, provider, size, snapshot):
    provider.script(small=considered("4", 3, "a guess"), middle=considered("4.9", 7, "rounded"))
    provider.script(large=considered("5", 5, "not checked"))
    async with app(size) as user:
        await user.ask(DICE)
        assert user.screen == snapshot


async def test_error(app, provider, size, snapshot):
    provider.script(middle=Refuse(404, "no [/such] model"))
    async with app(size) as user:
        await user.ask("@chat Hello")
        assert user.screen == snapshot


async def test_text_that_may_yet_be_replaced_is_provisional(app, provider, size):
    provider.script(small=(doubtful := Say(considered("About 4 or so", 5), hold_at=" or")))
    provider.script(middle=(sure := Say(considered(ANSWER, 9), hold_at=" chance")))
    async with app(size) as user:
        await user.say(DICE)
        await user.see("About 4", "provisional")
        doubtful.release.set()
        await user.see("Each term is the", "▸ basic 5/10")
        assert "provisional" not in user.screen
        sure.release.set()
