import itertools
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from textual.events import Key, Paste

from ponder.tui.app import PonderApp
from tests.support.waiting import until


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
        return self.app.chat.layout.prompt.whole_text

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def burst(self, *keys):
        """Keys that arrive together, as over a slow line."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else None))
        await self.settle()

    async def settle(self):
        await self.input_handled()
        await self.previewed()

    async def previewed(self):
        await self.pilot.pause()
        while not self.app.chat.previews.is_current:
            await until(lambda: self.app.chat.previews.is_current)
            await self.pilot.pause()

    async def input_handled(self):
        await until(
            lambda: (
                (self.app.input_order.is_idle and not self.app.message_queue_size)
                or not self.app.is_running
            )
        )

    async def type(self, text):
        self.app.post_message(Paste(text))
        await self.settle()

    def where(self, text):
        [(x, y)] = [
            (row.index(text), y) for y, row in enumerate(self.screen.split("\n")) if text in row
        ][:1]
        return x, y

    async def say(self, text):
        self.app.chat.layout.prompt.insert(text)
        await self.press("enter")

    async def ask(self, text):
        await self.say(text)
        await until(lambda: not self.app.chat.state.is_busy)
        await self.pilot.pause()
        await self.see("enter send")

    async def idle(self):
        await until(lambda: not self.app.chat.state.is_busy)
        await self.previewed()

    async def see(self, *texts):
        try:
            await until(lambda: all(text in self.screen for text in texts), patience=20)
        except TimeoutError:
            pytest.fail(f"{texts} never showed:\n{self.screen}")
        await self.previewed()


@pytest.fixture
def app(start, monkeypatch):
    """Opens the app with its clock and spinner still, so that screens can be compared."""
    for module in ("sessions.runner", "models.gateway.streamed_request"):
        monkeypatch.setattr(f"ponder.agents.{module}.time", SimpleNamespace(monotonic=lambda: 0))

    monkeypatch.setattr("ponder.tui.screens.browser.time_text", lambda time: "2026-01-02 03:04")
    monkeypatch.setattr("ponder.tui.previews._PAUSE", 0)
    ids = (f"{number:010}" for number in itertools.count(1))
    monkeypatch.setattr("ponder.agents.sessions.session.new_session_id", ids.__next__)

    @asynccontextmanager
    async def app(size=(120, 40), reopen=False):
        workspace = start()
        app = PonderApp(workspace, workspace.latest_session() if reopen else workspace.session())
        app.animation_level = "none"
        async with app.run_test(size=size, notifications=True) as pilot:
            app.chat.previews.start()  # The app would wait for its imports.
            await (user := User(pilot)).previewed()
            yield user
        assert not app.bugs, "\n".join(app.bugs.values())

    return app


@pytest.fixture
def echo(provider, configure):
    """A plain chat whose model answers "Re: " and the message, unless a reply is scripted."""
    configure('default_agent = "chat"')
    provider.otherwise = lambda request: f"Re: {request['messages'][-1]['content']}"
