"""A model call as an effect: replayed from the journal, or made, shown and journaled."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from itertools import filterfalse
from typing import Protocol

from ponder.agents.errors import Declined, Failure
from ponder.agents.models.calls import Completion, Quote, Request, Spent
from ponder.agents.models.messages import Image, Message, ToolCall, user
from ponder.agents.models.settings import Effort, Model
from ponder.agents.models.structured import FieldStream
from ponder.agents.models.tokens import size_of_request
from ponder.agents.runtime import events
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.journal import JournalEntry, call_fingerprint
from ponder.agents.runtime.reservation import Reservation
from ponder.agents.runtime.services import TurnServices


class TextFilter(Protocol):
    def feed(self, piece: str) -> str:
        """What this piece of a reply adds to the text that is shown."""


Show = bool | str | Callable[[], TextFilter]
"""What becomes the step's text: all, none, a field of the reply's JSON, or a filter's output."""

_CHANGED = "A request has changed since this turn last ran, so it is made afresh."


class _WindowShrank(Exception):
    """Takes a call back from the gateway, which would drop old turns that can be summarised."""


class ModelCall:
    def __init__(self, services: TurnServices, step: str, place: str, show: Show) -> None:
        self._services = services
        self._step = step
        self._place = place
        self._show = show
        self._attempt = 0
        self._has_text = False
        self._unannounced: events.CallStarted | None = None
        self._filter: TextFilter | None = None
        self._charges: list[Charge] = []
        self._notices: list[str] = []
        self._reservation: Reservation | None = None
        self._sending: tuple[Model, Request]

    async def perform(
        self, name: str, effort: Effort | None, request: Request, consent: Callable[[Model], None]
    ) -> Completion:
        team = self._services.team

        def named(name: str) -> Model:
            return team.models[name].at_effort(effort).with_settings(request.settings)

        model = named(name)
        if team.client and team.client.must_fit:
            request = request.model_copy(update={"must_fit": True})
        # A finished call stands, though its server may have moved to another address since.
        digest = call_fingerprint(model.identity._replace(api_base=None), request)
        entry = self._services.journal.find(self._place, digest)
        if entry is not None:
            completion = self._replay(entry, model)
        else:
            if self._services.journal.knew(self._place):
                self._services.journal.note_divergence()
                self.notice(_CHANGED)
            if self._services.needs_consent(model):
                consent(model)
            others = filterfalse(self._services.needs_consent, map(named, model.fallbacks))
            completion = await self._make([model, *others], request, digest)
        if completion.sources:
            self._emit(events.Cited(sources=list(completion.sources)))
        return completion

    async def _make(self, chain: list[Model], request: Request, digest: str) -> Completion:
        record = partial(
            JournalEntry,
            place=self._place,
            fingerprint=digest,
            charges=self._charges,
            notices=self._notices,
        )
        try:
            completion = await self._complete(chain, self._with_orphaned_words(request))
        except Declined:
            raise
        except Failure as failure:
            self._services.journal.record(entry := record(problem=failure.problem))
            raise entry.failure() from None
        self._announce()
        self._services.journal.record(record(result=completion.model_dump(mode="json")))
        return completion

    async def _complete(self, chain: list[Model], request: Request) -> Completion:
        model, *others = chain
        try:
            self._sending = model, await self._for_its_window(model, request)
            return await self._services.gateway.complete(*self._sending, self)
        except _WindowShrank:
            return await self._complete(chain, request)
        except Failure as failure:
            if not others or isinstance(failure, Declined):
                raise
            self.notice(f"{failure.problem.cause} Its fallback, {others[0].label}, takes over.")
            return await self._complete(others, request)

    async def _for_its_window(self, model: Model, request: Request) -> Request:
        """With what has been learnt of the window, and a summary if it calls for one."""
        services, messages = self._services, request.messages
        if (too_long := services.overflows.shortest(model)) is None:
            return request
        is_needed = _has_history(request) and size_of_request(request) >= too_long
        if is_needed and services.summary_for and (summary := await services.summary_for(model)):
            messages = _with_summary(messages, summary)
        too_long = services.overflows.shortest(model)  # The summary's calls may have learnt more.
        return request.model_copy(update={"messages": messages, "too_long": too_long})

    def _with_orphaned_words(self, request: Request) -> Request:
        """Pass on what the human said to questions that this run no longer asks."""
        words = [
            user(f"I was asked: {exchange.question.text}\nI answered: {exchange.answer}")
            for exchange in self._services.unreplayed
            if not exchange.question.is_approval
        ]
        if not words:
            return request
        messages = list(request.messages)
        # Ahead of any tool calls, whose results strict servers want to come last.
        calls = (n for n, m in enumerate(messages) if m.all(ToolCall) and m.earlier_turn is None)
        first_call = next(calls, len(messages))
        messages[first_call:first_call] = words
        return request.model_copy(update={"messages": messages})

    def _replay(self, entry: JournalEntry, model: Model) -> Completion:
        completion = None if entry.problem else Completion.model_validate(entry.result)
        self.began(completion.model if completion else model.label, replayed=True)
        if completion is not None:
            self.thought(completion.thinking)
            self.wrote(completion.text)
        for charge in entry.charges:
            self._emit(events.Charged(charge=charge, replayed=True))
        for text in entry.notices:
            self.notice(text)
        if completion is None:
            raise entry.failure()
        return completion

    def _emit(self, event: events.Event) -> None:
        self._services.emit(self._step, event)

    def _announce(self) -> None:
        if self._unannounced is not None:
            self._emit(self._unannounced)
            self._unannounced, self._has_text = None, False

    # The gateway's `Watcher`:

    @asynccontextmanager
    async def admitted(self, quote: Quote) -> AsyncIterator[None]:
        async with self._services.budget.reserved(self._step, quote, self) as self._reservation:
            yield

    def overflowed(self, tokens: int) -> None:
        model, request = self._sending
        # Images can be too many bytes for a server whose window has room to spare.
        is_certain = not any(message.all(Image) for message in request.messages)
        if self._services.overflows.note(model, tokens, is_certain) and _has_history(request):
            raise _WindowShrank

    def began(self, model: str, replayed: bool = False) -> None:
        self._attempt += 1
        if not isinstance(show := self._show, bool):
            self._filter = FieldStream(show) if isinstance(show, str) else show()
        self._unannounced = events.CallStarted(
            model=model, attempt=self._attempt, replayed=replayed
        )
        if self._has_text:  # An earlier attempt's text stays until this one has its own.
            self.waits(f"waiting for {model}")
        else:
            self._announce()

    def wrote(self, text: str) -> None:
        if self._show is not True:
            text = self._filter.feed(text) if self._filter else ""
        if text:
            self._announce()
            self._has_text = True
            self._emit(events.Delta(attempt=self._attempt, text=text))

    def thought(self, text: str) -> None:
        if text:
            self._announce()
            self._emit(events.Thinking(attempt=self._attempt, text=text))

    def waits(self, reason: str) -> None:
        self._emit(events.Waiting(reason=reason))

    def retries(self, cause: str, seconds: float) -> None:
        self._emit(events.Retrying(cause=cause, seconds=seconds))

    def notice(self, text: str) -> None:
        self._notices.append(text)
        self._emit(events.Notice(text=text))

    def spent(self, spent: Spent) -> None:
        if self._reservation is not None:  # An evaluation's recorded reply has none.
            self._reservation.usage = spent.usage
        charge = Charge.new(self._step, spent)
        self._charges.append(charge)
        self._emit(events.Charged(charge=charge))


def _has_history(request: Request) -> bool:
    return any(message.earlier_turn for message in request.messages)


def _with_summary(messages: list[Message], summary: Message) -> list[Message]:
    others = [each for each in messages if not each.stands_for]
    at = next(n for n, each in enumerate(others) if each.earlier_turn)
    return [*others[:at], summary, *others[at:]]
