"""The agents, models and tools that a turn can call on, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ponder.agents.errors import BadInput, suggest
from ponder.agents.models.profile import Profile, profile_of
from ponder.agents.models.settings import Model, WebSettings
from ponder.agents.runtime.budget import BudgetLimits
from ponder.agents.runtime.kinds import Kinds
from ponder.agents.runtime.registry import Registry

if TYPE_CHECKING:  # A launch has no need of them.
    from ponder.agents.runtime.agent import Agent
    from ponder.agents.runtime.client import Client
    from ponder.agents.tools.mcp.server import McpServer


class Introduction(NamedTuple):
    description: str | None
    example: str | None
    greeting: str | None


@dataclass(frozen=True)
class Team:
    models: Mapping[str, Model]
    agents: Mapping[str, "Agent"]
    """Holds each model's name too, as a plain chat with that model."""
    introductions: Mapping[str, Introduction]
    """By agent. The first screen needs these before any agent is made."""
    default_agent: str
    chosen_model: str | None
    """The one that `--model` gave all three roles."""
    servers: Mapping[str, "McpServer"]
    limits: BudgetLimits
    summarises: bool
    """Whether turns that no longer fit are summarised unasked."""
    web: WebSettings
    registry: Registry
    kinds: Kinds
    saved: Mapping[str, Any]
    """By agent: what its `load_saved` gave, such as a ladder's calibrations."""
    checker: str | None = None
    """A model outside the ladders that the user has allowed to check their answers."""
    is_on_the_users_machine: bool = True
    """False for a server, whose clients may run anywhere."""
    client: "Client | None" = None
    is_in_the_app: bool = False
    """Whether its models can offer the user a fact to keep."""

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """By the model's name. Not kept, as a server's listing is read only when a turn starts."""
        return {name: profile_of(model) for name, model in self.models.items()}

    @property
    def agent_names(self) -> list[str]:
        return [name for name in self.agents if name not in self.models]

    def check_agent(self, name: str) -> None:
        if name not in self.agents:
            raise BadInput(f'There is no agent named "{name}". {suggest(name, self.agents)}')

    def agent(self, name: str) -> "Agent":
        self.check_agent(name)
        return self.agents[name]
