"""The coordinator: holds each inner chat once those that it needs are over, and concludes."""

from functools import partial
from typing import Self

from pydantic import Field, JsonValue, model_validator

from ponder.agents.errors import suggest
from ponder.agents.models.messages import user
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
from ponder.agents.patterns.nested import prompts
from ponder.agents.patterns.nested.inner_chat import InnerChat
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.parallel import side_by_side
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn


class Nested(Pattern):
    briefs = True
    keeps_its_text = True

    model: str = "intermediate"
    chats: list[InnerChat] = Field(min_length=1)

    @model_validator(mode="after")
    def _are_in_order(self) -> Self:
        earlier: list[str] = []
        for chat in self.chats:
            if chat.name in earlier:
                raise ValueError(f'has two chats named "{chat.name}"')
            for name in set(chat.prerequisites or ()) - set(earlier):
                advice = suggest(name, earlier) if earlier else ""
                fault = f'"{chat.name}" needs "{name}", which is no chat before it. {advice}'
                raise ValueError(fault.rstrip(" ."))
            earlier.append(chat.name)
        return self

    def named_models(self) -> dict[str, str]:
        return {"model": self.model}

    def slots(self) -> dict[str, str]:
        recipients = enumerate(chat.recipient for chat in self.chats)
        return {f"chats[{index}].recipient": name for index, name in recipients if name}

    async def reply(self, turn: Turn) -> Reply:
        turn.reset(dict.fromkeys((chat.name for chat in self.chats), ""))
        needs, summaries = self._needs(), dict[str, JsonValue]()
        remembered = {chat.recipient for chat in self.chats if not chat.clear_history}

        def findings(names: set[str]) -> dict[str, JsonValue]:
            news = (chat.name for chat in self.chats if not chat.is_known_from_the_talk)
            return {name: summaries[name] for name in news if name in names}

        async def hold(chat: InnerChat, step: Turn) -> JsonValue:
            carried = findings(needs[chat.name])
            return await chat.hold(step, self.model, carried, chat.recipient in remembered)

        while waiting := [chat for chat in self.chats if chat.name not in summaries]:
            ready = {c.name: partial(hold, c) for c in waiting if needs[c.name] <= summaries.keys()}
            results = await side_by_side(turn, "chat", list(ready.items()))
            summaries.update(zip(ready, results, strict=True))

        with turn.step("put it together", "call", speaks=True) as step:
            messages = step.conversation(step.scope.fill(self.system_message))
            task = user(prompts.conclude(findings(set(summaries))))
            said = await step.call(self.model, [*messages, task])
        return Reply(
            text=said.text, data=summaries, by=turn.author, model=said.model, step=step.path
        )

    def diagram(self, name: str) -> Diagram:
        needs = self._needs()
        boxes = [
            Box(
                chat.name,
                chat.name,
                (chat.recipient or self.model) + " interviews you" * chat.interview,
                is_start=not needs[chat.name],
            )
            for chat in self.chats
        ]
        needs[name] = set(needs)
        arrows = [
            Arrow(chat.name, later, "summary")
            for later, needed in needs.items()
            for chat in self.chats
            if chat.name in needed.difference(*(needs[each] for each in needed))
        ]
        return Diagram([*boxes, Box(name, name, f"{self.model} concludes")], arrows)

    def _needs(self) -> dict[str, set[str]]:
        """For each chat, all that must come before it."""
        needs: dict[str, set[str]] = {}
        for chat in self.chats:
            direct = set(needs if chat.prerequisites is None else chat.prerequisites)
            needs[chat.name] = direct.union(*(needs[name] for name in direct))
        return needs
