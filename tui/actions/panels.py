"""Arranging the panels, and moving within the one that has the focus."""

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.tui.actions.declare import ActionGroup, has_a_turn
from ponder.tui.chat import Chat
from ponder.tui.keymap import EMPTY
from ponder.tui.widgets.context_panel import ContextPanel
from ponder.tui.widgets.step_tree import StepTree

group = ActionGroup("Panels")

_RESIZE_STEP = 4
_ALL_THE_WAY = 1_000_000


@group.action("Hide or show the side panels", "f2", "/panels")
def panels(chat: Chat) -> None:
    chat.layout.show_panels(not chat.layout.side.display)


@group.action("Give a panel the whole screen, or the chat back", "f4", "/zoom", has_a_turn)
def zoom(chat: Chat) -> None:
    chat.layout.zoom(not chat.state.is_zoomed)


@group.action("Widen the side panels", "ctrl+left", "/wider", where=EMPTY)
def wider(chat: Chat) -> None:
    chat.layout.widen_panels(_RESIZE_STEP)


@group.action("Narrow the side panels", "ctrl+right", "/narrower", where=EMPTY)
def narrower(chat: Chat) -> None:
    chat.layout.widen_panels(-_RESIZE_STEP)


@group.action("Move up", "up", where="panels")
def up(chat: Chat) -> None:
    if panel := _side_panel(chat):
        panel.move_cursor(-1)
    else:
        chat.perform("earlier")


@group.action("Move down", "down", where="panels")
def down(chat: Chat) -> None:
    if panel := _side_panel(chat):
        panel.move_cursor(1)
    else:
        chat.perform("later")


@group.action("Fold a step; in the chat, scroll up a line", "left", where="panels")
def left(chat: Chat) -> None:
    if chat.layout.focus_is_on == "tree":
        chat.layout.tree_view.fold()
    elif chat.layout.focus_is_on == "chat":
        chat.layout.transcript.scroll_by_lines(-1)


@group.action("Unfold a step; in the chat, scroll down a line", "right", where="panels")
def right(chat: Chat) -> None:
    if chat.layout.focus_is_on == "tree":
        chat.layout.tree_view.unfold()
    elif chat.layout.focus_is_on == "chat":
        chat.layout.transcript.scroll_by_lines(1)


@group.action("Go to the top", "home", where="panels")
def first(chat: Chat) -> None:
    if panel := _side_panel(chat):
        panel.move_cursor(-_ALL_THE_WAY)
    else:
        chat.layout.transcript.pick(0)


@group.action("Go to the bottom", "end", where="panels")
def last(chat: Chat) -> None:
    if panel := _side_panel(chat):
        panel.move_cursor(_ALL_THE_WAY)
    else:
        chat.layout.transcript.pick(-1)


@group.action("Open what is under the cursor", "enter", where="panels")
def open_(chat: Chat) -> None:
    if panel := _side_panel(chat):
        panel.open_marked()
    else:
        chat.perform("unfold")


def open_step(chat: Chat, step: Step, turn: TurnRecord) -> None:
    from ponder.agents.sessions.preview import calls_of  # See `preload`.
    from ponder.tui.screens.sent import step_page

    async def show() -> None:
        workspace, calls = chat.workspace, None
        with chat.app.guarded():
            if any(charge.step == step.path for charge in turn.charges.values()):
                calls = await calls_of(
                    step.path, turn, chat.session, workspace.store, workspace.gateway
                )
            chat.show(step_page(step, turn, calls, chat.state.styles))

    chat.app.run_worker(show(), group="step", exclusive=True)


def _side_panel(chat: Chat) -> StepTree | ContextPanel | None:
    """The one that has the focus, or None if the chat has it."""
    focused = chat.layout.screen.focused
    return focused if isinstance(focused, StepTree | ContextPanel) else None
