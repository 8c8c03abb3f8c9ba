"""Declaring an action, and the checks that several actions share."""

from collections.abc import Callable
from typing import TypeVar

from ponder.tui.chat import Action, Chat, Check
from ponder.tui.keymap import ANY, Where
from ponder.tui.state import ChatState

HandlerT = TypeVar("HandlerT", bound=Callable[..., None])


class ActionGroup:
    """The actions under one heading of the help."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.actions: list[Action] = []

    def action(
        self,
        help: str,
        keys: str = "",
        usage: str = "",
        *checks: Check,
        where: Where = ANY,
        also: str = "",
        takes_its_key: Callable[[Chat], bool] = lambda chat: True,
        only_scrolls: bool = False,
    ) -> Callable[[HandlerT], HandlerT]:
        """Make the function an action. Its name is the action's under `[keys]` in the config.

        `also` lists the names that other chats have for its command.
        """

        def declare(handler: HandlerT) -> HandlerT:
            id = handler.__name__.removesuffix("_")
            self.actions.append(
                Action(
                    id,
                    self.name,
                    help,
                    keys,
                    usage,
                    where,
                    also.split(),
                    handler,
                    checks,
                    takes_its_key,
                    only_scrolls,
                )
            )
            return handler

        return declare


def idle(state: ChatState) -> str | None:
    return "A turn is still running." if state.is_busy else None


def has_a_turn(state: ChatState) -> str | None:
    return None if state.session.turns else "Nothing has been said yet."
