"""One turn's walk through a machine: what it has learnt so far, and what its model may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ponder.agents.models.messages import Message, Volatile, system, user
from ponder.agents.models.profile import Profile
from ponder.agents.models.simpler_messages import with_tools_as_text
from ponder.agents.patterns.state_machine import prompts
from ponder.agents.runtime.material import HAS_A_FOLDER
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.scope import findings_message
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.variables import facts_text

if TYPE_CHECKING:
    from ponder.agents.patterns.state_machine.agent import StateMachine

_HISTORY_FOR_DECISIONS = 1500  # In tokens.


class Refused(Exception):
    """An action cannot be done, so its transition is not taken. The text says why."""


class Leave(Exception):
    """The human wants the answer now, from whatever state the machine is in."""


@dataclass(frozen=True)
class UserReply:
    key: str
    question: str
    reply: str
    gaps: Sequence[prompts.Gap] = ()
    """All the questions that it answers, if there were several."""


@dataclass
class Walk:
    turn: Turn
    agent: "StateMachine"
    triggers: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    """What registered actions have returned."""
    asked: dict[str, str] = field(default_factory=dict)
    """The key of each question so far."""
    retrieved: set[str] = field(default_factory=set)
    unstored: UserReply | None = None
    reply: Reply | None = None

    @property
    def profile(self) -> Profile:
        return self.turn.team.profiles[self.agent.model]

    def examples(self, messages: list[Message]) -> list[Message]:
        """Without them, a model that cannot judge asks about everything, in the user's words."""
        return [] if self.profile.judges_well else messages

    @property
    def unread(self) -> list[str]:
        """With all of the history in view, hiding the beliefs would only cost calls."""
        if self.agent.history_tokens is None:
            return []
        read = self.retrieved | self.turn.scope.beliefs.maps[-1].keys()
        return [key for key in self.turn.beliefs if key not in read]

    def count(self, variable: str) -> None:
        so_far = self.turn.variables.get(variable)
        self.turn.set(variable, (so_far if isinstance(so_far, int) else 0) + 1)

    def believe(self, key: str, value: str) -> None:
        self.retrieved.add(key)
        self.turn.believe(key, value)

    def keep_unstored(self) -> None:
        """Whatever path the machine takes, what the user said is not lost."""
        if (said := self.unstored) is not None:
            self.believe(said.key, said.reply)
            self.unstored = None

    def situation(self) -> Message:
        """All that a decision may rest on, as one message."""
        scope, bound = self.turn.scope, self.agent.history_tokens
        history = scope.history.within(_HISTORY_FOR_DECISIONS if bound is None else bound)
        earlier = [*with_tools_as_text(history.messages), *scope.lead]
        talk = scope.this_turn[len(scope.lead) :]
        known = [scope.background, *self._known()]
        return user(prompts.situation(known, earlier, talk, known_last=scope.is_long))

    def conversation(self, *instructions: str | None) -> list[Message]:
        """The messages for the answer, with no more history and beliefs than the bound allows."""
        scope, bound = self.turn.scope, self.agent.history_tokens
        history = scope.history if bound is None else scope.history.within(bound)
        talk = [*history.messages, *scope.this_turn, *findings_message(scope.findings)]
        return [*system(*instructions, *self._known()), *talk]

    def _known(self) -> list[str | None]:
        unread = self.unread
        read = {key: value for key, value in self.turn.beliefs.items() if key not in unread}
        folder = HAS_A_FOLDER if self.turn.services.material.folder else None
        known = (folder, facts_text(read), prompts.stored_keys(unread), *self.findings)
        return [Volatile(text) for text in known if text]
