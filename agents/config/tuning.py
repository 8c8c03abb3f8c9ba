"""Changing agents' settings for a turn, without touching the config file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from ponder.agents.errors import BadInput, Failure, suggest
from ponder.agents.files.validation import validate, wrong
from ponder.agents.models.local.catalog import with_local_defaults
from ponder.agents.models.settings import Model
from ponder.agents.runtime.team import Team

if TYPE_CHECKING:
    from ponder.agents.runtime.agent import Agent

AgentT = TypeVar("AgentT", bound="Agent")


def tuned_agent(team: Team, agent: AgentT, changes: Mapping[str, object]) -> AgentT:
    """The agent with those changes, or a `BadInput` that names the one that is wrong."""
    fields = {key: getattr(agent, key) for key in type(agent).model_fields}
    with team.registry.in_use():
        changed = validate(type(agent), fields | dict(changes), "")
    for key, name in changed.named_models().items():
        if name not in team.models:
            raise wrong("", key, f'there is no model named "{name}". {suggest(name, team.models)}')
    return changed


def with_model(team: Team, name: str) -> Team:
    """The team, with a plain chat under this litellm name unless it has an agent of that name."""
    if name in team.agents:
        return team
    model = with_local_defaults(validate(Model, {"model": name}, ""))
    chat = validate(team.kinds.classes["chat"], {"model": name, "description": name}, "")
    return replace(team, models={**team.models, name: model}, agents={**team.agents, name: chat})


def tuned(team: Team, options: Mapping[str, Mapping[str, object]]) -> Team:
    agents: dict[str, Agent] = {}
    for name, changes in options.items():
        if (agent := team.agents.get(name)) is not None:
            try:
                agents[name] = tuned_agent(team, agent, changes)
            except BadInput as error:
                cause = f"This turn's settings for {name} no longer fit the config ({error})."
                raise Failure(cause, "Ask again.") from None
    return replace(team, agents={**team.agents, **agents}) if agents else team
