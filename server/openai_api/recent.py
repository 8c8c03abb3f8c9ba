"""What a server that saves remembers between requests, since a client names no session.

A session holds more than its client has seen, such as the results of tools. So a request gets one
only if no other client is known to have the same conversation.
"""

import hashlib
from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from pydantic_core import to_json

from ponder.agents.models.messages import Message, Thinking, ToolCall
from ponder.agents.runtime.step import TOOL
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.database import Store
from ponder.agents.store.served_endings import count_ending, times_served
from ponder.server.openai_api.request import ChatMessage, ChatRequest

_REMEMBERED = 2000


class Place(NamedTuple):
    session: str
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

    def note_answer(
        self, request: ChatRequest, said: Message, session: str, turn: TurnRecord
    ) -> None:
        if calls := said.all(ToolCall):
            call = _digest(_digests_of_talk(request)[-1], _digest(request.tools), calls[0].id)
            self._thinking.append((call, said.all(Thinking)))
            return
        count_ending(self._store, ending := _ending(request, said))
        if not request.is_passed_through:
            self._places.append((ending, Place(session, turn.id, turn.revision)))

    def note_unfinished(
        self, request: ChatRequest, said: Message, session: str, turn: TurnRecord
    ) -> None:
        if request.stream:  # Its client may keep what has come so far.
            count_ending(self._store, _ending(request, said))
        has_called_tools = any(step.kind == TOOL for step in turn.steps.values())
        place = Place(session, turn.id, turn.revision, True, has_called_tools)
        self._places.append((_digest_of_request(request, _digests_of_talk(request)[-1]), place))

    async def take_place(self, request: ChatRequest) -> Place | None:
        """Where the same request failed or was stopped, or else where its history ended."""
        earlier, whole = _digests_of_talk(request)[-2:]
        holders = await times_served(self._store, earlier) if request.talk[:-1] else 0
        if holders > 1:
            return None
        if unfinished := self._take(_digest_of_request(request, whole)):
            # A retry looks just like another client that opens with the same words.
            may_be_anyones = not holders and not any(request.sender)
            return None if may_be_anyones and unfinished.has_called_tools else unfinished
        return None if request.is_passed_through else self._take(earlier)

    def thinking_in(self, request: ChatRequest) -> dict[int, Sequence[Thinking]]:
        """What providers want back with a message's calls, by its index in the request's talk.

        A call's id is not enough to go by: some providers start at the same one in every reply.
        """
        known, before = dict(self._thinking), _digests_of_talk(request)
        tools = _digest(request.tools)
        return {
            index: known.get(_digest(before[index], tools, each.tool_calls[0].id), ())
            for index, each in enumerate(request.talk)
            if each.tool_calls
        }

    def _take(self, digest: bytes) -> Place | None:
        found = [each for each in self._places if each[0] == digest]
        for each in found:
            self._places.remove(each)
        return found[0][1] if len(found) == 1 else None


def _digests_of_talk(request: ChatRequest) -> list[bytes]:
    """Of the conversation before each of its messages, and then of all of it."""
    return list(
        accumulate(request.talk, _extended, initial=_digest(request.sender, request.system))
    )


def _extended(before: bytes, message: ChatMessage) -> bytes:
    calls = (message.tool_calls or None, message.tool_call_id)
    return _digest(before, message.role, message.text.strip(), message.images, calls)


def _ending(request: ChatRequest, said: Message) -> bytes:
    answer = ChatMessage.model_validate({"role": "assistant", "content": said.content})
    return _extended(_digests_of_talk(request)[-1], answer)


def _digest_of_request(request: ChatRequest, talk: bytes) -> bytes:
    return _digest(talk, request.model_dump(exclude={"messages", "stream", "stream_options"}))


def _digest(*values: object) -> bytes:
    return hashlib.sha256(to_json(values, bytes_mode="hex")).digest()
