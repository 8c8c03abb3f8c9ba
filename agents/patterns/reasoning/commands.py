"""The commands that steer a search: one that runs, or a copy of one that has ended."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ponder.agents.errors import BadInput
from ponder.agents.patterns.reasoning.thought import PACING, THOUGHT, TREE, thought_of
from ponder.agents.runtime.commands import Command, CommandCall, Rerun
from ponder.agents.runtime.replies import Steer
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT, is_within, parent_of
from ponder.agents.runtime.turn_record import TurnRecord

_NO_SEARCH = "This turn has no search to steer. Ask the reason agent for one."


def steered(turn: TurnRecord, steer: Steer, agents: Mapping[str, object]) -> Steer | Rerun:
    """What the command asks for, or a `BadInput` if it cannot apply."""
    search = _search_for(turn, steer)
    if steer.action in PACING:  # It is for all of the search's trees, wherever the cursor is.
        steer = steer.model_copy(update={"step": search.path})
    if turn.status != "running":
        return _rerun(turn, search, steer, agents)
    if search.status != "running":
        raise BadInput("That search has finished. Steer it once this turn has ended.")
    return steer


def _search_for(turn: TurnRecord, steer: Steer) -> Step:
    """The step of the agent whose search holds the steered step."""
    roots = (step for step in turn.steps.values() if thought_of(step) and step.kind != THOUGHT)
    paths = (parent_of(root.path) or ROOT if root.kind == TREE else root.path for root in roots)
    if not (searches := [turn.steps[path] for path in dict.fromkeys(paths)]):
        raise BadInput(_NO_SEARCH)
    search = next((each for each in searches if is_within(steer.step, each.path)), None)
    if steer.action in PACING:
        return search or searches[-1]
    step = turn.steps.get(steer.step)
    if search is None or step is None or thought_of(step) is None:
        raise BadInput("Choose a thought in the tree first.")
    if step.kind != THOUGHT and steer.action in ("prune", "rate"):
        raise BadInput(f"Choose a thought to {steer.action}: this is the question.")
    if steer.action == "rate" and not 1 <= steer.rating <= 10:
        raise BadInput("A rating is a whole number from 1 to 10.")
    if steer.action == "add" and not steer.text.strip():
        raise BadInput("The thought is empty.")
    return search


def _rerun(turn: TurnRecord, search: Step, steer: Steer, agents: Mapping[str, object]) -> Rerun:
    """Copies of the search's steps and of the command, as they would be at a turn's root."""
    from ponder.agents.patterns.reasoning.options import Options  # A launch has no need of it.

    if any(step.task and is_within(search.path, step.path) for step in turn.steps.values()):
        raise BadInput(
            "That search worked for another agent. It can be steered only while it runs."
        )
    # A copy holds the thoughts alone, and numbers them afresh.
    paths, counts, steps = {search.path: ROOT}, dict[str, int](), []
    for step in turn.steps.values():
        above = paths.get(parent_of(step.path) or "")
        if above and step.kind in (THOUGHT, TREE):
            counts[above] = counts.get(above, 0) + 1
            paths[step.path] = f"{above}.{counts[above]}"
        if step.path in paths:
            # An answer that was cut short, or is asked for anew, must be written again.
            text = step.text if step.status == "done" and steer.action != "answer_now" else ""
            steps.append(
                step.model_copy(update={"path": paths[step.path], "text": text, "rounds": []})
            )
    agent = search.author if isinstance(agents.get(search.author), Options) else "reason"
    return Rerun(agent, [steer.model_copy(update={"step": paths[steer.step]})], steps)


def _run(action: str, call: CommandCall) -> Steer | Rerun:
    steer = Steer(action=action, step=call.step.path, text=call.text if action == "add" else "")
    if action == "rate" and (number := call.text.strip().removesuffix("/10")).isdecimal():
        steer.rating = int(number[:9])
    return steered(call.turn, steer, call.agents)


def _why_not(turn: TurnRecord) -> str | None:
    return None if any(map(thought_of, turn.steps.values())) else _NO_SEARCH


def _unless_running(turn: TurnRecord) -> str | None:
    return _why_not(turn) or (None if turn.status == "running" else "No search is running.")


def _command(name: str, action: str, help: str, **more: Any) -> Command:
    more.setdefault("why_not", _why_not)
    return Command(name, help, partial(_run, action), group="Searches", **more)


COMMANDS = (
    _command(
        "pause",
        "pause",
        "Pause the search after this level, or go on",
        key="ctrl+b",
        hint="pause/go on",
        why_not=_unless_running,
    ),
    _command(
        "level",
        "next_level",
        "Search one more level, and pause",
        key="n",
        id="next_level",
        hint="next level",
        why_not=_unless_running,
    ),
    _command(
        "now",
        "answer_now",
        "End the search or the research, and answer",
        key="ctrl+l",
        id="answer_now",
        hint="answer now",
    ),
    _command("prune", "prune", "Prune the branch or part at the cursor", key="p"),
    _command("continue", "continue", "Continue the search from the cursor", key="c", id="go_on"),
    _command(
        "add",
        "add",
        "Add a thought at the cursor, or a part",
        key="a",
        id="add_thought",
        argument="TEXT",
        question="What do you want to add?",
    ),
    _command(
        "rate",
        "rate",
        "Overrule the rating at the cursor",
        key="r",
        argument="1-10",
        question="Your rating, from 1 to 10",
    ),
)
