"""Does after the first frame, while the user types, what a launch has no need to wait for."""

import asyncio
import importlib
from collections.abc import Iterator

from pydantic import BaseModel
from textual.css.stylesheet import Stylesheet

from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.gateway import Gateway
from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.team import Team
from ponder.tui.screens.dialog import STYLES

_IMPORTED_LATE = [
    "ponder.agents.sessions.runner",
    "ponder.tui.rendering.turn",
    "ponder.tui.screens.browser",
    "ponder.tui.screens.sent",
    "ponder.tui.screens.tuner",
    "ponder.agents.sessions.attaching",
    "ponder.tui.screens.usage",
    "ponder.agents.formats.export",
    "ponder.agents.formats.importing",
    "ponder.agents.models.gateway.router",
    "filelock",
]
_FIRST_KEYS = 0.3  # In seconds: keys that were typed during the launch go first.


async def preload(gateway: Gateway, team: Team, stylesheet: Stylesheet) -> None:
    await asyncio.sleep(_FIRST_KEYS)
    stylesheet.read(STYLES)  # Left to the first dialog, it would restyle the whole app.
    stylesheet.parse()
    for name in _IMPORTED_LATE:
        await asyncio.to_thread(importlib.import_module, name)
    await asyncio.to_thread(importlib.import_module("ponder.tui.rendering.blocks").parse, "*a*")
    for name in team.kinds.classes:
        await asyncio.to_thread(team.kinds.classes.get, name)
    models: list[type[BaseModel]] = [Request, Completion, *_descendants(Record)]
    for model in models:
        model.model_rebuild()  # Here, since a model cannot be used while a thread builds it.
        await asyncio.sleep(0.001)
    gateway.preload()


def _descendants(model: type[BaseModel]) -> Iterator[type[BaseModel]]:
    for child in model.__subclasses__():
        yield from (child, *_descendants(child))
