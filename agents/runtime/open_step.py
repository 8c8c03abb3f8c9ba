"""A step while it runs: what it is given, what it shows, and the steps that it opens."""

import asyncio
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from pydantic import JsonValue

from ponder.agents import limits
from ponder.agents.errors import Declined, Failure
from ponder.agents.files.json_text import well_formed_value
from ponder.agents.models.messages import Message, system
from ponder.agents.runtime import events
from ponder.agents.runtime.effects import Effects
from ponder.agents.runtime.replies import Steer, Suspended
from ponder.agents.runtime.scope import Scope, findings_message
from ponder.agents.runtime.services import TurnServices
from ponder.agents.runtime.step import Step, StepStatus
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.variables import facts_text

_RESERVED = {*Step.model_fields, *events.Event.model_fields, "data", "remark"}


class OpenStep:
    """Use it in a `with` block, which marks the step as done, failed, waiting or stopped.

    What it can see is in `scope`, and what is journaled goes through `effects`.
    """

    def __init__(
        self, services: TurnServices, scope: Scope, path: str, started: events.StepStarted
    ) -> None:
        self.services = services
        self.scope = scope
        self.effects = Effects(services, path, started.author)
        self.path = path
        self.label = started.label
        self.author = started.author
        self.model: str | None = None
        """The label of the model that last answered a call of this step."""
        self.streams_into_chat = started.speaks
        self._children = 0
        self._status: StepStatus = "running"
        self._emit(started)

    def __enter__(self) -> Self:
        if self._status != "running":
            self.report(status="running")
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        match error:
            case None if self._status == "running":
                self.report(status="done")
            case Suspended():
                self.report(status="waiting")
            case asyncio.CancelledError():
                self.report(status="stopped")
            case Declined():
                self.report(status="stopped", note=error.problem.cause)
            case Failure(problem=problem):
                self._emit(events.StepChanged(status="failed", note=problem.cause, problem=problem))
            case Exception():
                self.report(status="failed")

    # What it is given

    @property
    def team(self) -> Team:
        return self.services.team

    @property
    def prompt(self) -> str:
        return self.scope.prompt

    @property
    def variables(self) -> Mapping[str, JsonValue]:
        return self.scope.variables

    @property
    def beliefs(self) -> Mapping[str, JsonValue]:
        return self.scope.beliefs

    @property
    def inherited(self) -> Step | None:
        """In a rerun: the step of the earlier version that stood in this one's place."""
        return next((step for step in self.services.inherited if step.path == self.path), None)

    def conversation(self, *instructions: str | None) -> list[Message]:
        """The messages for a model: instructions, beliefs, the talk, and what tools have found."""
        scope = self.scope
        told = system(*scope.instructions, *instructions, facts_text(self.beliefs))
        return [*told, *scope.talk, *findings_message(scope.findings)]

    def checkpoint(self) -> Sequence[Steer]:
        """How the human has steered since this step last looked. A replay sees the same."""
        return self.effects.checkpoint()

    # Opening steps

    def step(self, label: str, kind: str, *, speaks: bool = False, aside: bool = False) -> Self:
        """Open a child step.

        Where this step streams into the chat, the child does too if it `speaks`. An `aside` is
        left there as a folded line once it is over.
        """
        return self.child(self.scope, label, kind, speaks=speaks, aside=aside)

    def child(
        self,
        scope: Scope,
        label: str,
        kind: str,
        author: str | None = None,
        *,
        speaks: bool = False,
        aside: bool = False,
        data: Mapping[str, Any] | None = None,
    ) -> Self:
        """Open a child step with a scope, an author or data of its own."""
        path = f"{self.path}.{self._children + 1}"
        if self.services.step_count >= limits.STEPS:
            raise Failure(f"This turn has reached {limits.STEPS:,} steps.", "Ask for less at once.")
        if path.count(".") >= limits.STEP_DEPTH:
            cause = f"This turn's steps are nested {limits.STEP_DEPTH} deep."
            raise Failure(cause, f"Check whether {self.author} calls on itself.")
        self.services.step_count += 1
        self._children += 1
        started = events.StepStarted(
            kind=kind,
            label=label,
            author=author or self.author,
            speaks=speaks and self.streams_into_chat,
            aside=aside and self.streams_into_chat,
            **(data or {}),
        )
        return type(self)(self.services, scope, path, started)

    # Showing and remembering

    def report(
        self,
        *,
        status: StepStatus | None = None,
        score: int | None = None,
        note: str | None = None,
        text: str | None = None,
        details: dict[str, str] | None = None,
        revises: str | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> None:
        """Change what is shown of this step. `data` is the pattern's own, for its `step_view`."""
        if taken := _RESERVED.intersection(data or ()):
            raise ValueError(f'"{min(taken)}" is a field of every step, so data cannot use it')
        self._status = status or self._status
        self._emit(
            events.StepChanged(
                status=status,
                score=score,
                note=note,
                text=text,
                details=details,
                revises=revises,
                **(data or {}),
            )
        )

    def notice(self, text: str) -> None:
        self._emit(events.Notice(text=text))

    def set(self, name: str, value: JsonValue) -> None:
        name, value = well_formed_value(name), well_formed_value(value)
        self.scope.variables[name] = value
        self._emit(events.VariableSet(name=name, value=value, scope=self.scope.owner))

    def believe(self, key: str, value: JsonValue) -> None:
        """Hold a fact for the rest of the session, whichever agent then answers."""
        key, value = well_formed_value(key), well_formed_value(value)
        self.scope.beliefs[key] = value
        self._emit(events.BeliefSet(key=key, value=value))

    def reset(self, variables: Mapping[str, JsonValue]) -> None:
        """Give variables their starting values, which the screen does not mark as changes."""
        self.scope.variables.update(variables)
        for name, value in variables.items():
            self._emit(
                events.VariableSet(name=name, value=value, scope=self.scope.owner, reset=True)
            )

    def _emit(self, event: events.Event) -> None:
        self.services.emit(self.path, event)
