import pytest

from tests.support.provider import considered


async def at_the_top(user, provider):
    provider.otherwise = lambda request: considered(f"Said by {request['model']}", 9)
    await user.ask("Why?")
    for _ in range(2):
        await user.press("ctrl+t")
        await user.idle()
    await user.see("ctrl+t try harder")
    provider.requests.clear()
    await user.press("ctrl+t")


async def test_the_top_tier_thinks_harder_for_one_answer(app, provider):
    async with app() as user:
        await at_the_top(user, provider)
        await user.press("enter")
        await user.idle()
        await user.see("version 2 of 2")
        assert [(r["model"], r["reasoning_effort"]) for r in provider.requests] == [
            ("large", "high")
        ]
        await user.press("ctrl+t")
        await user.see("Check it")
        assert "Think harder" not in user.screen
        await user.press("escape")
        await user.ask("And?")
        assert "reasoning_effort" not in provider.requests[-1]


@pytest.mark.parametrize(
    "tier", ['"advanced"', '{ name = "advanced", reasoning_effort = "low" }'], ids=["own", "tier"]
)
async def test_where_effort_cannot_rise_a_check_is_offered(app, provider, configure, tier):
    own = 'reasoning_effort = "high"' * (tier == '"advanced"')
    configure(f'[agents.escalate]\ntiers = ["basic", "intermediate", {tier}]', advanced=own)
    async with app() as user:
        await at_the_top(user, provider)
        await user.press("enter")
        await user.idle()
        assert user.app.session.last.prompt == "/check"
