"""Calling a model and its tools in turn, until it answers."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ponder.agents.models.calls import Completion, ToolSpec
from ponder.agents.models.messages import Message, tool_answer, user
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.scope import findings_message
from ponder.agents.runtime.step import OUT_OF_ROUNDS
from ponder.agents.runtime.tool_calls import ToolUse, run_round
from ponder.agents.text.format import plural
from ponder.agents.tools.tool import Tool

_NO_MORE_TOOLS = "No more tools can be called. Answer with what you have, and say what is missing."

Complete = Callable[[Sequence[Message], Sequence[ToolSpec]], Awaitable[Completion]]
"""Calls the model, with these messages after the conversation and these tools on offer."""
IsOver = Callable[[list[ToolUse]], bool]


@dataclass(frozen=True)
class Generated:
    completion: Completion
    uses: list[ToolUse] = field(default_factory=list)
    ran_out_of_rounds: bool = False


async def run_tool_loop(
    step: OpenStep, complete: Complete, tools: Mapping[str, Tool], is_over: IsOver
) -> Generated:
    """`is_over` may end the work after a round."""
    specs = [tool.spec for tool in tools.values()]
    uses: list[ToolUse] = []
    exchanges: list[Message] = []
    for _ in range(step.scope.max_tool_rounds):
        said = await complete(exchanges, specs)
        latest = await run_round(step, tools, said) if said.tool_calls else []
        uses += latest
        if not latest or is_over(latest):
            return Generated(said, uses)
        answers = (tool_answer(use.finding.output, use.finding.images) for use in latest)
        exchanges += [said.as_message(), *answers]
        if (share := step.services.reads_until) and await has_spent(step, share):
            step.notice("The reading was cut short, to stay within the budget.")
            break
    else:
        rounds = plural(step.scope.max_tool_rounds, "round")
        step.notice(f"{step.author} was stopped after {rounds} of tool calls.")
        step.report(data={OUT_OF_ROUNDS: True})
    found = findings_message([use.finding for use in uses])
    said = await complete([*found, user(_NO_MORE_TOOLS)], ())
    return Generated(said, uses, ran_out_of_rounds=True)


async def has_spent(step: OpenStep, share: float) -> bool:
    """Whether the turn has used this share of its budget. A replay is told the same."""

    async def now() -> bool:
        return step.services.budget.share_spent() >= share

    return await step.effects.run(("spent", share), now)
