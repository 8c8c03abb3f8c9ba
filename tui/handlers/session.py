"""Actions on the session as a whole, and on who answers in it."""

import asyncio
import itertools
import os
import re
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.agents.store import export
from ponder.tui.handlers.base import NOTHING_SAID, RUNNING, Handlers
from ponder.tui.screens.models import LADDERS, built_in_picker, models_page

_LONGEST_STEM = 50


class SessionHandlers(Handlers):
    def why_not(self, action: str) -> str | None:
        if action == "new" and self.chat.is_busy:
            return RUNNING
        return NOTHING_SAID if action == "save" and not self.session.turns else None

    def agent(self, name: str = "") -> None:
        self.ask(self.agent_picker("Agent"), self._switch_agent, name)

    def next_agent(self) -> None:
        names, current = self.session.team.agent_names, self.session.agent
        self._switch_agent(
            names[(names.index(current) + 1) % len(names) if current in names else 0]
        )

    def new(self) -> None:
        session = self.workspace.session()
        session.switch_agent(self.session.agent)
        session.options = self.session.options
        self.chat.open(session)

    def save(self, name: str = "") -> None:
        store, session = self.workspace.store, self.session
        stem = "-".join(["ponder", *re.findall(r"\w+", session.title.lower())[:6]])[:_LONGEST_STEM]
        names = (f"{stem}{f'-{n}' if n > 1 else ''}.md" for n in itertools.count(1))
        # Unlike pathlib's, these functions take any name that can be typed.
        free = os.path.expanduser(name) or next(itertools.filterfalse(os.path.lexists, names))  # noqa: PTH111
        if os.path.lexists(free):
            raise BadInput(f"{free} exists. Choose another name.")
        export.save(Path(free), export.Export("md").of(store, store.session(session.id)))
        self.chat.tell(f"Saved to {Path(free).absolute()}")

    def models(self) -> None:
        config = self.workspace.config
        if config.lineup.origin == "built-in":
            self.ask(built_in_picker(config), self._accept_models)
        else:
            self.chat.app.push_screen(models_page(config, self.desk.look))

    def leave(self) -> None:
        self.chat.app.exit()

    def fetch_accepted_models(self) -> None:
        def report(download: asyncio.Task[None]) -> None:
            if not download.cancelled() and (failure := download.exception()):
                self.chat.tell(str(failure), wrong=True)

        for download in self.workspace.fetch_accepted_models():
            download.add_done_callback(report)
        self.chat.call_next(self.desk.paint)

    def _switch_agent(self, name: str) -> None:
        self.session.switch_agent(name)
        self.desk.paint()

    def _accept_models(self, ladder: str) -> None:
        self.workspace.accept_built_in_models(LADDERS[ladder])
        self.session.team = self.workspace.config.team
        self.fetch_accepted_models()
