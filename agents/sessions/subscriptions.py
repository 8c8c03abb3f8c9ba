"""Those who are told of a session's events. What goes wrong in one stays with it."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ponder.agents.runtime.events import Event

Listener = Callable[["Event"], object]
OnError = Callable[[Exception], object]


@dataclass(eq=False)
class _Subscription:
    listener: Listener
    on_error: OnError | None
    has_failed: bool = False


class Subscriptions:
    def __init__(self) -> None:
        self._all: list[_Subscription] = []

    def add(self, listener: Listener, on_error: OnError | None) -> Callable[[], None]:
        self._all.append(subscription := _Subscription(listener, on_error))

        def remove() -> None:
            with suppress(ValueError):
                self._all.remove(subscription)

        return remove

    async def during(self, work: Coroutine[Any, Any, object]) -> AsyncGenerator["Event"]:
        """Run `work`, and yield the events until it ends. Closing this early cancels it."""
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        unsubscribe = self.add(queue.put_nowait, None)
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while event := await queue.get():
                yield event
            task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
            unsubscribe()

    def publish(self, event: "Event") -> None:
        for subscription in list(self._all):
            try:
                subscription.listener(event)
            except Exception as error:
                _report(subscription, error)


def _report(subscription: _Subscription, error: Exception) -> None:
    """Without an `on_error` that works, the first error is logged."""
    if subscription.on_error is not None:
        with suppress(Exception):
            subscription.on_error(error)
            return
    if not subscription.has_failed:
        subscription.has_failed = True
        logging.getLogger("ponder").error("A subscriber to a session failed.", exc_info=error)
