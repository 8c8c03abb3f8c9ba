"""What every kind of agent has in common."""

from abc import abstractmethod

from ponder.agents.models.settings import Settings
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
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

    def diagram(self, name: str) -> Diagram:
        """How it is put together. By default: itself, and whom it calls on."""
        members = self.named_models() | self.slots()
        boxes = [
            Box(each, each, is_start=each == name)
            for each in dict.fromkeys([name, *members.values()])
        ]
        return Diagram(boxes, [Arrow(name, member, key) for key, member in members.items()])
