"""Checking an answer, and seeing what its checks found."""

from ponder.agents.formats.evidence import evidence_of, grounds_of
from ponder.tui.actions.declare import ActionGroup, has_a_turn, idle
from ponder.tui.chat import Chat
from ponder.tui.keymap import EMPTY
from ponder.tui.screens.page import Page
from ponder.tui.screens.picker import Picker
from ponder.tui.state import ChatState

group = ActionGroup("Checks")

_THINK, _CHECK = "Think harder", "Check it"
_NO_CHECK = "No check could be made, so this is its writer's word. /check tries harder."


def _can_be_wrong(state: ChatState) -> str | None:
    reply = state.shown_turn.reply if state.shown_turn else None
    return None if reply and reply.standing else "There is no answer that a check could apply to."


@group.action(
    "Show what the answer's checks found", "ctrl+w", "/why", has_a_turn, _can_be_wrong, where=EMPTY
)
def why(chat: Chat) -> None:
    from ponder.tui.rendering.markdown import MarkdownLines  # A launch has no need of it.

    reply = chat.turn.reply
    assert reply is not None
    text, styles = evidence_of(grounds_of(reply)) or _NO_CHECK, chat.state.styles
    title = f"This answer is {reply.standing}"
    chat.show(Page(title, lambda width: MarkdownLines(width, styles).render(text)))


@group.action("Check the answer, or a text, in every way", "", "/check [TEXT]", idle)
def check(chat: Chat, text: str = "") -> None:
    chat.turns.start(chat.session.check(text, of=chat.state.shown_turn))


def offer_more(chat: Chat) -> None:
    """For the last answer, where no higher tier can be asked."""
    from ponder.agents.patterns.pattern import pattern_of  # A launch has no need of it.

    session, turn = chat.session, chat.turn
    ways = {_CHECK: "/check tests it in every way"}
    edits = pattern_of(session.team, turn.agent).edits_for_more_effort(turn, session.team)
    if edits and not (turn.check or turn.compacts):
        ways = {_THINK: "answer again, at high effort, on a new branch"} | ways

    async def think() -> None:
        usual = session.context.effort
        try:
            await session.ask_again(turn.model_copy(update={"edits": [*turn.edits, *edits]}))
        finally:
            session.set_effort(usual)

    picker = Picker("There is no higher tier", ways)
    chat.ask(picker, lambda way: check(chat) if way == _CHECK else chat.turns.start(think()))
