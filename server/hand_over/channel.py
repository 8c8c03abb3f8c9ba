"""What crosses the socket: JSON lines, each a name and its arguments.

A connection carries one call of the gateway, once the server has said `READY`. Back come the
`Watcher`'s calls, and then `RESULT` or `FAILURE`. The budget is the client's: the server sends
`ADMIT` before each attempt, waits for `ADMIT` in return, and sends `LEFT` afterwards. `ALIVE` comes
all the while. To stop the call, the client closes its own half.
"""

import asyncio
import json
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel

from ponder.agents.models.calls import Request

READY, RESULT, FAILURE = "ready", "result", "failure"
ADMIT, LEFT, ALIVE = "admit", "left", "alive"
PULSE = 1.0  # In seconds.
LONGEST_LINE = 2**30


def put(writer: asyncio.StreamWriter, name: str, *arguments: object) -> None:
    if not writer.is_closing():
        writer.write(json.dumps([name, *arguments], default=_every_field).encode() + b"\n")


async def take(reader: asyncio.StreamReader) -> list[Any]:
    """Raises `EOFError` or `OSError` if the other side has gone."""
    return list(json.loads(await reader.readuntil()))


def _every_field(record: Any) -> dict[str, Any]:
    """With those that its stored form leaves out."""
    return dict(record) if isinstance(record, BaseModel) else asdict(record)


def request_of(fields: dict[str, Any]) -> Request:
    from ponder.agents.material.document import Document  # `ask` has no need of it.

    for part in (part for message in fields["messages"] for part in message["parts"]):
        if "documents" in part:
            part["documents"] = [
                Document(**each | {"page_starts": tuple(each["page_starts"])})
                for each in part["documents"]
            ]
    return Request(**fields)
