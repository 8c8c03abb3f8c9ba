"""A machine's file, in Sherpa's shape, read into states and transitions and checked."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from ponder.agents import limits
from ponder.agents.errors import BadInput, suggest
from ponder.agents.files.contents import read_text
from ponder.agents.files.json_text import parse_json
from ponder.agents.files.toml_text import read_toml
from ponder.agents.files.validation import validate, wrong
from ponder.agents.models.settings import Names, OrName, Settings
from ponder.agents.runtime.conditions import Condition

REST_ACTION = "start_question"
START = "start"
_LISTED_KEYS = ("trigger", "source", "dest", "conditions", "unless", "before", "after")
"""The order in which `transitions`, the library under Sherpa, reads a transition that is a list."""


class _StateTable(Settings):
    name: str = Field(min_length=1)
    children: list[Annotated["_StateTable", OrName]] = []
    initial: str | None = None
    on_enter: Names = []
    on_exit: Names = []
    description: str = ""


class _TransitionTable(Settings):
    trigger: str = Field(min_length=1)
    source: Names = Field(min_length=1)
    dest: str | None = None
    before: Names = []
    after: Names = []
    conditions: Names = []
    unless: Names = []
    description: str = ""
    examples: Names = []


def _list_as_table(transition: object) -> object:
    if not isinstance(transition, list):
        return transition
    if not 3 <= len(transition) <= len(_LISTED_KEYS):
        more = ", ".join(_LISTED_KEYS[3:])
        raise ValueError(f"a list should be [trigger, source, dest], and may go on with {more}")
    return dict(zip(_LISTED_KEYS, transition, strict=False))


class _MachineFile(Settings):
    states: list[Annotated[_StateTable, OrName]] = Field(min_length=1)
    transitions: list[Annotated[_TransitionTable, BeforeValidator(_list_as_table)]]
    initial: str


@dataclass(frozen=True)
class State:
    name: str
    """With its parents' names, as in `QA.Thinking`."""
    parent: str | None
    initial: str | None
    """The child that it starts in. A state without children has none."""
    on_enter: list[str]
    on_exit: list[str]
    description: str


@dataclass(frozen=True)
class Transition:
    trigger: str
    source: str
    dest: str | None
    """None stays in the state without entering it again."""
    before: list[str]
    after: list[str]
    guards: list[Condition]
    description: str
    examples: list[str]


class Definition:
    """Raises `BadInput`, with the file and the name, for a machine that could not run."""

    def __init__(self, path: Path, actions: Collection[str]) -> None:
        self._wrong = partial(wrong, path)
        self._actions = actions
        file = validate(_MachineFile, _parse(path), path)
        self.states: dict[str, State] = {}
        self._add_states(file.states, None)
        self.initial = self._state_named(file.initial, "initial")
        self.transitions: list[Transition] = []
        for index, table in enumerate(file.transitions):
            self.transitions += self._transitions(table, f"transitions[{index}] ({table.trigger})")
            if len(self.transitions) > limits.TRANSITIONS:
                raise self._wrong("transitions", f"there are more than {limits.TRANSITIONS:,}.")
        self.rest_states = [s.name for s in self.states.values() if REST_ACTION in s.on_enter]
        self.first_rest = self._first_rest()
        self._check_paths()

    def leaf_of(self, state: str) -> str:
        """Where entering a state ends up."""
        while child := self.states[state].initial:
            state = child
        return state

    def lineage(self, state: str) -> list[str]:
        """The state, then its parents."""
        parent = self.states[state].parent
        return [state, *self.lineage(parent)] if parent else [state]

    def leaving(self, state: str) -> list[Transition]:
        """Its own transitions, then those that it inherits."""
        return [t for source in self.lineage(state) for t in self.transitions if t.source == source]

    def _add_states(self, tables: list[_StateTable], parent: str | None) -> None:
        for table in tables:
            name = f"{parent}.{table.name}" if parent else table.name
            where, children = f'state "{name}"', [child.name for child in table.children]
            if name in self.states:
                raise self._wrong(where, "is defined twice.")
            if len(self.states) == limits.STATES:
                raise self._wrong("states", f"there are more than {limits.STATES}.")
            if parent and len(self.lineage(parent)) == limits.STATE_DEPTH:
                raise self._wrong(where, f"is more than {limits.STATE_DEPTH} states deep.")
            if table.initial is not None and table.initial not in children:
                advice = suggest(table.initial, children) if children else "It has no children."
                raise self._wrong(where, f'has no child "{table.initial}". {advice}')
            if children and REST_ACTION in table.on_enter:
                raise self._wrong(where, f"has children, so {REST_ACTION} belongs on one of them.")
            self._check_actions([name for name in table.on_enter if name != REST_ACTION], where)
            self._check_actions(table.on_exit, where)
            initial = f"{name}.{table.initial or children[0]}" if children else None
            self.states[name] = State(
                name, parent, initial, table.on_enter, table.on_exit, table.description
            )
            self._add_states(table.children, name)

    def _transitions(self, table: _TransitionTable, where: str) -> Iterator[Transition]:
        self._check_actions([*table.before, *table.after], where)
        guards = []
        for text in [*table.conditions, *(f"not ({text})" for text in table.unless)]:
            try:
                guards.append(Condition(text))
            except ValueError as error:
                raise self._wrong(where, f'the guard "{text}" {error}.') from None
        everywhere = [state.name for state in self.states.values() if state.parent is None]
        for name in everywhere if table.source == ["*"] else table.source:
            source = self._state_named(name, where)
            dest = (
                source if table.dest == "=" else table.dest and self._state_named(table.dest, where)
            )
            yield Transition(
                table.trigger,
                source,
                dest or None,
                table.before,
                table.after,
                guards,
                table.description,
                table.examples,
            )

    def _state_named(self, name: str, where: str) -> str:
        """Sherpa joins nested names with `_`. A dot does as well."""
        joined = {state.replace(".", "_"): state for state in self.states}
        if name not in self.states and name not in joined:
            raise self._wrong(where, f'there is no state "{name}". {suggest(name, joined)}')
        return name if name in self.states else joined[name]

    def _check_actions(self, names: Iterable[str], where: str) -> None:
        for name in names:
            if name == REST_ACTION:
                raise self._wrong(where, f"{REST_ACTION} belongs in a state's on_enter.")
            if name not in self._actions:
                advice = suggest(name, [REST_ACTION, *self._actions])
                raise self._wrong(where, f'there is no action "{name}". {advice}')

    def _first_rest(self) -> str:
        if not self.rest_states:
            raise self._wrong(
                "states", f'none has on_enter = "{REST_ACTION}" to wait for the user.'
            )
        first = self.leaf_of(self.initial)
        starts = [t.dest for t in self.leaving(first) if t.trigger == START and t.dest]
        for state in [first, *map(self.leaf_of, starts)]:
            if state in self.rest_states:
                return state
        raise self._wrong(
            "initial", f'"{first}" is not the rest state, and no "{START}" leads there.'
        )

    def _check_paths(self) -> None:
        leaves = [state.name for state in self.states.values() if state.initial is None]
        onward = {
            leaf: {self.leaf_of(t.dest or leaf) for t in self.leaving(leaf)} for leaf in leaves
        }

        def reachable(start: str) -> set[str]:
            found, fresh = set[str](), onward[start]
            while fresh:
                found |= fresh
                fresh = {state for each in fresh for state in onward[each]} - found
            return found

        first = self.leaf_of(self.initial)
        for leaf in set(leaves) - {first} - reachable(first):
            raise self._wrong(f'state "{leaf}"', "is unreachable: no transition leads to it.")
        for leaf in sorted(leaves, key=lambda leaf: bool(onward[leaf])):  # The plainest one first.
            if reachable(leaf).isdisjoint(self.rest_states):
                raise self._wrong(
                    f'state "{leaf}"', "is a dead end: no path leads back to the rest state."
                )


def _parse(path: Path) -> object:
    if path.suffix.lower() == ".toml":
        return read_toml(path)
    text = read_text(path, limits.SETTINGS_BYTES)
    try:
        return parse_json(text)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
