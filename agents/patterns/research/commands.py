"""What the keys that steer a search do to a plan: one that runs, or a copy of one that ended."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ponder.agents.errors import BadInput
from ponder.agents.patterns.research.parts import PART, PLAN
from ponder.agents.runtime.commands import Command, CommandCall, Rerun
from ponder.agents.runtime.replies import Steer
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT, is_within, parent_of
from ponder.agents.runtime.turn_record import TurnRecord

_ACTIONS = {"add": "add", "prune": "prune", "now": "answer_now"}


def commands_like(of_a_search: Sequence[Command]) -> list[Command]:
    return [
        replace(each, run=partial(_run, _ACTIONS[each.name]), why_not=_why_not)
        for each in of_a_search
        if each.name in _ACTIONS
    ]


def _why_not(turn: TurnRecord) -> str | None:
    has_a_plan = any(step.kind == PLAN for step in turn.steps.values())
    return None if has_a_plan else "This turn has no plan to steer."


def _run(action: str, call: CommandCall) -> Steer | Rerun:
    turn, cursor = call.turn, call.step.path
    plans = [step.path for step in turn.steps.values() if step.kind == PLAN]
    plan = next((path for path in plans if is_within(cursor, path)), plans[-1])
    parts = [s for s in turn.steps.values() if s.kind == PART and parent_of(s.path) == plan]
    chosen = next((each for each in parts if is_within(cursor, each.path)), None)
    steer = Steer(action=action, step=plan, text=call.text.strip())
    if action == "add" and not steer.text:
        raise BadInput("The part is empty.")
    if action == "prune":
        if chosen is None:
            raise BadInput("Choose a part in the tree first.")
        steer.step = chosen.path
    if turn.status == "running":
        return steer
    if parent_of(plan) != ROOT:
        raise BadInput("That research was for another agent. It can be steered only while it runs.")
    copies = {each.path: each.model_copy(update={"rounds": []}) for each in parts}
    # The steps of the new version may have other paths, so no steer can name one.
    if pruned := copies.get(steer.step):
        copies[steer.step] = Step(path=pruned.path, kind=PART, label=pruned.label, state="pruned")
    steers = [] if pruned else [steer.model_copy(update={"step": ROOT})]
    return Rerun(turn.agent, steers, list(copies.values()))
