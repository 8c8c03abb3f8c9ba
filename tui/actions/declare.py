"""Declaring an action, and the checks that several actions share."""

from collections.abc import Callable
from typing import Any, TypeVar

from ponder.tui.keymap import Action, Check
from ponder.tui.state import ChatState

HandlerT = TypeVar("HandlerT", bound=Callable[..., None])


class ActionGroup:
    """The actions under one heading of the help."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.actions: list[Action] = []

    def action(
        self, help: str, keys: str = "", usage: str = "", *checks: Check, **more: Any
    ) -> Callable[[HandlerT], HandlerT]:
        """Make the function an action of the same name. `more` has further fields of `Action`."""

        def declare(handler: HandlerT) -> HandlerT:
            id = handler.__name__.removesuffix("_")
            self.actions.append(Action(id, self.name, help, keys, usage, handler, checks, **more))
            return handler

        return declare


def idle(state: ChatState) -> str | None:
    return "A turn is still running." if state.is_busy else None


def has_a_turn(state: ChatState) -> str | None:
    return None if state.session.turns else "Nothing has been said yet."


def on_the_last(state: ChatState) -> str | None:
    if state.shown_turn is not state.session.last:
        return "That works on the last turn, and an earlier one is selected."
    return None
