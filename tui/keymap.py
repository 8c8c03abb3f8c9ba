"""Which key and which slash command lead to each action, with the config's `[keys]` applied."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from textual.keys import Keys

from ponder.agents.errors import BadInput, suggest
from ponder.agents.files.validation import wrong

if TYPE_CHECKING:
    from ponder.tui.chat import Chat
    from ponder.tui.state import ChatState

Where = Literal["anywhere", "nothing typed", "prompt", "panels", "tree", "context", "browser"]

ANY: Where = "anywhere"
EMPTY: Where = "nothing typed"

_PLACE_NAMES = {
    "panels": "a panel",
    "tree": "the tree",
    "context": "the context",
    "browser": "the browser",
}
_MODIFIERS = ("alt", "ctrl", "shift", "super")
_NAMED = {key.value.rpartition("+")[2] for key in Keys if key.value.rpartition("+")[2].isalnum()}
_SPELLINGS = {"esc": "escape", "return": "enter", "del": "delete", "control": "ctrl"}
# A terminal sends the same byte for both.
_SAME_AS = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+h": "backspace"}

Check = Callable[["ChatState"], str | None]
"""Says why an action cannot run now, if it cannot."""


@dataclass(frozen=True)
class Action:
    id: str
    """Its name under `[keys]` in the config."""
    group: str
    help: str
    default_keys: str
    usage: str
    run: Callable[..., None]
    """Takes the `Chat`, and the command's argument if one was typed."""
    checks: tuple[Check, ...]
    where: Where = ANY
    """Where its keys work."""
    also: str = ""
    """The names that other chats have for its command."""
    takes_its_key: Callable[["Chat"], bool] = lambda chat: True
    """Where this is false, the key is left to the widget that has the focus."""
    only_scrolls: bool = False
    """Whether the state stays as it was, so that the other panels need no painting."""

    @property
    def command(self) -> str:
        return self.usage.partition(" ")[0].removeprefix("/")

    @property
    def takes_an_argument(self) -> bool:
        return " " in self.usage

    @property
    def belongs_to_a_widget(self) -> bool:
        return self.where in ("prompt", "panels", "browser")


class Keymap:
    """Raises `BadInput` for an unknown action or key, and for a clash."""

    def __init__(
        self, actions: Iterable[Action], table: Mapping[str, Sequence[str]], path: Path
    ) -> None:
        self.actions: dict[str, Action] = {}
        self.commands: dict[str, Action] = {}
        for action in actions:
            if action.id in self.actions or action.command in self.commands:
                raise BadInput(f"A plugin's command /{action.command} has a name that is taken.")
            self.actions[action.id] = action
            self.commands |= {action.command: action} if action.command else {}
        self.other_names = {
            name: action
            for action in self.actions.values()
            for name in action.also.split()
            if name not in self.commands
        }
        if unknown := sorted(table.keys() - self.actions.keys()):
            advice = suggest(unknown[0], self.actions)
            raise wrong(path, f"keys.{unknown[0]}", f"there is no such action. {advice}")
        self.keys: dict[str, list[str]] = {}
        for id, action in self.actions.items():
            try:
                given = table.get(id, action.default_keys.split())
                self.keys[id] = [_checked(key, action) for key in given]
            except ValueError as error:
                raise wrong(path, f"keys.{id}", str(error)) from None
        self._settle_clashes(table, path)

    @property
    def shortest_ways(self) -> dict[str, str]:
        """For hints: each action's first key, or else its command."""
        ways = {}
        for id, action in self.actions.items():
            command = f"/{action.command}" if action.command else "(no key)"
            ways[id] = self.keys[id][0].replace("escape", "esc") if self.keys[id] else command
        return ways

    def shown_keys(self, action: Action) -> str:
        keys = ", ".join(self.keys[action.id]).replace("escape", "esc")
        return (
            f"{keys} in {_PLACE_NAMES[action.where]}"
            if keys and action.where in _PLACE_NAMES
            else keys
        )

    def actions_for(self, key: str, character: str | None) -> list[Action]:
        """Textual names a punctuation key in words, and the config by its character."""
        pressed = (
            {key, character} if character and character.isprintable() and "+" not in key else {key}
        )
        return [self.actions[id] for id, keys in self.keys.items() if not pressed.isdisjoint(keys)]

    def _settle_clashes(self, table: Mapping[str, Sequence[str]], path: Path) -> None:
        for pair in combinations((each for each in self.actions.values() if self.keys[each.id]), 2):
            shared = set(self.keys[pair[0].id]).intersection(self.keys[pair[1].id])
            if shared and _can_meet(*pair):
                own, other = sorted(pair, key=lambda action: action.id not in table)
                if other.command and other.id not in table:  # So a new default breaks no config.
                    self.keys[other.id] = [k for k in self.keys[other.id] if k not in shared]
                    continue
                cure = f"Give that another key, or none with {other.id} = []."
                raise wrong(
                    path, f"keys.{own.id}", f"{min(shared)} is also the key of {other.id}. {cure}"
                )


def _checked(key: str, action: Action) -> str:
    parts = [key] if len(key) == 1 else key.replace(" ", "").lower().split("+")
    *modifiers, name = (_SPELLINGS.get(part, part) for part in parts)
    if unknown := sorted(set(modifiers) - set(_MODIFIERS)):
        raise ValueError(f'"{unknown[0]}" is no modifier. {suggest(unknown[0], _MODIFIERS)}')
    if len(name) != 1 and name not in _NAMED:
        raise ValueError(f'"{key}" is no key. Write one like "ctrl+s", "alt+left" or "f5".')
    is_typed = set(modifiers) <= {"shift"} and (len(name) == 1 or name == "space")
    if is_typed and action.where not in ("panels", "tree", "context"):
        raise ValueError(f'"{key}" is needed for typing. Add ctrl or alt.')
    key = "+".join([*sorted(modifiers), name])
    if key in _SAME_AS:
        raise ValueError(f"a terminal sends {key} as {_SAME_AS[key]}. Choose another.")
    return key


def _can_meet(one: Action, other: Action) -> bool:
    places = {one.where, other.where}
    if len(places) == 1 or "browser" in places:
        return len(places) == 1
    return bool(places & {ANY, EMPTY}) or ("panels" in places and "prompt" not in places)
