"""What an agent is given to act with: a step that can call models, other agents and the human."""

from collections.abc import Sequence
from dataclasses import replace

from ponder.agents.errors import Failure
from ponder.agents.models import structured
from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.messages import Message, Volatile, assistant, system, user
from ponder.agents.models.settings import Effort
from ponder.agents.models.structured import ShapeT, Unusable
from ponder.agents.runtime import events
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.scope import findings_message
from ponder.agents.runtime.step import AGENT, QUESTION


class Turn(OpenStep):
    """Each step of a turn's tree has its own."""

    async def call(
        self,
        model: str,
        messages: list[Message],
        *,
        logprobs: bool = False,
        max_tokens: int | None = None,
        sample: int | None = None,
        use_tools: bool = True,
    ) -> Completion:
        """Get a reply in plain text, which becomes this step's text as it streams."""
        if max_tokens is not None:
            self.think_less(model, "off")  # Thinking would use the tokens up.
        request = Request(
            messages=messages, logprobs=logprobs, max_tokens=max_tokens, sample=sample
        )
        return (await generate(self, model, request, use_tools=use_tools)).completion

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
        told = [message for message in messages if message.role == "system"]
        talk, form = messages[len(told) :], structured.instructions(shape)
        messages = [*told, *system(Volatile(form) if shares_its_start else form), *talk]
        # A provider puts the schema before all else, so calls that share a start can have none.
        schema = None if shares_its_start else structured.schema_of(shape)
        places = []
        for _ in range(2):
            request = Request(messages=messages, json_schema=schema)
            said = await generate(self, model, request, show=show or False, use_tools=use_tools)
            completion = said.completion
            places.append(self.effects.last_place)
            try:
                return structured.parse(completion, shape)
            except Unusable as unusable:
                fault = unusable
            self.report(text="", details={"Unusable reply": f"{fault}\n\n{completion.text}"})
            found = findings_message([use.finding for use in said.uses])
            messages = [*messages, *found, assistant(completion.text)]
            messages.append(user(structured.correction(fault)))
            schema, use_tools = structured.schema_of(shape), False
        cause = f"{completion.model} gave an unusable reply twice ({fault})."
        raise Failure(cause, "Retry, or use a model that can write JSON.", places)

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
        question = self.effects.clarification(text, options, subject)
        with self.step(text, QUESTION) as step:
            answer = self.services.answer_to(question)
            step.report(note=answer)
        self.scope.hear([assistant(text), user(answer)])
        return answer

    def thinks(self, model: str) -> bool:
        """Whether this step's calls ask it to."""
        return (self.scope.effort or self.team.models[model].reasoning_effort or "off") != "off"

    def think_less(self, model: str, effort: Effort) -> None:
        """For this step's calls. A model with no effort set is left so, as it may refuse one."""
        if self.scope.effort or self.team.models[model].reasoning_effort:
            self.scope = self.scope.with_effort(effort, fixed=True)

    def think_at_most(self, model: str, effort: Effort) -> None:
        """For a check, which must cost less than an answer. A small model does not think."""
        own = self.scope.effort or self.team.models[model].reasoning_effort
        effort = "off" if own == "off" or self.team.profiles[model].terse else effort
        self.scope = replace(self.scope.with_effort(effort, fixed=True), is_effort_optional=True)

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
