"""Checks that every name in a team stands for something, and that no agent calls on itself."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ponder.agents import limits
from ponder.agents.config.roles import ROLES
from ponder.agents.errors import suggest
from ponder.agents.files.validation import wrong
from ponder.agents.models.settings import Model
from ponder.agents.runtime.registry import Registry

if TYPE_CHECKING:
    from ponder.agents.runtime.agent import Agent


def check_names(
    models: Mapping[str, Model], agents: list[str], to_check: Mapping[str, "Agent"], path: Path
) -> None:
    for name, model in models.items():
        if name in agents:
            table = "agents" if name in ROLES else "models"
            raise wrong(
                path, f"{table}.{name}", "names both a model and an agent. Rename this one."
            )
        for fallback in model.fallbacks:
            if fallback not in models:
                raise wrong(path, f"models.{name}.fallbacks", unknown("model", fallback, models))
    for name, agent in to_check.items():
        for key, value in agent.named_models().items():
            if value not in models:
                raise wrong(path, f"agents.{name}.{key}", unknown("model", value, models))
        for key, value in agent.slots().items():
            if value not in models and value not in agents:
                explanation = unknown("model or agent", value, [*models, *agents])
                raise wrong(path, f"agents.{name}.{key}", explanation)


def check_tools(
    agents: Mapping[str, "Agent"], registry: Registry, servers: Iterable[str], path: Path
) -> None:
    if not (agents or servers):
        return
    from ponder.agents.runtime.tool_offer import own_tools  # Most launches have no need of it.

    for server in servers:
        if "." in server or server in own_tools(registry):
            raise wrong(path, f"mcp.{server}", "needs a name with no dot that no tool has.")
    known = [*own_tools(registry), *servers]
    for name, agent in agents.items():
        for key, tools in agent.named_tools().items():
            for tool in tools:
                if (
                    isinstance(tool, str)
                    and tool not in known
                    and tool.split(".")[0] not in servers
                ):
                    explanation = unknown("tool or MCP server", tool, known)
                    raise wrong(path, f"agents.{name}.{key}", explanation)


def check_cycles(starts: Iterable[str], agents: Mapping[str, "Agent"], path: Path) -> None:
    heights: dict[str, int] = {}

    def walk(trail: list[str]) -> None:
        below = 0
        for key, name in agents[trail[-1]].slots().items():
            if name in trail:
                cycle = " → ".join([*trail[trail.index(name) :], name])
                explanation = f"makes a cycle of agents: {cycle}. Name a model or another agent."
                raise wrong(path, f"agents.{trail[-1]}.{key}", explanation)
            if name in agents:
                if len(trail) + heights.get(name, 1) > limits.AGENT_DEPTH:
                    explanation = f"has agents within agents more than {limits.AGENT_DEPTH} deep."
                    raise wrong(path, f"agents.{trail[0]}", explanation)
                if name not in heights:
                    walk([*trail, name])
                below = max(below, heights[name])
        heights[trail[-1]] = below + 1

    for name in starts:
        walk([name])


def unknown(what: str, name: str, choices: Iterable[str]) -> str:
    return f'there is no {what} named "{name}". {suggest(name, choices)}'
