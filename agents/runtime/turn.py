"""An agent's only way to act. Each step of a turn's tree has its own `Turn`."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import TracebackType
from typing import Any, Self

from pydantic import JsonValue

from ponder.agents import limits
from ponder.agents.errors import Declined, Failure
from ponder.agents.files.json_text import well_formed_value
from ponder.agents.models.calls import Completion, Request, ToolSpec
from ponder.agents.models.messages import Message, assistant, system, user
from ponder.agents.models.structured import ShapeT
from ponder.agents.runtime import events
from ponder.agents.runtime.effects import Effects
from ponder.agents.runtime.replies import Reply, Steer, Suspended
from ponder.agents.runtime.scope import Scope, findings_message
from ponder.agents.runtime.services import TurnServices
from ponder.agents.runtime.step import AGENT, QUESTION, PatternData, Step, StepStatus
from ponder.agents.runtime.structured_call import call_for_shape
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.tool_loop import generate
from ponder.agents.runtime.variables import facts_text

_RESERVED = {*Step.model_fields, *events.Event.model_fields, "data", "remark"} - {
    *PatternData.model_fields
}


class Turn:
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

    # Calling models, agents and the human

    async def call(
        self,
        model: str,
        messages: list[Message],
        *,
        logprobs: bool = False,
        max_tokens: int | None = None,
        tools: Sequence[ToolSpec] = (),
        sample: int | None = None,
        use_tools: bool = True,
    ) -> Completion:
        """Get a reply in plain text, which becomes this step's text as it streams.

        The model may first use the agent's tools. Calls of the given `tools` are only returned.
        """
        request = Request(
            messages=messages,
            logprobs=logprobs,
            max_tokens=max_tokens,
            tools=tuple(tools),
            sample=sample,
        )
        return (await generate(self, model, request, use_tools=use_tools and not tools)).completion

    async def call_for(
        self,
        shape: type[ShapeT],
        model: str,
        messages: list[Message],
        *,
        show: str | None = None,
        use_tools: bool = False,
        shares_its_start: bool = False,
    ) -> ShapeT:
        """Get a validated `shape`, asking once more if need be. The field `show` is streamed.

        With `shares_its_start`, the shape is asked for in words at the end, so that calls for
        other shapes can read the same messages from a prompt cache.
        """
        return await call_for_shape(
            self, shape, model, messages, show or False, use_tools, shares_its_start
        )

    async def delegate(
        self,
        agent: str,
        *,
        speaks: bool = False,
        instructions: Sequence[str | None] = (),
        task: Sequence[Message] = (),
    ) -> Reply:
        """Let another agent answer in a child step."""
        with self.agent_step(agent, speaks=speaks, instructions=instructions, task=task) as step:
            return await self.team.agent(agent).reply(step)

    async def ask(self, text: str, options: Sequence[str] = (), subject: object = "") -> str:
        """Ask the human, about this `subject` alone. The exchange joins the conversation."""
        return await self.ask_reworded(text, text, options, subject)

    async def ask_reworded(
        self, text: str, shown_as: str, options: Sequence[str], subject: object
    ) -> str:
        """Like `ask`, in other words. A stored turn that waits on `text` can still be answered."""
        question = self.effects.clarification(text, options, subject)
        question.text = shown_as
        with self.step(shown_as, QUESTION) as step:
            answer = self.services.answer_to(question)
            step.report(note=answer)
        self.scope.hear([assistant(text), user(answer)])
        return answer

    def checkpoint(self) -> Sequence[Steer]:
        """How the human has steered since this step last looked. A replay sees the same."""
        return self.effects.checkpoint()

    # Opening steps

    def step(self, label: str, kind: str, *, speaks: bool = False, aside: bool = False) -> "Turn":
        """Open a child step.

        Where this step streams into the chat, the child does too if it `speaks`. An `aside` is
        left there as a folded line once it is over.
        """
        return self.child(self.scope, label, kind, speaks=speaks, aside=aside)

    def agent_step(
        self,
        agent: str,
        label: str | None = None,
        *,
        speaks: bool = False,
        aside: bool = False,
        instructions: Sequence[str | None] = (),
        task: Sequence[Message] = (),
    ) -> "Turn":
        """Open a child step for another agent. A `task` carries the conversation on for it."""
        pattern = self.team.agent(agent)
        scope = self.scope.with_task(task) if task else self.scope
        scope = pattern.equipped(replace(scope, instructions=[*scope.instructions, *instructions]))
        step = self.child(scope, label or agent, AGENT, agent, speaks=speaks, aside=aside)
        if pattern.has_own_variables:
            step.scope = scope.with_own_variables(step.path)
        if task:
            step._emit(events.StepChanged(task=scope.prompt))
        return step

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
    ) -> "Turn":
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
        return Turn(self.services, scope, path, started)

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
