"""The turn: an agent's only way to act. Each step of the tree has its own."""

import asyncio
from collections import ChainMap
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Self, TypeVar, cast

from pydantic import JsonValue

from ponder.agents.errors import Declined, Failure
from ponder.agents.models import structured
from ponder.agents.models.calls import Completion, Message, Request, assistant, system, user
from ponder.agents.models.local.catalog import size_text, source_of
from ponder.agents.models.settings import Model
from ponder.agents.models.structured import ShapeT, Unusable
from ponder.agents.runtime import events
from ponder.agents.runtime.context import facts_text
from ponder.agents.runtime.events import StepStatus
from ponder.agents.runtime.journal import Entry, fingerprint
from ponder.agents.runtime.model_call import ModelCall
from ponder.agents.runtime.replies import NO, YES, Question, QuestionKind, Reply
from ponder.agents.runtime.run import Run, Suspended
from ponder.agents.runtime.state import Step
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.thoughts import Steer, Thought
from ponder.agents.text import one_line

ResultT = TypeVar("ResultT", bound=JsonValue)

_CHECKPOINT = "checkpoint"


@dataclass(frozen=True)
class Scope:
    """What the steps of one agent share."""

    step: str
    history: Sequence[Message]
    prompt: str
    clarifications: list[Message]
    variables: ChainMap[str, JsonValue]
    instructions: Sequence[str | None] = ()


class Turn:
    """Use it in a `with` block, which marks the step as done, failed, waiting or stopped."""

    def __init__(self, run: Run, scope: Scope, path: str, started: events.StepStarted) -> None:
        self._run = run
        self._scope = scope
        self._speaks = started.speaks
        self._children = self._effects = self._steers_seen = 0
        self._status: StepStatus = "running"
        self.path = path
        self.label = started.label
        self.author = started.author
        self.model: str | None = None
        """The label of the model that last answered a call of this step."""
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

    @property
    def team(self) -> Team:
        return self._run.team

    @property
    def prompt(self) -> str:
        return self._scope.prompt

    @property
    def variables(self) -> Mapping[str, JsonValue]:
        return self._scope.variables

    @property
    def beliefs(self) -> Mapping[str, JsonValue]:
        return self._run.beliefs

    @property
    def history(self) -> Sequence[Message]:
        return self._scope.history

    @property
    def instructions(self) -> Sequence[str | None]:
        """What the agents above have asked of whoever answers."""
        return self._scope.instructions

    @property
    def answers(self) -> list[str]:
        """What the human has said to this turn's questions so far."""
        return [said.content for said in self._scope.clarifications if said.role == "user"]

    @property
    def is_doubted(self) -> bool:
        """Whether the human has refused the answer that this step gave."""
        return self.path in self._run.doubted

    @property
    def ground_truth(self) -> str | None:
        """For graders alone. It must reach no other model, variable or reply."""
        return self._run.ground_truth

    @property
    def inherited(self) -> Sequence[Step]:
        """The steps of a finished search that this turn is to go on from."""
        return self._run.inherited

    @property
    def talk(self) -> list[Message]:
        """The history, the prompt and its clarifications."""
        return [*self._scope.history, user(self._scope.prompt), *self._scope.clarifications]

    def conversation(self, *instructions: str | None) -> list[Message]:
        """The messages for a model that answers the user: instructions, beliefs and the talk."""
        return [*system(*self.instructions, *instructions, facts_text(self.beliefs)), *self.talk]

    def step(self, label: str, kind: str, *, speaks: bool = False) -> "Turn":
        """Open a child step. It streams into the chat if it `speaks` and this step does too."""
        return self._child(self._scope, label, kind, speaks)

    def thought_step(self, thought: Thought) -> "Turn":
        """Add a child step that is a thought. It is idle until its search works on it."""
        return self._child(self._scope, one_line(thought.content), "thought", False, thought)

    async def delegate(
        self, agent: str, *, speaks: bool = False, instructions: Sequence[str | None] = ()
    ) -> Reply:
        """Let another agent answer in a child step. The variables that it sets stay there."""
        scope = replace(
            self._scope,
            step=f"{self.path}.{self._children + 1}",
            variables=self._scope.variables.new_child(),
            instructions=[*self._scope.instructions, *instructions],
        )
        with self._child(scope, agent, "agent", speaks) as child:
            return await self.team.agent(agent).reply(child)

    def report(
        self,
        *,
        status: StepStatus | None = None,
        score: int | None = None,
        note: str | None = None,
        text: str | None = None,
        details: dict[str, str] | None = None,
    ) -> None:
        """Change what the tree shows for this step."""
        self._status = status or self._status
        self._emit(
            events.StepChanged(status=status, score=score, note=note, text=text, details=details)
        )

    def report_thought(self, thought: Thought) -> None:
        self._emit(events.StepChanged(thought=thought))

    def notice(self, text: str) -> None:
        self._emit(events.Notice(text=text))

    def set(self, name: str, value: JsonValue) -> None:
        self._scope.variables[name] = value
        self._emit(events.VariableSet(name=name, value=value, scope=self._scope.step))

    def believe(self, key: str, value: JsonValue) -> None:
        """Hold a fact for the rest of the session, whichever agent then answers."""
        self._run.beliefs[key] = value
        self._emit(events.BeliefSet(key=key, value=value))

    def reset(self, variables: Mapping[str, JsonValue]) -> None:
        """Give variables their starting values, which the screen does not mark as changes."""
        self._scope.variables.update(variables)
        for name, value in variables.items():
            self._emit(
                events.VariableSet(name=name, value=value, scope=self._scope.step, reset=True)
            )

    async def call(
        self,
        model: str,
        messages: list[Message],
        *,
        logprobs: bool = False,
        max_tokens: int | None = None,
    ) -> Completion:
        """Get a reply in plain text, which becomes this step's text as it streams."""
        request = Request(messages=messages, logprobs=logprobs, max_tokens=max_tokens)
        return await self._call(model, request, self._next_place())

    async def call_for(
        self, shape: type[ShapeT], model: str, messages: list[Message], *, show: str | None = None
    ) -> ShapeT:
        """Get a validated `shape`, asking once more if need be. The field `show` is streamed."""
        instructions = [message for message in messages if message.role == "system"]
        talk = messages[len(instructions) :]
        messages = [*instructions, *system(structured.instructions(shape)), *talk]
        places = []
        for _ in range(2):
            places.append(self._next_place())
            request = Request(messages=messages, json_schema=structured.schema_of(shape))
            completion = await self._call(model, request, places[-1], show)
            try:
                return structured.parse(completion, shape)
            except Unusable as unusable:
                fault = unusable
            self.report(text="", details={"Unusable reply": f"{fault}\n\n{completion.text}"})
            messages = [*messages, assistant(completion.text), user(structured.correction(fault))]
        raise Failure(
            f"{completion.model} gave an unusable reply twice ({fault}).",
            "Retry, or use a model that can write JSON.",
            places,
        )

    def failure(self, cause: str, cure: str) -> Failure:
        """A failure of this step's last effect, which a retry will therefore run again."""
        return Failure(cause, cure, [f"{self.path}#{self._effects}"])

    async def run_tool(self, request: object, run: Callable[[], Awaitable[ResultT]]) -> ResultT:
        """Run something that is safe to repeat, and journal its JSON result or its `Failure`."""
        place, mark = self._next_place(), fingerprint(request)
        if (entry := self._run.journal.find(place, mark)) is None:
            entry = Entry(place=place, fingerprint=mark)
            try:
                entry.result = await run()
            except Failure as failure:
                entry.problem = failure.problem
            self._run.journal.record(entry)
        return cast(ResultT, entry.outcome())

    def checkpoint(self) -> Sequence[Steer]:
        """How the human has steered since this step last looked. A replay sees the same."""
        place, steers = self._next_place(), self._run.steers
        if (entry := self._run.journal.find(place, _CHECKPOINT)) is None:
            entry = Entry(place=place, fingerprint=_CHECKPOINT, result=len(steers))
            self._run.journal.record(entry)
        before = self._steers_seen
        self._steers_seen = max(cast(int, entry.result), before)
        return steers[before : self._steers_seen]

    async def ask(self, text: str, options: Sequence[str] = ()) -> str:
        """Ask the human for a fact. The exchange joins the conversation from here on."""
        answer = self._ask("clarification", text, options, self._next_place())
        self._scope.clarifications.extend([assistant(text), user(answer)])
        return answer

    async def approve(self, kind: QuestionKind, text: str, subject: object) -> bool:
        """Ask the human for a yes or a no, which holds for this `subject` alone."""
        return self._ask(kind, text, (YES, NO), self._next_place(), subject) == YES

    def _ask(
        self,
        kind: QuestionKind,
        text: str,
        options: Sequence[str],
        place: str,
        subject: object = "",
    ) -> str:
        question = Question(
            kind=kind,
            text=text,
            options=list(options),
            by=self.author,
            step=self.path,
            fingerprint=fingerprint(place, kind, text, subject),
        )
        if question.is_approval:
            return self._run.answer_to(question)
        with self.step(text, "question") as step:
            answer = self._run.answer_to(question)
            step.report(note=answer)
        return answer

    async def _call(
        self, model: str, request: Request, place: str, show: str | None = None
    ) -> Completion:
        def consent(model: Model) -> None:
            # Asked at the call's own place: once the file is there, a replay does not come here.
            if self._ask("download", _download_question(model), (YES, NO), place) == NO:
                raise Declined(
                    f"You chose not to download {model.label}.", "Retry to be asked again."
                )

        talk = [message for message in request.messages if message.role != "system"]
        if talk[: len(self._scope.history)] == self._scope.history:
            request = request.model_copy(update={"history": len(self._scope.history)})
        call = ModelCall(self._run, self.path, place, show)
        completion = await call.perform(model, request, consent)
        self.model = completion.model
        return completion

    def _child(
        self, scope: Scope, label: str, kind: str, speaks: bool, thought: Thought | None = None
    ) -> "Turn":
        self._children += 1
        speaks = speaks and self._speaks
        author = label if kind in ("agent", "tier") else self.author
        started = events.StepStarted(
            kind=kind, label=label, author=author, speaks=speaks, thought=thought
        )
        return Turn(self._run, scope, f"{self.path}.{self._children}", started)

    def _next_place(self) -> str:
        self._effects += 1
        return f"{self.path}#{self._effects}"

    def _emit(self, event: events.Event) -> None:
        self._run.emit(self.path, event)


def _download_question(model: Model) -> str:
    built_in = source_of(model).built_in
    size = f" ({size_text(built_in.download_bytes)})" if built_in else ""
    return f"Download {model.label}{size} from huggingface.co?"
