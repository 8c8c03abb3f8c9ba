"""From a request to the turn that answers it: in which session, and with which team."""

from collections import ChainMap
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from dataclasses import replace

from ponder.agents.errors import suggest
from ponder.agents.patterns.pattern import model_behind, pattern_of
from ponder.agents.runtime.team import Team
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.server.openai_api.client_tools import PassThrough, request_for
from ponder.server.openai_api.errors import ApiError
from ponder.server.openai_api.json_answers import InJson
from ponder.server.openai_api.recent import Place, Recent
from ponder.server.openai_api.request import ChatRequest
from ponder.server.openai_api.served_turn import ServedTurn
from ponder.server.sessions import new_session

_REWRITER = "the model that writes JSON"  # With spaces, so that it is unlikely to be taken.


class Conversations:
    """A client sends all its messages each time. Those that end a served session go on in it."""

    def __init__(self, workspace: Workspace, saves: bool) -> None:
        self._workspace = workspace
        self._saves = saves
        # The client has the history, and may be on any machine.
        self._team = replace(workspace.config.team, summarises=False, is_on_the_users_machine=False)
        self._recent = Recent(workspace.store) if saves else None

    @asynccontextmanager
    async def turn_for(self, request: ChatRequest) -> AsyncIterator[ServedTurn]:
        workspace, recent, team = self._workspace, self._recent, self._team_for(request)
        store = workspace.store if self._saves else workspace.unsaved_store()
        with nullcontext() if self._saves else closing(store):
            earlier = [] if request.is_passed_through else request.talk[:-1]
            place = await recent.take_place(request) if recent else None
            reopened = self._reopened(place, team)
            session = reopened or await new_session(
                store, workspace.gateway, team, request.model, [m.model_dump() for m in earlier]
            )
            is_a_retry = bool(reopened and place and place.is_unfinished)
            served = ServedTurn(session, request, self._saves, is_a_retry)
            try:
                yield served
            except BaseException:
                if recent and served.has_begun:
                    recent.note_unfinished(request, served.message, session.id, served.turn)
                raise
            if recent:
                recent.note_answer(request, served.message, session.id, served.turn)

    def _reopened(self, place: Place | None, team: Team) -> Session | None:
        """None if the user has since deleted it, or changed it in the app, as with `/folder`."""
        if place is None or not (store := self._workspace.store).has_session(place.session):
            return None
        session = Session(store, self._workspace.gateway, team, store.session(place.session))
        last = session.last
        is_as_left = last and (last.id, last.revision) == (place.turn, place.revision)
        return session if is_as_left else None

    def _team_for(self, request: ChatRequest) -> Team:
        """A request's settings are for one model. An agent that makes many calls keeps its own."""
        team, name = self._team, request.model
        if name not in team.agents:
            message = f'There is no agent named "{name}". {suggest(name, team.agents)}'
            raise ApiError(404, "model_not_found", message, "model")
        agent = pattern_of(team, name)
        model, models = model_behind(team, name), dict(team.models)
        if request.is_passed_through or agent.plain_model():
            models[model] = request.applied_to(team.models[model])
        if request.is_passed_through:
            thinking = self._recent.thinking_in(request) if self._recent else {}
            agent = PassThrough(model=model, request=request_for(request, thinking))
        elif request.response_format:
            models[_REWRITER] = request.applied_to(team.models[model])
            agent = InJson(agent=agent, format=request.response_format, rewriter=_REWRITER)
        agents = ChainMap({name: agent}, team.agents)  # type: ignore[arg-type]
        return replace(team, models=models, agents=agents)
