"""Keeps every reply that an evaluation pays for, so that running it again costs nothing."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from ponder.agents.errors import Failure, Problem
from ponder.agents.files.paths import data_folder
from ponder.agents.models.calls import Completion, Request, Spent, Usage, Watcher
from ponder.agents.models.gateway import Gateway
from ponder.agents.models.settings import Model
from ponder.agents.runtime.journal import call_fingerprint
from ponder.agents.store.connection import connect, share, store_errors
from ponder.agents.text.api_keys import without_keys

_RECORD = TypeAdapter(tuple[Completion, list[Spent]])


class Recording:
    """The stored replies, and what the new ones have cost."""

    def __init__(self, gateway: Gateway) -> None:
        self.gateway = gateway
        self.paid: list[Usage] = []
        self._failed: dict[str, Problem] = {}
        self.path = data_folder() / "recordings.db"
        with store_errors(self.path):
            self._db = connect(self.path)
            share(self._db)
            self._db.execute("CREATE TABLE IF NOT EXISTS replies (request PRIMARY KEY, reply)")

    def close(self) -> None:
        self._db.close()

    def get(self, key: str) -> str | None:
        with store_errors(self.path):
            row = self._db.execute("SELECT reply FROM replies WHERE request = ?", [key]).fetchone()
        return str(row[0]) if row else None

    def put(self, key: str, reply: str) -> None:
        with store_errors(self.path), self._db:
            self._db.execute(
                "INSERT OR REPLACE INTO replies VALUES (?, ?)", [key, without_keys(reply)]
            )

    async def send(
        self, key: str, model: Model, request: Request, watcher: Watcher
    ) -> tuple[Completion, list[Spent]]:
        """Make a new call. A failed one is not repeated in this run, but the next run tries it."""
        if key not in self._failed:
            meter = _Meter(watcher, self.paid)
            try:
                return await self.gateway.complete(model, request, meter), meter.spending
            except Failure as failure:
                self._failed[key] = failure.problem
        raise Failure(self._failed[key].cause, self._failed[key].cure)


class RecordedGateway:
    """A `GatewayLike` for one turn, which answers from the recording where it can.

    An agent may send the same request twice to get two samples, so repeats are numbered and
    each has its own recorded reply.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._seen = Counter[str]()
        self.downloads = recording.gateway.downloads

    async def complete(self, model: Model, request: Request, watcher: Watcher) -> Completion:
        asked = call_fingerprint(model.identity, request)
        self._seen[asked] += 1
        key = f"{asked} {self._seen[asked]}"
        if (stored := self._recording.get(key)) is None:
            completion, spending = await self._recording.send(key, model, request, watcher)
            self._recording.put(key, _RECORD.dump_json((completion, spending)).decode())
            return completion
        completion, spending = _RECORD.validate_json(stored)
        watcher.began(completion.model)
        watcher.wrote(completion.text)
        for spent in spending:
            if model.price is not None:  # The price may have changed since the recording.
                cost = await self.estimate(model, spent.usage)
                spent = replace(spent, usage=spent.usage.model_copy(update={"cost_usd": cost}))
            watcher.spent(spent)
        return completion

    async def estimate(self, model: Model, usage: Usage) -> float | None:
        return await self._recording.gateway.estimate(model, usage)

    async def prompt_budget(self, model: Model, prompt_tokens: int) -> int | None:
        return await self._recording.gateway.prompt_budget(model, prompt_tokens)


@dataclass
class _Meter:
    """A `Watcher` that notes what one call spends, and passes everything on to another."""

    watcher: Watcher
    paid: list[Usage]
    spending: list[Spent] = field(default_factory=list)

    def spent(self, spent: Spent) -> None:
        self.spending.append(spent)
        self.paid.append(spent.usage)
        self.watcher.spent(spent)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.watcher, name)
