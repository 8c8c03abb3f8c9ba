"""All that a kind of agent can add to ponder, beyond replying."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, cast

from pydantic import JsonValue

from ponder.agents.models.calls import Usage
from ponder.agents.models.messages import Message
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
from ponder.agents.runtime.agent import Agent
from ponder.agents.runtime.commands import Command
from ponder.agents.runtime.kinds import Kinds
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import EFFORT, Edit
from ponder.agents.runtime.views import StepView, TurnView


class ExportCall(NamedTuple):
    turn: TurnRecord
    history: Sequence[Message]
    options: Mapping[str, JsonValue]
    """The flags of `ponder export` that were given, by name."""


class AboutToAnswer(BaseException):
    """Ends a turn whose answer is not wanted. See `Pattern.without_answering`.

    It is not an `Exception`, so that an outer agent does not handle it as a failure and go on.
    """


class Pattern(Agent):
    """Subclass it for a new kind. The fields are its config table, and only `reply` is needed."""

    state_variable: ClassVar[str | None] = None
    """The variable that names the box of its diagram that it is in."""

    @abstractmethod
    async def reply(self, turn: Turn) -> Reply: ...

    def asks_first(self) -> Sequence[str]:
        """The models that it calls only with the human's yes. No check is bought from them."""
        return ()

    def first_model(self, team: Team, name: str) -> tuple[str, Sequence[str]]:
        """The model to load while the user types, and the briefings for it to read."""
        return model_behind(team, name), ()

    # How it is shown

    @classmethod
    def step_view(cls, step: Step) -> StepView | None:
        """How to show a step, if it is one of this kind's."""
        return None

    @classmethod
    def turn_view(cls, turn: TurnRecord) -> TurnView | None:
        return None

    def why_it_starts_higher(self, turn: TurnRecord) -> Sequence[str]:
        """Lines for the context panel, if this unsent turn would pass over its first model."""
        return ()

    def diagram(self, name: str) -> Diagram:
        """How it is put together. By default: itself, and whom it calls on."""
        members = self.named_models() | self.slots()
        boxes = [
            Box(each, each, is_start=each == name)
            for each in dict.fromkeys([name, *members.values()])
        ]
        return Diagram(boxes, [Arrow(name, member, key) for key, member in members.items()])

    # What the user can do with it

    @classmethod
    def slash_commands(cls) -> Sequence[Command]:
        return ()

    def edits_for_more_effort(self, turn: TurnRecord, team: Team) -> list[Edit]:
        """What to change before that turn is asked again. Nothing, if its effort cannot rise."""
        model = team.models.get(self.plain_model() or (turn.reply and turn.reply.by) or "")
        effort = turn.initial.effort or self.reasoning_effort or (model and model.reasoning_effort)
        return [] if effort == "high" else [Edit(target="settings", key=EFFORT, value="high")]

    def tunable_options(self) -> Mapping[str, bool]:
        """The fields that `/tune` can change, each with whether it matters as things are set."""
        return {}

    def forecast(self) -> str:
        """What a question would take with these settings, for `/tune` to show."""
        return ""

    def forecast_usage(self, talk_tokens: int) -> Mapping[str, Usage]:
        """By model, about the most that a question takes, if the conversation is this long."""
        return {}

    @classmethod
    def export_formats(cls) -> Mapping[str, Callable[[ExportCall], str]]:
        return {}

    @classmethod
    def import_turn(cls, document: Any) -> TurnRecord | None:
        """A turn made of a JSON file, if that is in a format of this kind's."""
        return None

    # For `ponder eval`

    def without_answering(self) -> "Pattern":
        """A variant for an evaluation that only tests whether the agent asks the user.

        It may raise `AboutToAnswer` once it has chosen to answer, to save the cost of the answer.
        """
        return self


def pattern_of(team: Team, name: str) -> Pattern:
    """Every agent is one, though the runtime knows only its base."""
    return cast(Pattern, team.agent(name))


def patterns_in(kinds: Kinds) -> list[type[Pattern]]:
    return cast(list[type[Pattern]], list(kinds.classes.values()))


def models_of(team: Team, name: str) -> list[str]:
    """All that an agent may call, in the order in which it names them."""
    agent = team.agent(name)
    inner = (model for slot in agent.slots().values() for model in models_of(team, slot))
    return list(dict.fromkeys([*inner, *agent.named_models().values()]))


def models_that_ask_first(team: Team) -> set[str]:
    return {name for each in team.agent_names for name in pattern_of(team, each).asks_first()}


def model_behind(team: Team, name: str) -> str:
    """The model that an agent leans on most: its own, or else that of its last slot."""
    agent = team.agent(name)
    if model := agent.named_models().get("model"):
        return model
    slots = list(agent.slots().values())
    return model_behind(team, slots[-1]) if slots else "intermediate"
