"""Every action, once. Keys, slash commands, the palette, help and the docs are made from this."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Action:
    id: str
    """Its method on the chat screen is `action_<id>`."""
    help: str
    keys: tuple[str, ...] = ()
    command: str | None = None
    argument: str | None = None

    @property
    def key(self) -> str:
        """The shortest way to it, for hints."""
        return self.keys[0].replace("escape", "esc") if self.keys else f"/{self.command}"

    @property
    def usage(self) -> str:
        if self.command is None:
            return ""
        return f"/{self.command} [{self.argument}]" if self.argument else f"/{self.command}"


_ALL = [
    Action("stop", "Stop the reply, or leave a question unanswered", ("escape",)),
    Action("next_agent", "Switch to the next agent", ("shift+tab",)),
    Action("agent", "Choose an agent", ("ctrl+g",), "agent", "NAME"),
    Action("escalate", "Send the answer to the next tier", ("ctrl+t",), "escalate"),
    Action("retry", "Retry or resume the turn", ("ctrl+r",), "retry"),
    Action("keep", "Keep an unsure answer", ("ctrl+k",), "keep"),
    Action("hand", "Hand the question to another agent", ("ctrl+x",), "hand", "NAME"),
    Action("correct", "Give the right answer yourself", ("ctrl+e",), "correct", "TEXT"),
    Action("version", "Show another version of the selected turn", ("f3",), "version"),
    Action("unfold", "Open or fold the superseded attempts", ("ctrl+o",), "unfold"),
    Action("earlier", "Select the turn before", ("ctrl+up",)),
    Action("later", "Select the turn after", ("ctrl+down",)),
    Action("scroll_back", "Scroll the chat up", ("pageup",)),
    Action("scroll_on", "Scroll the chat down", ("pagedown",)),
    Action("save", "Save the transcript as Markdown", ("ctrl+s",), "save", "FILE"),
    Action("new", "Start a new session", ("ctrl+n",), "new"),
    Action("panels", "Hide or show the side panels", ("f2",), "panels"),
    Action("theme", "Choose a theme", (), "theme", "NAME"),
    Action("models", "See the models, or choose the built-in ones", (), "models"),
    Action("help", "List keys and commands", ("f1",), "help"),
    Action("leave", "Quit; the session is saved", ("ctrl+q",), "quit"),
]
ACTIONS = {action.id: action for action in _ALL}
COMMANDS = {action.command: action for action in _ALL if action.command}

# Keys that belong to a widget or to Textual, for help to list with the rest.
OTHER_KEYS = {
    "enter": "Send the message, or take the marked choice",
    "ctrl+j, shift+enter": "Add a line",
    "up, down": "Mark a choice, when the prompt is empty",
    "tab": "Go to the next panel; arrows walk it, enter opens",
    "ctrl+p": "Search all actions",
    "ctrl+c": "Copy the selection; else stop, clear the prompt, or quit",
    "@NAME message": "Send one message to another agent",
}


def bindings() -> list[BindingType]:
    return [
        Binding(",".join(action.keys), action.id, action.help, priority=True, id=action.id)
        for action in _ALL
        if action.keys
    ]


def key_table() -> list[tuple[str, str, str]]:
    """Keys, command and meaning, for help and the docs."""
    others = [(keys, "", meaning) for keys, meaning in OTHER_KEYS.items()]
    return others + [(each.key if each.keys else "", each.usage, each.help) for each in _ALL]
