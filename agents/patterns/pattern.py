"""What every kind of agent has in common."""

from abc import abstractmethod

from ponder.agents.models.settings import Settings
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn


class Pattern(Settings):
    description: str = ""
    system_message: str | None = None

    @abstractmethod
    async def reply(self, turn: Turn) -> Reply: ...

    def named_models(self) -> dict[str, str]:
        """The keys that must name a model, with their values, for the config to check."""
        return {}

    def slots(self) -> dict[str, str]:
        """The keys that may name a model or an agent, with their values."""
        return {}
