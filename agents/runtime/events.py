"""All that can happen in a turn. Whatever is shown or saved is made from these."""

from typing import Literal

from pydantic import JsonValue

from ponder.agents.errors import Problem
from ponder.agents.models.calls import Source
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.replies import Exchange, Question, Record, Reply, Steer
from ponder.agents.runtime.step import PatternData, StepStatus, ToolRound
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn_record import TurnStatus
from ponder.agents.runtime.variables import Edit


class Event(Record):
    type: str
    turn: int = 0
    step: str = ROOT
    parent: str | None = None


class TurnStarted(Event):
    """A turn starts, or starts again: a replay then rebuilds its steps and variables."""

    type: Literal["turn_started"] = "turn_started"
    session: str
    agent: str
    prompt: str
    variables: dict[str, JsonValue]
    beliefs: dict[str, JsonValue]
    resumed: bool


class StepStarted(Event, PatternData):
    type: Literal["step_started"] = "step_started"
    kind: str
    label: str
    author: str
    """The agent or tier whose work the step is."""
    speaks: bool
    """Whether this step's text streams into the chat."""
    aside: bool = False
    """Whether the chat shows it as a folded line once it is over."""


class StepChanged(Event, PatternData):
    """Fields that are None stay as they were."""

    type: Literal["step_changed"] = "step_changed"
    status: StepStatus | None = None
    score: int | None = None
    note: str | None = None
    text: str | None = None
    details: dict[str, str] | None = None
    revises: str | None = None
    task: str | None = None
    """What another agent has asked of this one."""
    problem: Problem | None = None


class CallStarted(Event):
    """An attempt begins, and its text replaces what the step held."""

    type: Literal["call_started"] = "call_started"
    model: str
    attempt: int
    replayed: bool = False


class Delta(Event):
    type: Literal["delta"] = "delta"
    attempt: int
    text: str


class Thinking(Event):
    """A piece of what the model thinks before it answers."""

    type: Literal["thinking"] = "thinking"
    attempt: int
    text: str


class Cited(Event):
    """What the step's text cites."""

    type: Literal["cited"] = "cited"
    sources: list[Source]


class ToolsCalled(Event):
    type: Literal["tools_called"] = "tools_called"
    round: ToolRound


class Waiting(Event):
    """The call waits for a download, or for a model to load or think. No reason ends the wait."""

    type: Literal["waiting"] = "waiting"
    reason: str


class Retrying(Event):
    type: Literal["retrying"] = "retrying"
    cause: str
    seconds: float


class Charged(Event):
    type: Literal["charged"] = "charged"
    charge: Charge
    replayed: bool = False


class VariableSet(Event):
    type: Literal["variable_set"] = "variable_set"
    name: str
    value: JsonValue
    scope: str
    """The step of the agent that owns the variable. Those of the root are the session's."""
    reset: bool = False


class BeliefSet(Event):
    type: Literal["belief_set"] = "belief_set"
    key: str
    value: JsonValue


class Edited(Event):
    """The human changed a variable, a belief or a setting, for the turns to come."""

    type: Literal["edited"] = "edited"
    edit: Edit


class Notice(Event):
    type: Literal["notice"] = "notice"
    text: str


class Answered(Event):
    """The human answered the turn's question."""

    type: Literal["answered"] = "answered"
    exchange: Exchange


class Doubted(Event):
    """The human sent this step's answer on to the next tier."""

    type: Literal["doubted"] = "doubted"


class Steered(Event):
    """The human steered an agent, which takes that up at its next checkpoint."""

    type: Literal["steered"] = "steered"
    steer: Steer


class Settled(Event):
    """The human kept an unsure answer, or gave the right one."""

    type: Literal["settled"] = "settled"
    correction: str | None = None


class Checked(Event):
    """A later turn has checked this one's answer."""

    type: Literal["checked"] = "checked"
    checks: list[CheckResult]


class Marked(Event):
    """The human said whether the answer is right, which a calibration learns from."""

    type: Literal["marked"] = "marked"
    right: bool | None


class TurnEnded(Event):
    type: Literal["turn_ended"] = "turn_ended"
    status: TurnStatus
    seconds: float
    reply: Reply | None = None
    top_tier_usd: float | None = None
    """What the answer would have cost from the reply's `top_model`."""
    question: Question | None = None
    problem: Problem | None = None
