"""What the bottom line and the empty prompt say, the most useful first."""

from typing import Literal

from ponder.agents.runtime.attachments import Unmasked
from ponder.agents.runtime.replies import HUMAN
from ponder.agents.store.drafts import CommandOutput
from ponder.agents.text.clean import one_line
from ponder.tui.rendering.context import Row
from ponder.tui.state import ChatState, Correcting, Editing, Waiting

Focus = Literal["prompt", "find", "chat", "tree", "context"]
Hints = list[tuple[str, str]]


def key_hints(state: ChatState, focus: Focus, row: Row | None) -> Hints:
    """Each is a key and what it does. `row` is under the context's cursor."""
    ways, running = state.styles.keys, state.session.is_running

    def keys(**meanings: str) -> Hints:
        return [(ways[action], meaning) for action, meaning in meanings.items()]

    def pair(one: str, other: str, meaning: str) -> Hints:
        both = f"{ways[one]}/{ways[other]}"
        return [({"up/down": "↑↓", "left/right": "←→"}.get(both, both), meaning)]

    commands = [each for each in state.commands if each.key]
    in_tree = [(ways[each.id], each.hint or each.name) for each in commands if len(each.key) == 1]
    anywhere = [(ways[c.id], c.hint or c.name) for c in commands if len(c.key) > 1 and running]
    leave = keys(stop="stop" if running and focus == "prompt" else "back")
    onward = [*keys(tab="next panel"), *leave]
    zoom = keys(zoom="chat" if state.is_zoomed else "zoom")
    on_a_turn = keys(edit="edit", copy="copy", retry="regenerate", hand="other agent")
    fold = pair("left", "right", "fold")

    match focus:
        case "find":
            return [*pair("older", "newer", "match"), *keys(stop="close")]
        case "chat":
            return [*pair("up", "down", "turn"), *keys(open="unfold"), *onward, *on_a_turn]
        case "tree" if in_tree:
            return [*in_tree, *anywhere, *zoom, *keys(open="open"), *fold, *leave]
        case "tree":
            return [*pair("up", "down", "step"), *fold, *keys(open="open"), *onward, *zoom]
        case "context":
            here = keys(open="open")
            if row and row.file:
                here += keys(omit="leave out" if row.file.tokens else "bring back")
            elif row and row.entry:
                here += keys(change="edit", forget="forget")
            facts = keys(remember="remember", remember_here="for this folder", believe="new belief")
            return [*here, *onward, *facts, *zoom]

    hints = leave if running else keys(send="send")
    if isinstance(state.mode, Editing):
        return [*hints, *keys(stop="cancel", new_line="new line", editor="editor")]
    if state.selected is not None:
        return [*hints, *on_a_turn, *([] if running else leave)]
    hints = [*hints, *anywhere, *(keys(zoom="zoom and steer") if in_tree else [])]
    if any(each.id == "pause" for each in commands):  # Only a search can be tuned.
        hints += keys(tune="tune")
    last, guest = state.session.last, state.guest
    hints += keys(next_agent=f"stay with {one_line(guest)}") if guest else []
    if state.made and state.made[-1].after is last:
        hints += keys(undo="the change")
    elif last and last.reply and "\n@@" in last.answer:
        hints += keys(apply="the diff")
    if last and last.reply and not last.correction:
        if who := last.next_tier:
            hints += keys(escalate="review it yourself" if who == HUMAN else f"ask {one_line(who)}")
        elif last.reply.standing and hasattr(last.reply, "next_tier"):
            hints += keys(escalate="try harder")
    if state.session.context.variables.keys() & state.session.team.kinds.state_variables:
        hints += keys(diagram="machine")
    hints += [] if guest else keys(next_agent="agent")
    hints += keys(sessions="sessions", leave="quit", new_line="new line")
    return hints + (keys(copy="copy", edit="edit", tab="panels") if state.session.turns else [])


def placeholder(state: ChatState) -> str:
    last = state.session.last
    if isinstance(state.mode, Correcting):
        return "The right answer (esc cancels)"
    if state.session.is_running:
        return "Type on: it is sent when this turn ends"
    if state.is_busy and state.session.waits_for_the_store:
        return "Waiting for the store (esc gives up)"
    if last is not None and last.question is not None:
        return "yes or no" if last.question.is_approval else "Your answer"
    return "Ask anything, @agent, @file, /command"


def waiting_names(state: ChatState) -> list[str]:
    """What waits for the next message, as the prompt's border shows it."""
    names = list(map(_name_of, state.files))
    more = [f"+ {len(names) - 2} more"] if len(names) > 3 else []
    return [*(f"+ {one_line(name, 30)}" for name in names[: 2 if more else 3]), *more]


def _name_of(waiting: Waiting) -> str:
    if isinstance(waiting, Unmasked):
        return f"unmasked {_name_of(waiting.name)}"
    if isinstance(waiting, CommandOutput):
        return f"$ {waiting.command}"
    return waiting if isinstance(waiting, str) else waiting.name
