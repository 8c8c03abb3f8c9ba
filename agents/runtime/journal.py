"""The finished effects of one turn, from which the turn resumes."""

import hashlib
import itertools
from collections.abc import Awaitable, Callable, Iterable

import pydantic_core
from pydantic import BaseModel, JsonValue

from ponder.agents.errors import Failure, Problem
from ponder.agents.models.calls import Request
from ponder.agents.models.settings import Identity
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.replies import Record
from ponder.agents.text.api_keys import held_keys, without_keys

FORMAT = 3
"""Raise it when what is hashed or journaled changes shape. A turn of another format is run afresh,
but for the effects that changed things, whose requests and results must keep their shape."""
_SETTINGS_FORMAT = 1
_DIVERGED = "diverged"


def fingerprint(*request: object) -> str:
    """Taken without keys, since a message that held one is read back from the store without it."""
    data = pydantic_core.to_json(request)
    if any(key.encode() in data for key in held_keys()):  # Decoding would copy every image.
        data = without_keys(data.decode()).encode()
    return hashlib.sha256(data).hexdigest()[:32]


def call_fingerprint(model: Identity, request: Request) -> str:
    return fingerprint(FORMAT, model, request.model_dump(exclude_defaults=True))


def settings_fingerprint(settings: BaseModel) -> str:
    """Only what differs from the defaults counts, so a new field changes no stored fingerprint."""
    dump = settings.model_dump(
        mode="json", exclude_defaults=True, serialize_as_any=True, fallback=_qualified_name
    )
    return fingerprint(_SETTINGS_FORMAT, type(settings).__name__, dump)


def _qualified_name(thing: object) -> str:
    """Stands for a function or another live object, whose address changes with each launch."""
    return getattr(thing, "__qualname__", type(thing).__qualname__)


class JournalEntry(Record):
    place: str
    """The effect's step, and its position among that step's effects: `1.2#1`."""
    fingerprint: str
    result: JsonValue = None
    problem: Problem | None = None
    charges: list[Charge] = []
    notices: list[str] = []
    format: int = 1
    """The `FORMAT` of the ponder that recorded it."""

    @property
    def is_a_beginning(self) -> bool:
        """Whether it only notes that an effect which changes things was about to run."""
        return self.result is None and self.problem is None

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
        self._unreached = dict(self._entries)
        """The entries of earlier runs that this run has not come to."""
        self._earlier_places = {place for place, _ in self._entries}
        self._save = save
        self._stored = stored
        """Waits until all that has been recorded is on disk."""

    def find(self, place: str, fingerprint: str) -> JournalEntry | None:
        self._unreached.pop((place, fingerprint), None)
        return self._entries.get((place, fingerprint))

    def knew(self, place: str) -> bool:
        """Whether an earlier run recorded anything at this place."""
        return place in self._earlier_places

    def record(self, entry: JournalEntry) -> None:
        entry.format = FORMAT
        self._save(entry)
        self._entries[entry.place, entry.fingerprint] = entry

    def note_divergence(self) -> None:
        """It is journaled, since a retry forgets the entries that show it."""
        self.record(JournalEntry(place="", fingerprint=_DIVERGED, result=True))

    def has_diverged(self, at: str) -> bool:
        """Whether requests have changed since an earlier run, given a new one at this place."""
        is_old = any(each.format != FORMAT for each in self._entries.values())
        return is_old or self.knew(at) or ("", _DIVERGED) in self._entries

    # Effects that change things, each run of which is noted as it begins

    async def note_beginning(self, place: str, digest: str) -> None:
        run = self.times_begun(place, digest)
        self.record(JournalEntry(place=place, fingerprint=fingerprint(digest, run)))
        await self._stored()

    def times_begun(self, place: str, digest: str) -> int:
        return next(n for n in itertools.count() if not self.find(place, fingerprint(digest, n)))

    def place_of(self, digest: str, usual: str) -> str:
        """Where this request is journaled: at its usual place, or where an earlier run left it."""
        first = fingerprint(digest, 0)
        if (usual, first) in self._unreached:
            return usual
        moved = (each.place for each in self.left_behind(usual) if each.fingerprint == first)
        return next(moved, usual)

    def left_behind(self, at: str) -> list[JournalEntry]:
        """The beginnings that this run may never come to, since it has gone another way."""
        beginnings = [each for each in self._unreached.values() if each.is_a_beginning]
        return beginnings if beginnings and self.has_diverged(at) else []

    def take_result_at(self, place: str) -> JournalEntry | None:
        """That of an earlier run, whatever its request was."""
        earlier = [each for each in self._unreached.values() if each.place == place]
        return next((each for each in earlier if self.times_begun(place, each.fingerprint)), None)
