"""What a session knows between turns: variables, and beliefs under dotted keys."""

import json
import operator
import re
from collections.abc import Iterable, Mapping
from typing import Literal

from pydantic import Field, JsonValue

from ponder.agents.models.messages import Volatile
from ponder.agents.models.settings import EFFORTS, Effort
from ponder.agents.runtime.replies import Record

SYSTEM_MESSAGE = "system_message"
"""The variable whose text every agent of a session is told."""
SUMMARY, SUMMARISED, COMPACTED = "history_summary", "summarised_turns", "compacted_turns"
EFFORT, MODEL, FOLDER, LEFT_OUT = "reasoning_effort", "model", "folder", "left_out"

LeftOut = Mapping[str, int]
"""The attachments that are no longer sent, each with the number of the last turn that had it."""


class Edit(Record):
    """A change by the human. It applies from the next turn on."""

    target: Literal["variables", "beliefs", "settings"]
    key: str
    value: JsonValue = None
    delete: bool = False


class Context(Record):
    variables: dict[str, JsonValue] = {}
    beliefs: dict[str, JsonValue] = {}
    grants: list[str] = []
    """The tools, and the spending, that the human has allowed for the session."""
    settings: dict[str, JsonValue] = Field({}, exclude_if=operator.not_)
    """The session's `EFFORT`, `MODEL`, `FOLDER` and `LEFT_OUT`, where the user has chosen them."""

    @property
    def effort(self) -> Effort | None:
        return next((each for each in EFFORTS if each == self.settings.get(EFFORT)), None)

    @property
    def folder(self) -> str | None:
        return folder if isinstance(folder := self.settings.get(FOLDER), str) else None

    @property
    def left_out(self) -> LeftOut:
        names = self.settings.get(LEFT_OUT)
        items = names.items() if isinstance(names, dict) else ()
        return {name: until for name, until in items if isinstance(until, int)}

    def edited(self, edits: Iterable[Edit]) -> "Context":
        context = Context(**dict(self))
        for edit in edits:
            values: dict[str, JsonValue] = getattr(context, edit.target)
            if edit.delete:
                values.pop(edit.key, None)
            else:
                values[edit.key] = edit.value
        return context


def belief_key(text: str, held: Iterable[str]) -> str:
    """`text` as a dotted key. Models spell one key many ways, so a held spelling wins."""
    key = re.sub(r"[^\w.]+", "_", text.strip()).strip("._")
    return next((each for each in held if _letters(each) == _letters(key)), key)


def keys_under(text: str, held: Iterable[str]) -> list[str]:
    """The held key that `text` names, or all those below it: `city` gives `city.a`."""
    wanted = _letters(text)
    return [key for key in held if wanted in map(_letters, _prefixes(key))]


def fact_line(key: str, value: JsonValue) -> str:
    return f"- {key}: {value}"


def facts_text(beliefs: Mapping[str, JsonValue]) -> str | None:
    lines = [fact_line(key, value) for key, value in beliefs.items()]
    return Volatile("\n".join(["Facts that the user has given:", *lines])) if lines else None


def changes(
    before: Mapping[str, JsonValue], after: Mapping[str, JsonValue]
) -> dict[str, JsonValue]:
    """What was set. What was deleted reads as null."""
    now = dict.fromkeys(before, None) | dict(after)
    return {key: value for key, value in now.items() if key not in before or before[key] != value}


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def filled(template: str, values: Mapping[str, JsonValue]) -> str:
    """A `${name}` that has no value stays as it is, since it may be a shell's."""

    def value(slot: re.Match[str]) -> str:
        return as_text(values.get(slot[1].strip(), slot[0]))

    return re.sub(r"\$\{([^{}]+)\}", value, template)


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).casefold()


def _prefixes(key: str) -> list[str]:
    parts = key.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
