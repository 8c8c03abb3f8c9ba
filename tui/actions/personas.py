"""Saving a system message as an agent of its own."""

from ponder.agents.config.personas import NAME, Persona, read_personas, save_persona
from ponder.agents.errors import BadInput
from ponder.agents.runtime.variables import SYSTEM_MESSAGE, as_text
from ponder.agents.text.format import listed
from ponder.tui.actions.declare import ActionGroup
from ponder.tui.chat import Chat
from ponder.tui.screens.text_dialog import LongTextDialog, TextDialog

group = ActionGroup("Answers")


@group.action("Save a persona as an agent of its own, or change one", "", "/persona [NAME]")
def persona(chat: Chat, typed: str = "") -> None:
    """Words that are no name are taken for the start of its text."""
    session, saved = chat.session, read_personas()
    name, words = (typed, "") if NAME.fullmatch(typed) else ("", typed)
    told = as_text(session.context.variables.get(SYSTEM_MESSAGE, ""))
    base = saved[session.agent].base if session.agent in saved else session.agent

    def edit(name: str) -> None:
        if not NAME.fullmatch(name):
            raise BadInput("A persona's name is one word, such as pirate or code-reviewer.")
        if name in session.team.agents and name not in saved:
            raise BadInput(f"There is an agent or a model named {name}. Choose another name.")
        old = saved.get(name, Persona(base, told))
        intro = f"Say who it is, and how it should answer. In all else it works as {old.base} does."
        intro += " An empty text deletes it." * (name in saved)

        def use(text: str | None) -> None:
            if text is not None:
                with chat.app.guarded(lambda: chat.prompt.give_back(f"/persona {text}")):
                    save(name, Persona(old.base, text))

        chat.show(LongTextDialog(f"Persona {name}", intro, words or old.text), use)

    def save(name: str, new: Persona) -> None:
        path = save_persona(name, new)
        chat.workspace.reload()
        chat.use_team(chat.workspace.team_with(session.team.chosen_model))
        if new.text:
            chat.switch_agent(name)
            if told and told in new.text:  # It would be told twice.
                session.set_text(SYSTEM_MESSAGE, "")
            chat.app.tell(f"Saved as {path}. @{name} or /agent {name} calls it in any session.")
        else:
            chat.switch_agent(
                session.team.default_agent if name == session.agent else session.agent
            )
            chat.app.tell(f"There is now no persona {name}.")

    others = f" To change one, give its name: {listed(list(saved))}." if saved else ""
    chat.ask(TextDialog("Persona", f"A name for it, such as reviewer.{others}"), edit, name)
