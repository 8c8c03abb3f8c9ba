"""Paths that the user types after a command."""

import os
from collections.abc import Callable
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.tui.chat import Chat
from ponder.tui.screens.text_dialog import TextDialog


def typed_path(text: str) -> Path:
    """Quotes are dropped, since a terminal puts them around a file that is dragged into it."""
    # Unlike pathlib's, this function takes any name that can be typed.
    path = Path(os.path.expanduser(text.strip().strip("'\"")))  # noqa: PTH111
    try:
        return path.absolute()
    except FileNotFoundError:
        raise BadInput(
            f"The folder that ponder started in is gone. Give a full path, such as ~/{path.name}."
        ) from None


def ask_for_names(chat: Chat, command: str, use: Callable[[str], object], given: str) -> None:
    """With none given, the command goes into the prompt, where paths complete."""
    if given or chat.prompt.text:
        dialog = TextDialog(command.capitalize(), "The file's path:")
        chat.ask(dialog, use, given)
    else:
        chat.layout.zoom(False)
        chat.prompt.put(f"/{command} ")
