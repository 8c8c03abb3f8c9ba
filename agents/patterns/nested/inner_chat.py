"""One inner chat: its table, and its course from the opening message to the summary."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, PlainValidator, model_validator

from ponder.agents.errors import suggest
from ponder.agents.models.messages import Message, assistant, user
from ponder.agents.models.settings import Positive, Settings
from ponder.agents.models.simpler_messages import with_tools_as_text
from ponder.agents.patterns.actions import ActionFunction, run_action
from ponder.agents.patterns.nested import prompts
from ponder.agents.runtime.registry import registry_in_use
from ponder.agents.runtime.replies import ANSWER_ANYWAY
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.variables import as_text, filled
from ponder.agents.text.clean import one_line

_INTERVIEW_TURNS = 3
_QUOTES_THE_PROMPT = re.compile(r"\$\{\s*(prompt|conversation)\s*\}")
_ENDS = re.compile(rf"(?<!NOT )\b(?:{prompts.END_WORD}|TERMINATE)[\s.!*'\"`]*\Z")


def _text_or_function(message: object) -> object:
    actions = registry_in_use().actions
    match message:
        case {"action": str(name)} if name in actions:
            return actions[name]
        case {"action": name}:
            advice = suggest(str(name), actions) if actions else ""
            raise ValueError(f'no action "{name}" is registered. {advice}'.rstrip(" ."))
    if not (isinstance(message, str) or callable(message)):
        raise ValueError('should be text, or { action = "NAME" }')
    return message


class InnerChat(Settings):
    name: str = Field(min_length=1)
    recipient: str | None = None
    """Unset, it is the coordinator's model."""
    system_message: str | None = None
    message: Annotated[str | ActionFunction, PlainValidator(_text_or_function)] = prompts.OPENING
    interview: bool = False
    max_turns: Positive | None = None
    clear_history: bool = True
    summary_method: Literal["last_msg", "reflection_with_llm"] = "last_msg"
    summary_prompt: str = prompts.SUMMARY
    summary_shape: dict[str, JsonValue] | None = Field(default=None, min_length=1)
    prerequisites: list[str] | None = None
    """Unset, it is all the chats before this one."""

    @model_validator(mode="after")
    def _summary_keys_apply(self) -> Self:
        for key in {"summary_prompt", "summary_shape"} & self.model_fields_set:
            if self.summary_method == "last_msg":
                raise ValueError(f'{key} needs summary_method = "reflection_with_llm"')
        return self

    @property
    def is_known_from_the_talk(self) -> bool:
        """Whether its summary would only repeat what the user was asked and said."""
        return self.interview and self.summary_method == "last_msg"

    async def hold(
        self, step: Turn, model: str, findings: Mapping[str, JsonValue], remembered: bool
    ) -> JsonValue:
        """Returns the summary. `model` is the coordinator's."""
        agent = self.recipient or model
        memory_name = f"{agent}_chat_history"
        earlier = _messages_in(step.scope.lookup(memory_name))
        memory = [] if self.clear_history else earlier
        opening = user(prompts.with_findings(await self._opening(step), findings))
        step.report(details={"Opening message": opening.content})
        if self.interview:
            said = await self._interview(step, agent, [*memory, opening])
            last, since = "\n".join(each.content for each in said), [opening]
        else:
            said = await self._consult(step, agent, model, [*memory, opening])
            last, since = said[-1].content, [opening, *said]
        if remembered:
            whole = [*earlier, opening, *said]
            step.set(memory_name, [{"role": m.role, "content": m.content} for m in whole])

        summary = (
            last if self.summary_method == "last_msg" else await self._sum_up(step, model, since)
        )
        step.report(text=as_text(summary), note=one_line(as_text(summary)))
        step.set(self.name, summary)
        return summary

    async def _opening(self, step: Turn) -> str:
        if not isinstance(self.message, str):
            return await run_action(self.message, step) or prompts.OPENING
        talk = with_tools_as_text(step.scope.talk)
        replies = [each.content for each in talk if each.role == "assistant"]
        known: dict[str, JsonValue] = {
            "prompt": step.prompt,
            "last_reply": replies[-1] if replies else "",
            "conversation": "\n".join(f"{each.role}: {each.content}" for each in talk),
        }
        if _QUOTES_THE_PROMPT.search(self.message):
            step.scope = replace(step.scope, is_restated=True)
        return filled(self.message, {**step.beliefs, **step.variables, **known})

    async def _consult(
        self, step: Turn, agent: str, model: str, opening: list[Message]
    ) -> list[Message]:
        """The agent replies, and the coordinator follows up for as long as it is not content."""
        said: list[Message] = []
        instructions = [step.scope.fill(self.system_message)]
        for turns_left in reversed(range(self.max_turns or 1)):
            reply = await step.delegate(agent, instructions=instructions, task=[*opening, *said])
            said.append(assistant(reply.text))
            if reply.outcome == "unsure":
                step.notice(f"No tier was sure of what {self.name} found.")
            if not turns_left:
                break
            with step.step("follow up", "call") as check:
                messages = [*check.conversation(), *opening, *said, user(prompts.FOLLOW_UP)]
                follow_up = (await check.call_for(prompts.FollowUp, model, messages)).message
                check.report(note=follow_up or "Nothing is left to do.")
            if not follow_up:
                break
            said.append(user(follow_up))
        return said

    async def _interview(self, step: Turn, agent: str, opening: list[Message]) -> list[Message]:
        said: list[Message] = []
        for _ in range(self.max_turns or _INTERVIEW_TURNS):
            if ANSWER_ANYWAY in step.scope.answers:
                break
            question, suggestions = await self._next_question(step, agent, opening, not said)
            asked = (each for each in step.scope.this_turn if each.role == "assistant")
            # A small model repeats a question with a little added to it.
            if not question or any(question.startswith(each.content) for each in asked):
                break
            answer = await step.ask(question, [*suggestions, ANSWER_ANYWAY])
            if answer != ANSWER_ANYWAY:
                said += [assistant(question), user(answer)]
        return said

    async def _next_question(
        self, step: Turn, agent: str, opening: list[Message], is_first: bool
    ) -> tuple[str, list[str]]:
        instructions = [step.scope.fill(self.system_message)]
        *memory, brief = opening
        task = f"{brief.content}\n\n{prompts.ONE_QUESTION}"
        asker = step.team.agent(agent)
        if (model := asker.plain_model()) is None or asker.tools:
            asked = [*memory, user(f"{task} {prompts.OR_END}")]
            reply = await step.delegate(agent, instructions=instructions, task=asked)
            return "" if _ENDS.search(reply.text) else reply.text.strip(), []
        profile = step.team.profiles[model]
        # Given the choice, a model of poor judgement would never ask.
        must_ask = not profile.judges_well and is_first and not step.scope.history.turns
        shape = prompts.question_shape(profile.terse, must_ask)
        messages = step.conversation(*instructions, step.scope.fill(asker.system_message))
        said = await step.call_for(shape, model, [*messages, *memory, user(task)])
        suggestions = (one_line(each, 80) for each in getattr(said, "suggestions", [])[:3])
        return (said.question or "").strip(), list(dict.fromkeys(filter(None, suggestions)))

    async def _sum_up(self, step: Turn, model: str, since: list[Message]) -> JsonValue:
        with step.step("sum up", "call") as call:
            messages = [*call.conversation(), *since, user(self.summary_prompt)]
            if self.summary_shape is None:
                return (await call.call(model, messages, use_tools=False)).text
            shape = prompts.shape_like(self.summary_shape, step.team.profiles[model].terse)
            return (await call.call_for(shape, model, messages)).model_dump(by_alias=True)


def _messages_in(memory: JsonValue) -> list[Message]:
    """The variable is the user's to edit, so what is not a message is passed over."""
    messages = []
    for item in memory if isinstance(memory, list) else []:
        match item:
            case {"role": "user" | "assistant" as role, "content": str(content)}:
                messages.append(user(content) if role == "user" else assistant(content))
    return messages
