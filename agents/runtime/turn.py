"""What an agent is given to act with: a step that can call models, other agents and the human."""

from collections.abc import Sequence
from dataclasses import replace

from ponder.agents.models.calls import Completion, Request, ToolSpec
from ponder.agents.models.messages import Message, assistant, user
from ponder.agents.models.settings import Effort
from ponder.agents.models.structured import ShapeT
from ponder.agents.runtime import events
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import AGENT, QUESTION
from ponder.agents.runtime.structured_call import call_for_shape


class Turn(OpenStep):
    """Each step of a turn's tree has its own."""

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
        if max_tokens is not None:
            self.think_less(model, "off")  # Thinking would use the tokens up.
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
        question = self.effects.clarification(text, options, subject)
        with self.step(text, QUESTION) as step:
            answer = self.services.answer_to(question)
            step.report(note=answer)
        self.scope.hear([assistant(text), user(answer)])
        return answer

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
