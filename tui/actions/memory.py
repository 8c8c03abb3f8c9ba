"""What outlasts a session or a window: kept facts, and the summary of the oldest turns."""

import re

from pydantic import JsonValue

from ponder.agents.config.kept_facts import KeptFact
from ponder.agents.errors import BadInput
from ponder.agents.runtime.variables import SUMMARY, Edit, as_text, belief_key
from ponder.tui.actions.declare import ActionGroup, has_a_turn, idle
from ponder.tui.chat import Chat
from ponder.tui.screens.text_dialog import LongTextDialog, TextDialog

group = ActionGroup("Memory")


@group.action("Keep a fact for all sessions", "r", "/remember [FACT]", where="context")
def remember(chat: Chat, text: str = "") -> None:
    _keep(chat, text, None)


@group.action("Keep a fact for this folder's sessions", "f", "/here [FACT]", where="context")
def remember_here(chat: Chat, text: str = "") -> None:
    if (folder := chat.session.working_folder) is None:
        raise BadInput("The folder that ponder started in is gone.")
    _keep(chat, text, str(folder))


@group.action("Summarise the chat, and go on from that", "", "/compact", idle, has_a_turn)
def compact(chat: Chat) -> None:
    chat.turns.start(chat.session.compact())


@group.action("Read and correct the summary", "", "/summary", idle)
def summary(chat: Chat) -> None:
    if not (now := as_text(chat.session.context.variables.get(SUMMARY) or "")):
        raise BadInput("Nothing is summarised: the whole chat is sent. /compact summarises it.")

    def use(text: str | None) -> None:
        if text is not None and text != now:
            chat.session.set_text(SUMMARY, text)

    chat.show(LongTextDialog("Summary", "The models read this for the oldest turns.", now), use)


def keep_offered(chat: Chat) -> None:
    for fact in chat.state.offered_facts:
        _tell_kept(
            chat, chat.workspace.kept_facts.add_note(fact, None, chat.session.context.beliefs)
        )


def _tell_kept(chat: Chat, key: str, folder: str | None = None) -> None:
    chat.app.tell(f"Kept {key} for {folder or 'all sessions'}. /forget {key} undoes that.")


def _keep(chat: Chat, text: str, folder: str | None) -> None:
    session, entry = chat.session, chat.layout.context_panel.entry
    kept, beliefs = session.kept, session.context.beliefs

    def keep(key: str, value: JsonValue, moved: KeptFact | None = None) -> None:
        chat.workspace.kept_facts.change(moved, KeptFact(key=key, value=value, folder=folder))
        if key in session.context.beliefs:  # It would hide the kept one.
            session.edit(Edit(target="beliefs", key=key, delete=True))
        _tell_kept(chat, key, folder)

    def keep_typed(text: str) -> None:
        if text in beliefs:
            keep(text, beliefs[text])
        elif named := re.fullmatch(r"(\w[\w. ]{0,40}?) *= *([^=].*)", text, re.DOTALL):
            keep(belief_key(named[1], [*beliefs, *kept]), named[2])
        else:
            _tell_kept(chat, chat.workspace.kept_facts.add_note(text, folder, beliefs), folder)

    if text or entry is None or chat.layout.focus_is_on != "context":
        intro = "A sentence, or key = value, such as city = Toronto"
        offered = "".join(chat.state.offered_facts[:1])
        chat.ask(TextDialog("Remember", intro, offered), keep_typed, text)
    elif isinstance(entry, KeptFact):
        keep(entry.key, entry.value, entry)
    elif entry.target == "beliefs":
        keep(entry.key, entry.value)
    else:
        raise BadInput("That is an agent's variable. Only a belief can be kept.")
