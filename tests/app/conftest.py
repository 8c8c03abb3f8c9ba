from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from ponder.tui.app import PonderApp
from tests.conftest import until


class User:
    """Presses keys and reads the screen."""

    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips)

    @property
    def typed(self):
        return self.app.screen.desk.prompt.text

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def say(self, text):
        self.app.screen.desk.prompt.insert(text)
        await self.press("enter")

    async def ask(self, text):
        await self.say(text)
        await until(lambda: not self.app.session.is_running)
        await self.pilot.pause()
        await self.see("enter send")

    async def see(self, *texts):
        try:
            await until(lambda: all(text in self.screen for text in texts), patience=20)
        except TimeoutError:
            pytest.fail(f"{texts} never showed:\n{self.screen}")
        await self.pilot.pause()


@pytest.fixture
def app(start, monkeypatch):
    """Opens the app with its clock and spinner still, so that screens can be compared."""
    for module in ("runner", "models.gateway.attempt"):
        monkeypatch.setattr(f"ponder.agents.{module}.time", SimpleNamespace(monotonic=lambda: 0))

    @asynccontextmanager
    async def app(size=(120, 40), reopen=False):
        workspace = start()
        app = PonderApp(workspace, workspace.latest_session() if reopen else workspace.session())
        app.animation_level = "none"
        async with app.run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield User(pilot)

    return app
