"""Gets a model's answer to a request, with the tools and the material that its step has."""

from collections.abc import Callable, Sequence

from ponder.agents.models.briefing import briefing
from ponder.agents.models.calls import Completion, Request, ToolSpec
from ponder.agents.models.messages import Message, system
from ponder.agents.runtime.model_call import Show
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.read_whole import read_what_was_missed
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.retrieval import material_remarks, search_for
from ponder.agents.runtime.scope import findings_message
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.tool_calls import ToolUse
from ponder.agents.runtime.tool_loop import Generated, IsOver, run_tool_loop
from ponder.agents.runtime.tool_offer import offer_tools
from ponder.agents.tools.tool import MATERIAL, Tool


async def answer_with(
    step: OpenStep,
    model: str,
    system_message: str | None,
    more_tools: Sequence[Tool] = (),
    is_over: IsOver = lambda uses: False,
) -> tuple[Reply, list[ToolUse]]:
    """A model's reply to the conversation, and the tool calls that it made on the way."""

    def conversation() -> list[Message]:
        return step.conversation(step.scope.fill(system_message))

    format = step.scope.response_format if step.path == ROOT else None
    said = await generate(
        step,
        model,
        Request(messages=conversation(), response_format=format),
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
    step: OpenStep,
    model: str,
    request: Request,
    *,
    show: Show = True,
    use_tools: bool = True,
    more_tools: Sequence[Tool] = (),
    is_over: IsOver = lambda uses: False,
    instructions: Callable[[], list[Message]] | None = None,
) -> Generated:
    """`instructions` gives the system messages afresh, as a tool may change what they quote."""

    is_for_the_user = show in (True, "answer") or callable(show)
    answers = (is_for_the_user and step.streams_into_chat) or request.response_format

    async def complete(later: Sequence[Message], specs: Sequence[ToolSpec] = ()) -> Completion:
        # Under a schema, some servers can call no tool. A shape is then asked for in words alone.
        changes: dict[str, object] = {}
        if specs:
            changes = {"tools": tuple(specs), "json_schema": None, "response_format": None}
        if tools or remarks or later:
            told = instructions() if instructions else list(filter(_is_system, request.messages))
            talk = [message for message in request.messages if not _is_system(message)]
            changes["messages"] = [*told, *system(*remarks), *talk, *later]
        if step.scope.is_effort_optional:
            changes["is_effort_optional"] = True
        asked = request.model_copy(update=changes) if changes else request
        if answers and (client := step.team.client):
            completion = await client.complete(step, model, asked, show, may_call=use_tools)
        else:
            completion = await step.effects.complete(model, asked, show, step.scope.effort)
        step.model = completion.model
        step.services.cut_off_texts.pop(step.path, None)
        if completion.cut_off and (asked.max_tokens is None or step.streams_into_chat):
            step.services.cut_off_texts[step.path] = completion.text
        return completion

    tools, remarks = await offer_tools(step, model, more_tools) if use_tools else ({}, [])
    if use_tools:
        reads = any(tool.source == MATERIAL for tool in tools.values())
        remarks += material_remarks(step, model, reads, is_for_the_user)
        if is_for_the_user and not step.team.profiles[model].terse:
            # Words before a start that calls share would cost this one the cached copy.
            may_offer = step.streams_into_chat and not step.scope.shares_its_start
            told = briefing(step.scope.is_briefed, step.team.is_in_the_app and may_offer)
            request = request.model_copy(update={"briefing": told})
    tools |= {tool.spec.name: tool for tool in more_tools}
    known = len(step.scope.findings)
    if not tools:
        said = Generated(await complete(await search_for(step, model) if use_tools else []))
    else:
        said = await run_tool_loop(step, complete, tools, is_over)
        lacked_tools = said.completion.lacked_tools and not said.uses
        if lacked_tools and (found := await search_for(step, model)):
            said = Generated(await complete(found))
    if use_tools and not said.completion.tool_calls and await read_what_was_missed(step, said.uses):
        return Generated(await complete(findings_message(step.scope.findings[known:])), said.uses)
    return said


def _is_system(message: Message) -> bool:
    return message.role == "system"
