"""Calling a model and its tools in turn, until it answers."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ponder.agents.models.briefing import briefing
from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.messages import Message, ToolCall, system, tool_answer, user
from ponder.agents.runtime.model_call import Show
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.scope import findings_message
from ponder.agents.runtime.tool_calls import ToolUse, run_round
from ponder.agents.runtime.tool_offer import offer_tools
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural
from ponder.agents.tools.files import SEARCH
from ponder.agents.tools.tool import MATERIAL, Tool

if TYPE_CHECKING:
    from ponder.agents.runtime.turn import Turn

_NO_MORE_TOOLS = "No more tools can be called. Answer with what you have, and say what is missing."
_FROM_THE_PASSAGES = "Use those passages from my files where they help. My request was: {request}"
_BRIEFLY = "\nIf I ask for a fact, give it in one short sentence, in the passage's own words."
_LONGEST_QUERY = 1000  # In characters.


@dataclass(frozen=True)
class Generated:
    completion: Completion
    uses: list[ToolUse] = field(default_factory=list)
    ran_out_of_rounds: bool = False


async def answer_with(
    step: "Turn",
    model: str,
    system_message: str | None,
    more_tools: Sequence[Tool] = (),
    is_over: Callable[[list[ToolUse]], bool] = lambda uses: False,
) -> tuple[Reply, list[ToolUse]]:
    """A model's reply to the conversation, and the tool calls that it made on the way."""

    def conversation() -> list[Message]:
        return step.conversation(step.scope.fill(system_message))

    said = await generate(
        step,
        model,
        Request(messages=conversation()),
        more_tools=more_tools,
        is_over=is_over,
        instructions=lambda: list(filter(_is_system, conversation())),
    )
    reply = Reply(
        text=said.completion.text,
        outcome="limit" if said.ran_out_of_rounds else "done",
        by=step.author,
        model=said.completion.model,
        step=step.path,
        cut_off=said.completion.cut_off,
    )
    return reply, said.uses


async def generate(
    step: "Turn",
    model: str,
    request: Request,
    *,
    show: Show = True,
    use_tools: bool = True,
    more_tools: Sequence[Tool] = (),
    is_over: Callable[[list[ToolUse]], bool] = lambda uses: False,
    instructions: Callable[[], list[Message]] | None = None,
) -> Generated:
    """Get the model's answer, with the tools of the step's scope and any `more_tools`.

    `is_over` may end the work after a round. `instructions` gives the system messages afresh for
    each round, as a tool may have changed a variable that they quote.
    """

    async def complete(later: list[Message], **changes: object) -> Completion:
        if tools or remarks or later:
            told = instructions() if instructions else list(filter(_is_system, request.messages))
            talk = [message for message in request.messages if not _is_system(message)]
            changes["messages"] = [*told, *system(*remarks), *talk, *later]
        asked = request.model_copy(update=changes) if changes else request
        completion = await step.effects.complete(model, asked, show, step.scope.effort)
        step.model = completion.model
        step.services.cut_off_texts.pop(step.path, None)
        if completion.cut_off and (asked.max_tokens is None or step.streams_into_chat):
            step.services.cut_off_texts[step.path] = completion.text
        return completion

    tools, remarks = await offer_tools(step, model, more_tools) if use_tools else ({}, [])
    if use_tools:
        reads = any(tool.source == MATERIAL for tool in tools.values())
        is_for_the_user = show in (True, "answer") or callable(show)
        remarks += step.services.material.remarks_for(step, model, reads, is_for_the_user)
        if is_for_the_user and step.scope.is_briefed and not step.team.profiles[model].terse:
            request = request.model_copy(update={"briefing": briefing()})
    tools |= {tool.spec.name: tool for tool in more_tools}
    if not tools:
        return Generated(await complete(await _search_for(step, model) if use_tools else []))

    specs = tuple(tool.spec for tool in tools.values())
    uses: list[ToolUse] = []
    exchanges: list[Message] = []
    for _ in range(step.scope.max_tool_rounds):
        # Under a schema, some servers can call no tool. A shape is then asked for in words alone.
        said = await complete(exchanges, tools=specs, json_schema=None)
        if said.lacked_tools and not uses and (found := await _search_for(step, model)):
            return Generated(await complete(found))
        latest = await run_round(step, tools, said) if said.tool_calls else []
        uses += latest
        if not latest or is_over(latest):
            return Generated(said, uses)
        answers = (tool_answer(use.finding.output, use.finding.images) for use in latest)
        exchanges += [said.as_message(), *answers]

    rounds = plural(step.scope.max_tool_rounds, "round")
    step.notice(f"{step.author} was stopped after {rounds} of tool calls.")
    found = findings_message([use.finding for use in uses])
    return Generated(await complete([*found, user(_NO_MORE_TOOLS)]), uses, ran_out_of_rounds=True)


async def _search_for(step: "Turn", model: str) -> list[Message]:
    """Search the folder on behalf of a model that cannot, unless this turn has searched already."""
    material, scope = step.services.material, step.scope
    if material.folder is None or any(each.output.call.name == SEARCH for each in scope.findings):
        return []
    query = " ".join([material.prompt, *scope.answers])[:_LONGEST_QUERY]
    profile = step.team.profiles[model]
    arguments = {"query": query, "passages": (2 if profile.slow else 3) if profile.terse else 6}
    call = ToolCall(
        id="search001", name=SEARCH, arguments=json.dumps(arguments, ensure_ascii=False)
    )
    tools = {tool.spec.name: tool for tool in material.file_tools}
    [use] = await run_round(step, tools, Completion(text="", model="", tool_calls=(call,)))
    request = _FROM_THE_PASSAGES.format(request=one_line(scope.prompt, _LONGEST_QUERY))
    return [*findings_message([use.finding]), user(request + _BRIEFLY * profile.terse)]


def _is_system(message: Message) -> bool:
    return message.role == "system"
