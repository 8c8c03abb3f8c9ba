"""Every action, once. Keys, slash commands, the palette, help and the docs are made from this."""

from dataclasses import dataclass
from typing import Literal

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Action:
    id: str
    """Also the name of its method in `handlers/`."""
    help: str
    keys: tuple[str, ...] = ()
    command: str | None = None
    argument: str | None = None
    keys_work: Literal["anywhere", "with nothing typed", "in tree", "in context"] = "anywhere"

    @property
    def shown_keys(self) -> str:
        where = {"in tree": " in the tree", "in context": " in the context"}.get(self.keys_work, "")
        return self.key + where if self.keys else ""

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
    Action(
        "escalate", "Send the answer to the next tier, or review a draft", ("ctrl+t",), "escalate"
    ),
    Action("retry", "Retry or resume the turn", ("ctrl+r",), "retry"),
    Action("keep", "Keep an unsure answer", ("ctrl+k",), "keep", None, "with nothing typed"),
    Action(
        "hand",
        "Hand the question to another agent",
        ("ctrl+x",),
        "hand",
        "NAME",
        "with nothing typed",
    ),
    Action(
        "correct",
        "Give the right answer yourself",
        ("ctrl+e",),
        "correct",
        "TEXT",
        "with nothing typed",
    ),
    Action("tune", "Change how the next search runs", ("f5",), "tune"),
    Action("answer_now", "End the search: answer from its best line", ("ctrl+l",), "now"),
    Action("prune", "Prune the branch at the cursor", ("p",), "prune", None, "in tree"),
    Action("go_on", "Continue the search from the cursor", ("c",), "continue", None, "in tree"),
    Action("add_thought", "Add your thought at the cursor", ("a",), "add", "TEXT", "in tree"),
    Action("rate", "Overrule the rating at the cursor", ("r",), "rate", "1-10", "in tree"),
    Action("zoom", "Give the tree the whole screen, or the chat back", ("f4",), "zoom"),
    Action("believe", "Add a belief", ("a",), "believe", "KEY=TEXT", "in context"),
    Action("change", "Edit a belief or variable", ("e",), "set", "NAME=VALUE", "in context"),
    Action(
        "forget", "Delete a belief or variable", ("delete", "ctrl+d"), "forget", "KEY", "in context"
    ),
    Action("diagram", "Show the agent's machine, or how it is built", ("f6",), "machine"),
    Action("version", "Show another version of the selected turn", ("f3",), "version"),
    Action("unfold", "Open or fold attempts, drafts and tool calls", ("ctrl+o",), "unfold"),
    Action("earlier", "Select the turn before", ("ctrl+up",)),
    Action("later", "Select the turn after", ("ctrl+down",)),
    Action("scroll_back", "Scroll the chat up", ("pageup",)),
    Action("scroll_on", "Scroll the chat down", ("pagedown",)),
    Action("latest", "Go to the end of the chat", ("ctrl+end",)),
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
        Binding(
            ",".join(action.keys), f"do('{action.id}')", action.help, priority=True, id=action.id
        )
        for action in _ALL
        if action.keys
    ]


def key_table() -> list[tuple[str, str, str]]:
    """Keys, command and meaning, for help and the docs."""
    others = [(keys, "", meaning) for keys, meaning in OTHER_KEYS.items()]
    return others + [(each.shown_keys, each.usage, each.help) for each in _ALL]
