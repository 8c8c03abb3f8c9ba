"""The sessions that serve a client. They see none of the user's kept facts, files or chats."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ponder.agents.errors import BadInput
from ponder.agents.formats.openai_messages import from_messages
from ponder.agents.models.gateway import GatewayLike
from ponder.agents.patterns import ground_truth
from ponder.agents.runtime.team import Team
from ponder.agents.sessions.session import Session
from ponder.agents.store.database import Store
from ponder.agents.store.rows import SERVED, new_session_id


async def new_session(
    store: Store,
    gateway: GatewayLike,
    team: Team,
    agent: str,
    history: Iterable[Mapping[str, Any]] | None = None,
) -> Session:
    """`history` is copied for the user to read, unless it is empty or past the store's limits."""
    id, stored = SERVED + new_session_id(), None
    if history is not None:
        with suppress(BadInput):
            whole = await asyncio.to_thread(lambda: from_messages(list(history), agent))
            await asyncio.wrap_future(store.start_importing([replace(whole, id=id)]))
            stored = store.session(id)
    session = Session(store, gateway, team, stored, id)
    session.agent = agent
    return session


def escaped(session: Session, text: str) -> str:
    """The message that reaches the agent as this text. A client's may hold any marker."""
    has_a_grader = ground_truth.has_a_grader(session.team, session.agent)
    return ground_truth.joined(text, None) if has_a_grader else text
