"""The finished effects of one turn, from which the turn resumes."""

import hashlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import pydantic_core
from pydantic import BaseModel, JsonValue

from ponder.agents.errors import Failure, Problem
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.replies import Record
from ponder.agents.text.api_keys import held_keys, without_keys

VERSION = 1
"""Of what is hashed for settings and model calls. Raise it when a dump gets a new meaning."""


def fingerprint(*request: object) -> str:
    """Taken without keys, since a message that held one is read back from the store without it."""
    data = pydantic_core.to_json(request)
    if any(key.encode() in data for key in held_keys()):  # Decoding would copy every image.
        data = without_keys(data.decode()).encode()
    return hashlib.sha256(data).hexdigest()[:32]


def settings_fingerprint(settings: BaseModel) -> str:
    """Only what differs from the defaults counts, so a new field changes no stored fingerprint."""
    dump = settings.model_dump(
        mode="json", exclude_defaults=True, serialize_as_any=True, fallback=_qualified_name
    )
    return fingerprint(VERSION, type(settings).__name__, dump)


def _qualified_name(thing: object) -> str:
    """Stands for a function or another live object, whose address changes with each launch."""
    named: Any = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}.{named.__qualname__}"


class JournalEntry(Record):
    place: str
    """The effect's step, and its position among that step's effects: `1.2#1`."""
    fingerprint: str
    result: JsonValue = None
    problem: Problem | None = None
    charges: list[Charge] = []
    notices: list[str] = []
    format: int = 1
    """That of the store which it was written for."""

    @staticmethod
    def new(place: str, fingerprint: str, result: JsonValue = None, **more: Any) -> "JournalEntry":
        return JournalEntry(place=place, fingerprint=fingerprint, result=result, format=2, **more)

    def failure(self) -> Failure:
        assert self.problem is not None
        return Failure(self.problem.cause, self.problem.cure, [self.place], self.problem.kind)

    def outcome(self) -> JsonValue:
        """The result, or the failure raised again."""
        if self.problem is not None:
            raise self.failure()
        return self.result


class Journal:
    def __init__(
        self,
        entries: Iterable[JournalEntry],
        save: Callable[[JournalEntry], None],
        stored: Callable[[], Awaitable[None]],
    ) -> None:
        self._entries = {(entry.place, entry.fingerprint): entry for entry in entries}
        self._latest = {entry.place: entry for entry in self._entries.values()}
        self._save = save
        self.stored = stored
        """Waits until all that has been recorded is on disk."""

    def find(self, place: str, fingerprint: str) -> JournalEntry | None:
        return self._entries.get((place, fingerprint))

    def find_call(self, place: str, fingerprint: str) -> JournalEntry | None:
        """Format 1 worded its requests differently, so its calls are known by their place."""
        old = self._latest.get(place)
        is_old_call = old is not None and old.format == 1 and bool(old.charges or old.problem)
        return self.find(place, fingerprint) or (old if is_old_call else None)

    def knew(self, place: str) -> bool:
        """Whether an earlier run finished any request at this place."""
        return place in self._latest

    def record(self, entry: JournalEntry) -> None:
        self._save(entry)
        self._entries[entry.place, entry.fingerprint] = entry
