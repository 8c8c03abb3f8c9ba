"""ponder's own JSON, which holds all of a session: every turn of every branch, with its journal."""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.json_text import readable_json
from ponder.agents.files.validation import validate
from ponder.agents.formats.released_keys import add_released_keys
from ponder.agents.runtime.journal import JournalEntry
from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.step_paths import parent_of
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.store.database import Store
from ponder.agents.store.rows import SessionInfo, WholeSession
from ponder.agents.text.clean import one_line

FORMAT, VERSION = "ponder-session", 1
_ABSURD, _YEARS = 10**9, range(1970, 3000)
_PATH = re.compile(r"1(?:\.[0-9]{1,9})*")


class _Turn(TurnRecord):
    journal: list[JournalEntry] = []


class _Document(Record):
    title: str
    agent: str
    created: datetime
    head: int | None = None
    turns: list[_Turn]


def to_json(
    store: Store, session: SessionInfo, turns: Iterable[TurnRecord], head: int | None
) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "id": session.id,
        "title": session.title,
        "agent": session.agent,
        "created": session.created,
        "updated": session.updated,
        "head": head,
        "turns": [_dumped(store, turn) for turn in turns],
    }
    return readable_json(document) + "\n"


def _dumped(store: Store, turn: TurnRecord) -> dict[str, Any]:
    add_released_keys(turn)
    journal = [entry.model_dump(mode="json") for entry in store.journal(turn.id)]
    return turn.model_dump(mode="json", exclude={"kept_facts"}) | {"journal": journal}


def from_json(data: dict[str, Any]) -> WholeSession:
    if data.get("version") != VERSION:
        raise BadInput(f"is of version {data.get('version')}. Upgrade ponder to open it.")
    _check_size(data)
    document = validate(_Document, data, "")
    if not document.turns:
        raise BadInput("holds no turns.")
    numbers: dict[int | None, int] = {}
    turns = []
    for read in document.turns:
        turn = TurnRecord.model_construct(
            **{key: getattr(read, key) for key in TurnRecord.model_fields}
        )
        # An export of one turn lacks those before it.
        turn.number = numbers[turn.id] = numbers.get(turn.parent, 0) + 1
        _check_steps(turn)
        _check_numbers(turn)
        _void_consents(turn)
        turn.mark_interrupted()
        turns.append(turn)
    journals = {turn.id: turn.journal for turn in document.turns}
    created = document.created.isoformat(timespec="microseconds")
    return WholeSession(
        one_line(document.title), document.agent, turns, document.head, created, journals
    )


def _check_size(data: dict[str, Any]) -> None:
    turns = data["turns"] if isinstance(data.get("turns"), list) else []
    if len(turns) > limits.IMPORTED_TURNS:
        raise BadInput(f"has more than {limits.IMPORTED_TURNS:,} turns.")
    for turn in turns:
        match turn:
            case {"steps": dict(steps)} if len(steps) > limits.STEPS:
                raise BadInput(f"has a turn of more than {limits.STEPS:,} steps.")
            case {"steps": dict(steps)} if any(p.count(".") > limits.STEP_DEPTH for p in steps):
                raise BadInput(f"has steps nested more than {limits.STEP_DEPTH} deep.")


def _check_steps(turn: TurnRecord) -> None:
    seen: set[str | None] = {None}
    for path, step in turn.steps.items():
        if path != step.path or parent_of(path) not in seen or not _PATH.fullmatch(path):
            raise BadInput(f'has a step "{one_line(path)}" that fits nowhere in its turn.')
        seen.add(path)
    if not all(_PATH.fullmatch(each.question.step) for each in turn.exchanges):
        raise BadInput("has a question that fits nowhere in its turn.")


def _check_numbers(turn: TurnRecord) -> None:
    """Those that could be stored but not read back, added up or shown."""
    amounts = [turn.seconds]
    for charge in turn.charges.values():
        amounts += [charge.seconds, *filter(None, charge.usage.model_dump().values())]
    signals = _numbers_in([step.data for step in (*turn.steps.values(), *turn.inherited)])
    if not (all(0 <= n < _ABSURD for n in amounts) and all(map(math.isfinite, signals))):
        raise BadInput(f"has an impossible number in turn {turn.number}.")
    times = [turn.created, *(each.at for each in turn.exchanges if each.at)]
    if not all(time.year in _YEARS for time in times):
        raise BadInput(f"has an impossible date in turn {turn.number}.")


def _numbers_in(value: object) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_in(item)


def _void_consents(turn: TurnRecord) -> None:
    """A file may come from anyone, so it cannot approve a tool call or a cost."""
    turn.initial.grants, turn.initial.settings = [], {}
    turn.edits = [edit for edit in turn.edits if edit.target != "settings"]
    for question in (each.question for each in turn.exchanges if each.question.is_approval):
        question.fingerprint, question.grant = "", None
    if turn.question is not None and turn.question.is_approval:
        turn.question, turn.status = None, "stopped"
