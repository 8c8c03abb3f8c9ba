"""From a request to the turn that answers it: in which session, and with which team."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from dataclasses import replace

from ponder.agents.errors import suggest
from ponder.agents.runtime.team import Team
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.server.openai_api.chat_messages import ChatMessage
from ponder.server.openai_api.chat_request import ChatRequest
from ponder.server.openai_api.errors import ApiError
from ponder.server.openai_api.recent import Opening, Place, Recent
from ponder.server.openai_api.served_client import ServedClient
from ponder.server.openai_api.served_turn import ServedTurn
from ponder.server.sessions import new_session

_MOST_COPIED = 1000  # In messages. Other requests wait for the store meanwhile.


class Conversations:
    """A client sends all its messages each time. Those that end a served session go on in it."""

    def __init__(self, workspace: Workspace, saves: bool) -> None:
        self._workspace = workspace
        self.store = workspace.store if saves else None
        # The client has the history, and may be on any machine.
        self._team = replace(workspace.config.team, summarises=False, is_on_the_users_machine=False)
        self._recent = Recent(self.store) if self.store else None

    @asynccontextmanager
    async def turn_for(self, request: ChatRequest) -> AsyncIterator[ServedTurn]:
        workspace, recent, name = self._workspace, self._recent, request.model
        if name not in self._team.agents:
            message = f'There is no agent named "{name}". {suggest(name, self._team.agents)}'
            raise ApiError(404, "model_not_found", message, "model")
        client = ServedClient(request, self._team, recent.thinking_in(request) if recent else {})
        team = replace(self._team, client=client)
        store = self.store or workspace.unsaved_store()
        with nullcontext() if self.store else closing(store):
            place = await recent.take_place(request, client.is_passed_through) if recent else None
            if place and (session := self._reopened(place, team)):
                opening, is_a_retry = place.opening, place.is_unfinished
                await client.read_messages(opening.messages)
            else:
                earlier = [] if client.is_passed_through else request.talk[:-1]
                await client.read_messages(len(earlier))
                is_new = recent and recent.is_new(earlier)
                history = map(ChatMessage.as_imported, earlier[-_MOST_COPIED:]) if is_new else None
                session = await new_session(store, workspace.gateway, team, name, history)
                opening, is_a_retry = Opening(len(earlier), len(session.turns)), False
            client.imported_turns = opening.imported_turns
            served = ServedTurn(session, request, client, bool(self.store), is_a_retry)
            try:
                yield served
            except BaseException:
                if recent and served.has_begun:
                    recent.note_unfinished(served, opening)
                raise
            if recent:
                recent.note_answer(served, opening)

    def _reopened(self, place: Place, team: Team) -> Session | None:
        """None if the user has since deleted it, or changed it in the app, as with `/folder`."""
        if not (store := self._workspace.store).has_session(place.session):
            return None
        session = Session(store, self._workspace.gateway, team, store.session(place.session))
        last = session.last
        is_as_left = last and (last.id, last.revision) == (place.turn, place.revision)
        return session if is_as_left else None
