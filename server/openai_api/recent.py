"""What a server that saves remembers between requests, since a client names no session.

A session holds more than its client has seen, such as the results of tools. So a request gets one
only if no other client is known to have the same conversation.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from ponder.agents.models.messages import Thinking, ToolCall
from ponder.agents.runtime.step import TOOL
from ponder.agents.store.database import Store
from ponder.agents.store.served_endings import count_ending, times_served
from ponder.server.openai_api.chat_messages import ChatMessage
from ponder.server.openai_api.chat_request import ChatRequest, digest_of, extended
from ponder.server.openai_api.served_turn import ServedTurn

_REMEMBERED = 2000


class Opening(NamedTuple):
    """What a client had before its session began. Models get that from each request."""

    messages: int
    imported_turns: int
    """Their copy in the session, if it has one, which is only for the user to read."""


class Place(NamedTuple):
    session: str
    opening: Opening
    turn: int
    revision: int
    is_unfinished: bool = False
    has_called_tools: bool = False


class Recent:
    """Each place is given out once, so no two requests go on from the same one.

    An ending is a conversation with its latest answer. Endings are counted in the store, because a
    client still has one after its place is used or forgotten, and must not then get its twin's.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._places = deque[tuple[bytes, Place]](maxlen=_REMEMBERED)
        self._thinking = deque[tuple[bytes, Sequence[Thinking]]](maxlen=_REMEMBERED)
        self._stored_texts = deque[int](maxlen=2 * _REMEMBERED)

    def is_new(self, history: Sequence[ChatMessage]) -> bool:
        """Whether no session ends like it. A client that trims or edits has it in one already."""
        ending = {hash(each.text) for each in history[-2:]}
        if is_new := bool(ending) and ending.isdisjoint(self._stored_texts):
            self._stored_texts += ending
        return is_new

    def note_answer(self, served: ServedTurn, opening: Opening) -> None:
        request, said, turn = served.request, served.message, served.turn
        self._stored_texts += [hash(request.talk[-1].text), hash(said.content)]
        if calls := said.all(ToolCall):
            call = digest_of(request.digests[-1], digest_of(request.tools), calls[0].id)
            self._thinking.append((call, said.all(Thinking)))
            return
        count_ending(self._store, ending := _ending(served))
        if served.can_be_followed:
            self._places.append((ending, Place(served.session.id, opening, turn.id, turn.revision)))

    def note_unfinished(self, served: ServedTurn, opening: Opening) -> None:
        if served.request.stream:  # Its client may keep what has come so far.
            count_ending(self._store, _ending(served))
        turn = served.turn
        has_called_tools = any(step.kind == TOOL for step in turn.steps.values())
        place = Place(served.session.id, opening, turn.id, turn.revision, True, has_called_tools)
        self._places.append((_digest_of_request(served.request), place))

    async def take_place(self, request: ChatRequest, is_passed_through: bool) -> Place | None:
        """Where the same request failed or was stopped, or else where its history ended."""
        earlier = request.digests[-2]
        holders = await times_served(self._store, earlier) if len(request.talk) > 1 else 0
        if holders > 1:
            return None
        if unfinished := self._take(_digest_of_request(request)):
            # A retry looks just like another client that opens with the same words.
            may_be_anyones = not holders and not any(request.sender)
            return None if may_be_anyones and unfinished.has_called_tools else unfinished
        return None if is_passed_through else self._take(earlier)

    def thinking_in(self, request: ChatRequest) -> dict[int, Sequence[Thinking]]:
        """What providers want back with a message's calls, by its index in the request's talk.

        A call's id is not enough to go by: some providers start at the same one in every reply.
        """
        known, tools = dict(self._thinking), digest_of(request.tools)
        return {
            index: known.get(digest_of(request.digests[index], tools, each.tool_calls[0].id), ())
            for index, each in enumerate(request.talk)
            if each.tool_calls
        }

    def _take(self, digest: bytes) -> Place | None:
        found = [each for each in self._places if each[0] == digest]
        for each in found:
            self._places.remove(each)
        return found[0][1] if len(found) == 1 else None


def _ending(served: ServedTurn) -> bytes:
    answer = ChatMessage.model_validate({"role": "assistant", "content": served.content})
    return extended(served.request.digests[-1], answer)


def _digest_of_request(request: ChatRequest) -> bytes:
    rest = request.model_dump(exclude={"messages", "stream", "stream_options"})
    return digest_of(request.digests[-1], rest)
