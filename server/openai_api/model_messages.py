"""A client's messages as models are sent them."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from threading import Event

from ponder.agents.material.converter import Converter, in_a_thread
from ponder.agents.models.messages import (
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolOutput,
    tool_answer,
    user,
)
from ponder.agents.runtime.attachments import Attachment, with_attachments
from ponder.agents.sessions.attaching import Attached, attachment_of, read_attachments
from ponder.server.openai_api.chat_messages import ChatMessage, File
from ponder.server.openai_api.errors import invalid

Turns = list[list[Message]]
ThinkingByIndex = Mapping[int, Sequence[Thinking]]


async def read_turns(
    talk: Sequence[ChatMessage], thinking: ThinkingByIndex
) -> tuple[Turns, Attached]:
    """Numbered as earlier turns, with their files, which pass the filter for secrets."""
    files, read = {}, Attached([], [])
    for index, each in enumerate(talk):
        if each.files:
            files[index], notes = await read_attachments(await files_of(each), unmasked=False)
            read = Attached(read.attachments + files[index], read.notes + notes)
    return await asyncio.to_thread(_turns, talk, thinking, files) if talk else [], read


async def files_of(message: ChatMessage) -> list[Attachment]:
    return await in_a_thread(partial(_read, message.files)) if message.files else []


def images_of(message: ChatMessage) -> list[Attachment]:
    return [Attachment(name=f"image {n}", image=i.url) for n, i in enumerate(message.images, 1)]


def _read(files: Sequence[File], cancel: Event) -> list[Attachment]:
    try:
        named = [(file.filename or f"file {n}", file.data) for n, file in enumerate(files, 1)]
    except ValueError:
        raise invalid("A file's file_data is not base64.", "messages") from None
    with Converter(cancel) as converter:
        return [attachment_of(name, data, converter, False, cancel) for name, data in named]


def _turns(
    talk: Sequence[ChatMessage], thinking: ThinkingByIndex, files: Mapping[int, list[Attachment]]
) -> Turns:
    # A client that trims its history may open with a reply, which strict servers refuse.
    turns = [] if talk[0].role == "user" else [[user("(no message)")]]
    unanswered = dict[str | None, ToolCall]()
    for index, each in enumerate(talk):
        attached = [*images_of(each), *files.get(index, ())]
        said = with_attachments(each.text, attached)
        if each.role == "user":
            turns.append([said])
        elif each.role == "tool":
            if (call := unanswered.pop(each.tool_call_id, None)) is None:
                raise invalid("A tool's result answers no call before it.", "messages")
            output = ToolOutput(call=call, text=said.content, may_be_cut=False)
            turns[-1].append(tool_answer(output, [i.image for i in attached if i.image]))
        else:
            calls = [ToolCall(id=call.id, **dict(call.function)) for call in each.tool_calls or ()]
            unanswered |= {call.id: call for call in calls}
            text = [Text(text=each.text)] if each.text else []
            parts = (*thinking.get(index, ()), *text, *calls)
            turns[-1].append(Message(role="assistant", parts=parts))
    return numbered(turns, 1)


def numbered(turns: Sequence[Sequence[Message]], first: int) -> Turns:
    return [
        [each.model_copy(update={"earlier_turn": number}) for each in turn]
        for number, turn in enumerate(turns, first)
    ]
