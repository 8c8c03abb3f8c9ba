"""Acting on what the context panel lists, and the view of the agent that holds the variables."""

import json

from pydantic import JsonValue

from ponder.agents.config.kept_facts import KeptFact
from ponder.agents.errors import BadInput, suggest
from ponder.agents.files.json_text import is_too_deep
from ponder.agents.runtime.variables import Edit, belief_key
from ponder.tui.actions.declare import ActionGroup, on_the_last
from ponder.tui.chat import Chat
from ponder.tui.rendering.context import TOTAL, Row
from ponder.tui.rendering.styles import Line
from ponder.tui.screens.page import Page
from ponder.tui.screens.picker import Picker
from ponder.tui.screens.text_dialog import LongTextDialog, TextDialog

group = ActionGroup("Context")


def open_row(chat: Chat, row: Row) -> None:
    from ponder.tui.screens import sent  # See `preload`.

    styles = chat.state.styles
    if row.item:
        chat.show(sent.item_page(row.item, styles))
    elif row.entry:
        chat.show(sent.value_page(row.entry.key, row.entry.value, styles))
    elif row.key == TOTAL and chat.state.preview:
        chat.show(sent.receivers_page(chat.state.preview, styles))


@group.action(
    "Leave an attachment out of later turns, or bring it back",
    "x",
    "/omit [FILE]",
    on_the_last,
    where="context",
)
def omit(chat: Chat, name: str = "") -> None:
    from ponder.agents.sessions.request_items import LEFT_OUT  # See `preload`.

    state, row = chat.state, chat.layout.context_panel.row
    items = state.preview.items if state.preview else []
    names = [each.name for each in items if each.kind == "file"]
    if not name and chat.layout.focus_is_on == "context" and row and row.file:
        name = row.file.name
    if not names:
        raise BadInput("No attachment goes with the next message.")
    if name and name not in names:
        raise BadInput(f'There is no attachment "{name}". {suggest(name, names)}')

    def toggle(name: str) -> None:
        if (waiting := chat.previews.source_of(name)) is None:
            is_sent = any(each.name == name and each.note != LEFT_OUT for each in items)
            chat.session.leave_out(name, is_sent)
            chat.app.tell(f"{name} is {'left out of' if is_sent else 'back in'} later turns.")
        elif waiting in state.files:
            state.files = tuple(each for each in state.files if each != waiting)
        else:
            raise BadInput(f"Your message names {waiting}. Remove its @ there.")

    chat.ask(Picker("Leave out, or bring back", dict.fromkeys(names, "")), toggle, name)


@group.action("Add a belief", "a", "/believe [KEY=TEXT]", on_the_last, where="context")
def believe(chat: Chat, text: str = "") -> None:
    def add(text: str) -> None:
        name, value = _assignment(text, "city.a = Toronto")
        if not (key := belief_key(name, chat.session.context.beliefs)):
            raise BadInput("A belief's key needs a letter or a digit.")
        _apply(chat, Edit(target="beliefs", key=key, value=value))

    intro = "Write it as key = value, such as city.a = Toronto"
    chat.ask(TextDialog("New belief", intro), add, text)


@group.action(
    "Edit a fact, belief or variable", "e", "/set [NAME=VALUE]", on_the_last, where="context"
)
def change(chat: Chat, text: str = "") -> None:
    if text:
        name, value = _assignment(text, "count = 0")
        _apply(chat, Edit(target="variables", key=name, value=_as_value(value)))
        return
    entry = _under_cursor(chat)
    is_text = isinstance(entry.value, str)

    def store(text: str) -> None:
        changed = entry.model_copy(update={"value": text if is_text else _as_value(text)})
        if isinstance(changed, KeptFact):
            chat.workspace.kept_facts.change(keep=changed)
        else:
            _apply(chat, changed)

    shown = str(entry.value) if is_text else json.dumps(entry.value, ensure_ascii=False)
    dialog = LongTextDialog if "\n" in shown else TextDialog
    chat.ask(dialog("New value", entry.key, shown), store)


@group.action(
    "Delete a fact, belief or variable", "delete", "/forget [KEY]", on_the_last, where="context"
)
def forget(chat: Chat, name: str = "") -> None:
    beliefs = chat.session.context.beliefs.items()
    held = chat.session.kept | {k: Edit(target="beliefs", key=k, value=v) for k, v in beliefs}
    key = belief_key(name, held)
    if name and key not in held:
        advice = suggest(name, held) if held else "None is held."
        raise BadInput(f'There is no belief "{name}". {advice}')
    entry = held[key] if name else _under_cursor(chat)
    if isinstance(entry, KeptFact):
        chat.workspace.kept_facts.change(forget=entry)
    else:
        _apply(chat, entry.model_copy(update={"delete": True}))
    chat.app.tell(f"Deleted {entry.key} = {entry.value}")


@group.action("Show the agent's machine, or how it is built", "f6", "/machine")
def diagram(chat: Chat) -> None:
    from ponder.agents.patterns.pattern import pattern_of  # See `preload`.
    from ponder.tui.rendering.diagram import render_diagram

    state, turn, agents = chat.state, chat.state.shown_turn, chat.session.team.agents
    name = chat.session.agent
    if turn and turn.agent in agents and (state.selected is not None or turn.status != "finished"):
        name = turn.agent
    pattern = pattern_of(chat.session.team, name)
    boxes, variable = pattern.diagram(name), pattern.state_variable

    def render(width: int) -> list[Line]:
        current = str(turn.variables.get(variable)) if turn and variable else None
        return render_diagram(boxes, current, width, state.styles)

    def above_the_current(width: int) -> int:
        marked = (y for y, line in enumerate(render(width)) if any("●" in s.text for s in line))
        return max(next(marked, 0) - chat.layout.size.height * 2 // 3, 0)

    chat.show(Page(name, render, live=True, first_row=above_the_current))


def _under_cursor(chat: Chat) -> Edit | KeptFact:
    row = chat.layout.context_panel.row
    if chat.layout.focus_is_on != "context":
        raise BadInput("Name it after the command, or choose it in the context panel.")
    if row is None or row.entry is None:
        raise BadInput("That is no fact, belief or variable.")
    return row.entry


def _apply(chat: Chat, edit: Edit) -> None:
    chat.session.edit(edit)
    if chat.session.last is not None and chat.session.last.status in ("running", "waiting"):
        chat.app.tell("That applies from the next turn on.")


def _assignment(text: str, example: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise BadInput(f"Write a name, an equals sign and a value, such as {example}")
    return name, value


def _as_value(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if is_too_deep(value) else value
