"""Finds out what an agent would send a model first, without sending it."""

from contextlib import closing
from dataclasses import replace

from ponder.agents.models.calls import Completion, Request, Usage, Watcher
from ponder.agents.models.local.downloads import Downloads
from ponder.agents.models.settings import Model
from ponder.agents.runtime.team import Team
from ponder.agents.sessions.session import Session
from ponder.agents.store.database import Store


class _Caught(BaseException):
    """Not an `Exception`, so that no agent handles it and goes on."""

    def __init__(self, request: Request) -> None:
        self.request = request


class _Catcher:
    """Stands in for the gateway."""

    def __init__(self) -> None:
        self.downloads = Downloads()

    async def complete(self, model: Model, request: Request, watcher: Watcher) -> Completion:
        raise _Caught(request)

    async def estimate(self, model: Model, usage: Usage) -> float | None:
        return None

    async def prompt_budget(self, model: Model, prompt_tokens: int) -> int | None:
        return None


async def first_request(team: Team, model: Model, prompt: str) -> Request | None:
    """That of the default agent with `model` in every place. None if it asks the user first."""
    team = replace(team, models=dict.fromkeys(team.models, model))
    with closing(Store(kinds=team.kinds, in_memory=True)) as store:
        session = Session(store, _Catcher(), team)
        session.allow_downloads = True
        try:
            await session.send(prompt)
        except _Caught as caught:
            return caught.request
    return None
