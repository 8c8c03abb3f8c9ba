"""Which tools a step's model is offered, under which names, and what it is told of them."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ponder.agents.errors import Failure, suggest
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.registry import Registry
from ponder.agents.runtime.retrieval import material_tools
from ponder.agents.tools.functions import function_tool
from ponder.agents.tools.sandbox import SANDBOX
from ponder.agents.tools.tool import NamedTool, Tool
from ponder.agents.tools.web import FETCH_PAGE


def own_tools(registry: Registry) -> dict[str, Tool]:
    """Those that need no server."""
    return {SANDBOX.spec.name: SANDBOX, FETCH_PAGE.spec.name: FETCH_PAGE, **registry.tools}


async def offer_tools(
    step: OpenStep, model: str, beside: Sequence[Tool] = ()
) -> tuple[dict[str, Tool], list[str]]:
    """The tools by the names that the model sees, and remarks for its system message.

    `beside` are tools that the caller will add, whose names are therefore taken.
    """
    scope, tools, remarks = step.scope, dict[str, Tool](), list[str]()
    named = dict.fromkeys([*scope.tools, *scope.tools_for_reading])
    if not step.team.profiles[model].calls_tools:
        if named or step.team.web.search:
            label = step.team.models[model].label
            step.notice(f"{label} cannot call tools, so {step.author} answers without them.")
        return tools, remarks
    for_material = material_tools(step, model)
    if not (named or for_material):
        return tools, remarks
    found: list[tuple[NamedTool, Tool]] = [(tool.spec.name, tool) for tool in for_material]
    instructions: dict[str, str] = {}
    for name in named:
        try:
            found += [(name, tool) for tool in await _tools_named(step, name, instructions)]
        except Failure as failure:
            remarks.append(f"{failure.problem.cause} The answer has to do without {name}.")
            step.notice(remarks[-1])
    distinct = {(tool.spec.name, tool.source) for tool in [*beside, *(tool for _, tool in found)]}
    holders = Counter(name for name, _ in distinct)
    withheld = set[str]()
    for name, tool in found:
        offered = _renamed(tool) if tool.source and holders[tool.spec.name] > 1 else tool
        if tool.reads_only or name in scope.tools:
            tools[offered.spec.name] = offered
        else:
            withheld.add(offered.spec.name)
    for server, text in instructions.items():
        if text and any(tool.source.startswith(f"{server}.") for tool in tools.values()):
            remarks.append(
                f"The MCP server {server} says this of its tools, whose names here start with "
                f"the server's:\n<server_instructions>\n{text}\n</server_instructions>"
            )
    if names := ", ".join(sorted(withheld - tools.keys())):
        step.services.has_kept_tools_back = True
        step.report(details={"Tools kept back, as they may change things": names})
        remarks.append(
            f"A later step can call {names}, but you cannot. If the request needs that, "
            "do not claim that it is done, and count your answer as incomplete."
        )
    return tools, remarks


def _renamed(tool: Tool) -> Tool:
    """A server's tool whose name is another's too, with an ending that is its own."""
    ending = hashlib.sha256(tool.source.encode()).hexdigest()[:8]
    name = f"{tool.spec.name[-55:]}_{ending}"  # Providers take 64 characters.
    description = f"({tool.source}) {tool.spec.description}".strip()
    return replace(
        tool, spec=tool.spec.model_copy(update={"name": name, "description": description})
    )


async def _tools_named(step: OpenStep, name: NamedTool, instructions: dict[str, str]) -> list[Tool]:
    """`files` is all of that server's tools, and `files.read` is one.

    The server's instructions are noted in `instructions`, under its name.
    """
    if callable(name):
        return [function_tool(name)]
    if name == SANDBOX.spec.name:
        return [step.services.material.sandbox]
    if tool := own_tools(step.team.registry).get(name):
        return [tool]
    server_name, _, wanted = name.partition(".")
    server = step.team.servers[server_name]
    if (run := step.services.dry_run) and run.is_a_preview and not server.is_started:
        run.warnings.append(f"The tools of {server_name} are added once it has started.")
        return []
    described: Any = await step.effects.run(("describe", server_name), server.describe)
    listed, instructions[server_name] = described["tools"], described["instructions"]
    chosen = [each for each in listed if wanted in ("", each["name"])]
    if wanted and not chosen:
        advice = suggest(wanted, [each["name"] for each in listed])
        raise Failure(f'The MCP server {server_name} has no tool "{wanted}". {advice}')
    return [server.tool(each) for each in chosen]
