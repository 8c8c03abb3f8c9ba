"""One round of tool calls: approved, run at once, journaled and shown."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ponder.agents.errors import BadInput, Declined, Failure, suggest
from ponder.agents.files.json_text import parse_json
from ponder.agents.material.masking import masked, masking_notices, masks_in
from ponder.agents.material.readers.marks import not_read_notices
from ponder.agents.material.wrapper import unwrap
from ponder.agents.models.calls import Completion
from ponder.agents.models.messages import ToolCall, ToolOutput
from ponder.agents.runtime import events
from ponder.agents.runtime.journal import fingerprint
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.parallel import at_once
from ponder.agents.runtime.replies import Suspended
from ponder.agents.runtime.scope import Finding
from ponder.agents.runtime.step import TOOL, ToolRound
from ponder.agents.runtime.variables import changes
from ponder.agents.text.clean import both_ends, one_line, well_formed
from ponder.agents.tools.approval import approval_text
from ponder.agents.tools.tool import (
    MATERIAL,
    ResultWithImages,
    Tool,
    ToolContext,
    ToolResult,
    Values,
)

_LONGEST_RESULT = 50_000  # In characters.


@dataclass(frozen=True, kw_only=True)
class StepTool(Tool):
    """Works in its call's step, where it can call models, and journals its own effects."""

    run: Callable[[Values, OpenStep], Awaitable[ToolResult]]  # type: ignore[assignment]


class ToolUse(NamedTuple):
    finding: Finding
    next_agent: str | None = None

    @property
    def name(self) -> str:
        return self.finding.output.call.name


async def run_round(caller: OpenStep, tools: Mapping[str, Tool], said: Completion) -> list[ToolUse]:
    """Whatever goes wrong in a call is its result, for the model and the user to see."""
    calls = [_Call(caller, tools, call) for call in said.tool_calls]
    round = ToolRound(message=said.as_message(), steps=[call.step.path for call in calls])
    caller.services.emit(caller.path, events.ToolsCalled(round=round))
    try:
        for call in calls:  # None runs before all are settled, as a later one may rest on it.
            call.prepare()
    except Suspended:
        for call in calls:
            call.step.report(status="waiting")
        raise
    one_at_a_time = asyncio.Lock()
    uses = await at_once(call.run(one_at_a_time) for call in calls)
    # A hand-off finds nothing, and nor does a call of a tool that is not there.
    finders = {name for name, tool in tools.items() if tool.gives_findings}
    caller.scope.own_findings.extend(use.finding for use in uses if use.name in finders)
    own = (use.finding for use in uses if use.finding.source == MATERIAL)
    caller.services.material.read += (each for f in own for each in unwrap(f.output.text))
    return uses


async def call_unasked(caller: OpenStep, tool: Tool, arguments: Values) -> Finding:
    """Call a tool on a model's behalf."""
    name, given = tool.spec.name, json.dumps(arguments, ensure_ascii=False)
    # Some providers take only an id of nine letters and digits.
    call = ToolCall(id=f"{name.replace('_', '')[:6]}001", name=name, arguments=given)
    [use] = await run_round(caller, {name: tool}, Completion(text="", model="", tool_calls=(call,)))
    return use.finding


class _Call:
    def __init__(self, caller: OpenStep, tools: Mapping[str, Tool], call: ToolCall) -> None:
        self._caller = caller
        self._tools = tools
        self._call = call
        self._arguments: Values = {}
        self._refusal: Failure | None = None
        self._known: Finding | None = None
        self._images: Sequence[str] = ()
        self._is_over = False
        self.step = caller.step(one_line(_label_of(call, tools), 120), TOOL, aside=True)
        self.step.report(details={"Arguments": call.arguments})

    def prepare(self) -> None:
        """Check the call, and get the human's approval if it needs that."""
        name = self._call.name
        try:
            if name not in self._tools:
                raise Failure(f'There is no tool "{name}". {suggest(name, self._tools)}')
            tool, self._arguments = self._tools[name], _arguments_of(self._call)
            if not tool.reads_only and (masks := masks_in(self._call.arguments)):
                raise Failure(f"{masks[0]} only stands for a secret, so {name} cannot be given it.")
            self._known = self._earlier_finding() if tool.reads_only else None
            if self._known is None and tool.needs_approval(self._arguments):
                question = approval_text(self.step.author, name, self._arguments)
                if not self.step.effects.permit(
                    question, self._request(tool), self._grant(tool) or name
                ):
                    raise Declined("The user did not allow this call.")
        except Failure as failure:
            self._refusal = failure

    async def run(self, one_at_a_time: asyncio.Lock) -> ToolUse:
        tool = self._tools.get(self._call.name)
        try:
            with self.step:
                if self._refusal is not None:
                    raise self._refusal
                assert tool is not None
                if self._known is not None:
                    text, next_agent = self._known.output.text, None
                    self._images = self._known.images
                    self.step.report(details={"Not run again": "This turn had the result already."})
                else:
                    # Each of those that take the variables sees what the one before it wrote.
                    async with one_at_a_time if tool.takes_variables else nullcontext():
                        text, next_agent = await self._perform(tool)
                self.step.report(text=text, note=_summary_of(text))
                return ToolUse(self._finding(text, tool), next_agent)
        except Failure as failure:
            return ToolUse(self._finding(f"Error: {failure.problem.cause}", tool, has_failed=True))
        finally:
            self._is_over = True

    async def _perform(self, tool: Tool) -> tuple[str, str | None]:
        step, fetches, notices = self.step, self.step.services.fetches, list[str]()
        if isinstance(tool, StepTool):
            return (await tool.run(self._arguments, step)).text, None

        async def run() -> list[Any]:
            context = ToolContext(
                prompt=step.prompt,
                variables=deepcopy(dict(step.variables)),
                beliefs=deepcopy(dict(step.beliefs)),
                session=step.services.session,
                folder=folder.root if (folder := step.services.material.folder) else Path(),
                progress=self._progress(),
                notice=notices.append,
            )
            before = deepcopy(context.variables)
            try:
                result = await tool.run(self._arguments, context)
            except Failure as failure:
                cause = await self._filtered(failure.problem.cause, tool, notices)
                failure.problem = failure.problem.model_copy(update={"cause": cause})
                raise
            text = await self._filtered(result.text, tool, notices)
            images = result.images if isinstance(result, ResultWithImages) else ()
            written = changes(before, context.variables)
            return [text, result.next_agent, written, *images]

        async def run_or_share() -> list[Any]:
            """Branches that run side by side make one call between them."""
            key = fingerprint(self._request(tool), tool.source)
            first, fetch = fetches.get(key, (self._caller.path, None))
            if fetch is not None and first != self._caller.path:
                await asyncio.wait([fetch])
                if not fetch.cancelled() and fetch.exception() is None:
                    return list(fetch.result())
            fetches[key] = (self._caller.path, fetch := asyncio.create_task(run()))
            return list(await fetch)

        if not tool.reads_only:
            fetches.clear()
        is_shared = tool.reads_only and tool.gives_findings and not tool.takes_variables
        text, next_agent, written, *self._images = await step.effects.run(
            self._request(tool),
            run_or_share if is_shared else run,
            once=None if tool.reads_only else self._call.name,
            notices=notices,
        )
        for name, value in written.items():
            step.set(name, value)
        return text, next_agent

    async def _filtered(self, text: str, tool: Tool, notices: list[str]) -> str:
        """Masked before it is cut, so that no half of a secret goes unrecognised."""
        text, where = well_formed(text), f"the result of {self._call.name}"
        if not (tool.masks_for_itself or self.step.services.material.unmasked):
            text = await asyncio.to_thread(masked, text)
        passages = [(each.text, each.source) for each in unwrap(text) if tool.source == MATERIAL]
        for passage, name in passages or [(text, where)]:
            notices += masking_notices(passage, name)
        for passage, name in passages:
            notices += not_read_notices(passage, name)
        if len(text) > _LONGEST_RESULT:
            notices.append(f"The middle of {where} is left out, as it is too long.")
        return both_ends(text, _LONGEST_RESULT)

    def _earlier_finding(self) -> Finding | None:
        """The same call by another step, if no tool has changed anything since."""
        if self._tools[self._call.name].takes_variables:
            return None
        for finding in reversed(self._caller.scope.findings):
            call = finding.output.call
            if not finding.only_read:
                break
            is_usable = finding.step != self._caller.path and not finding.has_failed
            if (
                is_usable
                and call.name == self._call.name
                and finding.source == self._tools[call.name].source
                and _arguments_of(call) == self._arguments
            ):
                return finding
        return None

    def _progress(self) -> Callable[[str], object]:
        loop, step = asyncio.get_running_loop(), self.step

        def show(text: str) -> None:
            if not self._is_over:
                step.report(note=one_line(masked(text[:1000])))

        return lambda text: loop.call_soon_threadsafe(show, str(text))

    def _request(self, tool: Tool) -> object:
        return self._call.name, self._arguments, self._grant(tool)

    def _grant(self, tool: Tool) -> str | None:
        return tool.grant(self._arguments) if callable(tool.grant) else tool.grant

    def _finding(self, text: str, tool: Tool | None, has_failed: bool = False) -> Finding:
        only_read = tool is None or tool.reads_only or self._refusal is not None
        output, source = ToolOutput(call=self._call, text=text), tool.source if tool else ""
        return Finding(output, self._caller.path, only_read, has_failed, source, self._images)


def _label_of(call: ToolCall, tools: Mapping[str, Tool]) -> str:
    if call.name in tools and (label := tools[call.name].label):
        with suppress(Failure):
            return label(_arguments_of(call))
    return call.name


def _summary_of(result: str) -> str:
    """For passages, their places say more than their first words."""
    places = [f"{each.source}, {each.extent}" for each in unwrap(result)]
    return one_line("; ".join(places) or result.partition("\n<file ")[0])


def _arguments_of(call: ToolCall) -> Values:
    try:
        arguments = parse_json(call.arguments)
    except BadInput:
        arguments = None
    if not isinstance(arguments, dict):
        raise Failure("The arguments are not a JSON object.")
    return arguments
