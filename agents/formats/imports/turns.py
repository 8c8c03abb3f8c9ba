"""From a tree of messages to a tree of turns.

A turn is a prompt and all that answered it. So an edited prompt and a regenerated answer each
become another version of their turn.
"""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.formats.imports.conversation import Conversation, ImportedMessage
from ponder.agents.models.calls import Source
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import AGENT, TOOL, Step
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import SYSTEM_MESSAGE
from ponder.agents.store.rows import WholeSession, title_for
from ponder.agents.text.clean import one_line

Children = Mapping[ImportedMessage | None, Sequence[ImportedMessage]]

_AGENT = "chat"
_NO_PROMPT = "(no message)"
_UNDATED = datetime.min.replace(tzinfo=UTC)
_STEP_BYTES = 200  # About what the store takes for a step with no text.


class EmptyConversation(BadInput):
    def __init__(self) -> None:
        super().__init__("holds no message from a user or an assistant.")


def to_session(conversation: Conversation) -> WholeSession:
    for number, message in enumerate(conversation.messages, 1):
        limits.check_length(message.text, f"message {number}")
    children = _children(conversation.messages)
    turn_ending_at = _turns(children, conversation.created)
    if not (turns := list(turn_ending_at.values())):
        raise EmptyConversation
    _instruct(turns, conversation.messages)
    head = turn_ending_at[_last_shown(conversation, children)]
    first = turns[0].prompt if turns[0].prompt != _NO_PROMPT else turns[0].answer or _NO_PROMPT
    title = one_line(conversation.title) or title_for(first)
    time = conversation.created
    created = time.isoformat(timespec="microseconds") if time else None
    return WholeSession(
        title, _AGENT, turns, head.id, created, updated=conversation.updated or time
    )


def _children(messages: Sequence[ImportedMessage]) -> Children:
    """The replies to each message, oldest first. The first messages are under None."""
    children: dict[ImportedMessage | None, list[ImportedMessage]] = {None: []}
    children |= {message: [] for message in messages}
    for message in messages:
        children[message.parent].append(message)
    for siblings in children.values():
        if all(each.time for each in siblings):
            siblings.sort(key=lambda each: each.time or _UNDATED)
    reached = list(children[None])
    for message in reached:
        reached += children[message]
    if len(reached) < len(messages):
        raise BadInput("has messages that are their own ancestors.")
    # An app's hidden messages would make empty versions, so their replies take their place.
    for holder in [*reversed(reached), None]:
        children[holder] = [
            each
            for child in children[holder]
            for each in ([child] if _is_said(child) else children[child])
        ]
    return children


def _is_said(message: ImportedMessage) -> bool:
    return message.role != "system" and not message.is_blank


def _turns(children: Children, created: datetime | None) -> dict[ImportedMessage, TurnRecord]:
    """Each turn under its last message, parents first."""
    turns: dict[ImportedMessage, TurnRecord] = {}
    waiting: list[tuple[list[ImportedMessage], TurnRecord | None]]
    waiting, size = [([first], None) for first in reversed(children[None])], 0
    while waiting:
        said, parent = waiting.pop()
        replies = children[said[-1]]
        if not replies or any(each.role == "user" for each in replies):
            if len(turns) == limits.IMPORTED_TURNS:
                raise BadInput(f"has more than {limits.IMPORTED_TURNS:,} turns.")
            if (size := size + sum(map(_size, said))) > limits.DATA_BYTES:
                raise BadInput(f"would take more than {limits.DATA_BYTES // limits.MB} MB.")
            turns[said[-1]] = _turn(said, len(turns) + 1, parent, created)
        elif len(said) > limits.STEPS:
            raise BadInput(f"has a turn of more than {limits.STEPS:,} steps.")
        waiting += [
            ([reply], turns[said[-1]]) if reply.role == "user" else ([*said, reply], parent)
            for reply in reversed(replies)
        ]
    return turns


def _size(message: ImportedMessage) -> int:
    """Each version of a turn keeps its own copy of the messages that they share."""
    texts = [*message.texts, *message.thoughts, *(text for _, text in message.tool_steps)]
    texts += [file.image or file.text for file in message.attachments]
    return sum(len(text) + _STEP_BYTES for text in texts)


def _turn(
    said: Sequence[ImportedMessage], id: int, parent: TurnRecord | None, created: datetime | None
) -> TurnRecord:
    answers = [message for message in said if message.role == "assistant"]
    turn = TurnRecord(
        id=id,
        parent=parent.id if parent else None,
        number=parent.number + 1 if parent else 1,
        agent=_AGENT,
        prompt=(said[0].text if said[0].role == "user" else "") or _NO_PROMPT,
        attachments=[file for message in said for file in message.attachments],
        created=said[0].time or (parent.created if parent else created) or datetime.now(UTC),
        status="stopped",
    )
    root = Step(path=ROOT, kind=AGENT, label=_AGENT, speaks=True, status="done")
    root.thinking = "\n\n".join(filter(None, (t for each in answers for t in each.thoughts)))
    turn.steps[ROOT] = root
    for label, text in (step for message in said for step in message.tool_steps):
        _add_tool_step(turn, label, text)
    if written := [message for message in answers if message.text]:
        root.text = "\n\n".join(message.text for message in written)
        limits.check_length(root.text, f"reply {turn.number}")
        root.model = one_line(written[-1].model) or None
        urls = dict.fromkeys(url for message in written for url in message.cited_urls)
        root.sources = [Source(number=number, source=url) for number, url in enumerate(urls, 1)]
        speaker = one_line(written[-1].speaker) or "assistant"
        turn.reply = Reply(text=root.text, by=speaker, model=root.model, step=ROOT)
        turn.status = "finished"
    return turn


def _add_tool_step(turn: TurnRecord, label: str, text: str) -> None:
    if len(turn.steps) == limits.STEPS:
        raise BadInput(f"has a turn of more than {limits.STEPS:,} steps.")
    path = f"{ROOT}.{len(turn.steps)}"
    turn.steps[path] = Step(
        path=path, kind=TOOL, label=label, aside=True, status="done", text=text, note=one_line(text)
    )


def _instruct(turns: Sequence[TurnRecord], messages: Sequence[ImportedMessage]) -> None:
    texts = (message.text for message in messages if message.role == "system" and message.text)
    told = "\n\n".join(dict.fromkeys(texts))
    if len(told) * len(turns) > limits.DATA_BYTES:  # Each turn keeps its own copy.
        raise BadInput(f"has a system message that is too long for {len(turns):,} turns.")
    for turn in turns if told else ():
        turn.variables = turn.initial.variables = {SYSTEM_MESSAGE: told}


def _last_shown(conversation: Conversation, children: Children) -> ImportedMessage:
    """The end of the branch that was open in the other app."""
    message = conversation.shown
    while message and not (_is_said(message) or children[message]):
        message = message.parent
    if message is None:
        newest_first = filter(_is_said, reversed(conversation.messages))
        message = max(newest_first, key=lambda each: each.time or _UNDATED)
    while children[message]:
        message = children[message][-1]
    return message
