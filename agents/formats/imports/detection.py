"""Tells the formats apart, and gives the sessions in a file one at a time."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from pydantic import ValidationError

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import text_of
from ponder.agents.files.json_text import is_a_list_of_objects, json_objects, parse_json
from ponder.agents.formats import ponder_json
from ponder.agents.formats.imports.chatgpt import from_chatgpt
from ponder.agents.formats.imports.claude import from_claude
from ponder.agents.formats.imports.conversation import Conversation
from ponder.agents.formats.imports.fields import as_table, as_text
from ponder.agents.formats.imports.llm_logs import from_llm_logs, is_llm_row
from ponder.agents.formats.imports.sharegpt import from_sharegpt
from ponder.agents.formats.imports.turns import EmptyConversation, to_session
from ponder.agents.formats.openai_messages import from_request
from ponder.agents.patterns.pattern import patterns_in
from ponder.agents.runtime.kinds import Kinds
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.rows import WholeSession, title_for
from ponder.agents.text.clean import one_line, with_plain_newlines

_KEYS_OF_APPS = {"mapping", "chat_messages", "conversations"}
_CONVERSATION_KEYS = {*_KEYS_OF_APPS, "messages", "format"}
_UNKNOWN = (
    "is none of the formats that ponder reads: an export of ChatGPT, Claude or ponder, ShareGPT, "
    "`llm logs --json`, {role, content} messages, and a tree in AG2's JSON."
)


def sessions_in(name: str, content: bytes, kinds: Kinds) -> Iterator[WholeSession | BadInput]:
    """In another app's export, which nobody can mend, a faulty conversation is given as its error.

    Any other fault is raised. Only in such an export, which is read as it is stored, can that
    come after some sessions.
    """
    text = with_plain_newlines(text_of(content, f"{name}:"))
    try:
        items = json_objects(text, limits.EXPORT_VALUES)
        if is_a_list_of_objects(text) and _is_from_an_app(first := next(items)):
            yield from _sessions(name, enumerate(chain([first], items), 1), kinds, True)
            return
        documents = _documents(parse_json(text, limits.EXPORT_VALUES))
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    is_an_export = any(_is_from_an_app(data) for _, data in documents)
    yield from list(_sessions(name, documents, kinds, is_an_export))


def _sessions(
    name: str, documents: Iterable[tuple[int | None, Any]], kinds: Kinds, is_an_export: bool
) -> Iterator[WholeSession | BadInput]:
    copies = Counter[str]()
    for number, data in documents:
        try:
            found = data if isinstance(data, Conversation) else _read(data, kinds)
            whole = to_session(found) if isinstance(found, Conversation) else found
            for turn in whole.turns:
                _check_views(turn, kinds)
        except BadInput as error:
            named = BadInput(": ".join(filter(None, [name, _label(number, data), str(error)])))
            if not is_an_export:
                raise named from None
            yield error if isinstance(error, EmptyConversation) else named
            continue
        if isinstance(found, Conversation) and found.source_id:
            yield replace(whole, id=_digest(found.source_id), can_grow=True)
        else:
            # It is known only by what it says. A file that has it twice means it twice.
            copies[digest := _digest(data)] += 1
            yield replace(whole, id=_digest([digest, copies[digest]]))


def _documents(data: Any) -> list[tuple[int | None, Any]]:
    """Each conversation with its number, or else the whole file with none."""
    items = data if isinstance(data, list) else [data]
    if rows := [item for item in items if is_llm_row(item)]:
        return list(enumerate(from_llm_logs(rows), 1))
    match data:
        case {"conversations": [{"mapping": _} | {"chat_messages": _}, *_] as wrapped}:
            return list(enumerate(wrapped, 1))
        case [[*_], *_]:
            return list(enumerate(data, 1))
        case [*_] if any(_CONVERSATION_KEYS & as_table(item).keys() for item in items):
            return list(enumerate(data, 1))
    return [(None, data)]


def _is_from_an_app(data: object) -> bool:
    return isinstance(data, Conversation) or bool(_KEYS_OF_APPS & as_table(data).keys())


def _read(data: Any, kinds: Kinds) -> Conversation | WholeSession:
    match data:
        case {"format": ponder_json.FORMAT}:
            return ponder_json.from_json(data)
        case {"mapping": _}:
            return from_chatgpt(data)
        case {"chat_messages": _}:
            return from_claude(data)
        case {"messages": list()}:
            return from_request(data)
        case {"conversations": _}:
            return from_sharegpt(data)
        case {"role": _}:
            return from_request({"messages": [data]})
        case [{"role": _}, *_]:
            return from_request({"messages": data})
        case [{"from": _}, *_]:
            return from_sharegpt({"conversations": data})
        case {"data_files": list()}:
            raise BadInput(
                "only lists the downloads of a Claude export. Fetch conversations-000.zip "
                "from its link there, and import that."
            )
    for kind in patterns_in(kinds):
        if turn := kind.import_turn(data):
            return WholeSession(title_for(turn.prompt), turn.agent, [turn])
    raise BadInput(_UNKNOWN)


def _check_views(turn: TurnRecord, kinds: Kinds) -> None:
    """Only a pattern knows whether the data of its steps is sound."""
    viewer = kinds.viewer()
    try:
        viewer.of_turn(turn, is_finished=False)
        for step in (*turn.steps.values(), *turn.inherited):
            viewer.of_step(step)
            viewer.forget(step.path)
    except ValidationError:
        raise BadInput(f"has a damaged step in turn {turn.number}.") from None


def _label(number: int | None, data: object) -> str:
    if number is None:
        return ""
    title = one_line(as_text(as_table(data).get("title") or as_table(data).get("name")), 40)
    return f"conversation {number}" + (title and f" (“{title}”)")


def _digest(value: object) -> str:
    """As long as any other session's id."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]
