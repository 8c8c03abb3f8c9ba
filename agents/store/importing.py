"""Files from elsewhere, as new sessions."""

import json
import re
from pathlib import Path
from typing import Any

from ponder.agents.errors import BadInput
from ponder.agents.folders import read_text
from ponder.agents.store import ponder_json
from ponder.agents.store.ag2_trees import from_ag2
from ponder.agents.store.database import Store
from ponder.agents.store.openai_messages import from_messages
from ponder.agents.store.rows import WholeSession, title_for
from ponder.agents.text import well_formed

_VALUE = re.compile(r"\S")


def import_file(store: Store, path: Path) -> list[str]:
    """The ids of the sessions that the file became. A fault anywhere in it imports nothing."""
    text = read_text(path)
    try:
        # Once more through the encoder, since an escape in the file can spell a lone surrogate.
        sessions = _sessions_in(
            json.loads(well_formed(json.dumps(_parse(text), ensure_ascii=False)))
        )
    except (RecursionError, ValueError):
        raise BadInput(
            f"{path}: is nested too deeply, or holds a number too long to read."
        ) from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return store.add_sessions(sessions)


def _parse(text: str) -> Any:
    """One JSON value, or a list of those on the lines of JSON Lines."""
    decoder, values, end = json.JSONDecoder(), [], 0
    while start := _VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise BadInput(f"is not valid JSON: {error}.") from None
        values.append(value)
    return values[0] if len(values) == 1 else values


def _sessions_in(data: Any) -> list[WholeSession]:
    match data:
        case {"format": ponder_json.FORMAT}:
            return [ponder_json.from_json(data)]
        case {"messages": list(messages)}:
            return [from_messages(messages, data.get("title"), data.get("model"))]
        case {"role": _}:
            return [from_messages([data])]
        case [{"role": _}, *_]:
            return [from_messages(data)]
        case [{"messages": _} | {"format": _} | [*_], *_]:
            return [session for item in enumerate(data, 1) for session in _item(*item)]
        case {"content": _} | [{"content": _}, *_]:
            turn = from_ag2(data)
            return [WholeSession(title_for(turn.prompt), turn.agent, [turn])]
    raise BadInput("is none of ponder's JSON, {role, content} messages and a tree in AG2's JSON.")


def _item(number: int, data: Any) -> list[WholeSession]:
    try:
        return _sessions_in(data)
    except BadInput as error:
        raise BadInput(f"conversation {number}: {error}") from None
