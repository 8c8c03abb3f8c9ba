"""`kind = "chat"`: one model, one call."""

from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn


class Chat(Pattern):
    model: str = "intermediate"

    def named_models(self) -> dict[str, str]:
        return {"model": self.model}

    async def reply(self, turn: Turn) -> Reply:
        completion = await turn.call(self.model, turn.conversation(self.system_message))
        return Reply(text=completion.text, by=turn.label, model=completion.model, step=turn.path)
