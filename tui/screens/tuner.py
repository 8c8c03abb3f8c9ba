"""The dialog in which an agent's settings are changed. It is built from the agent's own fields."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from types import NoneType
from typing import Literal, get_args, get_origin

from pydantic import JsonValue
from rich.text import Text
from textual import work
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Label, Static

from ponder.agents.config.tuning import tuned_agent
from ponder.agents.errors import BadInput
from ponder.agents.patterns.pattern import Pattern, pattern_of
from ponder.agents.runtime.team import Team
from ponder.agents.text.format import cost_text
from ponder.tui.rendering.styles import plain
from ponder.tui.screens.dialog import Dialog

Changes = dict[str, JsonValue]
Price = Callable[[Pattern], Awaitable[float | None]]


class Dial(Widget, can_focus=True):
    """One of a few values, turned with the arrows."""

    BINDINGS = [Binding("left", "turn(-1)"), Binding("right,space", "turn(1)")]

    class Turned(Message):
        pass

    def __init__(self, values: Sequence[JsonValue], value: JsonValue) -> None:
        super().__init__()
        self._values = values if value in values else [value, *values]
        self.value = value

    def render(self) -> Text:
        on_or_off = "the same" if self.value is None else "on" if self.value else "off"
        shown = self.value if isinstance(self.value, str) else on_or_off
        return plain(f"‹ {shown} ›")

    def action_turn(self, by: int) -> None:
        self.value = self._values[(self._values.index(self.value) + by) % len(self._values)]
        self.refresh()
        self.post_message(self.Turned())


class Tuner(Dialog[Changes]):
    BINDINGS = [
        Binding("enter", "accept", priority=True),
        Binding("up", "app.focus_previous", priority=True),
        Binding("down", "app.focus_next", priority=True),
    ]

    def __init__(
        self, name: str, team: Team, changes: Mapping[str, JsonValue], price: Price
    ) -> None:
        super().__init__()
        self._price = price
        self._agent, self._team = pattern_of(team, name), team
        keys = list(self._agent.tunable_options())
        self._configured: Changes = self._agent.model_dump(include=set(keys))
        self._fields = {
            key: self._field(key, changes.get(key, self._configured[key])) for key in keys
        }
        self._verdict = Static(id="verdict")
        rows = (Horizontal(Label(key), field, id=key) for key, field in self._fields.items())
        self.set_frame(
            Vertical(VerticalScroll(*rows, can_focus=False), self._verdict),
            f"How {name} works from now on",
            "↑↓ move · ←→ choose · enter use · esc cancel",
        )

    def on_mount(self) -> None:
        self._check()

    def on_input_changed(self) -> None:
        self._check()

    def on_dial_turned(self) -> None:
        self._check()

    def action_accept(self) -> None:
        if self._check():
            self.dismiss(self._changes())

    def _field(self, key: str, value: JsonValue) -> Dial | Input:
        annotation = type(self._agent).model_fields[key].annotation
        if get_origin(annotation) is Literal:
            return Dial(get_args(annotation), value)
        if key in self._agent.named_models():
            unset: list[JsonValue] = [None] if NoneType in self._types_of(key) else []
            return Dial([*unset, *self._team.models], value)
        if isinstance(value, bool | dict):
            return Dial([False, self._configured[key] or True], value)
        return Input("" if value is None else str(value), compact=True)

    def _types_of(self, key: str) -> tuple[object, ...]:
        annotation = type(self._agent).model_fields[key].annotation
        return get_args(annotation) or (annotation,)

    def _changes(self) -> Changes:
        values: Changes = {}
        for key, field in self._fields.items():
            values[key] = field.value
            if isinstance(field, Input):
                values[key] = (
                    (field.value or None) if str in self._types_of(key) else _number(field.value)
                )
        return {key: value for key, value in values.items() if value != self._configured[key]}

    def _check(self) -> bool:
        self.workers.cancel_group(self, "price")
        try:
            agent = tuned_agent(self._team, self._agent, self._changes())
        except BadInput as error:
            self._verdict.update(plain(f"✗ {error}"))
            return False
        for key, matters in agent.tunable_options().items():
            self.query_one(f"#{key}").display = matters
        self._verdict.update(plain(agent.forecast()))
        self._add_price(agent)
        return True

    @work(group="price")
    async def _add_price(self, agent: Pattern) -> None:
        if dollars := await self._price(agent):
            price = f"about {cost_text(dollars)} before any thinking"
            self._verdict.update(plain(f"{agent.forecast()}, {price}"))


def _number(text: str) -> JsonValue:
    """The text itself if it is no number, for the check to report."""
    try:
        number = json.loads(text)
    except ValueError:
        return text
    return number if isinstance(number, int | float) else text
