"""The walk from the rest state back to it, with the model choosing among legal moves."""

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ponder.agents.models.messages import assistant, system, user
from ponder.agents.models.settings import Positive
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
from ponder.agents.patterns.pattern import AboutToAnswer, Pattern
from ponder.agents.patterns.state_machine import prompts
from ponder.agents.patterns.state_machine.actions import ANSWER, actions, answer_question
from ponder.agents.patterns.state_machine.definition import Definition
from ponder.agents.patterns.state_machine.views import STATE, TRANSITION
from ponder.agents.patterns.state_machine.walk import Leave, Refused, Walk
from ponder.agents.runtime.registry import registry_in_use
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.format import plural

if TYPE_CHECKING:
    from ponder.agents.patterns.state_machine.moves import Move

_BUILT_IN = Path(__file__).with_name("clarify.toml")


class _Limit(Exception):
    """The walk cannot reach the rest state. The text says why."""


class StateMachine(Pattern):
    briefs = True

    state_variable: ClassVar[str] = STATE

    model: str = "intermediate"
    machine: str = str(_BUILT_IN)
    answer_agent: str | None = None
    history_tokens: int | None = Field(default=None, ge=0)
    max_steps: Positive = 20
    max_retries: int = Field(default=2, ge=0)

    @field_validator("machine")
    @classmethod
    def _beside_the_config(cls, name: str, info: ValidationInfo) -> str:
        return str((info.context or Path.cwd()) / Path(name).expanduser())

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        assert self.definition  # Reading it now reports its faults at load.
        return self

    @cached_property
    def definition(self) -> Definition:
        return Definition(Path(self.machine), actions(registry_in_use()))

    def named_models(self) -> dict[str, str]:
        return {"model": self.model}

    def slots(self) -> dict[str, str]:
        return {"answer_agent": self.answer_agent} if self.answer_agent else {}

    async def reply(self, turn: Turn) -> Reply:
        left_in, rests = turn.variables.get(STATE), self.definition.rest_states
        rest = (
            left_in if isinstance(left_in, str) and left_in in rests else self.definition.first_rest
        )
        turn.reset({STATE: rest, "questions_asked": 0, "questions_refused": 0})
        walk, limit = Walk(turn, self), None
        try:
            rest = await self._walk(walk, rest)
        except Leave:
            walk.reply = None
        except _Limit as reached:
            limit = str(reached)
            turn.notice(f"{limit} This is the best answer so far.")
        walk.keep_unstored()
        if walk.reply is None:
            with self._open_transition(turn, "answer with what is known", answers=True) as step:
                await answer_question(walk, step)
        turn.set(STATE, rest)
        assert walk.reply is not None
        return walk.reply.model_copy(update={"outcome": "limit"}) if limit else walk.reply

    async def _walk(self, walk: Walk, state: str) -> str:
        """Returns the rest state that it came to."""
        from ponder.agents.patterns.state_machine.moves import Chart  # Launching does not need it.

        turn = walk.turn
        chart, refused = Chart(self.definition, turn.scope.lookup), set[str]()
        for _ in range(self.max_steps):
            turn.reset({"unread_beliefs": len(walk.unread)})
            moves = [move for move in chart.moves_from(state) if move.trigger not in refused]
            if not moves:
                raise _Limit(f"No transition is open from {state}.")
            move, reason = (moves[0], None) if len(moves) == 1 else await self._choose(walk, moves)
            if await self._take(walk, move, reason):
                state, refused = move.dest, set()
                turn.set(STATE, state)
                if state in self.definition.rest_states:
                    return state
            else:
                refused.add(move.trigger)
        raise _Limit(f"The machine ran out of steps after {plural(self.max_steps, 'transition')}.")

    async def _choose(self, walk: Walk, moves: list["Move"]) -> tuple["Move", str | None]:
        meanings = {move.trigger: self._meaning(walk, move) for move in moves}
        shape = prompts.choice_shape(tuple(meanings.items()), walk.profile.terse)
        examples = prompts.shown({move.trigger: move.examples for move in moves}, meanings)
        if self.machine == str(_BUILT_IN):  # The examples of the user's own file may say more.
            examples = walk.examples(examples)
        messages = [*system(prompts.CHOOSE, prompts.moves(meanings)), *examples, walk.situation()]
        if (done := walk.triggers[1:]) and not examples:  # It must look as they do.
            messages.append(user(f"Moves so far: {', '.join(done)}"))
        for _ in range(self.max_retries + 1):
            said = (await walk.turn.call_for(shape, self.model, messages)).model_dump()
            for move in moves:
                if move.trigger.casefold() == said["trigger"].strip().casefold():
                    return move, said.get("reason")
            messages += [
                assistant(json.dumps(said)),
                user(prompts.illegal(said["trigger"], meanings)),
            ]
        raise _Limit(f"The model chose no legal transition from {moves[0].source}.")

    def _meaning(self, walk: Walk, move: "Move") -> str:
        known = actions(walk.turn.team.registry)
        does = ", then ".join(known[action].description for action in move.actions)
        return (
            move.description
            or does
            or self.definition.states[move.dest].description
            or f"go to {move.dest}"
        )

    async def _take(self, walk: Walk, move: "Move", reason: str | None) -> bool:
        """Do the move's actions. False if one of them refused."""
        with self._open_transition(walk.turn, str(move), answers=ANSWER in move.actions) as step:
            if reason:
                step.report(details={"Why": reason})
            try:
                for action in move.actions:
                    step.report(note=await actions(step.team.registry)[action].run(walk, step))
            except Refused as refusal:
                step.report(status="stopped", note=f"Not taken. {refusal}")
                return False
            except Leave:
                step.report(status="stopped", note="You asked for the answer as it stands.")
                raise
        walk.triggers.append(move.trigger)
        return True

    def diagram(self, name: str) -> Diagram:
        definition = self.definition
        starts = {definition.initial, *(state.initial for state in definition.states.values())}
        boxes = [
            Box(
                state.name,
                state.name.removeprefix(f"{state.parent}."),
                ", ".join(state.on_enter),
                state.parent,
                state.name in starts,
            )
            for state in definition.states.values()
        ]
        arrows = [
            Arrow(
                each.source,
                each.dest or each.source,
                each.trigger,
                does=", ".join([*each.before, *each.after]),
                when=" and ".join(guard.text for guard in each.guards),
            )
            for each in definition.transitions
        ]
        return Diagram(boxes, arrows)

    def without_answering(self) -> Pattern:
        return _StopsBeforeAnswering.model_construct(**dict(self))

    def _open_transition(self, turn: Turn, label: str, answers: bool) -> Turn:
        return turn.step(label, TRANSITION, speaks=answers)


class _StopsBeforeAnswering(StateMachine):
    def _open_transition(self, turn: Turn, label: str, answers: bool) -> Turn:
        step = super()._open_transition(turn, label, answers)
        # An answer that is not for the user is for an outer agent, which may still go on to ask.
        if step.streams_into_chat:
            raise AboutToAnswer
        return step
