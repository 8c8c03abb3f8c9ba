"""`kind = "chat"`: one model, and the tools that it may call."""

from typing import ClassVar

from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.generation import answer_with
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn


class Chat(Pattern):
    has_own_variables: ClassVar[bool] = False  # What its tools set is meant for its caller.
    keeps_its_text = True

    model: str = "intermediate"

    def named_models(self) -> dict[str, str]:
        return {"model": self.model}

    def plain_model(self) -> str | None:
        return self.model if type(self).reply is Chat.reply else None

    async def reply(self, turn: Turn) -> Reply:
        reply, _ = await answer_with(turn, self.model, self.system_message)
        return reply
