"""Choosing who answers, and acting on a turn: the last one, or the selected one."""

from ponder.agents.errors import BadInput
from ponder.tui.actions.checks import offer_more
from ponder.tui.actions.declare import ActionGroup, has_a_turn, idle, on_the_last
from ponder.tui.actions.memory import keep_offered
from ponder.tui.chat import Chat
from ponder.tui.input_parser import as_a_message
from ponder.tui.keymap import EMPTY
from ponder.tui.screens.picker import Picker
from ponder.tui.state import ChatState, Correcting, Editing, Writing

group = ActionGroup("Answers")


def _has_something_to_keep(state: ChatState) -> str | None:
    last = state.session.last
    has_any = (last and last.is_unsure) or state.offered_facts
    return None if has_any else "There is no unsure answer to keep."


def _has_an_answer(state: ChatState) -> str | None:
    last = state.session.last
    return None if last and last.reply else "There is no answer to correct."


_ON_A_TURN = (idle, has_a_turn)
_ON_THE_LAST = (idle, has_a_turn, on_the_last)


@group.action("Switch to the next agent, or stay with an @agent", "shift+tab")
def next_agent(chat: Chat) -> None:
    names, current = chat.session.team.agent_names, chat.session.agent
    following = (names.index(current) + 1) % len(names) if current in names else 0
    chat.switch_agent(chat.state.guest or names[following])


@group.action(
    "Choose an agent; @NAME sends it one message", "ctrl+g", "/agent [NAME]", also="agents"
)
def agent(chat: Chat, name: str = "") -> None:
    chat.ask(_agent_picker(chat, "Agent"), chat.switch_agent, name)


@group.action(
    "Ask the next tier, review a draft, or try harder", "ctrl+t", "/escalate", *_ON_THE_LAST
)
def escalate(chat: Chat) -> None:
    turn = chat.turn
    if turn.reply and not (turn.next_tier or turn.correction):
        offer_more(chat)
    else:
        chat.turns.start(chat.session.escalate())


@group.action("Retry or resume; else regenerate the answer", "ctrl+r", "/retry", *_ON_A_TURN)
def retry(chat: Chat) -> None:
    turn = chat.turn
    can_resume = turn is chat.session.last and turn.agent in chat.session.team.agents
    if can_resume and (turn.problems or turn.status == "stopped"):
        chat.turns.start(chat.session.resume())
    else:
        regenerate(chat)


@group.action(
    "Regenerate the answer, on a new branch", "", "/regenerate", *_ON_A_TURN, also="regen"
)
def regenerate(chat: Chat) -> None:
    chat.turns.start(chat.session.ask_again(chat.turn))


@group.action(
    "Ask another agent, on a new branch", "ctrl+x", "/hand [NAME]", *_ON_A_TURN, where=EMPTY
)
def hand(chat: Chat, name: str = "") -> None:
    session, turn = chat.session, chat.turn

    def hand_to(agent: str) -> None:
        session.team.check_agent(agent)
        chat.turns.start(session.ask_again(turn, agent))

    chat.ask(_agent_picker(chat, "Hand the question to", turn.agent), hand_to, name)


@group.action("Hand the question to research", "shift+f5", "/research", *_ON_A_TURN)
def research(chat: Chat) -> None:
    hand(chat, "research")


@group.action("Edit your message, on a new branch", "alt+up", "/edit", *_ON_A_TURN, where=EMPTY)
def edit(chat: Chat) -> None:
    if chat.prompt.text:
        raise BadInput("Send or clear what is in the prompt first.")
    chat.state.mode = Editing(chat.turn)
    chat.prompt.put(chat.composer.as_it_was_sent(as_a_message(chat.session.as_typed(chat.turn))))
    chat.layout.zoom(False)


@group.action("Show the turn's next version", "f3", "/version", *_ON_A_TURN)
def version(chat: Chat) -> None:
    _step_version(chat, 1)


@group.action("Show the turn's version before", "shift+f3", "/back", *_ON_A_TURN)
def version_back(chat: Chat) -> None:
    _step_version(chat, -1)


@group.action(
    "Keep an unsure answer, or an offered fact",
    "ctrl+k",
    "/keep",
    *_ON_THE_LAST,
    _has_something_to_keep,
    where=EMPTY,
)
def keep(chat: Chat) -> None:
    chat.session.settle() if chat.turn.is_unsure else keep_offered(chat)


@group.action(
    "Give the right answer yourself",
    "ctrl+e",
    "/correct [TEXT]",
    *_ON_THE_LAST,
    _has_an_answer,
    where=EMPTY,
)
def correct(chat: Chat, text: str = "") -> None:
    chat.state.mode = Writing() if text else Correcting()
    if text:
        chat.session.settle(text)
    chat.layout.zoom(False)


@group.action("Mark the answer right, for calibration; again to undo", "", "/right", *_ON_A_TURN)
def mark_right(chat: Chat) -> None:
    _mark(chat, True)


@group.action("Mark the answer wrong, for calibration; again to undo", "", "/wrong", *_ON_A_TURN)
def mark_wrong(chat: Chat) -> None:
    _mark(chat, False)


def _mark(chat: Chat, right: bool) -> None:
    chat.session.mark(chat.turn, None if chat.turn.mark is right else right)
    chat.layout.transcript.forget_rendered()


def _step_version(chat: Chat, step: int) -> None:
    session, turn, selected = chat.session, chat.turn, chat.state.selected
    versions = session.versions(turn.parent)
    if len(versions) == 1:
        raise BadInput("This turn has only one version.")
    session.switch_branch(versions[(versions.index(turn.id) + step) % len(versions)])
    chat.state.mode = Writing()
    # It stays selected if it is not the last on its branch, so that the key steps on from it.
    is_last = turn.number == len(session.turns)
    chat.layout.select(None if is_last and selected is None else turn.number - 1)


def _agent_picker(chat: Chat, title: str, without: str = "") -> Picker:
    agents = chat.session.team.agents
    choices = {name: agent.description for name, agent in agents.items() if name != without}
    return Picker(title, choices, chat.session.agent)
